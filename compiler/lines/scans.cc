#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/gpu/machine.h"
#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"
#include "compiler/lines/running.h"
#include "compiler/lowering/uncached_writer.h"

namespace smelt::lines {

// Scans that do not depend on each other make up a *tier*, and the kernel's own reductions come
// after the last. A few long lines are cut into chunks. Then each tier first has a phase that
// finds the chunks' totals, and one that adds up what comes before each chunk.

namespace {

using loops::Value;
using loops::Values;

struct Tier {
  std::vector<ExprId> scans;
  std::vector<int> reductions;
};

// Gives each scan a reduction that combines as it does.
std::vector<Tier> AddTiers(Kernel& kernel) {
  std::vector<Tier> tiers;
  std::vector<size_t> depths(kernel.exprs.size());
  for (ExprId id = 0; id < std::ssize(kernel.exprs); ++id) {
    const Expr& expr = kernel.exprs[id];
    for (const ExprId used : Dependencies(expr)) depths[id] = std::max(depths[id], depths[used]);
    if (expr.kind != Expr::Kind::kScan) continue;

    Reduction reduction{.kind = static_cast<ReduceKind>(expr.target),
                        .element_dtype = kernel.exprs[expr.operands.front()].dtype,
                        .dtype = expr.dtype,
                        .value = expr.operands.front(),
                        .count = 1};
    // Some neighbours' product may pass the range of f32 where no running product does.
    if (reduction.kind == ReduceKind::kProd)
      reduction.attributes.Set(Attr::kAccumulate, DType::kF64);
    tiers.resize(std::max(tiers.size(), ++depths[id]));
    tiers[depths[id] - 1].scans.push_back(id);
    tiers[depths[id] - 1].reductions.push_back(static_cast<int>(kernel.reductions.size()));
    kernel.reductions.push_back(std::move(reduction));
  }
  tiers.push_back({{}, kernel.stages[kLineStage].reductions});
  return tiers;
}

struct ScanPlan {
  Kernel kernel;
  LineLayout layout;
  std::vector<Tier> tiers;
  bool reverse;
  // Along a line.
  int lanes = 1;
  // Whether the lines of a step are swept to the end before the next step's start.
  bool finishes_each_step = true;
  Dim chunk_length;
  Dim chunks = 1;

  const Dim& length() const { return kernel.extents[layout.along]; }
  Dim lines() const { return kernel.PointCount(kernel.root().axes); }
  size_t last_tier() const { return tiers.size() - 1; }
};

// A step has lanes both ways where neither a line nor the number of lines fills a vector.
void ChooseLanes(ScanPlan& plan, const Target& target, const SizeGuess& guess) {
  const Kernel& kernel = plan.kernel;
  LineLayout& layout = plan.layout;
  const int most = ScannedLanes(kernel, tuning::kMostScannedLanes, target);
  if (layout.has_lanes_across()) {
    const int64_t lines = kernel.extents[*layout.across].constant().value_or(INT64_MAX);
    plan.finishes_each_step =
        lines > 0 && lines <= std::min(most / 2, tuning::kFewLanes) && guess(plan.length()) >= most;
    if (!plan.finishes_each_step) return;
    layout.step = static_cast<int>(lines);
    plan.lanes = static_cast<int>(std::bit_floor<unsigned>(2 * most / layout.step));
    return;
  }
  plan.lanes = ScannedLanes(kernel, plan.length(), target);
  const int64_t length = plan.length().constant().value_or(INT64_MAX);
  // Lanes along such a line are full, and only folding them would be slow.
  const bool fills_lanes =
      length == tuning::kLongestStackedLine && plan.tiers.back().reductions.empty();
  if (length < 1 || length > std::min(most, tuning::kLongestStackedLine) || fills_lanes ||
      !layout.StackAdjoiningLines(kernel, target, guess))
    return;
  plan.lanes = static_cast<int>(length);
}

// Chunks have a fixed length, so no result depends on the elements after it.
void ChooseScanChunks(ScanPlan& plan, const Target& target) {
  const bool on_gpu = target.device == Device::kCuda;
  plan.chunk_length = plan.length();
  if (plan.layout.FixedUnits(plan.kernel) >=
      (on_gpu ? gpu::kWantedLineThreads : tuning::kFewestUnits))
    return;
  const int64_t columns = plan.layout.has_lanes_across()
                              ? plan.kernel.extents[*plan.layout.across].constant().value_or(1)
                              : 1;
  const int64_t elements = on_gpu ? gpu::kLineChunk
                                  : target.machine.thresholds.chunk_elements /
                                        std::clamp<int64_t>(columns, 1, tuning::kLeastLineTile);
  const Dim length =
      Max(CeilDiv(elements, tuning::kMostScannedLanes), 1) * tuning::kMostScannedLanes;
  if (((2 * length) - 1 - plan.length()).IsNonNegative()) return;
  plan.chunk_length = length;
  plan.chunks = Max(CeilDiv(plan.length(), length), 1);
}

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
      const Dim condition = (plan_.lines() * line_bytes) + 1 - thresholds.uncached_bytes;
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

}  // namespace

LoweredLines LowerScans(Kernel kernel, const Target& target, const SizeGuess& guess, int partials) {
  const Affine::Term line =
      std::ranges::find(kernel.exprs, Expr::Kind::kScan, &Expr::kind)->position.axes.front();
  const LineLayout layout = LineLayout::For(kernel, line.variable, target, guess);
  std::vector<Tier> tiers = AddTiers(kernel);
  ScanPlan plan{std::move(kernel), layout, std::move(tiers), line.stride != 1};
  ChooseLanes(plan, target, guess);
  ChooseScanChunks(plan, target);

  const auto phase = [&] { return ScanPhase(plan, target, partials); };
  const bool has_chunks = plan.chunks != 1;
  LoweredLines lowered{.summary = absl::StrCat("a scan of ", plan.layout.Summary(plan.kernel),
                                               has_chunks ? ", in chunks" : "")};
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

}  // namespace smelt::lines
