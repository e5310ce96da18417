#include "compiler/schedule/estimate.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/traffic.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/product_form.h"
#include "compiler/schedule/strips.h"

namespace smelt {
namespace {

// Each chunk of rows clears, widens and stores them, and a second phase merges the chunks.
double CyclesForColumnTotals(const Choices& choices) {
  double columns = 0;
  for (const Reduction& reduction : choices.kernel.reductions) {
    if (reduction.column)
      columns += choices.guess(choices.kernel.PointCount(reduction.column->position));
  }
  if (columns == 0) return 0;
  return columns * choices.guess(ChooseChunksOfRows(choices).count) * tuning::kCyclesPerColumnTotal;
}

}  // namespace

double CyclesOfBestSchedule(Kernel kernel, absl::Span<const Buffer> buffers, const SizeGuess& guess,
                            const Thresholds& thresholds) {
  const Dim bytes = BytesRead(kernel, buffers) + BytesWritten(kernel, buffers);
  const bool stays_in_cache = bytes.constant().value_or(INT64_MAX) <= kLastLevelCacheBytes;
  const double moving =
      tuning::kCallCycles +
      (guess(bytes) * (stays_in_cache ? tuning::kCyclesPerCachedByte : tuning::kCyclesPerByte));
  const Machine common = CommonMachine(thresholds);
  OrderAxes(kernel, guess, PaddedAxes(kernel));
  if (const std::optional<double> cycles =
          CyclesAsProduct(kernel, guess, common, PatternBuffers(std::vector<bool>(buffers.size()))))
    return moving + *cycles;
  const std::optional<Strips> strips = SplitOffStrips(kernel, guess, thresholds);
  const Choices choices(kernel, strips, guess, common);
  const double cycles = moving + CyclesWithBestLanes(choices) + CyclesForColumnTotals(choices);
  // Only rows, or the chunks of a single sweep, are shared among threads.
  const bool takes_one_thread = kernel.HasColumnReductions()
                                    ? guess(ChooseChunksOfRows(choices).count) < 2
                                    : kernel.root().axes.empty() && !kernel.IsSingleSweep();
  return takes_one_thread ? std::max(cycles, (2 * cycles) - tuning::kCyclesToShare) : cycles;
}

}  // namespace smelt
