#include "compiler/fusion/nest.h"

#include <algorithm>

#include "compiler/fusion/inliner.h"
#include "compiler/kernel/small_integers.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace {

class NestBuilder {
 public:
  NestBuilder(const Graph& graph, const Homes& homes, NodeId id, const Home& home)
      : graph_(graph), id_(id), node_(graph[id]), home_(home), inliner_(graph, homes) {
    nest_.site.buffer = home.buffer;
    nest_.dtype = node_.type.dtype;
    nest_.name = node_.origin.name;
    nest_.looks_up_shared_table = homes.lookups.contains(id);
  }

  Nest Map() && {
    const Position position = SweepHome();
    nest_.value = inliner_.Compute(id_, position);
    return Finish();
  }

  Nest Copy() && {
    const Position position = SweepHome();
    nest_.value = inliner_.Read(id_, position);
    return Finish();
  }

  Nest CopyFrom(const Home& original) && {
    nest_.value = inliner_.exprs.Add(
        LoadFrom({original.buffer, Address(SweepHome(), original.strides)}, nest_.dtype));
    return Finish();
  }

  // Writes one operand as it is, through strides of its own shape.
  Nest Operand(NodeId operand, const std::vector<Dim>& strides, const Dim& offset) && {
    const Position position = Sweep(graph_[operand].type.shape, {});
    nest_.site.position = Address(position, strides) + Affine{offset};
    nest_.dtype = graph_[operand].type.dtype;
    nest_.value = inliner_.Read(operand, position);
    inliner_.Credit(id_);
    return Finish();
  }

  Nest Reduce(bool may_fuse_products) && {
    const NodeId operand = node_.operands.front();
    const TensorType& type = graph_[operand].type;
    const Axes& axes = node_.attributes.Get<Axes>(Attr::kAxes);
    const Position position = Sweep(type.shape, axes);
    Reduction reduction{.kind = node_.op.reduce_kind(),
                        .attributes = node_.attributes,
                        .element_dtype = type.dtype,
                        .dtype = node_.type.dtype,
                        .value = inliner_.Read(operand, position),
                        .count = 1};
    if (node_.operands.size() > 1) reduction.mask = inliner_.Read(node_.operands.back(), position);
    const Expr& element = inliner_.exprs[reduction.value];
    if ((node_.op == ReduceKind::kSum || node_.op == ReduceKind::kMean) &&
        element.kind == Expr::Kind::kElement && element.op == ElementOp::kMul) {
      reduction.value = element.operands.front();
      using enum Contraction::Terms;
      reduction.contraction = {element.operands.back(), may_fuse_products ? kFused : kRounded};
      if (node_.op == ReduceKind::kSum &&
          HaveSmallProducts(inliner_.exprs, reduction.value, element.operands.back()))
        reduction.contraction->terms = kSmall;
    }
    Position of_result;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (!std::ranges::binary_search(axes, axis)) {
        of_result.push_back(position[axis]);
        continue;
      }
      if (node_.type.rank() == type.rank()) of_result.emplace_back();
      if (IsArgReduction(node_.op))
        reduction.index = reduction.index * type.shape[axis] + position[axis];
      reduction.count *= type.shape[axis];
    }
    nest_.reduction = std::move(reduction);
    nest_.site.position = Address(of_result, home_.strides);
    return FinishReducing();
  }

  // `listed` has an element for each update of a line.
  Nest Scatter(NodeId updates, NodeId listed, Nest::Scatter delivery) && {
    const int64_t axis = node_.attributes.Get<int64_t>(Attr::kAxis);
    Shape shape = node_.type.shape;
    shape[axis] = graph_[listed].type.shape[axis];
    Position position = Sweep(shape, {axis});
    nest_.value = inliner_.Read(updates, position);
    const ExprId index = inliner_.ReadIndex(id_, position, node_.type.shape[axis]);
    position[axis] = {.loaded = {{index, 1}}};
    nest_.site.position = Address(position, home_.strides);
    nest_.delivery = delivery;
    return FinishReducing();
  }

  Nest Rank() && {
    const NodeId operand = node_.operands.front();
    const TensorType& type = graph_[operand].type;
    const int64_t axis = node_.attributes.Get<int64_t>(Attr::kAxis);
    const Ordering order = Ordering::Of(node_.attributes);
    Position position = Sweep(type.shape, {axis});
    nest_.reduction = {.kind = order.descending ? ReduceKind::kArgMax : ReduceKind::kArgMin,
                       .attributes = {{Attr::kK, node_.type.shape[axis]},
                                      {Attr::kLast, order.last_first},
                                      {Attr::kNanFirst, order.nan_first}},
                       .element_dtype = type.dtype,
                       .dtype = DType::kI64,
                       .value = inliner_.Read(operand, position),
                       .index = position[axis],
                       .count = type.shape[axis]};
    position[axis] = {};
    nest_.site.position = Address(position, home_.strides);
    nest_.delivery = Nest::Ranks{ResultOfSort(), home_.strides[axis]};
    return FinishReducing();
  }

  // The lines of `unsorted` and of the home lie one after another.
  Nest Sort(const Home& unsorted) && {
    const TensorType& type = graph_[node_.operands.front()].type;
    const int64_t axis = node_.attributes.Get<int64_t>(Attr::kAxis);
    const AxisId lines = AddAxis(ElementCount(ReducedShape(type.shape, {axis}, false)));
    const AxisId elements = AddAxis(type.shape[axis]);
    const AxisId places = AddAxis(node_.type.shape[axis]);
    const auto address = [&](AxisId within, DType dtype) {
      return (Affine::OfAxis(lines, nest_.extents[within]) + Affine::OfAxis(within)) *
             ByteSize(dtype);
    };
    nest_.kept = {lines};
    nest_.reduced = {elements};
    nest_.value =
        inliner_.exprs.Add(LoadFrom({unsorted.buffer, address(elements, type.dtype)}, type.dtype));
    nest_.site.position = address(places, nest_.dtype);
    const Dim start = FirstPlace(node_.attributes);
    nest_.delivery = Nest::Sort{
        {.kind = Expr::Kind::kSorted,
         .dtype = nest_.dtype,
         .position = Affine{start} + Affine::OfAxis(places),
         .result = ResultOfSort(),
         .attributes = Ordering::Of(node_.attributes).Part(0, start, nest_.extents[places])},
        places};
    return FinishReducing();
  }

 private:
  int ResultOfSort() const { return node_.op == SortKind::kIndices ? 0 : kBestElement; }

  AxisId AddAxis(const Dim& extent) {
    nest_.extents.push_back(extent);
    return static_cast<AxisId>(nest_.extents.size()) - 1;
  }

  Position Sweep(const Shape& shape, const Axes& reduced) {
    Position position(shape.size());
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] == 1) continue;
      const AxisId id = AddAxis(shape[axis]);
      (std::ranges::binary_search(reduced, axis) ? nest_.reduced : nest_.kept).push_back(id);
      position[axis] = Affine::OfAxis(id);
    }
    return position;
  }

  Position SweepHome() {
    Position position = Sweep(node_.type.shape, {});
    nest_.site.position = Address(position, home_.strides);
    return position;
  }

  Nest FinishReducing() {
    if (nest_.reduced.empty()) nest_.reduced.push_back(AddAxis(1));
    inliner_.Credit(id_);
    return Finish();
  }

  Nest Finish() {
    nest_.exprs = std::move(inliner_.exprs).Finish();
    nest_.computed = std::move(inliner_.computed);
    nest_.failures = std::move(inliner_.failures);
    return std::move(nest_);
  }

  const Graph& graph_;
  NodeId id_;
  const Node& node_;
  const Home& home_;
  Inliner inliner_;
  Nest nest_;
};

// Decided on the graph, so that no other user of a product can see it with another rounding.
bool MayFuseProducts(const Graph& graph, const Homes& homes, const std::vector<int>& users,
                     const Node& reduction) {
  const NodeId operand = reduction.operands.front();
  const DType dtype = graph[operand].type.dtype;
  return graph[operand].op == ElementOp::kMul && users[operand] == 1 && !homes.of_node[operand] &&
         IsFloat(dtype) && !IsHalf(dtype);
}

}  // namespace

std::vector<Nest> BuildNests(const Graph& graph, const Homes& homes) {
  const std::vector<int> users = CountUsers(graph);
  std::vector<Nest> nests;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const std::optional<Home>& home = homes.of_node[id];
    if (const auto original = homes.originals.find(id); original != homes.originals.end())
      nests.push_back(NestBuilder(graph, homes, id, *home).CopyFrom(original->second));
    if (!home || node.op == OpKind::kInput || node.op == OpKind::kConstant) continue;
    const auto builder = [&] { return NestBuilder(graph, homes, id, *home); };
    if (node.op.kind() == OpKind::kReduce) {
      nests.push_back(builder().Reduce(MayFuseProducts(graph, homes, users, node)));
    } else if (IsRanking(node)) {
      nests.push_back(builder().Rank());
    } else if (node.op.kind() == OpKind::kSort) {
      const Home& unsorted = homes.unsorted.at(id);
      const std::optional<Home>& own = homes.of_node[node.operands.front()];
      if (!own || own->buffer != unsorted.buffer)
        nests.push_back(NestBuilder(graph, homes, id, unsorted)
                            .Operand(node.operands.front(), unsorted.strides, 0));
      nests.push_back(builder().Sort(unsorted));
    } else if (node.op.kind() == OpKind::kScatter) {
      const NodeId updates = node.operands.front();
      nests.push_back(builder().Scatter(updates, updates, {ReductionOf(node.op)}));
    } else if (IsOverwrite(node)) {
      nests.push_back(builder().Operand(node.operands[0], home->strides, 0));
      nests.push_back(builder().Scatter(node.operands[2], node.operands[1], {}));
    } else if (node.op == OpKind::kReshape &&
               home->strides == DenseStrides(node.type, Layout::kRowMajor)) {
      const NodeId operand = node.operands.front();
      nests.push_back(
          builder().Operand(operand, DenseStrides(graph[operand].type, Layout::kRowMajor), 0));
    } else if (IsWrittenInParts(node)) {
      const int64_t axis = node.attributes.Get<int64_t>(Attr::kAxis);
      Dim offset = 0;
      for (NodeId part : node.operands) {
        nests.push_back(builder().Operand(part, home->strides, offset));
        offset += graph[part].type.shape[axis] * home->strides[axis];
      }
    } else {
      nests.push_back(builder().Map());
    }
  }
  HashMap<int, size_t> writers;
  for (size_t nest = 0; nest < nests.size(); ++nest) writers[nests[nest].site.buffer] = nest;
  for (size_t position = 0; position < graph.outputs.size(); ++position) {
    const GraphOutput& output = graph.outputs[position];
    const Home site{static_cast<int>(graph.inputs.size() + position),
                    DenseStrides(graph[output.node].type, output.layout)};
    if (const auto writer = writers.find(site.buffer); writer != writers.end()) {
      nests[writer->second].computed.push_back(output.node);
    } else {
      nests.push_back(NestBuilder(graph, homes, output.node, site).Copy());
    }
  }
  // Beside an empty axis the strides are zero, and a store's lanes would collide.
  std::erase_if(nests, [](const Nest& nest) {
    return std::ranges::any_of(nest.kept, [&](AxisId axis) { return nest.extents[axis] == 0; });
  });
  return nests;
}

}  // namespace smelt
