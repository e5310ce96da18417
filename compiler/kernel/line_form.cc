#include "compiler/kernel/line_form.h"

#include <algorithm>
#include <vector>

namespace smelt {

std::optional<AxisId> SlidingAxis(const Kernel& kernel) {
  const StageId stage = kernel.root().children.front();
  const AxisId window = kernel.stages[stage].axes.front();
  const std::vector<bool> needed = NeededWithin(kernel, stage);
  for (const AxisId axis : kernel.root().axes) {
    bool slides = false;
    bool differs = false;
    for (size_t id = 0; id < needed.size(); ++id) {
      const Affine& position = kernel.exprs[id].position;
      slides |= needed[id] && position.Uses(axis);
      differs |= needed[id] && position.Stride(axis) != position.Stride(window);
    }
    if (slides && !differs) return axis;
  }
  return std::nullopt;
}

std::optional<LineForm> LineFormOf(const Kernel& kernel, const Target& target) {
  const auto has = [&](Expr::Kind kind) {
    return std::ranges::count(kernel.exprs, kind, &Expr::kind) > 0;
  };
  if (has(Expr::Kind::kSorted)) return LineForm::kSort;
  if (has(Expr::Kind::kScan)) return LineForm::kScan;
  const Stage& stage = kernel.stages.back();
  if (kernel.stages.size() != 2 || stage.axes.size() != 1 || kernel.HasColumnReductions())
    return std::nullopt;
  if (!stage.stores.empty() && stage.stores.front().overwrites()) return LineForm::kOverwrite;
  if (!stage.stores.empty())
    return stage.stores.front().combines ? std::optional(LineForm::kScatter) : std::nullopt;

  const Thresholds& thresholds = target.machine.thresholds;
  const int64_t length = kernel.extents[stage.axes.front()].constant().value_or(INT64_MAX);
  const auto all_are = [&](const auto& test) {
    return !kernel.reductions.empty() && std::ranges::all_of(kernel.reductions, test);
  };
  if (all_are([](const Reduction& own) { return own.attributes.Holds(Attr::kIsPrefix); }))
    return length > thresholds.counted_elements ? std::optional(LineForm::kBisection)
                                                : std::nullopt;
  const bool rolls = target.device == Device::kCpu && length >= thresholds.rolling_width &&
                     all_are([](const Reduction& own) {
                       return !IsArgReduction(own.kind) && own.kind != ReduceKind::kCustom;
                     }) &&
                     SlidingAxis(kernel);
  return rolls ? std::optional(LineForm::kRolling) : std::nullopt;
}

}  // namespace smelt
