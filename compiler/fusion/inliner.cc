#include "compiler/fusion/inliner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "compiler/fusion/reshape_groups.h"
#include "compiler/machine.h"
#include "ir/shapes/border.h"
#include "runtime/plan.h"

namespace smelt {
namespace {

int AxisOf(const Node& node) { return static_cast<int>(node.attributes.Get<int64_t>(Attr::kAxis)); }

std::vector<ExprId> Listed(std::optional<ExprId> id) {
  return id ? std::vector{*id} : std::vector<ExprId>{};
}

// The part of a concat that is all of it but for narrow margins, as in a roll by one.
struct Bulk {
  size_t part;
  Dim start;
  Dim length;
};

std::optional<Bulk> BulkOf(const Graph& graph, const Node& concat) {
  const auto if_long = [](const Dim& size) {
    return size.Evaluate([](absl::string_view) { return tuning::kMostTypicalSize; })
        .value_or(INT64_MAX);
  };
  const int axis = AxisOf(concat);
  Dim start = 0;
  for (size_t part = 0; part < concat.operands.size(); ++part) {
    const Dim& length = graph[concat.operands[part]].type.shape[axis];
    if (if_long(length) >= tuning::kLeastBulk &&
        if_long(concat.type.shape[axis] - length) <= tuning::kWidestMargins)
      return Bulk{part, start, length};
    start += length;
  }
  return std::nullopt;
}

// A gather's indices, if they are a constant list of two or more that are sure to be in range.
std::vector<int64_t> FixedIndices(const Graph& graph, const Node& gather) {
  const Node& indices = graph[gather.operands.back()];
  const std::optional<int64_t> size =
      graph[gather.operands.front()].type.shape[AxisOf(gather)].constant();
  if (gather.op != OpKind::kGather || indices.op != OpKind::kConstant || !size) return {};
  const auto& given = indices.attributes.Get<Tensor>(Attr::kValue);
  if (given.rank() != 1 || given.size() < 2) return {};
  std::vector<int64_t> list;
  for (int64_t place = 0; place < given.size(); ++place) {
    const double index = ToDouble(given.Get(place));
    if (index < 0 || index >= static_cast<double>(*size)) return {};
    list.push_back(static_cast<int64_t>(index));
  }
  return list;
}

bool IsEvenlySpaced(const std::vector<int64_t>& list) {
  return std::ranges::adjacent_find(list, [&](int64_t index, int64_t next) {
           return next - index != list[1] - list[0];
         }) == list.end();
}

Position Sheared(const Node& shear, Position position) {
  const Axes& axes = shear.attributes.Get<Axes>(Attr::kAxes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Affine tap = position[position.size() - axes.size() + i];
    position[axes[i]] = position[axes[i]] + tap * shear.attributes.Get<Axes>(Attr::kDilations)[i];
  }
  return position;
}

}  // namespace

ExprId Inliner::Read(NodeId id, Position position, Guard guard) {
  const TensorType& type = graph_[id].type;
  position.erase(position.begin(), position.end() - type.rank());
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.shape[axis] == 1) position[axis] = {};
  }
  if (ElementCount(type.shape) == 1) guard.reset();
  if (const std::optional<Home>& home = homes_.of_node[id]) {
    return exprs.Add({Expr::Kind::kLoad, type.dtype, Listed(guard),
                      Address(position, home->strides), home->buffer});
  }
  auto key = std::tuple(id, position, guard);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const ExprId element = Compute(id, position, guard);
  known_.emplace(std::move(key), element);
  return element;
}

ExprId Inliner::Compute(NodeId id, const Position& position, Guard guard) {
  const Node& node = graph_[id];
  const DType dtype = node.type.dtype;
  if (node.op != OpKind::kConstant) Credit(id);
  Position moved = position;
  switch (node.op.kind()) {
    case OpKind::kConstant:
      return exprs.Add(Expr::Constant(dtype, node.attributes.Get<Tensor>(Attr::kValue).Get(0)));
    case OpKind::kIota:
      return IndexAs(dtype, position[AxisOf(node)]);
    case OpKind::kDim:
      return IndexAs(dtype, {graph_[node.operands.front()].type.shape[AxisOf(node)]});
    case OpKind::kElementwise: {
      Expr element = Expr::Element(node.op.element_op(), dtype, {});
      element.attributes = node.attributes;
      for (NodeId operand : node.operands)
        element.operands.push_back(Read(operand, position, guard));
      return exprs.Add(std::move(element));
    }
    case OpKind::kReshape:
      return Reshape(node, position, guard);
    case OpKind::kConcat:
      return Concat(node, position, guard);
    case OpKind::kGather:
    case OpKind::kTakeAlongAxis:
      return Gather(id, position, guard);
    case OpKind::kPad:
      return Pad(node, position, guard);
    case OpKind::kWindow:
      return Window(node, position, guard);
    case OpKind::kScan:
      return Scan(node, position);
    case OpKind::kTranspose:
      for (size_t axis = 0; axis < position.size(); ++axis) {
        moved[node.attributes.Get<Axes>(Attr::kPerm)[axis]] = position[axis];
      }
      break;
    case OpKind::kSlice:
      moved[AxisOf(node)] = position[AxisOf(node)] * node.attributes.Get<int64_t>(Attr::kStep) +
                            Affine{node.attributes.Get<Dim>(Attr::kStart)};
      break;
    case OpKind::kShear:
      moved = Sheared(node, position);
      break;
    case OpKind::kBroadcastTo:
    // The rest are always anchors with a nest of their own, or are gone by now.
    case OpKind::kInput:
    case OpKind::kReduce:
    case OpKind::kScatter:
    case OpKind::kSort:
    case OpKind::kComposite:
    case OpKind::kGrad:
    case OpKind::kReduceGrad:
    case OpKind::kStopGradient:
      break;
  }
  return Read(node.operands.front(), std::move(moved), guard);
}

ExprId Inliner::ReadIndex(NodeId id, const Position& position, const Dim& size, Guard guard) {
  const Node& node = graph_[id];
  const Shape& shape = graph_[node.operands[1]].type.shape;
  Affine place;
  for (auto axis = -std::ssize(shape); axis < 0; ++axis) {
    if (shape.end()[axis] != 1) place = place * shape.end()[axis] + position.end()[axis];
  }
  Expr check{Expr::Kind::kCheckedIndex,
             DType::kI64,
             {Read(node.operands[1], position, guard), IndexAs(DType::kI64, place)},
             {size},
             static_cast<int>(failures.size())};
  if (node.attributes.Holds(Attr::kNonNegative)) check.attributes.Set(Attr::kNonNegative, true);
  if (guard) check.operands.push_back(*guard);
  failures.push_back(absl::StrCat(Describe(graph_.source, node.origin),
                                  ": an index is out of range for an axis of size ",
                                  size.ToString(), BadIndex::kMark));
  return exprs.Add(std::move(check));
}

void Inliner::Credit(NodeId id) { computed.push_back(id); }

ExprId Inliner::IndexAs(DType dtype, const Affine& index) {
  return exprs.Cast(exprs.Add({Expr::Kind::kIndex, DType::kI64, {}, index}), dtype);
}

// Where axes merge, the whole index goes to the last of them and runs past its size. ChooseHomes
// has made sure that this reaches the right element.
ExprId Inliner::Reshape(const Node& node, const Position& position, Guard guard) {
  const Shape& from = graph_[node.operands.front()].type.shape;
  Position moved(from.size());
  for (const ReshapeGroup& group : ReshapeGroups(from, node.type.shape)) {
    if (group.from.empty()) continue;
    Affine& flat = moved[group.from.back()];
    for (int axis : group.to) flat = flat * node.type.shape[axis] + position[axis];
  }
  return Read(node.operands.front(), std::move(moved), guard);
}

ExprId Inliner::Concat(const Node& node, const Position& position, Guard guard) {
  const int axis = AxisOf(node);
  const ExprId index = IndexAs(DType::kI64, position[axis]);
  const auto narrowed = [&](Guard wider, ElementOp comparison, const Dim& bound) {
    return Both(wider, exprs.Add(Expr::Element(comparison, DType::kBool,
                                               {index, IndexAs(DType::kI64, {bound})})));
  };
  // The other parts are then like padding, whose tests most steps skip.
  const std::optional<Bulk> bulk = BulkOf(graph_, node);
  Guard in_bulk;
  Guard elsewhere = guard;
  if (bulk) {
    const ExprId is_interior = IsInterior(position[axis] + Affine{0 - bulk->start}, bulk->length);
    in_bulk = Both(guard, is_interior);
    elsewhere = Both(guard, Not(is_interior));
  }
  std::optional<ExprId> element;
  Dim start = 0;
  for (size_t part = 0; part < node.operands.size(); ++part) {
    const Dim end = start + graph_[node.operands[part]].type.shape[axis];
    const bool is_bulk = bulk && bulk->part == part;
    Guard inside = is_bulk ? in_bulk : elsewhere;
    if (!is_bulk && part > 0) inside = narrowed(inside, ElementOp::kGe, start);
    if (!is_bulk && part + 1 < node.operands.size()) inside = narrowed(inside, ElementOp::kLt, end);
    Position moved = position;
    moved[axis].offset = moved[axis].offset - start;
    // Read ignores the index along an axis of size 1, so such a part is never out of bounds.
    const ExprId value =
        Read(node.operands[part], std::move(moved), end - start == 1 ? guard : inside);
    element = element ? exprs.Add(Expr::Element(ElementOp::kWhere, node.type.dtype,
                                                {*inside, value, *element}))
                      : value;
    start = end;
  }
  return *element;
}

ExprId Inliner::Gather(NodeId id, const Position& position, Guard guard) {
  const Node& node = graph_[id];
  const NodeId data = node.operands.front();
  const int axis = AxisOf(node);
  Position of_index = position;
  Position of_data = position;
  if (node.op == OpKind::kGather) {
    const int index_rank = graph_[node.operands.back()].type.rank();
    of_index.resize(axis + index_rank);
    of_data.erase(of_data.begin() + axis, of_data.begin() + axis + index_rank);
    of_data.emplace(of_data.begin() + axis);
  }
  // Such indices, as in a swap of an image's channels, need not be loaded.
  const std::vector<int64_t> fixed = FixedIndices(graph_, node);
  if (!fixed.empty() && IsEvenlySpaced(fixed)) {
    of_data[axis] = position[axis] * (fixed[1] - fixed[0]) + Affine{fixed[0]};
    return Read(data, std::move(of_data), guard);
  }
  if (!fixed.empty() && fixed.size() <= tuning::kMaxInlinedParts && homes_.of_node[data] &&
      axis + 1 == node.type.rank())
    return OneOfFew(data, fixed, position, guard);
  const ExprId index = ReadIndex(id, of_index, graph_[data].type.shape[axis], guard);
  of_data[axis] = {.loaded = {{index, 1}}};
  return exprs.Add(
      {Expr::Kind::kAfter, node.type.dtype, {Read(data, std::move(of_data), guard), index}});
}

// Reads the element at each of the indices along the last axis, and keeps the one that is wanted.
ExprId Inliner::OneOfFew(NodeId data, const std::vector<int64_t>& indices, Position position,
                         Guard guard) {
  const ExprId place = IndexAs(DType::kI64, position.back());
  std::optional<ExprId> element;
  for (int64_t own = 0; own < std::ssize(indices); ++own) {
    position.back() = {indices[own]};
    const ExprId value = Read(data, position, guard);
    const ExprId is_wanted = exprs.Add(
        Expr::Element(ElementOp::kEq, DType::kBool, {place, IndexAs(DType::kI64, {own})}));
    element = element ? exprs.Add(Expr::Element(ElementOp::kWhere, graph_[data].type.dtype,
                                                {is_wanted, value, *element}))
                      : value;
  }
  return *element;
}

// In the interior, where most steps lie, only the first of its two readings is made.
ExprId Inliner::Pad(const Node& node, const Position& position, Guard guard) {
  const NodeId operand = node.operands.front();
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  Position inner = position;
  Position of_border = position;
  Guard is_interior;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& size = graph_[operand].type.shape[axes[i]];
    if (size == node.type.shape[axes[i]]) continue;
    Affine& index = inner[axes[i]];
    index.offset = index.offset - node.attributes.Get<Shape>(Attr::kBefore)[i];
    is_interior = Both(is_interior, IsInterior(index, size));
    const ExprId source =
        exprs.Add({.kind = Expr::Kind::kBorderIndex,
                   .dtype = DType::kI64,
                   .operands = {IndexAs(DType::kI64, index)},
                   .position = {size},
                   .attributes = {{Attr::kMode, node.attributes.Get<std::string>(Attr::kMode)}}});
    of_border[axes[i]] = {.loaded = {{source, 1}}};
  }
  const ExprId within = Read(operand, std::move(inner), Both(guard, *is_interior));
  const ExprId is_border = Not(*is_interior);
  const ExprId beyond =
      BorderOf(node.attributes) == Border::kConstant
          ? exprs.Add(Expr::Constant(node.type.dtype, node.attributes.Get<Scalar>(Attr::kFill)))
          : Read(operand, std::move(of_border), Both(guard, is_border));
  return exprs.Add(
      Expr::Element(ElementOp::kWhere, node.type.dtype, {*is_interior, within, beyond}));
}

ExprId Inliner::Window(const Node& node, const Position& position, Guard guard) {
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  Position moved(position.begin(), position.end() - std::ssize(axes));
  for (size_t i = 0; i < axes.size(); ++i) {
    moved[axes[i]] = position[axes[i]] * node.attributes.Get<Axes>(Attr::kSteps)[i] +
                     position[moved.size() + i] * node.attributes.Get<Axes>(Attr::kDilations)[i];
  }
  return Read(node.operands.front(), std::move(moved), guard);
}

// ChooseHomes has made sure that the nest sweeps the scan's own axis, with no guard.
ExprId Inliner::Scan(const Node& node, const Position& position) {
  return exprs.Add({Expr::Kind::kScan,
                    node.type.dtype,
                    {Read(node.operands.front(), position)},
                    position[AxisOf(node)] * (node.attributes.Holds(Attr::kReverse) ? -1 : 1),
                    static_cast<int>(ReductionOf(node.op))});
}

ExprId Inliner::IsInterior(const Affine& index, const Dim& length) {
  return exprs.Add({.kind = Expr::Kind::kIsInterior,
                    .dtype = DType::kBool,
                    .position = index,
                    .attributes = {{Attr::kLength, length}}});
}

ExprId Inliner::Not(ExprId condition) {
  return exprs.Add(Expr::Element(ElementOp::kNot, DType::kBool, {condition}));
}

ExprId Inliner::Both(Guard guard, ExprId condition) {
  return guard ? exprs.Add(Expr::Element(ElementOp::kAnd, DType::kBool, {*guard, condition}))
               : condition;
}

Affine Address(const Position& position, const std::vector<Dim>& strides) {
  Affine address;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    address = address + position[axis] * strides[axis];
  return address;
}

}  // namespace smelt
