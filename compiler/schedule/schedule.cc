#include "compiler/schedule/schedule.h"

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/product_form.h"
#include "compiler/schedule/products.h"
#include "compiler/schedule/variants.h"

namespace smelt {

std::vector<tree::Schedule> ChooseSchedules(Kernel kernel, const Target& target,
                                            const SizeGuess& guess, PatternBuffers& buffers,
                                            std::vector<StrideCase>& cases) {
  const Machine& machine = target.machine;
  // Without fused multiply-add the bits differ anyway.
  const Machine common = target.has_fma ? CommonMachine(machine.thresholds) : machine;
  OrderAxes(kernel, guess, PaddedAxes(kernel));
  const std::optional<ProductForms> products = AsProducts(kernel, guess, machine, buffers);
  if (!products) return ScheduleVariants(kernel, guess, machine, common, cases);
  // A product copies its sides in whichever direction they lie.
  cases.clear();
  return ScheduleProducts(*products, guess, machine, common, buffers);
}

}  // namespace smelt
