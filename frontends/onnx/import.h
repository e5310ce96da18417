#ifndef SMELT_FRONTENDS_ONNX_IMPORT_H_
#define SMELT_FRONTENDS_ONNX_IMPORT_H_

#include "absl/status/statusor.h"
#include "frontends/fixed_inputs.h"
#include "ir/graph.h"
#include "runtime/files/input_file.h"

namespace smelt {

// Whether the file is meant to be an ONNX model, whole or not.
bool LooksLikeOnnx(const InputFile& file);

// Protocol buffers have a limit of their own.
absl::Status CheckOnnxSize(int64_t bytes);

// The graph that an ONNX model means; see docs/onnx.md. Nodes that come from one ONNX node share
// its name. Any `outputs` replace its own. It releases the weights in `file`.
absl::StatusOr<Graph> ImportOnnx(const InputFile& file, FixedInputs* fixed = nullptr,
                                 const Limits& limits = {},
                                 absl::Span<const std::string> outputs = {});

}  // namespace smelt

#endif  // SMELT_FRONTENDS_ONNX_IMPORT_H_
