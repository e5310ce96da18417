#include "compiler/viewed_inputs.h"

#include <algorithm>

#include "compiler/kernel/line_form.h"
#include "compiler/kernel/traffic.h"

namespace smelt {

std::vector<DenseInput> InputsWorthViews(const Graph& graph, const FusedGraph& fused,
                                         const Target& target, const SizeGuess& guess) {
  if (target.device != Device::kCpu || fused.kernels.size() >= tuning::kFewestLookalikes) return {};
  double moved = 0;
  for (const Kernel& kernel : fused.kernels)
    moved += guess(BytesRead(kernel, fused.buffers) + BytesWritten(kernel, fused.buffers));

  std::vector<DenseInput> inputs;
  for (int position = 0; position < std::ssize(graph.inputs); ++position) {
    const GraphInput& port = graph.inputs[position];
    const DenseInput input = {position, position, graph[port.node].type, port.layout};
    const auto can_take_view = [&](const Kernel& kernel) {
      return std::ranges::count(BuffersRead(kernel), input.buffer) == 0 ||
             (!LineFormOf(kernel, target) && ReadsWhole(kernel, input));
    };
    const bool is_large = ElementCount(input.type.shape).constant().value_or(INT64_MAX) >=
                              target.machine.thresholds.small_kernel &&
                          guess(ByteSize(input.type)) >= tuning::kLeastViewShare * moved;
    if (is_large && port.layout != Layout::kStrided && LongAxes(input.type.shape).size() > 1 &&
        std::ranges::count(graph.outputs, position, &GraphOutput::alias) == 0 &&
        std::ranges::all_of(fused.kernels, can_take_view))
      inputs.push_back(input);
  }
  return inputs;
}

}  // namespace smelt
