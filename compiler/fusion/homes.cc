#include "compiler/fusion/homes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/fusion/cone.h"
#include "compiler/fusion/factors.h"
#include "compiler/fusion/node_strides.h"
#include "compiler/machine.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace {

// Those of a tensor whose lines along `axis` lie one after another.
std::vector<Dim> StridesWithAxisLast(TensorType type, int64_t axis) {
  std::rotate(type.shape.begin() + axis, type.shape.begin() + axis + 1, type.shape.end());
  std::vector<Dim> strides = DenseStrides(type, Layout::kRowMajor);
  std::rotate(strides.begin() + axis, strides.end() - 1, strides.end());
  return strides;
}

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
        readings[operand] +=
            std::max(1.0, readings[id]) * elements(id) / std::max(1.0, elements(operand));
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
        target_(target),
        factors_(FindFactors(graph, guess, target)),
        cones_(graph.size()),
        is_stored_(FindStored(graph)),
        users_(CountUsers(graph)),
        readings_(CountReadings(graph, users_, guess)) {
    homes_.of_node.resize(graph.size());
  }

  Homes Run() && {
    for (int i = 0; i < std::ssize(graph_.inputs); ++i) PlaceInput(i);
    for (int i = 0; i < std::ssize(graph_.outputs); ++i) PlaceOutput(i);
    for (NodeId id : factors_.reread_inputs) CopyInput(id);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (users_[id] > 0) AnchorByCost(id);
    }
    // Last, because an anchor below a reshape changes the strides that it sees.
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (users_[id] > 0 && graph_[id].op == OpKind::kReshape) AnchorIfOpaque(id);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (users_[id] > 0 && graph_[id].op.kind() == OpKind::kSort && !IsRanking(graph_[id]))
        PlaceUnsorted(id);
    }
    return std::move(homes_);
  }

 private:
  int AddBuffer(Buffer::Kind kind, int index, NodeId id) {
    homes_.buffers.push_back({kind, index, ByteSize(graph_[id].type)});
    return static_cast<int>(homes_.buffers.size()) - 1;
  }

  void Settle(NodeId id, int buffer, Layout layout = Layout::kRowMajor) {
    homes_.of_node[id] = Home{buffer, DenseStrides(graph_[id].type, layout)};
    const bool reduces = graph_[id].op.kind() == OpKind::kReduce;
    cones_[id] = {
        .load_cost = 1,
        .has_load = true,
        .has_full_load = true,
        .whole_loads = 1,
        .follows_reduction = reduces,
        .follows_product = reduces && factors_.is_packed[graph_[id].operands.front()],
        .follows_weights = reduces && factors_.weight_columns[graph_[id].operands.front()] > 0};
  }

  void Anchor(NodeId id) {
    if (!homes_.of_node[id]) Settle(id, AddBuffer(Buffer::Kind::kTemporary, 0, id));
  }

  void PlaceInput(int position) {
    const GraphInput& input = graph_.inputs[position];
    Settle(input.node, AddBuffer(Buffer::Kind::kInput, position, input.node), input.layout);
    if (input.layout == Layout::kStrided)
      homes_.of_node[input.node]->strides = StridesOf(graph_, position);
  }

  // All its users then read a row-major copy.
  void CopyInput(NodeId id) {
    if (homes_.originals.contains(id)) return;
    homes_.originals[id] = *std::exchange(homes_.of_node[id], std::nullopt);
    Anchor(id);
  }

  // An output whose node has a home elsewhere becomes a copy.
  void PlaceOutput(int position) {
    const GraphOutput& output = graph_.outputs[position];
    const int buffer = AddBuffer(Buffer::Kind::kOutput, position, output.node);
    NodeId id = output.node;
    // A reshaped reduction has the same bytes, and so can be written in the output's place.
    if (graph_[id].op == OpKind::kReshape && output.layout == Layout::kRowMajor) {
      const NodeId operand = graph_[id].operands.front();
      if (graph_[operand].op.kind() == OpKind::kReduce && !homes_.of_node[operand]) id = operand;
    }
    const bool is_free = !homes_.of_node[id] && graph_[id].op != OpKind::kConstant;
    if (is_free) Settle(id, buffer, output.layout);
  }

  void PlaceConstant(NodeId id) {
    const auto& value = graph_[id].attributes.Get<Tensor>(Attr::kValue);
    if (value.size() == 1) return;
    Settle(id, AddBuffer(Buffer::Kind::kConstant, static_cast<int>(homes_.constants.size()), id));
    homes_.constants.push_back(value);
  }

  bool LiesAs(NodeId id, const std::vector<Dim>& strides) const {
    const std::optional<Home>& home = homes_.of_node[id];
    for (size_t axis = 0; home && axis < strides.size(); ++axis) {
      if (graph_[id].type.shape[axis] != 1 && home->strides[axis] != strides[axis]) return false;
    }
    return home.has_value();
  }

  void Rehouse(NodeId id, std::vector<Dim> strides) {
    if (LiesAs(id, strides)) return;
    homes_.of_node[id].reset();
    Anchor(id);
    homes_.of_node[id]->strides = std::move(strides);
  }

  // The runtime sorts lines that lie one after another.
  void PlaceSorted(NodeId id) {
    Rehouse(id,
            StridesWithAxisLast(graph_[id].type, graph_[id].attributes.Get<int64_t>(Attr::kAxis)));
  }

  // A copy also turns each true bool into 1.
  void PlaceUnsorted(NodeId sort) {
    const NodeId id = graph_[sort].operands.front();
    std::vector<Dim> strides =
        StridesWithAxisLast(graph_[id].type, graph_[sort].attributes.Get<int64_t>(Attr::kAxis));
    const bool is_ready = LiesAs(id, strides) && graph_[id].type.dtype != DType::kBool;
    homes_.unsorted[sort] = {
        is_ready ? homes_.of_node[id]->buffer : AddBuffer(Buffer::Kind::kTemporary, 0, id),
        std::move(strides)};
  }

  // A reduction of windows along the contiguous axis would store each lane on its own, unless it
  // has strips. It has none if it rolls, or if its results' rows do not fill a vector.
  void CopyWindowedLines(NodeId id, bool has_weights = false) {
    const Node& node = graph_[id];
    if (homes_.of_node[id]) return;
    if (node.op.kind() == OpKind::kElementwise) {
      const auto is_whole = [&](NodeId operand) {
        return graph_[operand].type.shape == node.type.shape;
      };
      has_weights |= std::ranges::any_of(node.operands, [&](NodeId operand) {
        return !is_whole(operand) && !IsScalarWork(operand);
      });
      for (const NodeId operand : DataOperands(node)) {
        if (is_whole(operand)) CopyWindowedLines(operand, has_weights);
      }
    }
    if (node.op != OpKind::kWindow) return;
    const NodeId lines = node.operands.front();
    const Shape& shape = graph_[lines].type.shape;
    const int64_t along = ContiguousAxis(lines);
    const Attributes& own = node.attributes;
    const bool slides_along = own.Get<Axes>(Attr::kAxes) == Axes{along} &&
                              own.Get<Axes>(Attr::kSteps) == own.Get<Axes>(Attr::kDilations);
    if (!slides_along || along + 1 == std::ssize(shape) || shape.back() == 1) return;
    const bool rolls =
        !has_weights && guess_(node.type.shape.back()) >= target_.machine.thresholds.rolling_width;
    if (!rolls && guess_(shape.back()) >= tuning::kWideSide) return;
    if (graph_[lines].op == OpKind::kInput) return CopyInput(lines);
    Anchor(lines);
  }

  // A scan has no strips. So it keeps the order of its operand's memory, and a user that
  // stores its results in another order transposes them.
  void PlaceScanIfTransposed(NodeId id) {
    const TensorType& type = graph_[id].type;
    const int64_t source = ContiguousAxis(graph_[id].operands.front());
    const int64_t own = ContiguousAxis(id);
    if (IsLargeOnCpu(id) && is_stored_[id] && source != own && type.shape[own] != 1 &&
        guess_(type.shape[source]) >= tuning::kHalfSide)
      Rehouse(id, StridesWithAxisLast(type, source));
  }

  std::optional<int64_t> KnownContiguousAxis(NodeId id) const {
    return smelt::ContiguousAxis(graph_, homes_, guess_, id);
  }

  // Any other value is taken to be row-major.
  int64_t ContiguousAxis(NodeId id) const {
    return KnownContiguousAxis(id).value_or(graph_[id].type.rank() - 1);
  }

  // Whether two operands of the node lie in different orders, each with more runs of memory than a
  // reduction weaves or transposes.
  bool CrossesOrders(const Node& node) const {
    std::optional<int64_t> first;
    const auto is_wide = [&](int64_t axis) {
      return guess_(node.type.shape[axis]) > tuning::kWideSide;
    };
    return std::ranges::any_of(node.operands, [&](NodeId operand) {
      if (graph_[operand].type.shape != node.type.shape) return false;
      const std::optional<int64_t> own = KnownContiguousAxis(operand);
      if (!first) first = own;
      return own && own != first && is_wide(*own) && is_wide(*first);
    });
  }

  // A reduction has no strips, and would gather one of two such operands element by element.
  void AnchorCrossings(NodeId id) {
    const Node& node = graph_[id];
    if (homes_.of_node[id] || node.op.kind() != OpKind::kElementwise) return;
    for (const NodeId operand : DataOperands(node)) {
      if (graph_[operand].type.shape == node.type.shape) AnchorCrossings(operand);
    }
    cones_[id] = ConeOf(node);
    if (CrossesOrders(node)) Anchor(id);
  }

  // A gather along the contiguous axis loads each lane on its own.
  bool GathersLanes(const Node& node) const {
    return node.op == OpKind::kGather &&
           node.attributes.Get<int64_t>(Attr::kAxis) == ContiguousAxis(node.operands.front());
  }

  Cone ConeOf(const Node& node) const {
    Cone cone = smelt::ConeOf(graph_, node, cones_);
    if (GathersLanes(node)) cone.cost += tuning::kScatteredLoadCost;
    return cone;
  }

  // Work on a reduction's results is best done as they are made.
  void AnchorEpilogues(NodeId id) {
    if (homes_.of_node[id] || cones_[id].cost == 0) return;
    if (cones_[id].follows_reduction && !IsScalarWork(id)) return Anchor(id);
    for (NodeId operand : DataOperands(graph_[id])) AnchorEpilogues(operand);
    cones_[id] = ConeOf(graph_[id]);
  }

  // A value between two layers of a model is stored once. Recomputed, it would be copied anew for
  // each tile of weights, and its gathers and broadcasts would keep the rows' axes apart.
  void AnchorActivation(NodeId id, bool is_reread) {
    for (; !homes_.of_node[id] && IsView(graph_[id].op); id = graph_[id].operands.front())
      is_reread |= users_[id] > 1;
    if ((is_reread || users_[id] > 1) && !factors_.is_fixed[id] && IsFloat(graph_[id].type.dtype) &&
        (graph_[id].op.kind() == OpKind::kElementwise || graph_[id].op == OpKind::kConcat) &&
        !homes_.of_node[id])
      Anchor(id);
  }

  // Views add no work, so after an anchor below them they have its cone.
  void RenewViews(NodeId id) {
    if (homes_.of_node[id] || !IsView(graph_[id].op)) return;
    RenewViews(graph_[id].operands.front());
    cones_[id] = ConeOf(graph_[id]);
  }

  void AnchorActivations(NodeId id) {
    const Node& node = graph_[id];
    const auto is_whole = [&](NodeId operand) {
      return graph_[operand].type.shape == node.type.shape;
    };
    const bool is_epilogue = node.op.kind() == OpKind::kElementwise &&
                             std::ranges::any_of(node.operands, [&](NodeId operand) {
                               return cones_[operand].follows_weights && is_whole(operand);
                             });
    for (NodeId operand : DataOperands(node)) {
      if (factors_.weight_columns[id] > 0) {
        AnchorActivation(operand, factors_.weight_columns[id] > tuning::kMostRecopiedColumns);
      } else if (is_epilogue && is_whole(operand) && !cones_[operand].follows_weights) {
        AnchorActivation(operand, /*is_reread=*/false);
      }
      RenewViews(operand);
    }
  }

  // A scan stays in the nest of a user that takes its elements in step with it.
  void AnchorScansOutOfStep(NodeId id) {
    const Node& node = graph_[id];
    std::optional<Scans> chosen = OwnScan(node);
    for (NodeId operand : DataOperands(node)) {
      const std::optional<Scans> below = cones_[operand].scans;
      if (!below) continue;
      const Shape& shape = graph_[operand].type.shape;
      bool is_in_step = node.op.kind() == OpKind::kScan && below->depth < tuning::kMostNestedScans;
      if (node.op.kind() == OpKind::kElementwise)
        is_in_step = shape == node.type.shape && !factors_.is_packed[id];
      // Another user would be in another kernel, and scan the line again.
      if (node.op.kind() == OpKind::kReduce)
        is_in_step = users_[operand] == 1 && shape == graph_[node.operands.front()].type.shape &&
                     node.attributes.Get<Axes>(Attr::kAxes) == Axes{below->axis} &&
                     !node.attributes.Has(Attr::kIsPrefix);
      if (is_in_step && chosen.value_or(*below).RunLike(*below)) {
        chosen = below;
      } else {
        Anchor(operand);
      }
    }
  }

  // Windows that overlap would repeat the work. Padding is left to them, since it takes none.
  void AnchorBelowWindow(NodeId id) {
    const Node& node = graph_[id];
    if (node.op != OpKind::kPad || homes_.of_node[id]) {
      // Each load tests for the padding on its own.
      if (cones_[id].cost + std::max(cones_[id].load_cost - 2, 0) > tuning::kMaxBroadcastCost)
        Anchor(id);
      return;
    }
    AnchorBelowWindow(node.operands.front());
    cones_[id] = ConeOf(node);
  }

  void AnchorByCost(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == OpKind::kConstant) return PlaceConstant(id);
    if (IsLookupInSharedTable(node)) homes_.lookups.insert(id);
    AnchorScansOutOfStep(id);
    if (fusing_ == Fusing::kOn) AnchorActivations(id);
    if (node.op == OpKind::kWindow &&
        guess_(ElementCount(node.type.shape)) >
            guess_(ElementCount(graph_[node.operands.front()].type.shape)))
      AnchorBelowWindow(node.operands.front());
    if (node.op.kind() == OpKind::kSort && !IsRanking(node)) PlaceSorted(id);
    if (node.op.kind() == OpKind::kScan) PlaceScanIfTransposed(id);
    if (node.op.kind() == OpKind::kReduce && IsLargeOnCpu(node.operands.front())) {
      AnchorCrossings(node.operands.front());
      CopyWindowedLines(node.operands.front());
    }
    for (NodeId operand : DataOperands(node)) {
      if (factors_.is_packed[id] && fusing_ == Fusing::kOn) {
        AnchorEpilogues(operand);
        if (cones_[operand].cost > tuning::kMaxPackedCost) Anchor(operand);
      } else if (MustAnchorOperand(node, operand)) {
        Anchor(operand);
      }
    }
    if (homes_.of_node[id]) return;
    const Cone cone = cones_[id] = ConeOf(node);
    // A loss that picks from each row of logits can then join their kernel, whatever sums it later.
    const bool picks_from_product =
        node.op == OpKind::kTakeAlongAxis && cones_[node.operands.front()].follows_product;
    // Otherwise each layer of a residual network would read the results of all before it.
    const bool sums_layers = users_[id] > 1 && cone.follows_weights && cone.whole_loads > 1;
    // Quantised values are best stored as bytes, which also shows that their products are small.
    const bool is_quantised = factors_.is_near_side[id] && IsInteger(node.type.dtype) &&
                              ByteSize(node.type.dtype) == 1 && !IsView(node.op) && cone.cost > 0 &&
                              !IsScalarWork(id) && !factors_.is_fixed[id];
    if (Is(node.op, kCombining) || picks_from_product || sums_layers || is_quantised ||
        homes_.lookups.contains(id) || IsWrittenInParts(node) ||
        std::max(cone.cost, cone.nodes) > tuning::kMaxInlinedCost ||
        (users_[id] > 1 && cone.cost > tuning::kMaxRepeatedCost) || IsRecomputedTooOften(id)) {
      Anchor(id);
    }
  }

  // As in a language model whose embeddings are also the weights of its last layer.
  bool IsLookupInSharedTable(const Node& node) const {
    if (node.op != OpKind::kGather || node.attributes.Get<int64_t>(Attr::kAxis) != 0) return false;
    const NodeId table = node.operands.front();
    return factors_.is_near_side[table] && graph_[table].op == OpKind::kConstant &&
           ByteSize(graph_[table].type).constant() >= tuning::kSharedTableBytes;
  }

  // As in a stencil, whose shifted views share no work.
  bool IsRecomputedTooOften(NodeId id) const {
    const Cone& cone = cones_[id];
    // Its operand is a better place.
    if (graph_[id].op == OpKind::kSlice || (cone.cost == 0 && cone.load_cost <= 1)) return false;
    const bool stays_in_cache = guess_(ByteSize(graph_[id].type)) <= kLastLevelCacheBytes;
    return (readings_[id] - 1) * (cone.cost + cone.load_cost) >
           (stays_in_cache ? tuning::kMaxRepeatedCostInCache : tuning::kMaxRepeatedCost);
  }

  // An opaque reshape is written in its operand's order, which only a row-major home shares.
  void AnchorIfOpaque(NodeId id) {
    if (CanInlineReshape(graph_, homes_, graph_[id])) return;
    std::optional<Home>& home = homes_.of_node[id];
    if (home && home->strides != DenseStrides(graph_[id].type, Layout::kRowMajor)) home.reset();
    Anchor(id);
  }

  bool MustAnchorOperand(const Node& node, NodeId operand) const {
    if (fusing_ == Fusing::kOff && cones_[operand].cost > 0 && !IsScalarWork(operand) &&
        graph_[operand].origin.name != node.origin.name) {
      return true;
    }
    const bool picks_elements = (node.op == OpKind::kSlice || node.op == OpKind::kWindow ||
                                 node.op == OpKind::kPad || IsIndexing(node.op)) &&
                                operand == node.operands.front();
    // A bad index must fail the run even where nothing picks its element.
    if (picks_elements) return cones_[operand].checks_indices || GathersEachLoad(node, operand);
    // Stored, the indices of a convolution's rows lie densely, and so let their axes act as one.
    if (node.op == OpKind::kGather)
      return graph_[node.operands.front()].op == OpKind::kWindow && !IsScalarWork(operand);
    if (node.op == OpKind::kConcat && !IsWrittenInParts(node)) {
      const double evaluations = guess_(ElementCount(node.type.shape));
      const double elements = guess_(ElementCount(graph_[operand].type.shape));
      return !IsScalarWork(operand) &&
             (evaluations - elements) * cones_[operand].cost >
                 tuning::kMaxRepeatedCostInCache * elements &&
             (evaluations - elements) * cones_[operand].cost >
                 tuning::kMaxBroadcastCost * evaluations;
    }
    const Shape& shape = graph_[operand].type.shape;
    const bool repeats_operands =
        node.op.kind() == OpKind::kElementwise || node.op == OpKind::kBroadcastTo;
    return repeats_operands && cones_[operand].cost > MostBroadcastCost(operand) &&
           !IsScalarWork(operand) && ElementCount(shape) != ElementCount(node.type.shape);
  }

  // Each load below such a gather would go lane by lane too.
  bool GathersEachLoad(const Node& node, NodeId operand) const {
    if (!GathersLanes(node) || cones_[operand].load_cost <= 1 || !IsLargeOnCpu(operand))
      return false;
    return guess_(ElementCount(node.type.shape)) * cones_[operand].load_cost >
           guess_(ElementCount(graph_[operand].type.shape)) * tuning::kMostGatheredLoads;
  }

  int MostBroadcastCost(NodeId id) const {
    const Shape& shape = graph_[id].type.shape;
    if (cones_[id].has_full_load || std::ranges::count(shape, Dim(1)) + 1 >= std::ssize(shape))
      return tuning::kMaxBroadcastCost;
    // A bias made of positions alone would make memory grow with the square of a length.
    const auto long_axes = std::ranges::count_if(shape, [](const Dim& size) {
      return !size.is_constant() || static_cast<double>(*size.constant()) >= tuning::kLongSide;
    });
    return !cones_[id].has_load && long_axes > 1 ? tuning::kMaxRepeatedCost : tuning::kMaxOuterCost;
  }

  // A smaller one stays in cache, whatever order it is read in.
  bool IsLargeOnCpu(NodeId id) const {
    return target_.device == Device::kCpu &&
           ElementCount(graph_[id].type.shape).constant().value_or(INT64_MAX) >=
               target_.machine.thresholds.small_kernel;
  }

  bool IsScalarWork(NodeId id) const { return ElementCount(graph_[id].type.shape) == 1; }

  const Graph& graph_;
  const SizeGuess& guess_;
  Fusing fusing_;
  const Target& target_;
  Factors factors_;
  Homes homes_;
  std::vector<Cone> cones_;
  std::vector<bool> is_stored_;
  std::vector<int> users_;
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

std::vector<Dim> DenseStrides(const TensorType& type, Layout layout) {
  std::vector<Dim> strides(type.rank());
  Dim stride = ByteSize(type.dtype);
  for (int i = 0; i < type.rank(); ++i) {
    const int axis = layout == Layout::kColumnMajor ? i : type.rank() - 1 - i;
    strides[axis] = stride;
    stride *= type.shape[axis];
  }
  return strides;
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
