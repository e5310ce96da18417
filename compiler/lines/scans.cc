#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"
#include "compiler/lines/running.h"
#include "compiler/lines/scan_plan.h"
#include "compiler/lowering/uncached_writer.h"

namespace smelt::lines {

namespace {

using loops::Value;
using loops::Values;

class ScanPhase {
 public:
  ScanPhase(const ScanPlan& plan, const Target& target, int partials)
      : plan_(plan), kernel_(plan.kernel), layout_(plan.layout), phase_(kernel_, layout_, target) {
    for (const Tier& tier : plan.tiers) {
      const Accumulators& own =
          accumulators_.emplace_back(phase_.frame(), kernel_, kLineStage, tier.reductions);
      // No chunk comes after the last, so a scan needs no total for that.
      const Dim states = plan.lines() * (tier.scans.empty() ? plan.chunks : plan.chunks - 1);
      totals_.emplace_back(own.wide_parts(), states, partials, partial_bytes_);
      partial_bytes_ += StateArray::Bytes(own.wide_parts(), states);
    }
  }

  const Dim& partial_bytes() const { return partial_bytes_; }

  // Runs the tiers up to `top`. The last also makes the stores.
  LoweredPhase SweepChunks(size_t top) && {
    top_ = top;
    const bool is_last = top == plan_.last_tier();
    std::vector<ExprId> uses = is_last ? DirectUses(kernel_, kLineStage) : std::vector<ExprId>();
    for (size_t tier = 0; tier <= top; ++tier)
      std::ranges::copy(plan_.tiers[tier].scans, std::back_inserter(uses));
    needed_ = NeededFor(kernel_.exprs, uses);
    if (is_last) DeclareUncachedWriters();
    const Dim chunks = is_last ? plan_.chunks : plan_.chunks - 1;
    phase_.ForEachUnit(chunks, needed_, [&](const Unit& unit) {
      if (!plan_.finishes_each_step) return SweepTile(unit);
      phase_.ForEachStepAcross(unit, unit.point, [&](Point lines) {
        phase_.evaluator().Advance(needed_, lines);
        SweepLines(unit, lines);
      });
    });
    for (const auto& [store, writer] : uncached_) writer.Flush();
    return std::move(phase_).Finish(CyclesAt(plan_.lines() * plan_.length(), kernel_, 0));
  }

  // Turns the total of each chunk into that of all chunks so far.
  LoweredPhase AddUpChunks(size_t tier) && {
    const Accumulators& own = accumulators_[tier];
    ForEachLine(OneIfPositive(plan_.chunks - 2), [&](const Point& point) {
      phase_.builder().For(phase_.Size(1), phase_.Size(plan_.chunks - 1), phase_.Size(1),
                           LoadTotal(tier, point, phase_.Size(0)),
                           [&](Value chunk, const State& before) {
                             State total = own.Merge(before, LoadTotal(tier, point, chunk));
                             StoreTotal(tier, point, chunk, total);
                             return total;
                           });
    });
    return std::move(phase_).Finish(plan_.lines() * plan_.chunks);
  }

  LoweredPhase MergeReductions() && {
    const size_t tier = plan_.last_tier();
    const Accumulators& own = accumulators_[tier];
    ForEachLine(1, [&](Point point) {
      own.Finish(phase_.builder().For(phase_.Size(0), phase_.Size(plan_.chunks), phase_.Size(1),
                                      own.EmptyTotal(point.lanes()),
                                      [&](Value chunk, const State& before) {
                                        return own.Merge(before, LoadTotal(tier, point, chunk));
                                      }),
                 point);
      phase_.Conclude(std::move(point));
    });
    return std::move(phase_).Finish(plan_.lines() * plan_.chunks);
  }

 private:
  void ForEachLine(const Dim& times, absl::FunctionRef<void(Point)> body) {
    phase_.ForEachUnit(times, {},
                       [&](const Unit& unit) { phase_.ForEachStepAcross(unit, unit.point, body); });
  }

  State LoadTotal(size_t tier, const Point& point, Value chunk) {
    return totals_[tier].Load(phase_.frame(), point, kernel_.FlatIndex(kernel_.root().axes),
                              chunk * phase_.Size(plan_.lines()));
  }

  void StoreTotal(size_t tier, const Point& point, Value chunk, const State& total) {
    totals_[tier].Store(phase_.frame(), point, kernel_.FlatIndex(kernel_.root().axes),
                        chunk * phase_.Size(plan_.lines()), total);
  }

  void DeclareUncachedWriters() {
    const Thresholds& thresholds = phase_.frame().target().machine.thresholds;
    for (const Store& store : kernel_.stages[kLineStage].stores) {
      const DType dtype = kernel_.exprs[store.value].dtype;
      const Dim line_bytes = plan_.length() * ByteSize(dtype);
      // A scan reads about as much as it writes.
      const Dim condition = (plan_.lines() * line_bytes) + 1 -
                            static_cast<int64_t>(static_cast<double>(thresholds.uncached_bytes) *
                                                 tuning::kUncachedTraffic / 2);
      if (!store.is_final || plan_.lanes == 1 || layout_.has_lanes_across() ||
          condition.constant().value_or(1) <= 0)
        continue;
      uncached_.try_emplace(
          &store, phase_.frame(), Region{store.site.buffer}, MemoryType(dtype),
          tree::Uncached{condition, plan_.reverse ? 0 : line_bytes + 1 - thresholds.joined_run});
    }
  }

  // Chunks are numbered in the order of the scan.
  Range RangeOf(const Unit& unit) {
    const Value chunk = plan_.reverse ? phase_.Size(plan_.chunks - 1) - unit.piece : unit.piece;
    const Value begin = chunk * phase_.Size(plan_.chunk_length);
    return {begin, Min(begin + phase_.Size(plan_.chunk_length), phase_.Size(plan_.length()))};
  }

  // Whether the tier's state may stay narrow for a whole chunk. A scan's is read at every step, and
  // a block takes its elements from first to last.
  bool IsOneBlock(size_t tier) const {
    return tier == plan_.last_tier() && plan_.finishes_each_step && !plan_.reverse &&
           CeilDiv(plan_.chunk_length, plan_.lanes).constant().value_or(INT64_MAX) <=
               accumulators_[tier].block_steps();
  }

  // The states of all tiers up to the top lie end to end.
  std::vector<State> ByTier(const Values& all) const {
    std::vector<State> states;
    auto next = all.begin();
    for (size_t tier = 0; tier <= top_; ++tier) {
      const Accumulators& own = accumulators_[tier];
      const auto end = next + std::ssize(IsOneBlock(tier) ? own.narrow_parts() : own.wide_parts());
      states.emplace_back(std::exchange(next, end), end);
    }
    return states;
  }

  Values Start(const Point& point, Value chunk) {
    Values all;
    for (size_t tier = 0; tier <= top_; ++tier) {
      const int lanes = point.lanes() * (tier == plan_.last_tier() ? plan_.lanes : 1);
      const Accumulators& own = accumulators_[tier];
      const auto empty = [&] {
        return IsOneBlock(tier) ? own.EmptyBlock(lanes) : own.EmptyTotal(lanes);
      };
      const auto earlier = [&] { return LoadTotal(tier, point, chunk - 1); };
      std::ranges::copy(tier == top_ ? empty() : phase_.builder().If(chunk > 0, earlier, empty),
                        std::back_inserter(all));
    }
    return all;
  }

  Values Step(const Unit& unit, Point point, const Values& carried) {
    const Evaluator& evaluator = phase_.evaluator();
    const std::vector<State> states = ByTier(carried);
    Values next;
    for (size_t tier = 0; tier <= top_; ++tier) {
      const Accumulators& own = accumulators_[tier];
      evaluator.Advance(needed_, point);
      if (tier == plan_.last_tier()) {
        std::ranges::copy(IsOneBlock(tier)
                              ? own.Update(states[tier], point, RangeOf(unit).begin, point.Mask())
                              : own.Merge(states[tier], TotalsOfStep(own, point, layout_.along)),
                          std::back_inserter(next));
        for (const Store& store : kernel_.stages[kLineStage].stores)
          evaluator.Store(store, point,
                          uncached_.contains(&store) ? &uncached_.at(&store) : nullptr);
        break;
      }
      const Running running = RunStep(own, point, layout_.along, plan_.reverse, states[tier]);
      const std::vector<Results> results = own.ResultsOf(running.totals);
      for (size_t i = 0; i < results.size(); ++i)
        point.values[plan_.tiers[tier].scans[i]] = results[i].front();
      std::ranges::copy(running.carry, std::back_inserter(next));
    }
    return next;
  }

  void End(const Unit& unit, Point point, const Values& carried) {
    const Accumulators& own = accumulators_[top_];
    const State last = ByTier(carried).back();
    const State total = IsOneBlock(top_) ? own.Close(last, RangeOf(unit).begin, point.lanes())
                                         : own.Fold(last, point.lanes());
    if (plan_.chunks != 1) return StoreTotal(top_, point, unit.piece, total);
    own.Finish(total, point);
    phase_.Conclude(std::move(point));
  }

  void SweepLines(const Unit& unit, const Point& lines) {
    const int64_t ahead = tuning::kLeastDistance / tuning::kScannedBytes * plan_.lanes;
    const auto step = [&](Point point, const Values& carried) {
      phase_.Prefetch(point, plan_.reverse ? -ahead : ahead);
      return Step(unit, std::move(point), carried);
    };
    End(unit, lines,
        phase_.Sweep(lines,
                     {layout_.along, RangeOf(unit), plan_.lanes,
                      IsMultiple(plan_.length(), plan_.lanes), plan_.reverse},
                     Start(lines, unit.piece), step));
  }

  // A few rows at a time, with the states in scratch, so that memory is read in long runs.
  void SweepTile(const Unit& unit) {
    Frame& frame = phase_.frame();
    std::vector<StatePart> parts;
    for (size_t tier = 0; tier <= top_; ++tier)
      std::ranges::copy(accumulators_[tier].wide_parts(), std::back_inserter(parts));
    const StateArray states = StateArray::InScratch(frame, parts, layout_.tile);
    const Affine line = Affine::OfAxis(*layout_.across);
    const Value shift = 0 - unit.tile.begin;
    const Range range = RangeOf(unit);
    constexpr int64_t kRows = tuning::kLineBlockRows;

    phase_.ForEachStepAcross(unit, unit.point, [&](const Point& point) {
      states.Store(frame, point, line, shift, Start(point, unit.piece));
    });
    phase_.builder().For(range.begin, range.end, frame.Size(kRows), [&](Value first) {
      Range rows{first, Min(first + kRows, range.end)};
      if (plan_.reverse)
        rows = {range.end - (rows.end - range.begin), range.end - (first - range.begin)};
      phase_.ForEachStepAcross(unit, unit.point, [&](Point point) {
        phase_.evaluator().Advance(needed_, point);
        const auto step = [&](Point row, const Values& carried) {
          phase_.Prefetch(row, plan_.reverse ? -kRows : kRows);
          return Step(unit, std::move(row), carried);
        };
        states.Store(
            frame, point, line, shift,
            phase_.Sweep(point, {.axis = layout_.along, .range = rows, .reverse = plan_.reverse},
                         states.Load(frame, point, line, shift), step));
      });
    });
    phase_.ForEachStepAcross(unit, unit.point, [&](const Point& point) {
      End(unit, point, states.Load(frame, point, line, shift));
    });
  }

  const ScanPlan& plan_;
  const Kernel& kernel_;
  const LineLayout& layout_;
  LinePhase phase_;
  // For each tier.
  std::vector<Accumulators> accumulators_;
  std::vector<StateArray> totals_;
  Dim partial_bytes_;

  size_t top_ = 0;
  std::vector<bool> needed_;
  std::map<const Store*, UncachedWriter> uncached_;
};

LoweredLines LowerPlan(const ScanPlan& plan, const Target& target, int partials) {
  const auto phase = [&] { return ScanPhase(plan, target, partials); };
  const bool has_chunks = plan.chunks != 1;
  LoweredLines lowered{.summary = absl::StrCat("a scan of ", plan.layout.Summary(plan.kernel),
                                               has_chunks ? ", in chunks" : "")};
  lowered.condition = plan.condition;
  std::vector<LoweredPhase>& phases = lowered.kernel.phases;
  for (size_t tier = 0; has_chunks && tier < plan.last_tier(); ++tier) {
    phases.push_back(phase().SweepChunks(tier));
    phases.push_back(phase().AddUpChunks(tier));
  }
  phases.push_back(phase().SweepChunks(plan.last_tier()));
  if (has_chunks && !plan.tiers.back().reductions.empty())
    phases.push_back(phase().MergeReductions());
  if (has_chunks) lowered.kernel.partial_bytes = phase().partial_bytes();
  return lowered;
}

}  // namespace

std::vector<LoweredLines> LowerScans(const Kernel& kernel, const Target& target,
                                     const SizeGuess& guess, int partials) {
  std::vector<LoweredLines> variants;
  for (const ScanPlan& plan : PlanScans(kernel, target, guess)) {
    variants.push_back(LowerPlan(plan, target, partials));
    if (variants.back().kernel.partial_bytes) ++partials;
  }
  return variants;
}

}  // namespace smelt::lines
