#include "compiler/schedule/small_products.h"

#include <algorithm>

#include "compiler/schedule/stages.h"
#include "compiler/schedule/transform.h"

namespace smelt {
namespace {

Order WithoutRowStages(const Order& order, const ProductKernel& form) {
  Order own;
  for (StageId id = 0; id < std::ssize(order.stages); ++id) {
    if (std::ranges::count(form.kernel.root().children, id) == 0)
      own.stages.push_back(order.stages[id]);
  }
  return own;
}

}  // namespace

std::optional<tree::Schedule> ScheduleSmallProducts(const ProductForms& forms, const Order& order,
                                                    int64_t block, const SizeGuess& guess,
                                                    const Machine& machine) {
  if (!forms.fused) return std::nullopt;
  const auto& [kernel, products] = *forms.fused;
  const int64_t most = std::min(block, tuning::kMostSmallSide);
  std::vector<Dim> conditions;
  SizeGuess small = guess;
  for (const Product& product : products) {
    const Dim& terms = kernel.extents[product.terms];
    if (terms.is_constant() || kernel.stages[product.sum].axes.size() > 1) return std::nullopt;
    for (const Dim& size : {terms, kernel.extents[product.columns]}) {
      if (size.constant() > most) return std::nullopt;
      if (small.Limit(size)) continue;
      small = small.Assuming(size, std::min(most, tuning::kTypicalSmallSide), most);
      conditions.push_back(most + 1 - size);
    }
  }

  Choices choices(kernel, std::nullopt, small, machine);
  Order own = WithoutRowStages(order, forms.usual);
  for (StageId id = 0; id < std::ssize(own.stages); ++id) {
    if (!choices.work.stages[id].depends_on_order) own.stages[id].reset();
  }
  for (const Product& product : products) {
    if (own.stages[product.sum]) own.stages[product.sum]->blocks = {{product.terms, block}};
    const StageId columns = StagesAround(kernel, product.sum).front();
    if (own.stages[columns])
      own.stages[columns]->may_run_in_turn = IgnoresEmptyStrands(kernel, columns);
  }
  ChooseStages(choices, own);
  if (choices.Lanes(kRoot) == 1) return std::nullopt;
  tree::Schedule schedule = Transform(choices);
  schedule.conditions = std::move(conditions);
  return schedule;
}

}  // namespace smelt
