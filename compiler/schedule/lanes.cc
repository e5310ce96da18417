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
#include "compiler/schedule/scratch.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

using tree::Lanes;

struct Choice {
  double cycles = std::numeric_limits<double>::infinity();
  // For the stage and those within it.
  std::vector<std::pair<StageId, Lanes>> stages;
};

// The lanes that a stage runs under.
struct Context {
  LanePattern pattern;
  // The stage that has them, if it can transpose rows for those within it.
  std::optional<StageId> owner;
  // Whether they are never masked, so that a leaf may add lanes of its own.
  bool is_whole = true;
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
  Choice Best(StageId id, const Context& outer) const {
    Choice best;
    for (const Lanes& candidate : Candidates(id, outer)) {
      Choice choice = Evaluate(id, outer, candidate);
      if (choice.cycles < best.cycles) best = std::move(choice);
    }
    return best;
  }

 private:
  // The innermost loops set the vector length.
  int VectorLanes(StageId id) const {
    int lanes = machine_.vector_bytes / work_.stages[id].widest_bytes;
    const std::vector<StageId>& children = kernel_.stages[id].children;
    if (!children.empty()) lanes = machine_.vector_bytes;
    for (StageId child : children) lanes = std::min(lanes, VectorLanes(child));
    return lanes;
  }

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
    const int vector = VectorLanes(id);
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

  // Whether `width` lanes would transpose whole rows, which nothing but leaves then reads.
  bool TransposesForLeaves(StageId id, int width) const {
    const Stage& stage = kernel_.stages[id];
    const LanePattern pattern = LanePattern().Times(stage.axes.back(), width);
    const auto is_transposed = [&](ExprId expr) {
      const Expr& load = kernel_.exprs[expr];
      return load.kind == Expr::Kind::kLoad && ReadsWholeRows(kernel_, load, id) &&
             TransposedAxis(choices_, id, pattern, load.position, load.dtype, /*is_store=*/false);
    };
    return !choices_.strips && std::ranges::any_of(stage.children, [&](StageId child) {
      return kernel_.stages[child].children.empty() &&
             std::ranges::any_of(work_.stages[child].exprs, is_transposed);
    });
  }

  bool MayHaveLanes(StageId id, const Context& outer) const {
    const Stage& stage = kernel_.stages[id];
    return !stage.axes.empty() &&
           (outer.pattern.lanes() == 1 || (outer.is_whole && stage.children.empty()));
  }

  // The widest step under a flat axis that an order can have been chosen for.
  int MostCommonLanes(StageId id) const {
    return tuning::kMaxFlatVectors * VectorLanes(id) * CommonMachine({}).vector_bytes /
           machine_.vector_bytes;
  }

  // There may be none, under these outer lanes.
  std::vector<Lanes> WaysToRealise(const StageOrder& order, StageId id,
                                   const Context& outer) const {
    const int outer_lanes = outer.pattern.lanes();
    if (!order.flat && order.strands == 1) {
      // One strand can take the points of a step one after another.
      const Stage& stage = kernel_.stages[id];
      const int width = std::min(VectorLanes(id), tree::kWidestSquare);
      if (MayHaveLanes(id, outer) && outer_lanes <= tuning::kFewLanes && stage.children.empty() &&
          stage.axes.size() == 1 && order_.Fits(id, stage.axes.back(), width))
        return {{}, {.width = width, .tail_width = width}};
      return {{}};
    }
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
    return HasStrandsWithin(id) ? MostCommonLanes(id) : tuning::kMaxFlatVectors * VectorLanes(id);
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

  std::vector<Lanes> Candidates(StageId id, const Context& outer) const {
    const Stage& stage = kernel_.stages[id];
    if (order_.stages[id]) return WaysToRealise(*order_.stages[id], id, outer);
    if (id == kRoot && kernel_.HasColumnReductions()) return CandidatesBesideColumns();
    std::vector<Lanes> candidates = {{}};
    if (!MayHaveLanes(id, outer)) return candidates;
    const int outer_lanes = outer.pattern.lanes();
    Lanes& stepping = candidates.emplace_back(Stepping(id, stage.axes.back(), outer_lanes));
    const int64_t extent = kernel_.extents[stage.axes.back()].constant().value_or(0);
    if (TransposesForLeaves(id, stepping.width)) {
      stepping.width = std::clamp(tuning::kMaxTransposedRows, stepping.tail_width, stepping.width);
      // Rows that fit one vector take one narrow step, and not two.
      if (extent > stepping.width && 2 * stepping.width <= VectorLanes(id))
        stepping.tail_width = stepping.width *= 2;
    }

    if (outer_lanes > 1 || choices_.IsStripAxis(stage.axes.back()) || extent < 2 ||
        extent > LongestFlatAxis(id))
      return candidates;
    if (!stage.children.empty() || stage.reductions.empty() || stage.axes.size() > 1)
      candidates.push_back({.flat_axes = 1});
    if (stage.axes.size() > 1) {
      candidates.push_back(
          Stepping(id, stage.axes[stage.axes.size() - 2], static_cast<int>(extent)));
      candidates.back().flat_axes = 1;
    }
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

  Choice Evaluate(StageId id, const Context& outer, const Lanes& own) const {
    const Stage& stage = kernel_.stages[id];
    const StageWork& work = work_.stages[id];
    std::vector<AxisId> axes = stage.axes;
    Context inner = outer;
    for (int done = 0; done < own.flat_axes; ++done) {
      inner.pattern = inner.pattern.Times(
          axes.back(), static_cast<int>(*kernel_.extents[axes.back()].constant()));
      axes.pop_back();
    }
    if (own.width > 1) {
      inner.pattern = inner.pattern.Times(axes.back(), own.width);
      inner.is_whole = false;
    }
    if (!own.has_flat_axis() && own.width > 1 && !stage.children.empty()) inner.owner = id;

    Choice choice{0, {{id, own}}};
    double step = StepCycles(id, inner);
    const int strands = order_.stages[id] ? order_.stages[id]->strands : own.width;
    if (strands > own.width &&
        !tree::KeepsStrandsInRegisters(kernel_.extents[axes.back()], strands))
      step += tuning::kStrandInTurn * Vectors(id, inner.pattern.lanes());
    // Each strand is widened and merged.
    if (strands > own.width && !work.merges_narrow) {
      step += work.merge_cost * 2 * tuning::kCyclesPerInstruction *
              Vectors(id, inner.pattern.lanes()) *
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
    const double folded = static_cast<double>(inner.pattern.lanes()) / outer.pattern.lanes();
    const double merges =
        std::ceil(std::log2(folded)) + (folded > 1 ? Vectors(id, inner.pattern.lanes()) / 2 : 0);
    // Finishing a result costs about as much as a merge.
    const double finishes = Vectors(id, outer.pattern.lanes());
    choice.cycles += (merges + finishes) * work.merge_cost * 2 * tuning::kCyclesPerInstruction;
    return choice;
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
    const double tail = step * Vectors(id, static_cast<int>(rest) * group) / Vectors(id, lanes);
    if (rest > 0) run += tail + (extent.is_constant() ? 1 : tuning::kMaskedStep);
    return runs * run;
  }

  // Beside column reductions, rows run one after another, so each waits for its own folds.
  double CyclesWaitedForFolds() const {
    const auto folds = [&](StageId id) { return work_.stages[id].state_parts > 0; };
    if (!kernel_.HasColumnReductions()) return 0;
    return static_cast<double>(std::ranges::count_if(kernel_.root().children, folds)) *
           tuning::kFoldLatency;
  }

  bool IsRootAxis(AxisId axis) const { return std::ranges::count(kernel_.root().axes, axis) > 0; }

  double Vectors(StageId id, int lanes) const {
    return std::ceil(static_cast<double>(lanes) / VectorLanes(id));
  }

  // Most steps skip such a load.
  bool IsAtBorder(const Expr& load) const {
    return std::ranges::any_of(load.position.loaded, [&](const Affine::Term& term) {
      return kernel_.exprs[term.variable].kind == Expr::Kind::kBorderIndex;
    });
  }

  double StepCycles(StageId id, const Context& context) const {
    const double vectors = Vectors(id, context.pattern.lanes());
    double cycles = work_.stages[id].cost * vectors * tuning::kCyclesPerInstruction;
    for (ExprId expr : work_.stages[id].exprs) {
      const Expr& load = kernel_.exprs[expr];
      if (!load.is_load() || IsAtBorder(load)) continue;
      const bool may_transpose = !context.owner || ReadsWholeRows(kernel_, load, *context.owner);
      cycles += AccessCycles(id, may_transpose ? context : Context{context.pattern}, SiteOf(load),
                             load.dtype, /*is_store=*/false);
    }
    for (const Store& store : kernel_.stages[id].stores)
      cycles += AccessCycles(id, context, store.site, kernel_.exprs[store.value].dtype,
                             /*is_store=*/true);
    for (int reduction : kernel_.stages[id].reductions) {
      const Reduction& own = kernel_.reductions[reduction];
      if (!own.column) continue;
      const int lanes = context.pattern.lanes();
      if (lanes == 1 || !IsRootAxis(context.pattern.sides().front().axis)) {
        cycles += 2 * AccessCycles(id, context, *own.column, own.dtype, /*is_store=*/false);
        continue;
      }
      // The lanes are rows. They go in turn, or are folded.
      cycles += (own.DependsOnOrder() ? lanes : std::log2(lanes) + 1) *
                (tuning::kLaneInTurn + (Info(own.kind).cost * tuning::kCyclesPerInstruction));
    }
    return cycles;
  }

  // On top of the instruction that a contiguous access takes.
  double AccessCycles(StageId id, const Context& context, const Site& site, DType dtype,
                      bool is_store) const {
    const LanePattern& pattern = context.pattern;
    if (pattern.lanes() == 1) return site.in_row_buffer ? 0 : ScalarAccessCycles(id, site);
    if (site.in_row_buffer && IsRootAxis(pattern.sides().front().axis)) return 0;
    Affine likely;
    double nearest = std::numeric_limits<double>::infinity();
    bool is_indexed = false;
    double lines = 1;
    for (const auto& [axis, count] : pattern.sides()) {
      const Dim stride = site.position.Stride(axis);
      const double bytes = guess_(stride);
      // Of symbolic strides, only one that turns out to be contiguous has a quick way.
      const bool is_known =
          stride.is_constant() || (pattern.sides().size() == 1 && bytes == ByteSize(dtype));
      likely = likely + Affine::OfAxis(axis, is_known ? Dim(static_cast<int64_t>(bytes)) : stride);
      if (std::abs(bytes) >= kCacheLine) lines *= count;
      if (stride != 0) nearest = std::min(nearest, std::abs(bytes));
      for (const Affine::Term& term : site.position.loaded)
        is_indexed |= work_.axes_of[term.variable].contains(axis);
    }
    const std::optional<std::vector<int64_t>> offsets = pattern.Offsets(likely);
    const Spacing spacing =
        offsets && !is_indexed ? SpacingOf(*offsets, ByteSize(dtype)) : Spacing::kFar;
    if (spacing == Spacing::kSame || spacing == Spacing::kContiguous) return 0;
    const double vectors = Vectors(id, pattern.lanes());
    const std::optional<AxisId> row =
        context.owner
            ? TransposedAxis(choices_, *context.owner, pattern, site.position, dtype, is_store)
            : std::nullopt;
    if (row) return vectors * TransposeCycles(*context.owner, id, *row);
    if (pattern.Weaves(site.position, ByteSize(dtype)))
      return vectors * pattern.sides().front().count;
    if (spacing == Spacing::kNear) return vectors * std::max(1.0, nearest / ByteSize(dtype));
    if (!is_store && !is_indexed && LiesBetweenLanes(id, pattern, site.position, dtype))
      return vectors * nearest / ByteSize(dtype) * tuning::kPickPerMember;
    return (pattern.lanes() * tuning::kGatherPerLane) +
           (lines > 1 ? lines * tuning::kLinePerLane : 0);
  }

  bool LiesBetweenLanes(StageId id, const LanePattern& pattern, const Affine& position,
                        DType dtype) const {
    const std::vector<AxisId>& axes = kernel_.stages[id].axes;
    return pattern.sides().size() == 1 && !axes.empty() &&
           HoldsGroups(position, ByteSize(dtype), pattern.sides().front().axis, axes.back(),
                       kernel_.extents[axes.back()]);
  }

  // A step to another cache line costs as much as it does in a gather.
  double ScalarAccessCycles(StageId id, const Site& site) const {
    const std::vector<AxisId>& axes = kernel_.stages[id].axes;
    const double stride = axes.empty() ? 0 : std::abs(guess_(site.position.Stride(axes.back())));
    return stride == 0 ? 0
                       : tuning::kScalarAccess + (stride >= kCacheLine ? tuning::kLinePerLane : 0);
  }

  // The share of one vector at one point of stage `id`. A row is transposed once for all its uses.
  double TransposeCycles(StageId owner, StageId id, AxisId row) const {
    const double length = std::max(1.0, guess_(kernel_.extents[row]));
    const double padded = std::ceil(length / VectorLanes(id)) * VectorLanes(id);
    return (tuning::kTransposePerVector + (tuning::kTransposePerLane * machine_.vector_bytes / 4)) *
           padded / std::max(1.0, Uses(owner, row));
  }

  // The points, for one of stage `id`, of the stages within it that sweep `row`.
  double Uses(StageId id, AxisId row) const {
    double uses = 0;
    for (StageId child : kernel_.stages[id].children) {
      const std::vector<AxisId>& axes = kernel_.stages[child].axes;
      uses += guess_(kernel_.PointCount(axes)) * (std::ranges::count(axes, row) + Uses(child, row));
    }
    return uses;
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
  const StageId outer = StagesAround(kernel, id).front();
  const AxisId axis = kernel.stages[id].axes.back();
  const int64_t length = kernel.extents[axis].constant().value_or(0);
  if (!kernel.stages[id].children.empty() || choices.Lanes(id) > 1 ||
      choices.stages[outer].lanes.width == 1 || length * work.cost > choices.machine.unrolled_cost)
    return {};
  std::vector<ExprId> loads = work.exprs;
  std::erase_if(loads, [&](ExprId expr) {
    const Expr& load = kernel.exprs[expr];
    return load.kind != Expr::Kind::kLoad || !load.is_plain_load() ||
           !HoldsGroups(load.position, ByteSize(load.dtype), choices.LoopAxes(outer).back(), axis,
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
