#include "compiler/schedule/schedule.h"

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/product_form.h"
#include "compiler/schedule/products.h"
#include "compiler/schedule/unjoined_axes.h"
#include "compiler/schedule/variants.h"

namespace smelt {
namespace {

// Without fused multiply-add the bits differ anyway.
Machine CommonFor(const Target& target) {
  return target.has_fma ? CommonMachine(target.machine.thresholds) : target.machine;
}

}  // namespace

std::vector<tree::Schedule> ChooseSchedules(Kernel kernel, const Target& target,
                                            const SizeGuess& guess, PatternBuffers& buffers,
                                            std::vector<StrideCase>& cases) {
  const Machine& machine = target.machine;
  const Machine common = CommonFor(target);
  OrderAxes(kernel, guess, UnjoinedAxes(kernel, guess, target.machine.thresholds));
  const std::optional<ProductForms> products = AsProducts(kernel, guess, machine, buffers);
  if (!products) return ScheduleVariants(kernel, guess, machine, common, cases);
  // A product copies its sides in whichever direction they lie.
  cases.clear();
  return ScheduleProducts(*products, guess, machine, common, buffers);
}

std::vector<tree::Schedule> ChooseViewSchedules(Kernel kernel, absl::Span<const DenseInput> inputs,
                                                const Target& target, const SizeGuess& guess,
                                                const PatternBuffers& buffers) {
  if (inputs.empty()) return {};
  OrderAxes(kernel, guess, UnjoinedAxes(kernel, guess, target.machine.thresholds));
  if (AsProducts(kernel, guess, target.machine, buffers)) return {};
  // Every graph pays for their compilation, and few runs take them.
  Machine sparing = target.machine;
  sparing.unrolled_cost = tuning::kUnrolledCostOfViews;
  return ScheduleViews(kernel, inputs, guess, sparing, CommonFor(target));
}

}  // namespace smelt
