#include "compiler/schedule/lanes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/kernel/products.h"
#include "compiler/kernel/variation.h"
#include "compiler/machine.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/joint_folds.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/step_cycles.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

using tree::Lanes;

struct Choice {
  double cycles = std::numeric_limits<double>::infinity();
  // For the stage and those within it.
  std::vector<std::pair<StageId, Lanes>> stages;
};

class LaneChooser {
 public:
  LaneChooser(const Choices& choices, const Order& order)
      : choices_(choices),
        order_(order),
        kernel_(choices.kernel),
        work_(choices.work),
        machine_(choices.machine),
        guess_(choices.guess) {}

  // The cycles are for one step of the parent.
  Choice Best(StageId id, const LaneContext& outer) const {
    Choice best;
    for (const Lanes& candidate : Candidates(id, outer)) {
      Choice choice = Evaluate(id, outer, candidate);
      if (choice.cycles < best.cycles) best = std::move(choice);
    }
    return best;
  }

 private:
  int Unroll(StageId id) const {
    const StageWork& work = work_.stages[id];
    int unroll = tuning::kMaxUnroll;
    while (unroll > 1 &&
           (unroll * work.cost > machine_.unrolled_cost ||
            unroll * work.state_parts > tuning::kStateRegisterShare * machine_.vector_registers)) {
      unroll /= 2;
    }
    for (StageId child : kernel_.stages[id].children) unroll = std::min(unroll, Unroll(child));
    return unroll;
  }

  // Steps along `axis` that take `group` lanes a point, and fill whole vectors if that takes few.
  Lanes Stepping(StageId id, AxisId axis, int group) const {
    const int vector = VectorLanes(choices_, id);
    int least = vector / std::gcd(vector, group);
    while (least > 1 && least * group > tuning::kMaxFlatVectors * vector) least /= 2;
    int width = least;
    while (2 * width * group <= Unroll(id) * vector) width *= 2;
    if (const std::optional<int64_t> extent = kernel_.extents[axis].constant()) {
      width = static_cast<int>(
          std::min<uint64_t>(width, std::bit_floor<uint64_t>(std::max<int64_t>(*extent, 1))));
    } else if (choices_.Limit(axis).value_or(INT64_MAX) <= least) {
      width = least;
    } else if (const StageWork& work = work_.stages[id]; work.depends_on_order) {
      // Each point must meet its own strand, so the tail will be one masked step of them all.
      const bool is_cheap = work.cost <= tuning::kCheapStepCost && !work.has_narrow_loads;
      width = std::min(width, is_cheap ? 2 * least : least);
    }
    return {.width = width, .tail_width = std::min(least, width)};
  }

  // The stage's last axis, whose size must be fixed, lies flat. The steps go along the one before.
  Lanes SteppingOverFlatAxis(StageId id) const {
    const std::vector<AxisId>& axes = kernel_.stages[id].axes;
    Lanes lanes =
        Stepping(id, axes.end()[-2], static_cast<int>(*kernel_.extents[axes.back()].constant()));
    lanes.flat_axes = 1;
    return lanes;
  }

  // Whether `width` lanes would transpose whole rows, which nothing but leaves then reads.
  bool TransposesForLeaves(StageId id, int width) const {
    const Stage& stage = kernel_.stages[id];
    const LanePattern pattern = LanePattern().Times(stage.axes.back(), width);
    const auto is_transposed = [&](ExprId expr) {
      const Expr& load = kernel_.exprs[expr];
      return load.kind == Expr::Kind::kLoad && ReadsWholeRows(kernel_, load, id) &&
             AxesToTranspose(choices_, id, pattern, load.position, load.dtype, /*is_store=*/false);
    };
    return !choices_.strips && std::ranges::any_of(stage.children, [&](StageId child) {
      return kernel_.stages[child].children.empty() &&
             std::ranges::any_of(work_.stages[child].exprs, is_transposed);
    });
  }

  bool MayHaveLanes(StageId id, const LaneContext& outer) const {
    const Stage& stage = kernel_.stages[id];
    return !stage.axes.empty() &&
           (outer.pattern.lanes() == 1 || (outer.is_whole && stage.children.empty()));
  }

  // The widest step under a flat axis that an order can have been chosen for.
  int MostCommonLanes(StageId id) const {
    return tuning::kMaxFlatVectors * VectorLanes(choices_, id) * CommonMachine({}).vector_bytes /
           machine_.vector_bytes;
  }

  // It can take the points of a step one after another. Then costly elements fill their vectors.
  std::vector<Lanes> WaysWithOneStrand(StageId id, const LaneContext& outer) const {
    const Stage& stage = kernel_.stages[id];
    const int group = outer.pattern.lanes();
    if (!MayHaveLanes(id, outer) || group > tuning::kLargestTinySize || !stage.children.empty())
      return {{}};
    const int vector = std::min(VectorLanes(choices_, id), tree::kWidestSquare);
    const int width = group > tuning::kFewLanes ? vector / 2 : vector;
    if (width < 2 || !order_.Fits(id, stage.axes.back(), width)) return {{}};
    const auto tail = static_cast<int>(std::bit_floor<unsigned>(std::max(2, vector / group)));
    return {{}, {.width = width, .tail_width = tail}};
  }

  // There may be none, under these outer lanes.
  std::vector<Lanes> WaysToRealise(const StageOrder& order, StageId id,
                                   const LaneContext& outer) const {
    const int outer_lanes = outer.pattern.lanes();
    if (!order.flat && order.strands == 1) return WaysWithOneStrand(id, outer);
    if (MayHaveLanes(id, outer)) {
      if (outer_lanes > 1 && (order.flat || outer_lanes * order.strands > MostCommonLanes(id)))
        return {};
      return {order.lanes()};
    }
    if (order.may_run_in_turn && !order.flat) return {{}};
    return {};
  }

  // An order with strands under a flat axis needs that, however narrow the vectors are here.
  int64_t LongestFlatAxis(StageId id) const {
    return HasStrandsWithin(id) ? MostCommonLanes(id)
                                : tuning::kMaxFlatVectors * VectorLanes(choices_, id);
  }

  bool HasStrandsWithin(StageId id) const {
    return std::ranges::any_of(kernel_.stages[id].children, [&](StageId child) {
      return (order_.stages[child] && order_.stages[child]->strands > 1) || HasStrandsWithin(child);
    });
  }

  // A column's total takes the rows of a step one after another, so a step is one vector at most.
  std::vector<Lanes> CandidatesBesideColumns() const {
    // Short fixed rows are quicker in two kernels than with such steps. So fusion, which asks
    // before there is an order, does not count on them.
    const bool weighs_join = !order_.chunks_of_rows;
    const std::vector<AxisId>& rows = kernel_.root().axes;
    if (rows.size() != 1 || (weighs_join && PointsBelow(kernel_, kRoot).is_constant())) return {{}};
    const int width =
        std::min(Stepping(kRoot, rows.front(), 1).tail_width, tuning::kMaxTransposedRows);
    if (StepsInBlock(machine_.thresholds) % width != 0 ||
        (!weighs_join && !IsMultiple(order_.chunks_of_rows->length, width)))
      return {{}};
    return {{}, {.width = width, .tail_width = width}};
  }

  // Only exact reductions do. The lanes of others become an order, which schedules without joint
  // folds must keep too.
  bool CountsOnJointFolds(StageId id, const LaneContext& outer) const {
    return id == kLeaf && outer.pattern.lanes() == 1 && !work_.stages[id].depends_on_order &&
           SuitsJointFolds(choices_);
  }

  std::vector<Lanes> Candidates(StageId id, const LaneContext& outer) const {
    const Stage& stage = kernel_.stages[id];
    if (order_.stages[id]) return WaysToRealise(*order_.stages[id], id, outer);
    if (id == kRoot && kernel_.HasColumnReductions()) return CandidatesBesideColumns();
    if (choices_.MovesGroups(id)) return {SteppingOverFlatAxis(id)};
    std::vector<Lanes> candidates = {{}};
    if (!MayHaveLanes(id, outer)) return candidates;
    const int outer_lanes = outer.pattern.lanes();
    Lanes& stepping = candidates.emplace_back(Stepping(id, stage.axes.back(), outer_lanes));
    const int64_t extent = kernel_.extents[stage.axes.back()].constant().value_or(0);
    const int few_rows =
        std::clamp(tuning::kMaxTransposedRows, stepping.tail_width, stepping.width);
    if (TransposesForLeaves(id, few_rows)) {
      stepping.width = few_rows;
      // Rows that fit one vector take one narrow step, and not two.
      if (extent > stepping.width && 2 * stepping.width <= VectorLanes(choices_, id))
        stepping.tail_width = stepping.width *= 2;
    }
    if (id == kRoot && choices_.strips) {
      stepping.width = std::clamp(choices_.strips->most_lanes, stepping.tail_width, stepping.width);
      if (choices_.strips->root_lanes == Strips::RootLanes::kAlongLastAxis) return {stepping};
    }
    // Rows overlap there, so one vector may be enough, and is the quickest to fold.
    if (CountsOnJointFolds(id, outer) && stepping.width > stepping.tail_width &&
        !work_.stages[id].has_narrow_loads) {
      const int one_vector = stepping.tail_width;
      candidates.push_back({.width = one_vector, .tail_width = one_vector});
    }

    if (outer_lanes > 1 || choices_.IsStripAxis(stage.axes.back()) || extent < 2 ||
        extent > LongestFlatAxis(id))
      return candidates;
    if (!stage.children.empty() || stage.reductions.empty() || stage.axes.size() > 1)
      candidates.push_back({.flat_axes = 1});
    if (stage.axes.size() > 1) candidates.push_back(SteppingOverFlatAxis(id));
    // As for a batch of small matrices. An order knows only one flat axis, and a root has none.
    if (id == kRoot && stage.axes.size() > 2) {
      const int64_t points =
          (kernel_.extents[stage.axes.end()[-2]] * extent).constant().value_or(0);
      if (points > extent &&
          points <=
              std::min(LongestFlatAxis(id), tuning::kLongestFlatSide * tuning::kLongestFlatSide)) {
        candidates.push_back(Stepping(id, stage.axes.end()[-3], static_cast<int>(points)));
        candidates.back().flat_axes = 2;
      }
    }
    return candidates;
  }

  Choice Evaluate(StageId id, const LaneContext& outer, const Lanes& own) const {
    const Stage& stage = kernel_.stages[id];
    const StageWork& work = work_.stages[id];
    std::vector<AxisId> axes = stage.axes;
    LaneContext inner = outer;
    for (int done = 0; done < own.flat_axes; ++done) {
      inner.pattern = inner.pattern.Times(
          axes.back(), static_cast<int>(*kernel_.extents[axes.back()].constant()));
      axes.pop_back();
    }
    if (own.width > 1) {
      inner.pattern = inner.pattern.Times(axes.back(), own.width);
      inner.is_whole = false;
    }
    if (own.flat_axes <= 1 && own.width > 1 && !stage.children.empty()) inner.owner = id;

    Choice choice{0, {{id, own}}};
    double step = StepCycles(choices_, id, inner);
    const int strands = order_.stages[id] ? order_.stages[id]->strands : own.width;
    if (strands > own.width &&
        !tree::KeepsStrandsInRegisters(kernel_.extents[axes.back()], strands))
      step += tuning::kStrandInTurn * Vectors(choices_, id, inner.pattern.lanes());
    // Each strand is widened and merged.
    if (strands > own.width && !work.merges_narrow) {
      step += work.merge_cost * 2 * tuning::kCyclesPerInstruction *
              Vectors(choices_, id, inner.pattern.lanes()) *
              std::min(1.0, strands / std::max(1.0, guess_(kernel_.extents[axes.back()])));
    }
    if (strands < own.width) step += own.width * tuning::kUpdateLatency;
    if (id == kRoot && own.width == 1) step += CyclesWaitedForFolds();
    for (StageId child : stage.children) {
      const Choice within = Best(child, inner);
      step += within.cycles;
      choice.stages.insert(choice.stages.end(), within.stages.begin(), within.stages.end());
    }
    choice.cycles = axes.empty() ? step : LoopCycles(id, axes, own, step, inner.pattern.lanes());
    choice.cycles += Merges(id, outer, own, inner.pattern.lanes()) * work.merge_cost * 2 *
                     tuning::kCyclesPerInstruction;
    return choice;
  }

  // After a sweep in so many lanes. Finishing a result costs about as much as one.
  double Merges(StageId id, const LaneContext& outer, const Lanes& own, int lanes) const {
    const double vectors = Vectors(choices_, id, lanes);
    if (own.width > 1 && !own.has_flat_axis() && CountsOnJointFolds(id, outer)) return vectors + 1;
    const double folded = static_cast<double>(lanes) / outer.pattern.lanes();
    return std::ceil(std::log2(folded)) + (folded > 1 ? vectors / 2 : 0) +
           Vectors(choices_, id, outer.pattern.lanes());
  }

  double LoopCycles(StageId id, const std::vector<AxisId>& axes, const Lanes& own, double step,
                    int lanes) const {
    const Dim& extent = kernel_.extents[axes.back()];
    const double length = std::max(1.0, guess_(extent));
    const double runs = std::max(1.0, guess_(kernel_.PointCount(axes)) / length);
    const double steps = std::floor(length / own.width);
    const double latency =
        work_.stages[id].state_parts > 0 && runs * steps > tuning::kOverlappedSteps
            ? tuning::kUpdateLatency
            : 0;
    double run = tuning::kLoopEntry + (steps * std::max(step + tuning::kLoopStep, latency));
    double rest = length - (steps * own.width);
    if (!extent.is_constant()) rest = std::ceil(rest / own.tail_width) * own.tail_width;
    const int group = lanes / own.width;
    const double tail =
        step * Vectors(choices_, id, static_cast<int>(rest) * group) / Vectors(choices_, id, lanes);
    if (rest > 0) run += tail + (extent.is_constant() ? 1 : tuning::kMaskedStep);
    return runs * run;
  }

  // Beside column reductions, rows run one after another, so each waits for its own folds.
  double CyclesWaitedForFolds() const {
    if (!kernel_.HasColumnReductions()) return 0;
    double cycles = 0;
    for (const StageId id : kernel_.root().children) {
      if (const StageWork& work = work_.stages[id]; work.state_parts > 0)
        cycles += work.merges_narrow ? tuning::kFoldLatency : tuning::kWideFoldLatency;
    }
    return cycles;
  }

  const Choices& choices_;
  const Order& order_;
  const Kernel& kernel_;
  const KernelWork& work_;
  const Machine& machine_;
  const SizeGuess& guess_;
};

// A patch feeds one strand, and its steps must fit the pieces that the order cuts its axis into.
bool FitsPatch(const Choices& choices, StageId middle, const Order& order) {
  return order.stages[middle]->strands == 1 &&
         order.Fits(middle, choices.kernel.stages[middle].axes.back(), tuning::kPatchRows);
}

// Runs several points of a stage between the root and a leaf at once, if the leaf then loads less.
void AddPatch(Choices& choices, StageId middle) {
  const Kernel& kernel = choices.kernel;
  const KernelWork& work = choices.work;
  const Stage& stage = kernel.stages[middle];
  const AxisId axis = stage.axes.back();
  if (stage.children.size() != 1 || !kernel.stages[stage.children.front()].children.empty() ||
      choices.Lanes(stage.children.front()) > 1 ||
      kernel.extents[axis].constant().value_or(tuning::kPatchRows) < tuning::kPatchRows)
    return;
  const StageWork& leaf = work.stages[stage.children.front()];
  const bool shares_loads = std::ranges::any_of(leaf.exprs, [&](ExprId id) {
    return work.axes_of[id].contains(kernel.root().axes.back()) && !work.axes_of[id].contains(axis);
  });
  // What the leaf computes before it reduces takes as many registers again.
  const bool computes = std::ranges::any_of(leaf.exprs, [&](ExprId id) {
    return kernel.exprs[id].kind == Expr::Kind::kElement && work.axes_of[id].contains(axis) &&
           work.axes_of[id].contains(kernel.root().axes.back());
  });
  const Machine& machine = choices.machine;
  const int vectors =
      std::min(static_cast<int>(tuning::kStateRegisterShare * machine.vector_registers) /
                   std::max(leaf.state_parts + (computes ? 1 : 0), 1),
               machine.unrolled_cost / std::max(leaf.cost, 1)) /
      tuning::kPatchRows;
  if (!shares_loads || vectors == 0) return;
  choices.stages[middle].lanes = {.width = tuning::kPatchRows};
  // A patch is no part of the order: one strand takes its rows one after another.
  if (!work.stages[middle].depends_on_order) choices.stages[middle].strands = tuning::kPatchRows;
  Lanes& root = choices.stages[kRoot].lanes;
  root.width =
      std::min(root.width, root.tail_width * static_cast<int>(std::bit_floor<unsigned>(vectors)));
}

}  // namespace

bool MultipliesRowsByVector(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  if (!IsOneReductionPerRow(kernel) || kernel.root().axes.empty() || choices.Lanes(kRoot) > 1)
    return false;
  const Reduction& sum = kernel.reductions.front();
  const tree::Lanes& lanes = choices.stages.back().lanes;
  if (!sum.contraction || lanes.has_flat_axis() || lanes.width == 1) return false;
  const AxisId rows = kernel.root().axes.back();
  const double row_count = choices.guess(kernel.extents[rows]);
  const double terms = choices.guess(kernel.extents[kernel.stages.back().axes.back()]);
  const auto small = static_cast<double>(choices.machine.thresholds.small_kernel);
  return choices.work.axes_of[sum.value].contains(rows) !=
             choices.work.axes_of[sum.contraction->factor].contains(rows) &&
         row_count >= tuning::kPatchRows && terms * terms >= small && row_count * terms >= small;
}

std::vector<ExprId> LoadsBetweenLanes(const Choices& choices, StageId id) {
  const Kernel& kernel = choices.kernel;
  const StageWork& work = choices.work.stages[id];
  const std::optional<StageId> outer = choices.StageOfLanesAround(id);
  const AxisId axis = kernel.stages[id].axes.back();
  const int64_t length = kernel.extents[axis].constant().value_or(0);
  if (!kernel.stages[id].children.empty() || choices.Lanes(id) > 1 || !outer ||
      choices.stages[*outer].lanes.width == 1 || length * work.cost > choices.machine.unrolled_cost)
    return {};
  std::vector<ExprId> loads = work.exprs;
  std::erase_if(loads, [&](ExprId expr) {
    const Expr& load = kernel.exprs[expr];
    return load.kind != Expr::Kind::kLoad || !load.is_plain_load() ||
           !HoldsGroups(load.position, ByteSize(load.dtype), choices.LoopAxes(*outer).back(), axis,
                        length);
  });
  return loads;
}

double CyclesWithBestLanes(const Choices& choices) {
  const Order any = Order::FreeFor(choices.kernel);
  return LaneChooser(choices, any).Best(kRoot, {}).cycles;
}

void ChooseLanes(Choices& choices, const Order& order) {
  for (const auto& [id, lanes] : LaneChooser(choices, order).Best(kRoot, {}).stages) {
    choices.stages[id].lanes = lanes;
    choices.stages[id].strands = order.stages[id] ? order.stages[id]->strands : lanes.width;
  }
  if (MultipliesRowsByVector(choices) && !order.stages.back()) {
    StageChoice& leaf = choices.stages.back();
    leaf.strands = leaf.lanes.width = leaf.lanes.tail_width;
  }
  if (choices.Lanes(kRoot) == 1 || choices.kernel.HasColumnReductions()) return;
  for (StageId middle : choices.kernel.root().children) {
    if (!order.stages[middle] || FitsPatch(choices, middle, order)) AddPatch(choices, middle);
  }
}

}  // namespace smelt
