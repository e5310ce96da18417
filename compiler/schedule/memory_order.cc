#include "compiler/schedule/memory_order.h"

#include <algorithm>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/strips.h"
#include "compiler/schedule/transform.h"
#include "compiler/tree/lane_pattern.h"
#include "compiler/tree/search.h"

namespace smelt {
namespace {

// Whether each load from the buffer that is left after transpositions runs along some loop's lanes.
bool ReadsWholeVectors(const tree::Schedule& schedule, int buffer, const SizeGuess& guess) {
  const std::vector<const tree::Node*> loops =
      tree::AllOf<tree::Steps>(schedule.phases.front().body);
  return std::ranges::all_of(schedule.kernel.exprs, [&](const Expr& load) {
    return load.kind != Expr::Kind::kLoad || load.target != buffer ||
           std::ranges::any_of(loops, [&](const tree::Node* loop) {
             const tree::Steps& steps = *loop->As<tree::Steps>();
             const auto stride = static_cast<int64_t>(guess(load.position.Stride(steps.axis)));
             return steps.width > 1 && IsShortStep(stride, ByteSize(load.dtype));
           });
  });
}

// Whether a stage works element by element, or stores them so.
bool HasScalarSweep(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) {
    const Stage& stage = kernel.stages[id];
    if (!stage.children.empty()) continue;
    if (choices.LanesAround(id) * choices.Lanes(id) == 1 ||
        choices.stages[id].strands < choices.stages[id].lanes.width)
      return true;
    const StageId owner = choices.Lanes(id) > 1 ? id : StagesAround(kernel, id).front();
    if (choices.stages[owner].lanes.width == 1 || TransposesStores(choices, owner)) continue;
    const auto scatters = [&](const Store& store) {
      return !store.site.in_row_buffer &&
             choices.guess(store.site.position.Stride(choices.LoopAxes(owner).back())) >=
                 kCacheLine;
    };
    if (std::ranges::any_of(stage.stores, scatters)) return true;
  }
  return false;
}

std::optional<tree::Schedule> WithoutGathers(const Choices& choices, int buffer) {
  tree::Schedule schedule = Transform(choices);
  return ReadsWholeVectors(schedule, buffer, choices.guess) ? std::optional(std::move(schedule))
                                                            : std::nullopt;
}

std::optional<tree::Schedule> InOrder(Choices choices, const Order& order, int buffer) {
  ChooseStages(choices, order);
  if (!order.IsFree() && HasScalarSweep(choices)) return std::nullopt;
  return WithoutGathers(choices, buffer);
}

std::optional<tree::Schedule> InFreeOrder(Kernel kernel, const SizeGuess& guess,
                                          const Machine& machine, int buffer) {
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) SortAxes(kernel, id, guess);
  const std::optional<Strips> strips = SplitOffStrips(kernel, guess, machine.thresholds);
  return InOrder({kernel, strips, guess, machine}, Order::FreeFor(kernel), buffer);
}

std::optional<tree::Schedule> InStrips(Kernel kernel, Order order, const SizeGuess& guess,
                                       const Machine& machine, int buffer) {
  const std::optional<Strips> strips =
      order.chunks ? std::nullopt : SplitOffStrips(kernel, guess, machine.thresholds);
  if (!strips) return std::nullopt;
  // Their stage lies between the root and the reduction.
  order.stages.emplace(order.stages.begin() + 1);
  return InOrder({kernel, strips, guess, machine}, order, buffer);
}

}  // namespace

std::optional<tree::Schedule> ScheduleInMemoryOrder(Kernel kernel, const Order& order,
                                                    const SizeGuess& guess, const Machine& machine,
                                                    int buffer) {
  if (kernel.HasColumnReductions() || StoresInCrowdedLines(kernel, guess)) return std::nullopt;
  CollapseAxes(kernel, kRoot);
  if (order.IsFree()) return InFreeOrder(std::move(kernel), guess, machine, buffer);
  SortAxes(kernel, kRoot, guess);
  if (auto schedule = InStrips(kernel, order, guess, machine, buffer)) return schedule;
  return InOrder({kernel, std::nullopt, guess, machine}, order, buffer);
}

}  // namespace smelt
