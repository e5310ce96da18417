#ifndef SMELT_FRONTENDS_ONNX_BODY_H_
#define SMELT_FRONTENDS_ONNX_BODY_H_

#include <cstdint>
#include <string>

#include "frontends/onnx/call.h"
#include "frontends/onnx/functions.h"
#include "ir/types/hash_tables.h"

namespace smelt::onnx_import {

// What the nodes of the graph, or of one call of a function, can see.
struct Scope {
  int64_t opset = 0;
  HashMap<std::string, std::optional<NodeRef>> values;
  // Those of the call.
  AttributeMap attributes;
  // The names of the calls that lead here, each with a slash after it.
  std::string path;
  int depth = 0;
  // For a branch, that of its If.
  const Scope* outer = nullptr;

  // Null if it is not defined. An input that a call leaves out has no value.
  const std::optional<NodeRef>* Lookup(const std::string& name) const;

  absl::StatusOr<NodeRef> Find(const std::string& name) const;
  absl::Status Define(const std::string& name, std::optional<NodeRef> value);
};

using OpsetImports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

// The highest version of the standard operators.
int64_t StandardOpset(const OpsetImports& imports, int64_t fallback);

// Imports nodes, with functions inlined and each If replaced by the branch that it takes.
class BodyImporter {
 public:
  BodyImporter(Emitter& emitter, TensorReader& tensors, const Functions& functions)
      : emitter_(emitter), tensors_(tensors), functions_(functions) {}

  // These add their values to `scope`, but for those initializers that are there already. The
  // nodes' operators must be supported.
  absl::Status AddInitializers(const onnx::GraphProto& graph, const Needed& needed, Scope& scope);
  absl::Status Import(const Needed& needed, Scope& scope);

 private:
  absl::Status ImportNode(const onnx::NodeProto& node, Scope& scope);
  absl::StatusOr<NodeRefs> Apply(const onnx::NodeProto& node, const Scope& scope,
                                 const Inputs& inputs);
  absl::StatusOr<NodeRefs> Inline(const onnx::NodeProto& node, const Function& function,
                                  const Scope& scope, const Inputs& inputs);

  absl::StatusOr<NodeRefs> TakeBranch(const onnx::NodeProto& node, const Scope& scope,
                                      const Inputs& inputs);
  absl::StatusOr<NodeRefs> Results(const Needed& needed, absl::Span<const std::string> outputs,
                                   Scope& scope);

  Emitter& emitter_;
  TensorReader& tensors_;
  const Functions& functions_;
  int64_t inlined_nodes_ = 0;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_BODY_H_
