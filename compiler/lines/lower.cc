#include "compiler/lines/lower.h"

#include <algorithm>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/tiny_kernels.h"
#include "compiler/lines/forms.h"

namespace smelt::lines {

namespace {

// A tiny length changes no bit of a scan, but it would change the order of a reduction after one.
std::vector<LoweredLines> LowerScanVariants(Kernel kernel, const Target& target,
                                            const SizeGuess& guess, int partials) {
  std::vector<LoweredLines> variants;
  const std::optional<Dim> size = SizeThatMayBeTiny(kernel, guess);
  if (target.device == Device::kCpu && size == kernel.PointCount(kernel.stages[kLineStage].axes) &&
      std::ranges::none_of(kernel.reductions, &Reduction::DependsOnOrder)) {
    for (auto& [fixed, tiny] : TinyKernels(kernel, *size)) {
      variants.push_back(LowerScans(std::move(fixed), target, guess.With(*size, tiny), partials));
      variants.back().condition = Min(*size + 1 - tiny, tiny + 1 - *size);
    }
  }
  variants.push_back(LowerScans(std::move(kernel), target, guess, partials));
  return variants;
}

}  // namespace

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
  if (form == LineForm::kScan) return LowerScanVariants(std::move(kernel), target, guess, partials);
  if (form == LineForm::kScatter)
    return {LowerScatters(std::move(kernel), target, guess, partials)};
  return {LowerBisection(std::move(kernel), target)};
}

}  // namespace smelt::lines
