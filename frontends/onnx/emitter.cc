#include "frontends/onnx/emitter.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {

NodeRef Emitter::Add(Op op, const NodeRefs& operands, Attributes attributes) {
  const bool broadcasts = op.kind() == OpKind::kElementwise || op == Composite::kMatmul;
  std::vector<NodeId> ids;
  for (const NodeRef operand :
       broadcasts ? Aligned(operands, op == Composite::kMatmul ? 2 : 0) : operands)
    ids.push_back(operand.id());
  Origin origin = origin_;
  if (op == OpKind::kSlice && !attributes.Has(Attr::kLength)) origin.slice = attributes;
  const absl::StatusOr<NodeId> id =
      builder_.Add(op, std::move(ids), std::move(attributes), std::move(origin));
  status_.Update(id.status());
  if (!id.ok()) throw Refused();
  const NodeRef node = Record(*id);

  // A size picked from a shape should not keep that whole shape in the graph.
  const KnownValue& known = Known(node);
  const bool picks_one =
      (op == OpKind::kSlice || op == OpKind::kGather) && known && known->size() == 1;
  const std::optional<Dim> size =
      picks_one && node.dtype() == DType::kI64 ? AsDim(known->front()) : std::nullopt;
  if (!size || !size->IsNonNegative()) return node;
  return formula::Reshape(formula::Size(*this, *size, DType::kI64), node.shape());
}

Shape Emitter::Broadcast(const Shape& a, const Shape& b) {
  const auto rank = static_cast<int>(std::max(a.size(), b.size()));
  Shape shape = PadToRank(a, rank);
  const Shape other = PadToRank(b, rank);
  for (int axis = 0; axis < rank; ++axis)
    shape[axis] = broadcasts_.Result(shape[axis], other[axis]);
  builder_.AddSymbols(shape);
  return shape;
}

NodeRef Emitter::Stretched(NodeRef x, const Shape& shape) {
  Shape stretched = x.shape();
  auto wanted = shape.rbegin();
  for (auto own = stretched.rbegin(); own != stretched.rend() && wanted != shape.rend();
       ++own, ++wanted) {
    if (broadcasts_.MayBeOneAlone(*own, *wanted)) *own = *wanted;
  }
  return stretched == x.shape() ? x : Add(Composite::kStretch, {x}, {{Attr::kShape, stretched}});
}

NodeRefs Emitter::Aligned(NodeRefs operands, int kept) {
  if (operands.size() < 2) return operands;
  Shape shape;
  for (const NodeRef x : operands)
    shape = Broadcast(shape, SizesOf(x.shape(), AxisRange(0, std::max(x.rank() - kept, 0))));
  shape.insert(shape.end(), kept, 1);
  for (NodeRef& x : operands) x = Stretched(x, shape);
  return operands;
}

void Emitter::Fail(const absl::Status& status) {
  if (!status.ok()) status_.Update(WithContext(Describe(graph().source, origin_), status));
}

absl::StatusOr<NodeRef> Emitter::AddInput(const std::string& name, TensorType type) {
  SMELT_ASSIGN_OR_RETURN(const NodeId id, builder_.AddInput({.name = name}, std::move(type)));
  return Record(id);
}

absl::StatusOr<std::vector<KnownElement>> Emitter::Require(NodeRef node) const {
  if (const KnownValue& known = Known(node)) return *known;
  std::vector<bool> is_cause(node.id() + 1);
  is_cause.back() = true;
  std::vector<std::string> inputs;
  std::string flags;
  for (NodeId id = node.id(); id >= 0; --id) {
    if (!is_cause[id] || known_[id]) continue;
    for (const NodeId operand : graph()[id].operands) is_cause[operand] = true;
    if (graph()[id].op != OpKind::kInput) continue;
    inputs.push_back(Quoted(graph()[id].origin.name));
    absl::StrAppend(&flags, " --constant ", Printable(graph()[id].origin.name), "=FILE");
  }
  if (inputs.empty()) {
    return absl::UnimplementedError(absl::StrCat("a shape depends on the value of ",
                                                 Describe("", node.node().origin),
                                                 ", which cannot be worked out before the run"));
  }
  return UserError("a shape depends on the value of input ", absl::StrJoin(inputs, " and "),
                   ", which is not fixed; fix it with", flags);
}

absl::StatusOr<Graph> Emitter::Finish(
    const std::vector<std::pair<std::string, NodeRef>>& outputs) && {
  for (auto [name, node] : outputs) {
    SetOrigin({.name = name, .op = "output"});
    if (node.op() != OpKind::kInput || node.node().origin.name != name)
      node = Add(OpKind::kReshape, {node}, {{Attr::kShape, node.shape()}});
    SMELT_RETURN_IF_ERROR(builder_.AddOutput({name, node.id()}));
  }
  Graph graph = std::move(builder_).Finish();
  KeepOnly(LiveNodes(graph), graph);
  return graph;
}

NodeRef Emitter::Record(NodeId id) {
  // Values are kept for every node, so past a total only those as small as a shape are.
  constexpr int64_t kMostKnownBytes = 16 << 20;
  constexpr int64_t kBytesOfShape = 1024;
  KnownValue known = WorkOut(graph(), id, known_);
  int64_t bytes = 0;
  for (const KnownElement& element : known ? *known : std::vector<KnownElement>()) {
    const Dim* size = std::get_if<Dim>(&element);
    bytes += int64_t{sizeof(element)} + (size != nullptr ? std::ssize(size->ToString()) : 0);
  }
  if (bytes > kBytesOfShape) {
    known_bytes_ += bytes;
    if (known_bytes_ > kMostKnownBytes) known.reset();
  }
  known_.push_back(std::move(known));
  return {*this, id};
}

}  // namespace smelt::onnx_import
