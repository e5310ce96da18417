#include "compiler/fusion/homes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/fusion/node_strides.h"
#include "compiler/fusion/order_anchors.h"
#include "compiler/fusion/placement.h"
#include "compiler/fusion/product_anchors.h"
#include "compiler/machine.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace {

// For each node, at how many places its users read an element of it. Each slice or pad reads its
// share at a place of its own, and the other users are taken to read at the same one.
std::vector<double> CountReadings(const Graph& graph, const std::vector<int>& users,
                                  const SizeGuess& guess) {
  std::vector<double> readings(graph.size());
  std::vector<bool> is_read_whole(graph.size());
  const auto elements = [&](NodeId id) { return guess(ElementCount(graph[id].type.shape)); };
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (users[id] == 0) continue;
    readings[id] += is_read_whole[id] ? 1 : 0;
    for (NodeId operand : DataOperands(graph[id])) {
      if (graph[id].op == OpKind::kSlice || graph[id].op == OpKind::kPad) {
        double share = elements(id) / std::max(1.0, elements(operand));
        if (graph[id].attributes.Has(Attr::kFill)) share = std::min(share, 1.0);
        readings[operand] += std::max(1.0, readings[id]) * share;
      } else {
        is_read_whole[operand] = true;
      }
    }
  }
  return readings;
}

// For each node, whether only elementwise work lies between it and a row-major output.
std::vector<bool> FindStored(const Graph& graph) {
  std::vector<bool> is_stored(graph.size());
  for (const GraphOutput& output : graph.outputs)
    is_stored[output.node] = output.layout == Layout::kRowMajor;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!is_stored[id] || graph[id].op.kind() != OpKind::kElementwise) continue;
    for (const NodeId operand : graph[id].operands) is_stored[operand] = true;
  }
  return is_stored;
}

class HomeChooser {
 public:
  HomeChooser(const Graph& graph, const SizeGuess& guess, Fusing fusing, const Target& target)
      : graph_(graph),
        guess_(guess),
        fusing_(fusing),
        placement_(graph, guess, target),
        is_stored_(FindStored(graph)),
        is_order_free_(FindOrderFree(placement_)),
        readings_(CountReadings(graph, placement_.users, guess)) {}

  Homes Run() && {
    for (int i = 0; i < std::ssize(graph_.inputs); ++i) PlaceInput(i);
    for (int i = 0; i < std::ssize(graph_.outputs); ++i) PlaceOutput(i);
    for (NodeId id : placement_.factors.reread_inputs) placement_.CopyInput(id);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (placement_.users[id] > 0) AnchorByCost(id);
    }
    // Last, because an anchor below a reshape changes the strides that it sees.
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (placement_.users[id] > 0 && graph_[id].op == OpKind::kReshape) AnchorIfOpaque(id);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (placement_.users[id] > 0 && graph_[id].op.kind() == OpKind::kSort &&
          !IsRanking(graph_[id]))
        PlaceUnsorted(placement_, id);
    }
    return std::move(placement_.homes);
  }

 private:
  void PlaceInput(int position) {
    const GraphInput& input = graph_.inputs[position];
    placement_.Settle(input.node, placement_.AddBuffer(Buffer::Kind::kInput, position, input.node),
                      input.layout);
    if (input.layout == Layout::kStrided)
      placement_.homes.of_node[input.node]->strides = StridesOf(graph_, position);
  }

  // An output whose node has a home elsewhere becomes a copy.
  void PlaceOutput(int position) {
    const GraphOutput& output = graph_.outputs[position];
    const int buffer = placement_.AddBuffer(Buffer::Kind::kOutput, position, output.node);
    NodeId id = output.node;
    // A reshaped reduction or overwrite has the same bytes, and so can be written in the output's
    // place.
    if (graph_[id].op == OpKind::kReshape && output.layout == Layout::kRowMajor) {
      const NodeId operand = graph_[id].operands.front();
      const bool is_stored =
          graph_[operand].op.kind() == OpKind::kReduce || IsOverwrite(graph_[operand]);
      if (is_stored && !placement_.homes.of_node[operand]) id = operand;
    }
    const bool is_free = !placement_.homes.of_node[id] && graph_[id].op != OpKind::kConstant;
    if (is_free) placement_.Settle(id, buffer, output.layout);
  }

  void PlaceConstant(NodeId id) {
    const auto& value = graph_[id].attributes.Get<Tensor>(Attr::kValue);
    if (value.size() == 1) return;
    placement_.Settle(
        id, placement_.AddBuffer(Buffer::Kind::kConstant,
                                 static_cast<int>(placement_.homes.constants.size()), id));
    placement_.homes.constants.push_back(value);
  }

  // With lanes along a scan's lines, a reduction widens and merges each step, and folds each line.
  // That costs more than storing the scan for a log-sum-exp, and for a variance of short lines. A
  // float sum would rule out the variants for tiny lengths.
  bool MergesSlowly(const Node& reduction, int64_t axis) const {
    const NodeId lines = reduction.operands.front();
    const Dim& length = graph_[lines].type.shape[axis];
    if (length.constant().value_or(INT64_MAX) <= tuning::kLongestStackedLine ||
        !placement_.IsLargeOnCpu(lines) || axis != placement_.ContiguousAxis(lines))
      return false;
    const bool may_be_short =
        guess_.MayBeTiny(length) || guess_(length) <= tuning::kLongestShortRow;
    const bool is_float_sum = IsFloat(reduction.type.dtype) && (reduction.op == ReduceKind::kSum ||
                                                                reduction.op == ReduceKind::kMean);
    return reduction.op == ReduceKind::kLogSumExp || (is_float_sum && guess_.MayBeTiny(length)) ||
           (reduction.op == ReduceKind::kVariance && may_be_short);
  }

  // A scan stays in the nest of a user that takes its elements in step with it.
  void AnchorScansOutOfStep(NodeId id) {
    const Node& node = graph_[id];
    std::optional<Scans> chosen = OwnScan(node);
    for (NodeId operand : DataOperands(node)) {
      const std::optional<Scans> below = placement_.cones[operand].scans;
      if (!below) continue;
      const Shape& shape = graph_[operand].type.shape;
      bool is_in_step = node.op.kind() == OpKind::kScan && below->depth < tuning::kMostNestedScans;
      if (node.op.kind() == OpKind::kElementwise)
        is_in_step = shape == node.type.shape && !placement_.factors.is_packed[id];
      // Another user would be in another kernel, and scan the line again.
      if (node.op.kind() == OpKind::kReduce)
        is_in_step = placement_.users[operand] == 1 &&
                     shape == graph_[node.operands.front()].type.shape &&
                     node.attributes.Get<Axes>(Attr::kAxes) == Axes{below->axis} &&
                     !node.attributes.Has(Attr::kIsPrefix) && !MergesSlowly(node, below->axis);
      if (is_in_step && chosen.value_or(*below).RunLike(*below)) {
        chosen = below;
      } else {
        placement_.Anchor(operand);
      }
    }
  }

  // Windows that overlap would repeat the work. Padding is left to them, since it takes none.
  void AnchorBelowWindow(NodeId id) {
    const Node& node = graph_[id];
    if (node.op != OpKind::kPad || placement_.homes.of_node[id]) {
      // Each load tests for the padding on its own.
      if (placement_.cones[id].cost + std::max(placement_.cones[id].load_cost - 2, 0) >
          tuning::kMaxBroadcastCost)
        placement_.Anchor(id);
      return;
    }
    AnchorBelowWindow(node.operands.front());
    placement_.RenewCone(id);
  }

  void AnchorByCost(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == OpKind::kConstant) return PlaceConstant(id);
    if (IsLookupInSharedTable(placement_, node)) placement_.homes.lookups.insert(id);
    AnchorScansOutOfStep(id);
    if (fusing_ == Fusing::kOn) AnchorActivations(placement_, id);
    if (node.op == OpKind::kWindow &&
        guess_(ElementCount(node.type.shape)) >
            guess_(ElementCount(graph_[node.operands.front()].type.shape)))
      AnchorBelowWindow(node.operands.front());
    if (node.op.kind() == OpKind::kSort && !IsRanking(node)) PlaceSorted(placement_, id);
    if (IsWrittenInParts(node)) PlaceNarrowParts(placement_, id);
    if (node.op.kind() == OpKind::kScan && is_stored_[id]) PlaceScanIfTransposed(placement_, id);
    if (node.op.kind() == OpKind::kReduce) AnchorBelowReduction(placement_, node.operands.front());
    if (node.op == OpKind::kGather && is_stored_[id]) CopyShuffledInput(placement_, node);
    for (NodeId operand : DataOperands(node)) {
      if (placement_.factors.is_packed[id] && fusing_ == Fusing::kOn) {
        AnchorBelowSide(placement_, operand);
      } else if (MustAnchorOperand(node, operand)) {
        AnchorInBestOrder(operand);
      }
    }
    if (placement_.homes.of_node[id]) return;
    placement_.RenewCone(id);
    const Cone& cone = placement_.cones[id];
    if (Is(node.op, kCombining) || HelpsProducts(placement_, id) ||
        placement_.homes.lookups.contains(id) || IsWrittenInParts(node) || IsOverwrite(node) ||
        std::max(cone.cost, cone.nodes) > tuning::kMaxInlinedCost ||
        (placement_.users[id] > 1 && cone.cost > tuning::kMaxRepeatedCost) ||
        IsRecomputedTooOften(id)) {
      AnchorInBestOrder(id);
    }
  }

  void AnchorInBestOrder(NodeId id) {
    if (is_order_free_[id] && !placement_.homes.of_node[id])
      return AnchorInOrderOfOperand(placement_, id);
    placement_.Anchor(id);
  }

  // As in a stencil, whose shifted views share no work.
  bool IsRecomputedTooOften(NodeId id) const {
    const Cone& cone = placement_.cones[id];
    // Its operand is a better place.
    if (graph_[id].op == OpKind::kSlice || (cone.cost == 0 && cone.load_cost <= 1)) return false;
    const bool stays_in_cache = guess_(ByteSize(graph_[id].type)) <= kLastLevelCacheBytes;
    return (readings_[id] - 1) * (cone.cost + cone.load_cost) >
           (stays_in_cache ? tuning::kMaxRepeatedCostInCache : tuning::kMaxRepeatedCost);
  }

  // An opaque reshape is written in its operand's order, which only a row-major home shares.
  void AnchorIfOpaque(NodeId id) {
    if (CanInlineReshape(graph_, placement_.homes, graph_[id])) return;
    std::optional<Home>& home = placement_.homes.of_node[id];
    if (home && home->strides != DenseStrides(graph_[id].type, Layout::kRowMajor)) home.reset();
    placement_.Anchor(id);
  }

  bool MustAnchorOperand(const Node& node, NodeId operand) const {
    if (fusing_ == Fusing::kOff && placement_.cones[operand].cost > 0 &&
        !placement_.IsScalarWork(operand) && graph_[operand].origin.name != node.origin.name) {
      return true;
    }
    // Its updates go one at a time, without vectors.
    if (IsOverwrite(node))
      return operand != node.operands.front() && !placement_.IsScalarWork(operand) &&
             placement_.cones[operand].cost > tuning::kMaxRepeatedCost;
    const bool picks_elements =
        (node.op == OpKind::kSlice || node.op == OpKind::kWindow || node.op == OpKind::kShear ||
         node.op == OpKind::kPad || IsIndexing(node.op)) &&
        operand == node.operands.front();
    // A bad index must fail the run even where nothing picks its element.
    if (picks_elements)
      return placement_.cones[operand].checks_indices || GathersEachLoad(node, operand);
    // Stored, the indices of a convolution's rows lie densely, and so let their axes act as one.
    if (node.op == OpKind::kGather)
      return graph_[node.operands.front()].op == OpKind::kWindow &&
             !placement_.IsScalarWork(operand);
    if (node.op == OpKind::kConcat && !IsWrittenInParts(node)) {
      const double evaluations = guess_(ElementCount(node.type.shape));
      const double elements = guess_(ElementCount(graph_[operand].type.shape));
      return !placement_.IsScalarWork(operand) &&
             (evaluations - elements) * placement_.cones[operand].cost >
                 tuning::kMaxRepeatedCostInCache * elements &&
             (evaluations - elements) * placement_.cones[operand].cost >
                 tuning::kMaxBroadcastCost * evaluations;
    }
    const Shape& shape = graph_[operand].type.shape;
    const bool repeats_operands =
        node.op.kind() == OpKind::kElementwise || node.op == OpKind::kBroadcastTo;
    return repeats_operands && placement_.cones[operand].cost > MostBroadcastCost(operand) &&
           !placement_.IsScalarWork(operand) &&
           ElementCount(shape) != ElementCount(node.type.shape);
  }

  // Each load below such a gather would go lane by lane too.
  bool GathersEachLoad(const Node& node, NodeId operand) const {
    if (!placement_.GathersLanes(node) || placement_.cones[operand].load_cost <= 1 ||
        !placement_.IsLargeOnCpu(operand))
      return false;
    return guess_(ElementCount(node.type.shape)) * placement_.cones[operand].load_cost >
           guess_(ElementCount(graph_[operand].type.shape)) * tuning::kMostGatheredLoads;
  }

  int MostBroadcastCost(NodeId id) const {
    const Shape& shape = graph_[id].type.shape;
    if (placement_.cones[id].has_full_load ||
        std::ranges::count(shape, Dim(1)) + 1 >= std::ssize(shape))
      return tuning::kMaxBroadcastCost;
    // A bias made of positions alone would make memory grow with the square of a length.
    const auto long_axes = std::ranges::count_if(shape, [](const Dim& size) {
      return !size.is_constant() || static_cast<double>(*size.constant()) >= tuning::kLongSide;
    });
    return !placement_.cones[id].has_load && long_axes > 1 ? tuning::kMaxRepeatedCost
                                                           : tuning::kMaxOuterCost;
  }

  const Graph& graph_;
  const SizeGuess& guess_;
  Fusing fusing_;
  Placement placement_;
  std::vector<bool> is_stored_;
  std::vector<bool> is_order_free_;
  std::vector<double> readings_;
};

}  // namespace

Homes ChooseHomes(const Graph& graph, const SizeGuess& guess, Fusing fusing, const Target& target) {
  return HomeChooser(graph, guess, fusing, target).Run();
}

bool IsIndexing(Op op) { return Is(op, kIndexed) && !Is(op, kCombining); }

std::vector<NodeId> DataOperands(const Node& node) {
  if (node.op == OpKind::kDim) return {};
  std::vector<NodeId> operands = node.operands;
  std::ranges::sort(operands);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  return operands;
}

std::vector<int> CountUsers(const Graph& graph) {
  std::vector<int> users(graph.size());
  for (const GraphOutput& output : graph.outputs) ++users[output.node];
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (users[id] == 0) continue;
    for (NodeId operand : DataOperands(graph[id])) ++users[operand];
  }
  return users;
}

std::vector<Dim> DenseStrides(const TensorType& type, const Axes& order) {
  std::vector<Dim> strides(type.rank());
  Dim stride = ByteSize(type.dtype);
  for (auto i = std::ssize(order); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= type.shape[order[i]];
  }
  return strides;
}

std::vector<Dim> DenseStrides(const TensorType& type, Layout layout) {
  Axes order = AxisRange(0, type.rank());
  if (layout == Layout::kColumnMajor) std::ranges::reverse(order);
  return DenseStrides(type, order);
}

bool IsWrittenInParts(const Node& node) {
  if (node.op != OpKind::kConcat) return false;
  // Parts of size 1 need no guards. On the last axis, each would write a little of every cache
  // line.
  const bool interleaves = node.attributes.Get<int64_t>(Attr::kAxis) == node.type.rank() - 1 &&
                           node.type.shape.back() == std::ssize(node.operands);
  return node.operands.size() >
         (interleaves ? tuning::kMaxInterleavedParts : tuning::kMaxInlinedParts);
}

bool IsRanking(const Node& node) {
  return node.op.kind() == OpKind::kSort && FirstPlace(node.attributes) == 0 &&
         node.type.shape[node.attributes.Get<int64_t>(Attr::kAxis)].constant().value_or(
             INT64_MAX) <= kMostRanks;
}

}  // namespace smelt
