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
#include "compiler/schedule/scratch.h"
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
// among orders: a row's bits must not depend on how many rows there are.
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

// Collects a kernel's schedules. Each new one goes first, and so is tried first.
class VariantMaker {
 public:
  VariantMaker(const Kernel& kernel, std::optional<Strips> strips, const SizeGuess& guess,
               const Machine& machine, const Machine& common)
      : kernel_(kernel),
        strips_(strips),
        guess_(guess),
        machine_(machine),
        common_(common),
        order_(ChooseOrder(kernel, strips, guess, common)) {}

  std::vector<tree::Schedule> Run() && {
    const Choices usual = Choose(order_, guess_);
    schedules_ = {Transform(usual)};
    const std::optional<Dim> length = SymbolicRowLength(kernel_);
    if (!length || !AddRowVariants(*length)) AddNarrowVariant(usual);
    return std::move(schedules_);
  }

 private:
  Choices Choose(const Order& order, const SizeGuess& likely) const {
    Choices choices(kernel_, strips_, likely, machine_);
    ChooseStages(choices, order);
    return choices;
  }

  void Add(tree::Schedule schedule, const Dim& size, int64_t most) {
    schedule.conditions = {most + 1 - size};
    schedules_.insert(schedules_.begin(), std::move(schedule));
  }

  // With the same order, a variant is worth its compile time only if it uses scratch that a limit
  // makes safe.
  bool AddIfItKeepsMore(const SizeGuess& limited, const Dim& length) {
    tree::Schedule schedule = Transform(Choose(order_, limited));
    if (schedule.kernel.row_buffers.size() <= schedules_.front().kernel.row_buffers.size())
      return false;
    Add(std::move(schedule), length, *limited.Limit(length));
    return true;
  }

  // Returns whether short rows have got a variant.
  bool AddRowVariants(const Dim& length) {
    const int64_t longest = machine_.thresholds.variant_row_length;
    const auto typical = static_cast<int64_t>(guess_(length));
    AddIfItKeepsMore(guess_.Assuming(length, std::min(typical, tuning::kLongRun), longest), length);

    // Short rows may have an order of their own, unless padding could make them long.
    const SizeGuess is_short = guess_.Assuming(length, std::min(typical, tuning::kTypicalShortRow),
                                               tuning::kLongestShortRow);
    if (!order_.suits_short_rows && PaddedAxes(kernel_).empty()) {
      if (const Order own = ChooseOrder(kernel_, strips_, is_short, common_);
          own.suits_short_rows) {
        Add(Transform(Choose(own, is_short)), length, tuning::kLongestShortRow);
        return true;
      }
    }
    return AddIfItKeepsMore(is_short, length);
  }

  // For when the symbolic axis that has the lanes does not fill one vector, and the others are
  // long.
  void AddNarrowVariant(const Choices& usual) {
    for (StageId id = 0; id < std::ssize(kernel_.stages); ++id) {
      const tree::Lanes& lanes = usual.stages[id].lanes;
      if (lanes.flat || lanes.width == 1) continue;
      const Dim& length = kernel_.extents[kernel_.stages[id].axes.back()];
      const double others = guess_(PointsWithin(kernel_, kRoot)) / guess_(length);
      if (length.is_constant() || others < tuning::kTypicalSize || TransposesRows(usual, id))
        return;
      const int most = std::min(lanes.tail_width, machine_.vector_bytes / 4);
      const Choices narrow = Choose(WithoutEmptyStrands(order_, kernel_, length, most),
                                    guess_.Assuming(length, std::max(most / 2, 1), most));
      if (narrow.Lanes(id) < lanes.width || narrow.stages[id].tile != usual.stages[id].tile)
        Add(Transform(narrow), length, most);
      return;
    }
  }

  const Kernel& kernel_;
  std::optional<Strips> strips_;
  const SizeGuess& guess_;
  const Machine& machine_;
  const Machine& common_;
  Order order_;
  std::vector<tree::Schedule> schedules_;
};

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
  return VariantMaker(kernel, strips, guess, machine, common).Run();
}

}  // namespace smelt
