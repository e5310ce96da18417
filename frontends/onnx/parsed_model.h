#ifndef SMELT_FRONTENDS_ONNX_PARSED_MODEL_H_
#define SMELT_FRONTENDS_ONNX_PARSED_MODEL_H_

#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/limits.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

struct ParsedModel {
  std::shared_ptr<const onnx::ModelProto> proto;
  // The raw data of the graph's initializers, which stays in the file's bytes.
  std::map<const onnx::TensorProto*, absl::string_view> weights;
};

// Two bytes of a file can ask for a message of hundreds, so it gives up when the messages take more
// memory than a model within the limits would. `bytes` must be under 2 GB.
absl::StatusOr<ParsedModel> ParseModel(absl::string_view bytes, const Limits& limits);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_PARSED_MODEL_H_
