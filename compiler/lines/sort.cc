#include <algorithm>
#include <vector>

#include "compiler/lines/forms.h"
#include "ir/shapes/ordering.h"
#include "runtime/sort/sort_lines.h"

namespace smelt::lines {

LoweredLines LowerSort(const Kernel& kernel, int partials) {
  // Each element takes part in so many cycles' worth of comparisons.
  constexpr int64_t kCyclesPerElement = 8;
  const Stage& reading = kernel.stages[kLineStage];
  const Store& store = kernel.stages.back().stores.front();
  const Expr& load = kernel.exprs[reading.stores.front().value];
  const Expr& place = kernel.exprs[store.value];
  const Ordering order = Ordering::Of(place.attributes);
  const bool gives_indices = place.result != kBestElement;

  const Dim lines = kernel.PointCount(kernel.root().axes);
  const Dim count = kernel.PointCount(reading.axes);
  const Dim key_bytes = InCacheLines(count * SortKeyBytes(load.dtype, gives_indices));
  const Dim are_few = Min(Max(tuning::kFewSortedRows + 1 - lines, 0), 1);

  Phase phase{.entry = kSortRoutine,
              .buffers = {load.target, store.site.buffer, partials},
              .sizes = std::vector<Dim>(kSortSizeCount),
              .units = lines,
              .cycles = lines * count * kCyclesPerElement,
              .scratch_bytes = (1 - are_few) * key_bytes};
  phase.sizes[kSortCount] = count;
  phase.sizes[kSortStart] = FirstPlace(place.attributes);
  phase.sizes[kSortLength] = kernel.PointCount(kernel.stages.back().axes);
  phase.sizes[kSortKeyStride] = are_few * key_bytes;
  phase.sizes[kSortDType] = static_cast<int64_t>(load.dtype);
  phase.sizes[kSortFlags] =
      (order.descending ? kDescending : 0) | (order.nan_first ? kNanFirst : 0) |
      (order.last_first ? kLastFirst : 0) | (gives_indices ? kGivesIndices : 0);
  return {{{{std::move(phase)}}, lines * are_few * key_bytes},
          "a sort of [" + count.ToString() + "] by the runtime"};
}

}  // namespace smelt::lines
