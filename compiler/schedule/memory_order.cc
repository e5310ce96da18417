#include "compiler/schedule/memory_order.h"

#include <algorithm>
#include <iterator>
#include <set>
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

void AddUsesWithin(const tree::Schedule& schedule, const tree::Node& node,
                   std::vector<ExprId>& uses) {
  std::ranges::copy(UsesOf(schedule, node), std::back_inserter(uses));
  for (const tree::Node& within : node.body) AddUsesWithin(schedule, within, uses);
}

// Whether each load from the buffer that is left after transpositions runs along the lanes of a
// loop that needs it.
bool ReadsWholeVectors(const tree::Schedule& schedule, int buffer, const SizeGuess& guess) {
  const std::vector<Expr>& exprs = schedule.kernel.exprs;
  std::set<ExprId> gathered;
  for (ExprId id = 0; id < std::ssize(exprs); ++id) {
    if (exprs[id].kind == Expr::Kind::kLoad && exprs[id].target == buffer) gathered.insert(id);
  }
  for (const tree::Node* loop : tree::AllOf<tree::Steps>(schedule.phases.front().body)) {
    const tree::Steps& steps = *loop->As<tree::Steps>();
    if (steps.width == 1) continue;
    std::vector<ExprId> uses;
    AddUsesWithin(schedule, *loop, uses);
    const std::vector<bool> needed = NeededFor(exprs, uses);
    std::erase_if(gathered, [&](ExprId id) {
      const auto stride = static_cast<int64_t>(guess(exprs[id].position.Stride(steps.axis)));
      return needed[id] && IsShortStep(stride, ByteSize(exprs[id].dtype));
    });
  }
  return gathered.empty();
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
