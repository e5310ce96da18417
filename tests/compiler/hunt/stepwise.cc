#include "tests/compiler/hunt/stepwise.h"

#include <algorithm>
#include <map>
#include <vector>

#include "ir/types/status.h"
#include "runtime/run/run_errors.h"
#include "runtime/run/sized_plan.h"

namespace smelt {

absl::Status RunStepwise(const Program& program, absl::Span<const TensorView> inputs,
                         absl::Span<const TensorView> outputs, Edge edge) {
  const Plan& plan = program.plan();
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(plan.signature, inputs));
  SizedPlan sized(plan);
  SMELT_RETURN_IF_ERROR(sized.Evaluate(symbols, 1));

  std::map<int, GuardedBytes> own;
  const auto address = [&](int position) {
    const Buffer& buffer = plan.buffers[position];
    if (buffer.kind == Buffer::Kind::kInput) return inputs[buffer.index].data;
    if (buffer.kind == Buffer::Kind::kOutput) return outputs[buffer.index].data;
    const auto [entry, is_new] =
        own.try_emplace(position, symbols.Evaluate(buffer.bytes).value(), edge);
    const absl::Span<std::byte> bytes = entry->second.bytes();
    if (is_new && buffer.kind == Buffer::Kind::kConstant)
      std::copy_n(plan.constants[buffer.index].data, bytes.size(), bytes.data());
    return bytes.data();
  };
  for (const Step& step : sized.steps()) {
    if (step.phase == nullptr) continue;
    std::ranges::transform(step.phase->buffers, step.buffers, address);
    const GuardedBytes scratch(symbols.Evaluate(step.phase->scratch_bytes).value(), edge);
    for (int64_t end = step.units; end > 0;) {
      const int64_t begin = end * (edge == Edge::kStart ? 2 : 1) / 5;
      const int32_t status = program.code().function(step.phase->entry)(
          step.buffers, step.sizes, begin, end, scratch.bytes().data());
      if (status != 0) return KernelFailure(plan, step.call, status, BadIndexIn(scratch.bytes()));
      end = begin;
    }
  }
  return absl::OkStatus();
}

}  // namespace smelt
