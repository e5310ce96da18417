#include "compiler/lines/lower.h"

#include <algorithm>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/lines/forms.h"

namespace smelt::lines {

std::vector<LoweredLines> Lower(Kernel kernel, LineForm form, const Target& target,
                                const SizeGuess& guess, int partials) {
  if (form == LineForm::kSort) return {LowerSort(kernel, target, partials)};
  if (form == LineForm::kRolling) {
    // Joined to another axis, the one that slides would pass the end of its line.
    const AxisId sliding = *SlidingAxis(kernel);
    std::erase(kernel.stages[kRoot].axes, sliding);
    CollapseAxes(kernel, kRoot);
    kernel.stages[kRoot].axes.push_back(sliding);
    SortAxes(kernel, kRoot, guess);
    return {LowerRolling(std::move(kernel), target, guess)};
  }
  OrderAxes(kernel, guess);
  if (form == LineForm::kScan) return LowerScans(kernel, target, guess, partials);
  if (form == LineForm::kScatter)
    return {LowerScatters(std::move(kernel), target, guess, partials)};
  if (form == LineForm::kOverwrite) return {LowerOverwrite(kernel, target, guess)};
  return {LowerBisection(std::move(kernel), target)};
}

}  // namespace smelt::lines
