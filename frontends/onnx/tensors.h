#ifndef SMELT_FRONTENDS_ONNX_TENSORS_H_
#define SMELT_FRONTENDS_ONNX_TENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "ir/types/limits.h"
#include "ir/types/tensor.h"
#include "onnx/onnx.pb.h"
#include "runtime/files/input_file.h"

namespace smelt::onnx_import {

// The dtype of one of TensorProto's data types.
absl::StatusOr<DType> DTypeOf(int64_t data_type);

// Copies a model's tensors into memory of their own.
class TensorReader {
 public:
  // External data must lie in or below the folder of `model_path`. If that is empty, it is refused.
  TensorReader(std::string model_path, const Limits& limits)
      : model_path_(std::move(model_path)),
        constants_(limits, &Limits::constant_bytes),
        unpacked_(limits, &Limits::unpacked_bytes) {}

  absl::StatusOr<Tensor> Read(const onnx::TensorProto& proto);
  absl::StatusOr<Tensor> Read(const onnx::SparseTensorProto& proto);

 private:
  absl::StatusOr<absl::string_view> ExternalBytes(const onnx::TensorProto& proto);

  std::string model_path_;
  Allowance constants_;
  Allowance unpacked_;
  std::map<std::string, InputFile> files_;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_TENSORS_H_
