#ifndef SMELT_TESTS_FRONTENDS_ONNX_TEXT_MODEL_TEXT_H_
#define SMELT_TESTS_FRONTENDS_ONNX_TEXT_MODEL_TEXT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/fixed_inputs.h"
#include "ir/graph.h"
#include "onnx/onnx.pb.h"

namespace smelt {

// Reads statements that end at ";":
//
//   x = f32[n,?]; w = i64[1]{0}; a,b = Split(x, _) axis=1; y = my.Own(a) k=[1,2] f=0.5 g=@outer;
//   return y b
//
// These are an input, an initializer and two nodes. `_` leaves a name out, and `@` refers to an
// attribute of the enclosing function. Without "return", the last node gives the outputs.
onnx::ModelProto ParseModel(int opset, const std::string& text);

// Defines my.NAME. The types of the body's inputs do not count.
onnx::FunctionProto& AddFunction(onnx::ModelProto& model, const std::string& name,
                                 const std::string& body);

absl::StatusOr<Graph> Import(const onnx::ModelProto& model, const std::string& path = "m.onnx",
                             FixedInputs* fixed = nullptr);

// The outputs as text, with spaces between them, or else the error. It checks that the graph gives
// the same once it is written as JSON and read back.
std::string Results(const absl::StatusOr<Graph>& graph,
                    const std::vector<std::string>& inputs = {});

}  // namespace smelt

#endif  // SMELT_TESTS_FRONTENDS_ONNX_TEXT_MODEL_TEXT_H_
