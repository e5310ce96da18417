#include "compiler/schedule/schedule.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/reducers/reducer.h"
#include "compiler/schedule/cache_hints.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/order.h"
#include "compiler/schedule/product_form.h"
#include "compiler/schedule/products.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/strips.h"

namespace smelt {
namespace {

// The points of the root's stepping axis in a unit, if that is more than a step.
int64_t PieceOfRow(const Choices& choices) {
  const std::vector<AxisId> axes = choices.LoopAxes(kRoot);
  if (axes.size() < 2 || !choices.kernel.root().children.empty()) return 1;
  const int64_t extent = choices.kernel.extents[axes.back()].constant().value_or(1);
  return extent <= tuning::kMaxWholeRow ? extent : 1;
}

tree::Schedule Transform(const Choices& choices) {
  tree::Schedule schedule = tree::PlainLoops(choices.kernel);
  if (choices.strips) CutIntoStrips(schedule, choices.strips->axis, choices.strips->length);
  DealToLanes(choices, schedule);
  AddCacheHints(choices, schedule);
  CutSweeps(choices, schedule);
  Dim chunk_count = 1;
  if (choices.kernel.HasColumnReductions()) {
    const tree::Chunks chunks = ChooseChunksOfRows(choices);
    CutRowsIntoChunks(schedule, chunks,
                      std::min(kAccurateBlockSteps, choices.machine.thresholds.block_steps));
    chunk_count = chunks.count;
  } else {
    if (choices.chunks) {
      CutIntoChunks(schedule, choices.chunks->axis, choices.chunks->chunks);
      chunk_count = choices.chunks->chunks.count;
    }
    for (tree::Phase& phase : schedule.phases)
      ShareAmongThreads(schedule, phase, PieceOfRow(choices));
  }
  schedule.phases.front().cycles = EstimateCycles(choices, kRoot);
  for (tree::Phase& merge : schedule.phases | std::views::drop(1))
    merge.cycles = schedule.kernel.extents[merge.axis] * chunk_count * tuning::kCyclesPerMerge;
  return schedule;
}

// The innermost axis of a reducing leaf, if its length is symbolic. Only such a size may choose
// among schedules: a row's bits must not depend on how many rows there are.
std::optional<Dim> SymbolicRowLength(const Kernel& kernel) {
  for (size_t id = 1; id < kernel.stages.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    const bool reduces = std::ranges::any_of(
        stage.reductions, [&](int reduction) { return !kernel.reductions[reduction].column; });
    const Dim& length = kernel.extents[stage.axes.back()];
    if (reduces && stage.children.empty() && !length.is_constant()) return length;
  }
  return std::nullopt;
}

}  // namespace

std::vector<tree::Schedule> ChooseSchedules(Kernel kernel, const Target& target,
                                            const SizeGuess& guess, PatternBuffers& buffers) {
  const Machine& machine = target.machine;
  // Without fused multiply-add the bits differ anyway.
  const Machine common = target.has_fma ? CommonMachine(machine.thresholds) : machine;
  OrderAxes(kernel, guess, PaddedAxes(kernel));
  if (const std::optional<ProductForms> products = AsProducts(kernel, guess, machine, buffers))
    return ScheduleProducts(*products, guess, machine, common, buffers);
  const std::optional<Strips> strips = SplitOffStrips(kernel, guess, machine.thresholds);
  const auto schedule_for = [&](const Order& order, const SizeGuess& likely) {
    Choices choices(kernel, strips, likely, machine);
    ChooseStages(choices, order);
    return Transform(choices);
  };
  const Order order = ChooseOrder(kernel, strips, guess, common);
  std::vector<tree::Schedule> schedules = {schedule_for(order, guess)};
  const std::optional<Dim> length = SymbolicRowLength(kernel);
  if (!length) return schedules;

  const auto add_variant = [&](tree::Schedule schedule, int64_t longest) {
    schedule.conditions = {longest + 1 - *length};
    schedules.insert(schedules.begin(), std::move(schedule));
  };
  // With the same order, a variant is worth its compile time only if it uses scratch that a limit
  // makes safe.
  const auto add_if_it_keeps_more = [&](const SizeGuess& limited) {
    tree::Schedule schedule = schedule_for(order, limited);
    if (schedule.kernel.row_buffers.size() > schedules.front().kernel.row_buffers.size())
      add_variant(std::move(schedule), *limited.Limit(*length));
  };
  add_if_it_keeps_more(
      guess.Assuming(*length, tuning::kTypicalSize, machine.thresholds.variant_row_length));

  // Short rows may have an order of their own, unless padding could make them long.
  const SizeGuess is_short =
      guess.Assuming(*length, tuning::kTypicalShortRow, tuning::kLongestShortRow);
  if (!order.suits_short_rows && PaddedAxes(kernel).empty()) {
    if (const Order own = ChooseOrder(kernel, strips, is_short, common); own.suits_short_rows) {
      add_variant(schedule_for(own, is_short), tuning::kLongestShortRow);
      return schedules;
    }
  }
  add_if_it_keeps_more(is_short);
  return schedules;
}

}  // namespace smelt
