#ifndef SMELT_FRONTENDS_ONNX_TENSORS_H_
#define SMELT_FRONTENDS_ONNX_TENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "frontends/onnx/parsed_model.h"
#include "ir/types/limits.h"
#include "ir/types/tensor.h"
#include "onnx/onnx.pb.h"
#include "runtime/files/input_file.h"

namespace smelt::onnx_import {

// The dtype of one of TensorProto's data types.
absl::StatusOr<DType> DTypeOf(int64_t data_type);

// Reads a model's tensors, each once. Large ones stay in a shared file. It copies the others, and
// releases what they took in the file.
class TensorReader {
 public:
  // External data must lie beside the file. If that has no name, it is refused.
  TensorReader(const InputFile& file, const ParsedModel& model, const Limits& limits)
      : file_(file),
        model_(model),
        constants_(limits, &Limits::constant_bytes),
        unpacked_(limits, &Limits::unpacked_bytes) {}

  absl::StatusOr<Tensor> Read(const onnx::TensorProto& proto);
  absl::StatusOr<Tensor> Read(const onnx::SparseTensorProto& proto);

 private:
  // The part of a file that holds it. Unless the model gives its length, it has `size` bytes.
  absl::StatusOr<InputFile> ExternalBytes(const onnx::TensorProto& proto, uint64_t size);

  const InputFile& file_;
  const ParsedModel& model_;
  std::map<const void*, Tensor> read_;
  Allowance constants_;
  Allowance unpacked_;
  std::map<std::string, InputFile> files_;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_TENSORS_H_
