#include "compiler/passes/merge_reductions.h"

#include <utility>
#include <vector>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

std::vector<int> CountUses(const Graph& graph) {
  std::vector<int> uses(graph.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  for (const GraphOutput& output : graph.outputs) ++uses[output.node];
  return uses;
}

bool Composes(const Node& inner, const Node& outer) {
  if (inner.op != outer.op || !Is(inner.op, kChaining) || outer.operands.size() > 1) return false;
  // It is found by bisection, and not by reading its elements.
  if (inner.attributes.Has(Attr::kIsPrefix)) return false;
  // Under a mask, the inner means are of different counts.
  if (inner.op == ReduceKind::kMean && inner.operands.size() > 1) return false;
  return Is(inner.op, kPicking) || !IsHalf(inner.type.dtype);
}

// A run of reductions, as one.
struct Chain {
  NodeRefs operands;
  Axes reduced;
  // For each axis of the last reduction's result, the axis of the data that it stands for.
  Axes remaining;
  bool accumulates_in_f64 = false;

  void Extend(const Attributes& reduction) {
    const Axes& axes = reduction.Get<Axes>(Attr::kAxes);
    Axes left;
    for (int axis = 0; axis < remaining.size(); ++axis) {
      const bool reduces = Contains(axes, axis);
      if (reduces && !Contains(reduced, remaining[axis])) reduced.push_back(remaining[axis]);
      if (!reduces || reduction.Get<bool>(Attr::kKeepDims)) left.push_back(remaining[axis]);
    }
    remaining = std::move(left);
    accumulates_in_f64 |= AccumulatorType(DType::kF32, reduction) == DType::kF64;
  }

  NodeRef Emit(const Node& last) const {
    const NodeRef data = operands.front();
    Attributes attributes = {{Attr::kAxes, reduced},
                             {Attr::kKeepDims, remaining.size() == data.rank()}};
    if (accumulates_in_f64) attributes.Set(Attr::kAccumulate, DType::kF64);
    return formula::Reshape(data.maker().Add(last.op, operands, std::move(attributes)),
                            last.type.shape);
  }
};

}  // namespace

absl::StatusOr<Graph> MergeReductions(const Graph& graph) {
  const std::vector<int> uses = CountUses(graph);
  std::vector<Chain> chains(graph.size());
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    const Node& node = graph[id];
    if (node.op.kind() != OpKind::kReduce) return rewriter.Copy(operands);
    const NodeId inner = node.operands.front();
    const bool merges = uses[inner] == 1 && Composes(graph[inner], node);
    Chain chain = merges ? chains[inner] : Chain{operands, {}, AxisRange(0, operands[0].rank())};
    chain.Extend(node.attributes);
    const NodeRef result = merges ? chain.Emit(node) : rewriter.Copy(operands);
    chains[id] = std::move(chain);
    return result;
  });
}

}  // namespace smelt
