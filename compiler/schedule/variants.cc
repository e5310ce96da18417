#include "compiler/schedule/variants.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/tiny_kernels.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/long_rows.h"
#include "compiler/schedule/memory_order.h"
#include "compiler/schedule/order.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/short_rows.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/stored_blocks.h"
#include "compiler/schedule/strips.h"
#include "compiler/schedule/swaths.h"
#include "compiler/schedule/tiny_sizes.h"
#include "compiler/schedule/transform.h"
#include "compiler/tree/search.h"

namespace smelt {
namespace {

// Collects a kernel's schedules. Each new one goes first, and so is tried first.
class VariantMaker {
 public:
  VariantMaker(const Kernel& kernel, const SizeGuess& guess, const Machine& machine,
               const Machine& common)
      : unstripped_(kernel),
        kernel_(kernel),
        strips_(SplitOffStrips(kernel_, guess, machine.thresholds)),
        guess_(guess),
        machine_(machine),
        common_(common),
        order_(ChooseOrder(kernel_, strips_, guess, common)),
        length_(SymbolicRowLength(kernel_)),
        short_rows_(length_ ? OrderOfShortRows(kernel_, strips_, order_, *length_, guess, common)
                            : std::nullopt) {}

  // It narrows the cases to the sizes that it finds no variant for.
  std::vector<tree::Schedule> Run(std::vector<StrideCase>& cases) && {
    const Choices usual = Choose(order_, guess_);
    schedules_ = {Transform(usual)};
    row_buffers_ = schedules_.front().kernel.row_buffers.size();
    if (!strips_) {
      if (auto schedule = ScheduleFewLongRows(kernel_, order_, guess_, machine_))
        schedules_.insert(schedules_.begin(), *std::move(schedule));
    }
    if (length_) {
      const auto typical = std::min(static_cast<int64_t>(guess_(*length_)), tuning::kLongRun);
      AddIfItKeepsMore(guess_.Assuming(*length_, typical, machine_.thresholds.variant_row_length),
                       *length_);
    }
    if (length_ && !short_rows_ && usual.stages[kRoot].tile > 0) AddUntiledVariant(*length_);
    const bool has_short_rows = length_ && AddShortRowVariant(*length_);
    if (!has_short_rows) AddNarrowVariant(usual);
    AddVariantForGroups();
    // Short rows may have an order of their own, which must then hold for any strides. So they stay
    // first.
    std::vector<StrideCase> left;
    for (StrideCase& own : cases) {
      std::vector<tree::Schedule> found =
          ForStrides(own.Apply(unstripped_), own.guess, own.inputs.front().buffer);
      if (found.empty() && length_) found = ForBoundedRows(own);
      bool is_served = false;
      for (tree::Schedule& schedule : found) {
        const Dim applies = schedule.condition();
        std::ranges::copy(own.conditions, std::back_inserter(schedule.conditions));
        if (StoresBlocks(schedule)) schedule.conditions.push_back(own.FitsItsMemory());
        schedules_.insert(schedules_.begin() + (has_short_rows ? 1 : 0), std::move(schedule));
        own.conditions.push_back(1 - applies);
        is_served = (applies - 1).IsNonNegative();
      }
      if (!is_served) left.push_back(std::move(own));
    }
    cases = std::move(left);
    for (const Dim& size : TinySizes()) {
      const bool is_short_row = short_rows_ && !strips_ && size == *length_;
      std::ranges::move(
          ScheduleTinySizes(is_short_row ? short_rows_->kernel : unstripped_, size,
                            is_short_row ? short_rows_->order : order_, guess_, machine_, common_),
          std::inserter(schedules_, schedules_.begin()));
    }
    return std::move(schedules_);
  }

  std::vector<tree::Schedule> RunForViews(absl::Span<const DenseInput> inputs) && {
    std::set<AxisId> ordered;
    for (StageId id = 0; id < std::ssize(kernel_.stages); ++id) {
      if (order_.stages[id])
        ordered.insert(kernel_.stages[id].axes.begin(), kernel_.stages[id].axes.end());
    }
    const std::vector<Dim> tiny_sizes = TinySizes();
    for (ViewKernel& view : ForViews(unstripped_, inputs, ordered, guess_)) {
      std::vector<tree::Schedule> found = ForStrides(view.kernel, view.guess, view.buffer);
      if (found.empty()) continue;
      if (short_rows_) view.conditions.push_back(*length_ - short_rows_->most);
      for (const Dim& tiny : tiny_sizes) {
        if (TinySizesHaveOwnOrder(unstripped_, tiny))
          view.conditions.push_back(tiny - tuning::kLargestTinySize);
      }
      // Every graph pays for these, so there is one for each view.
      schedules_.push_back(std::move(found.front()));
      std::ranges::copy(view.conditions, std::back_inserter(schedules_.back().conditions));
    }
    return std::move(schedules_);
  }

 private:
  Choices Choose(const Order& order, const SizeGuess& likely) const {
    Choices choices(kernel_, strips_, likely, machine_);
    ChooseStages(choices, order);
    return choices;
  }

  std::vector<Dim> TinySizes() const {
    // The order of a kernel with strips counts their stage.
    if (strips_ && !order_.IsFree()) return {};
    return SizesThatMayBeTiny(unstripped_, guess_);
  }

  void Add(tree::Schedule schedule, const Dim& size, int64_t most) {
    schedule.conditions = {most + 1 - size};
    schedules_.insert(schedules_.begin(), std::move(schedule));
  }

  // With the same order, a variant is worth its compile time only if it uses scratch that a limit
  // makes safe.
  bool AddIfItKeepsMore(const SizeGuess& limited, const Dim& length) {
    tree::Schedule schedule = Transform(Choose(order_, limited));
    if (schedule.kernel.row_buffers.size() <= row_buffers_) return false;
    row_buffers_ = schedule.kernel.row_buffers.size();
    Add(std::move(schedule), length, *limited.Limit(length));
    return true;
  }

  // The best comes first. Another follows if that does not suit all sizes.
  std::vector<tree::Schedule> ForStrides(const Kernel& kernel, const SizeGuess& likely,
                                         int buffer) const {
    // The order then counts the stage of the strips, which this kernel lacks.
    if (strips_ && !order_.IsFree()) return {};
    if (auto schedule = ScheduleInMemoryOrder(kernel, order_, likely, machine_, buffer))
      return {*std::move(schedule)};
    std::vector<tree::Schedule> found;
    if (auto schedule =
            ScheduleStoredBlocks({kernel, std::nullopt, likely, machine_}, order_, buffer))
      found.push_back(*std::move(schedule));
    if (!found.empty() && (found.front().condition() - 1).IsNonNegative()) return found;
    if (auto schedule = ScheduleSwaths(kernel, order_, likely, machine_, buffer))
      found.push_back(*std::move(schedule));
    return found;
  }

  // Rows that are known to fit in scratch can be transposed there.
  std::vector<tree::Schedule> ForBoundedRows(const StrideCase& own) const {
    const auto typical =
        std::min(static_cast<int64_t>(guess_(*length_)), tuning::kLongestTransposedRow);
    std::vector<tree::Schedule> found =
        ForStrides(own.Apply(unstripped_),
                   own.guess.Assuming(*length_, typical, tuning::kLongestTransposedRow),
                   own.inputs.front().buffer);
    for (tree::Schedule& schedule : found)
      schedule.conditions.push_back(tuning::kLongestTransposedRow + 1 - *length_);
    return found;
  }

  bool AddShortRowVariant(const Dim& length) {
    const int64_t most = short_rows_ ? short_rows_->most : LongestShortRow(kernel_);
    const SizeGuess limited = AssumingShortRows(guess_, length, most);
    if (!short_rows_) return AddIfItKeepsMore(limited, length);
    Choices choices(short_rows_->kernel, strips_, limited, machine_);
    ChooseStages(choices, short_rows_->order);
    Add(Transform(choices), length, most);
    return true;
  }

  // For when the columns are so short that the hardware follows all their rows. Their states then
  // stay in registers.
  void AddUntiledVariant(const Dim& length) {
    const int64_t most = machine_.thresholds.prefetched_runs;
    const Choices few = Choose(order_, AssumingShortRows(guess_, length, most));
    if (few.stages[kRoot].tile == 0 && few.Lanes(kRoot) > 1) Add(Transform(few), length, most);
  }

  // For when the symbolic axis that has the lanes does not fill one vector, and the others are
  // long.
  void AddNarrowVariant(const Choices& usual) {
    for (StageId id = 0; id < std::ssize(kernel_.stages); ++id) {
      const tree::Lanes& lanes = usual.stages[id].lanes;
      if (lanes.has_flat_axis() || lanes.width == 1) continue;
      const Dim& length = kernel_.extents[kernel_.stages[id].axes.back()];
      const double others = guess_(PointsWithin(kernel_, kRoot)) / guess_(length);
      if (length.is_constant() || others < tuning::kTypicalSize) return;
      // Transposed rows fill their lanes well, unless there is only one.
      const int most =
          TransposesRows(usual, id) ? 1 : std::min(lanes.tail_width, machine_.vector_bytes / 4);
      if (most <= tuning::kLargestTinySize && std::ranges::count(TinySizes(), length) > 0) return;
      const Choices narrow = Choose(WithoutEmptyStrands(order_, kernel_, length, most),
                                    guess_.Assuming(length, std::max(most / 2, 1), most));
      if (narrow.Lanes(id) < lanes.width || narrow.stages[id].tile != usual.stages[id].tile) {
        schedules_.insert(schedules_.begin(), Transform(narrow));
        AssumeShort(schedules_.front(), length, most);
      }
      return;
    }
  }

  // Fixed sizes need none: their usual schedule moves groups.
  void AddVariantForGroups() {
    const auto groups = FindGroupTransposition(unstripped_, guess_, machine_.thresholds);
    if (!groups || groups->conditions.empty()) return;
    Kernel kernel = unstripped_;
    const Strips strips = SplitOffStrips(kernel, groups->axes, machine_.thresholds);
    Choices choices(kernel, strips, guess_, machine_);
    ChooseStages(choices, Order::FreeFor(kernel));
    schedules_.insert(schedules_.begin(), Transform(choices))->conditions = groups->conditions;
  }

  const Kernel& unstripped_;
  Kernel kernel_;
  std::optional<Strips> strips_;
  const SizeGuess& guess_;
  const Machine& machine_;
  const Machine& common_;
  Order order_;
  // Of the rows, if it is symbolic.
  std::optional<Dim> length_;
  std::optional<ShortRowOrder> short_rows_;
  std::vector<tree::Schedule> schedules_;
  // The most that a variant for the usual strides has.
  size_t row_buffers_ = 0;
};

}  // namespace

std::vector<tree::Schedule> ScheduleVariants(const Kernel& kernel, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             std::vector<StrideCase>& cases) {
  return VariantMaker(kernel, guess, machine, common).Run(cases);
}

std::vector<tree::Schedule> ScheduleViews(const Kernel& kernel, absl::Span<const DenseInput> inputs,
                                          const SizeGuess& guess, const Machine& machine,
                                          const Machine& common) {
  return VariantMaker(kernel, guess, machine, common).RunForViews(inputs);
}

}  // namespace smelt
