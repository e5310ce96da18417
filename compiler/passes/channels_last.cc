#include "compiler/passes/channels_last.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/machine.h"
#include "ir/composites/definitions.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace formula {
namespace {

// From [batch, channel, place...] to [batch, place..., channel].
Axes ToChannelsLast(int rank) {
  Axes perm = OtherAxes({1}, rank);
  perm.push_back(1);
  return perm;
}

NodeRef ChannelsLast(NodeRef x, int rank) {
  return Transpose(Reshape(x, PadToRank(x.shape(), rank)), ToChannelsLast(rank));
}
NodeRef ChannelsFirst(NodeRef x) {
  return Transpose(x, InversePermutation(ToChannelsLast(x.rank())));
}

// An i32 operand that is made from bytes, perhaps less a zero point.
struct Widened {
  NodeRef bytes;
  std::optional<NodeRef> zero;

  // The same for other bytes. A zero point that is no scalar takes `shape`.
  NodeRef Like(NodeRef other, const Shape& shape) const {
    const NodeRef wide = CastTo(other, DType::kI32);
    return zero ? wide - CastTo(Reshape(*zero, ElementCount(zero->shape()) == 1 ? Shape() : shape),
                                DType::kI32)
                : wide;
  }
};

// For a node of the rewriter's source. Its zero point may vary along the first axis at most.
std::optional<Widened> AsWidened(const Graph& graph, NodeId id, Rewriter& rewriter) {
  const auto bytes_of = [&](NodeId own) -> std::optional<NodeRef> {
    if (graph[own].op != ElementOp::kCast || graph[own].type.dtype != DType::kI32)
      return std::nullopt;
    const NodeRef bytes = rewriter.Image(graph[own].operands.front());
    return bytes.dtype() == DType::kU8 || bytes.dtype() == DType::kI8 ? std::optional(bytes)
                                                                      : std::nullopt;
  };
  const Node& node = graph[id];
  const std::optional<NodeRef> bytes =
      bytes_of(node.op == ElementOp::kSub ? node.operands.front() : id);
  if (!bytes || bytes->shape() != node.type.shape) return std::nullopt;
  if (node.op != ElementOp::kSub) return Widened{*bytes};
  const std::optional<NodeRef> zero = bytes_of(node.operands.back());
  if (!zero || zero->dtype() != bytes->dtype() ||
      PadToRank(zero->shape(), node.type.rank()).front() != ElementCount(zero->shape()))
    return std::nullopt;
  return Widened{*bytes, zero};
}

class ConvolutionByRows {
 public:
  ConvolutionByRows(const Node& node, const NodeRefs& operands)
      : node_(node),
        rank_(node.type.rank()),
        places_(AxisRange(1, rank_ - 1)),
        x_(ChannelsLast(AsFactor(operands[0]), rank_)),
        weights_(ChannelsLast(AsFactor(operands[1]), rank_)),
        taps_(SizesOf(weights_.shape(), places_)),
        groups_(node.attributes.Get<Dim>(Attr::kGroups)),
        channels_(weights_.shape().back()),
        outs_(weights_.shape().front() / groups_) {}

  // Nothing if it has too few channels to fill a vector.
  std::optional<NodeRef> Run(const std::optional<Widened>& x,
                             const std::optional<Widened>& weights) const {
    const auto are_many = [](const Dim& size) {
      return size.constant().value_or(0) >= tuning::kManyChannels;
    };
    if (!ElementCount(weights_.shape()).is_constant() || !groups_.is_constant() ||
        ElementCount(weights_.shape()) == 0 || ElementCount(x_.shape()) == 0)
      return std::nullopt;
    const bool is_product = are_many(outs_) || are_many(channels_);
    if (!is_product && !are_many(groups_)) return std::nullopt;
    const bool is_of_bytes =
        groups_ == 1 && x && weights && (!x->zero || ElementCount(x->zero->shape()) == 1);
    std::optional<NodeRef> sums;
    if (is_of_bytes) sums = ProductOfBytes(*x, *weights);
    if (!sums) sums = is_product ? Product() : ByChannels();
    return ChannelsFirst(
        CastTo(Reshape(*sums, SizesOf(node_.type.shape, ToChannelsLast(rank_))), node_.type.dtype));
  }

 private:
  NodeRef Sum(NodeRef terms, int count) const {
    return x_.maker().Add(ReduceKind::kSum, {terms},
                          {{Attr::kAxes, AxisRange(terms.rank() - count, terms.rank())}});
  }

  // With `inner` after its batch and its places.
  NodeRef WithInner(NodeRef x, const Shape& inner) const {
    Shape shape = SizesOf(x.shape(), AxisRange(0, rank_ - 1));
    shape.insert(shape.end(), inner.begin(), inner.end());
    return Reshape(x, shape);
  }

  // A depthwise convolution has a lane for each group, so its weights must lie that way too.
  NodeRef ByChannels() const {
    Shape inner = {groups_, 1, channels_};
    inner.insert(inner.end(), taps_.begin(), taps_.end());
    const NodeRef windows = WithInner(PaddedWindows(node_, x_, places_, taps_, int64_t{0}), inner);
    inner[1] = outs_;
    NodeRef weights = Reshape(ChannelsFirst(weights_), inner);
    if (const NodeRef source = weights_.operand(0); source.op() == OpKind::kConstant) {
      absl::StatusOr<Tensor> copy =
          Tensor::CopyOf(source.attribute<Tensor>(Attr::kValue), Layout::kColumnMajor);
      x_.maker().Fail(copy.status());
      if (!copy.ok()) return windows;
      std::ranges::reverse(copy->shape);
      std::ranges::reverse(copy->strides);
      const NodeRef reversed = x_.maker().Add(OpKind::kConstant, {}, {{Attr::kValue, *copy}});
      weights = Reshape(x_.maker().Add(OpKind::kTranspose, {reversed}), inner);
    }
    return Sum(windows * weights, rank_ - 1);
  }

  // For each place of the result and each of `taps`, the place in `padded` that it reads.
  NodeRef Sources(const Shape& padded, const Shape& taps) const {
    NodeMaker& maker = x_.maker();
    const int rank = (2 * rank_) - 3;
    const auto part = [&](int64_t axis, const Dim& size, const Dim& distance) {
      const NodeRef positions = Positions(maker, DType::kI64, rank, axis, size);
      return positions * Size(maker, distance, DType::kI64);
    };
    NodeRef sources = part(0, padded[0], ElementCount(SizesOf(padded, places_)));
    for (const int64_t axis : places_) {
      const Dim pitch = ElementCount(SizesOf(padded, AxisRange(axis + 1, rank_ - 1)));
      sources = sources + part(axis, node_.type.shape[axis + 1],
                               pitch * node_.attributes.Get<Axes>(Attr::kSteps)[axis - 1]);
      sources = sources + part(rank_ - 2 + axis, taps[axis - 1],
                               pitch * node_.attributes.Get<Axes>(Attr::kDilations)[axis - 1]);
    }
    return WithInner(sources, {ElementCount(taps)});
  }

  NodeRef Padded(NodeRef x) const {
    return Pad(x, places_, node_.attributes.Get<Shape>(Attr::kBefore),
               node_.attributes.Get<Shape>(Attr::kAfter), int64_t{0});
  }

  // The terms at each place are a few *runs* of memory, each with the channels of one or more taps.
  // The result's last axes are the groups, the runs and their elements.
  NodeRef Runs(NodeRef padded) const {
    const bool joins_taps =
        groups_ == 1 && node_.attributes.Get<Axes>(Attr::kDilations).back() == 1;
    Shape outer_taps = taps_;
    const Dim run = channels_ * (joins_taps ? std::exchange(outer_taps.back(), 1) : 1);
    NodeRef runs = padded;
    if (SizesOf(padded.shape(), places_) != SizesOf(node_.type.shape, AxisRange(2, rank_)) ||
        ElementCount(taps_) != 1 ||
        std::ranges::max(node_.attributes.Get<Axes>(Attr::kSteps)) > 1) {
      const NodeRef flat = Reshape(padded, {ElementCount(padded.shape())});
      const NodeRef from_each_place =
          x_.maker().Add(OpKind::kWindow, {flat},
                         {{Attr::kSizes, Shape{groups_ * run}},
                          {Attr::kSteps, Axes{*(groups_ * channels_).constant()}}});
      runs =
          x_.maker().Add(OpKind::kGather, {from_each_place, Sources(padded.shape(), outer_taps)});
    }
    Axes perm = AxisRange(0, rank_ + 2);
    std::swap(perm[rank_ - 1], perm[rank_]);
    return Transpose(WithInner(runs, {ElementCount(outer_taps), groups_, run}), perm);
  }

  // The product gathers the runs as it copies its rows into cache.
  NodeRef Product() const {
    const NodeRef rows = Runs(Padded(x_));
    Dim runs = rows.shape()[rank_];
    Dim run = rows.shape().back();
    // Runs too short for a block are first stored end to end.
    if (*run.constant() < tuning::kLeastRun) run *= std::exchange(runs, 1);
    const NodeRef left = WithInner(rows, {groups_, 1, runs, run});
    return Sum(left * Reshape(weights_, {groups_, outs_, runs, run}), 2);
  }

  // Bytes are cheap to store, and a product then reads them in place.
  NodeRef ProductOfBytes(const Widened& x, const Widened& weights) const {
    NodeRef bytes = ChannelsLast(x.bytes, rank_);
    // They wrap, so this pads them with the zero point.
    const std::optional<NodeRef> zero = x.zero ? std::optional(Reshape(*x.zero, {})) : std::nullopt;
    const bool is_padded = Padded(bytes).shape() != bytes.shape();
    if (is_padded) bytes = zero ? Padded(bytes - *zero) + *zero : Padded(bytes);
    const Dim terms = channels_ * ElementCount(taps_);
    const NodeRef left = x.Like(WithInner(Runs(bytes), {terms}), {});
    const NodeRef right = weights.Like(
        Transpose(Reshape(ChannelsLast(weights.bytes, rank_), {outs_, terms}), {1, 0}), {1, outs_});
    return x_.maker().Add(Composite::kMatmul, {left, right});
  }

  const Node& node_;

  int rank_;
  Axes places_;
  NodeRef x_;
  NodeRef weights_;
  Shape taps_;
  Dim groups_;
  // Of one group.
  Dim channels_;
  Dim outs_;
};

// Whether the node gives the same for permuted operands, once its own axes are permuted too.
bool CommutesWithTransposes(const Node& node, const NodeRefs& operands) {
  if (node.op == OpKind::kGather) return operands[1].rank() == 1;
  if (node.op.kind() == OpKind::kReduce)
    return !IsArgReduction(node.op) && node.attributes.Holds(Attr::kKeepDims);
  return node.op.kind() == OpKind::kElementwise || node.op == OpKind::kConcat ||
         node.op == OpKind::kSlice || node.op == OpKind::kPad || node.op == Composite::kPool;
}

NodeRef OnChannelsLast(const Node& node, NodeRefs operands) {
  const int rank = node.type.rank();
  for (size_t i = 0; i < (node.op == OpKind::kGather ? 1 : operands.size()); ++i)
    operands[i] = ChannelsLast(operands[i], rank);
  const Axes places = InversePermutation(ToChannelsLast(rank));
  Attributes attributes = node.attributes;
  if (const auto* axis = node.attributes.Find<int64_t>(Attr::kAxis))
    attributes.Set(Attr::kAxis, places[*axis]);
  if (const auto* own = node.attributes.Find<Axes>(Attr::kAxes)) {
    Axes axes;
    for (const int64_t axis : *own) axes.push_back(places[axis]);
    attributes.Set(Attr::kAxes, axes);
  }
  return ChannelsFirst(operands.front().maker().Add(node.op, operands, attributes));
}

}  // namespace
}  // namespace formula

absl::StatusOr<Graph> WithChannelsLast(Graph graph) {
  const auto has = [&](Op op) { return std::ranges::count(graph.nodes, op, &Node::op) > 0; };
  if (!has(Composite::kConvolution) || has(OpKind::kGrad)) return graph;
  std::vector<bool> has_channels_last(graph.size());
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    const Node& node = graph[id];
    const auto leads = [&](NodeId operand) {
      return has_channels_last[operand] && graph[operand].type.rank() == node.type.rank();
    };
    std::optional<NodeRef> result;
    if (node.op == Composite::kConvolution) {
      result = formula::ConvolutionByRows(node, operands)
                   .Run(formula::AsWidened(graph, node.operands[0], rewriter),
                        formula::AsWidened(graph, node.operands[1], rewriter));
    } else if (std::ranges::any_of(node.operands, leads) &&
               formula::CommutesWithTransposes(node, operands)) {
      result = formula::OnChannelsLast(node, operands);
    }
    has_channels_last[id] = result.has_value();
    return result ? formula::BroadcastTo(*result, node.type.shape) : rewriter.Copy(operands);
  });
}

}  // namespace smelt
