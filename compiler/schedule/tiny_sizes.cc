#include "compiler/schedule/tiny_sizes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/tiny_kernels.h"
#include "compiler/kernel/views.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/memory_order.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/strips.h"
#include "compiler/schedule/transform.h"

namespace smelt {
namespace {

bool HasOrder(const Kernel& kernel) {
  return std::ranges::any_of(kernel.reductions, &Reduction::DependsOnOrder);
}

Order WithSymbolsReplaced(Order order, Dim::Replacement value) {
  const auto replace = [&](tree::Chunks& chunks) {
    chunks = {chunks.length.Replace(value), chunks.count.Replace(value)};
  };
  for (std::optional<StageOrder>& stage : order.stages) {
    if (!stage) continue;
    for (auto& [axis, length] : stage->blocks) length = length.Replace(value);
  }
  if (order.chunks) replace(order.chunks->chunks);
  if (order.chunks && order.chunks->chunks.count == 1) order.chunks.reset();
  if (order.chunks_of_rows) replace(*order.chunks_of_rows);
  return order;
}

tree::Schedule InNewOrder(Kernel kernel, const SizeGuess& guess, const Machine& machine,
                          const Machine& common) {
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) DropUnitAxes(kernel, id);
  OrderAxes(kernel, guess, PaddedAxes(kernel));
  const std::optional<Strips> strips = SplitOffStrips(kernel, guess, machine.thresholds);
  Choices choices(kernel, strips, guess, machine);
  ChooseStages(choices, ChooseOrder(kernel, strips, guess, common));
  return Transform(choices);
}

// An axis of one point has one strand and one block, so the order does not need it.
void DropUnitAxesWithin(Kernel& kernel, Order& order) {
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) {
    if (order.stages[id] && (order.stages[id]->flat || order.stages[id]->strands > 1)) return;
  }
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) DropUnitAxes(kernel, id);
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) {
    if (!order.stages[id]) continue;
    std::erase_if(order.stages[id]->blocks, [&](const std::pair<AxisId, Dim>& block) {
      return std::ranges::count(kernel.stages[id].axes, block.first) == 0;
    });
  }
}

tree::Schedule InGivenOrder(Kernel kernel, Order order, const SizeGuess& guess,
                            const Machine& machine, int buffer) {
  DropUnitAxesWithin(kernel, order);
  if (!kernel.HasColumnReductions()) {
    DropUnitAxes(kernel, kRoot);
    CollapseAxes(kernel, kRoot);
    if (auto schedule = ScheduleInMemoryOrder(kernel, order, guess, machine, buffer))
      return *std::move(schedule);
  }
  Choices choices(kernel, std::nullopt, guess, machine);
  ChooseStages(choices, order);
  return Transform(choices);
}

}  // namespace

// A size that is kept, or that padding could lengthen, must not choose an order.
bool TinySizesHaveOwnOrder(const Kernel& kernel, const Dim& size) {
  if (!HasOrder(kernel) || kernel.HasColumnReductions()) return false;
  return std::ranges::all_of(kernel.stages, [&](const Stage& stage) {
    const bool reduces_size =
        std::ranges::any_of(stage.axes, [&](AxisId axis) { return kernel.extents[axis] == size; });
    return std::ranges::all_of(stage.reductions, [&](int id) {
      const Reduction& reduction = kernel.reductions[id];
      return !reduction.DependsOnOrder() || (reduces_size && !reduction.MayBePadded());
    });
  });
}

std::vector<tree::Schedule> ScheduleTinySizes(const Kernel& kernel, const Dim& size,
                                              const Order& order, const SizeGuess& guess,
                                              const Machine& machine, const Machine& common) {
  const bool may_reorder = !HasOrder(kernel) || TinySizesHaveOwnOrder(kernel, size);
  const int buffer = LargestLoad(kernel, guess)->target;
  std::vector<tree::Schedule> schedules;
  for (auto& [fixed, tiny] : TinyKernels(kernel, size)) {
    const auto value = [&, own = tiny](absl::string_view name) {
      return name == size.symbol() ? Dim(own) : Dim::Symbol(name);
    };
    const SizeGuess likely = guess.With(size, tiny);
    if (may_reorder) {
      schedules.push_back(InNewOrder(std::move(fixed), likely, machine, common));
    } else {
      const auto most = static_cast<int>(std::bit_ceil<unsigned>(tiny));
      const Order own = WithSymbolsReplaced(WithoutEmptyStrands(order, kernel, size, most), value);
      schedules.push_back(InGivenOrder(std::move(fixed), own, likely, machine, buffer));
    }
    RequireEqual(size, tiny, schedules.back().conditions);
  }
  return schedules;
}

}  // namespace smelt
