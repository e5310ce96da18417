#include "compiler/fusion/factors.h"

#include <algorithm>

#include "compiler/fusion/homes.h"
#include "compiler/kernel/products.h"

namespace smelt {
namespace {

ProductSizes SizesOf(const Graph& graph, const Node& sum, const SizeGuess& guess) {
  const Node& multiply = graph[sum.operands.front()];
  ProductSizes sizes{1, 1, 1};
  for (int axis = 0; axis < multiply.type.rank(); ++axis) {
    const auto varies = [&](NodeId operand) {
      const int own = axis - (multiply.type.rank() - graph[operand].type.rank());
      return own >= 0 && graph[operand].type.shape[own] != 1;
    };
    const double size = guess(multiply.type.shape[axis]);
    const bool in_first = varies(multiply.operands.front());
    if (std::ranges::binary_search(sum.attributes.Get<Axes>(Attr::kAxes), axis)) {
      sizes.terms *= size;
    } else if (in_first != varies(multiply.operands.back())) {
      (in_first ? sizes.rows : sizes.columns) *= size;
    }
  }
  return sizes;
}

void AddIfStrided(const Graph& graph, NodeId id, std::vector<NodeId>& inputs) {
  while (graph[id].op == OpKind::kReshape || graph[id].op == OpKind::kTranspose)
    id = graph[id].operands.front();
  const auto input = std::ranges::find(graph.inputs, id, &GraphInput::node);
  if (input != graph.inputs.end() && input->layout == Layout::kStrided &&
      std::ranges::count(inputs, id) == 0)
    inputs.push_back(id);
}

}  // namespace

Factors FindFactors(const Graph& graph, const SizeGuess& guess, const Target& target) {
  const std::vector<bool> none(graph.size());
  Factors factors{none, std::vector<double>(graph.size()), none, none};
  for (NodeId id = 0; id < graph.size(); ++id) {
    factors.is_fixed[id] =
        graph[id].op != OpKind::kInput &&
        std::ranges::all_of(graph[id].operands, [&](NodeId own) { return factors.is_fixed[own]; });
  }
  if (target.device != Device::kCpu) return factors;
  const std::vector<int> users = CountUsers(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& sum = graph[id];
    if (users[id] == 0 || sum.op != ReduceKind::kSum || sum.operands.size() > 1) continue;
    const NodeId multiply = sum.operands.front();
    if (graph[multiply].op != ElementOp::kMul || users[multiply] > 1) continue;
    const ProductSizes sizes = SizesOf(graph, sum, guess);
    factors.is_packed[multiply] = sizes.IsLarge(target.machine.thresholds);
    if (factors.is_packed[multiply] && factors.is_fixed[graph[multiply].operands.back()])
      factors.weight_columns[multiply] = sizes.columns;
    if (factors.is_packed[multiply]) continue;
    const auto consider = [&](NodeId side, double lines, double readings) {
      const bool is_small = guess(ByteSize(graph[side].type)) <= kSecondLevelCacheBytes;
      if (readings >= tuning::kWideSide && lines * sizes.terms >= tuning::kMinTerms &&
          (lines == 1 || is_small))
        AddIfStrided(graph, side, factors.reread_inputs);
    };
    consider(graph[multiply].operands.front(), sizes.rows, sizes.columns);
    consider(graph[multiply].operands.back(), sizes.columns, sizes.rows);
  }
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Op op = graph[id].op;
    if (!factors.is_packed[id] &&
        !(factors.is_near_side[id] &&
          (op == ElementOp::kCast || op == ElementOp::kSub || IsView(op))))
      continue;
    for (const NodeId operand : graph[id].operands) factors.is_near_side[operand] = true;
  }
  return factors;
}

}  // namespace smelt
