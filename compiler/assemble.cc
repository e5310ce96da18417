#include "compiler/assemble.h"

#include <utility>

#include "compiler/lowering/lower.h"
#include "compiler/schedule/schedule.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

Dim BytesMoved(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  Dim bytes = 0;
  for (int buffer : BuffersRead(kernel)) bytes += buffers[buffer].bytes;
  for (int buffer : BuffersWritten(kernel)) bytes += buffers[buffer].bytes;
  return bytes;
}

}  // namespace

absl::StatusOr<Assembly> Assemble(const Graph& graph, FusedGraph fused, const Target& target,
                                  const SizeGuess& guess) {
  Assembly assembly{{.signature = SignatureOf(graph),
                     .cpu_features = target.features,
                     .constants = std::move(fused.constants),
                     .buffers = std::move(fused.buffers)}};
  std::vector<Buffer>& buffers = assembly.plan.buffers;
  Constants constants(assembly.plan);
  HashMap<loops::Function, int64_t> positions;
  for (size_t position = 0; position < fused.kernels.size(); ++position) {
    const Kernel& kernel = fused.kernels[position];
    SMELT_RETURN_IF_ERROR(Verify(kernel));
    Call call{kernel.nodes,
              fused.dependencies[position],
              {},
              kernel.failures,
              BytesMoved(kernel, buffers)};
    for (const Schedule& schedule : ChooseSchedules(kernel, target, guess, constants)) {
      LoweredKernel lowered =
          Lower(schedule, target, /*partials=*/static_cast<int>(buffers.size()));
      if (schedule.chunks) buffers.push_back({Buffer::Kind::kTemporary, 0, lowered.partial_bytes});
      Variant& variant =
          call.variants.emplace_back(Variant{schedule.condition, {}, ToString(schedule)});
      for (auto& [phase, function] : lowered.phases) {
        const auto [entry, is_new] =
            positions.try_emplace(function, std::ssize(assembly.functions));
        if (is_new) assembly.functions.push_back(std::move(function));
        phase.entry = entry->second;
        variant.phases.push_back(std::move(phase));
      }
    }
    assembly.plan.calls.push_back(std::move(call));
  }
  SMELT_RETURN_IF_ERROR(std::move(constants).Finish());
  return assembly;
}

}  // namespace smelt
