#include "compiler/schedule/step_cycles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "compiler/kernel/variation.h"
#include "compiler/machine.h"
#include "compiler/schedule/scratch.h"

namespace smelt {
namespace {

class StepModel {
 public:
  explicit StepModel(const Choices& choices)
      : choices_(choices), kernel_(choices.kernel), work_(choices.work), guess_(choices.guess) {}

  double Cycles(StageId id, const LaneContext& context) const {
    const double vectors = Vectors(choices_, id, context.pattern.lanes());
    double cycles = work_.stages[id].cost * vectors * tuning::kCyclesPerInstruction;
    for (ExprId expr : work_.stages[id].exprs) {
      const Expr& load = kernel_.exprs[expr];
      if (!load.is_load() || IsAtBorder(kernel_, load)) continue;
      const bool may_transpose = !context.owner || ReadsWholeRows(kernel_, load, *context.owner);
      cycles += AccessCycles(id, may_transpose ? context : LaneContext{context.pattern},
                             SiteOf(load), load.dtype, /*is_store=*/false);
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
      double turn = tuning::kLaneInTurn + (Info(own.kind).cost * tuning::kCyclesPerInstruction);
      if (own.kind == ReduceKind::kVariance && own.mask) turn += tuning::kRecentringLatency;
      cycles += (own.DependsOnOrder() ? lanes : std::log2(lanes) + 1) * turn;
    }
    return cycles;
  }

 private:
  bool IsRootAxis(AxisId axis) const { return std::ranges::count(kernel_.root().axes, axis) > 0; }

  // On top of the instruction that a contiguous access takes.
  double AccessCycles(StageId id, const LaneContext& context, const Site& site, DType dtype,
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
    const double vectors = Vectors(choices_, id, pattern.lanes());
    const std::optional<tree::TransposedAxes> transposed =
        context.owner
            ? AxesToTranspose(choices_, *context.owner, pattern, site.position, dtype, is_store)
            : std::nullopt;
    if (transposed)
      return vectors * TransposeCycles(*context.owner, id, *transposed, pattern.Inner().lanes());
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
  double TransposeCycles(StageId owner, StageId id, const tree::TransposedAxes& axes,
                         unsigned group) const {
    const double length = std::max(1.0, guess_(kernel_.PointCount(axes.row)));
    const double side = std::max(1U, VectorLanes(choices_, id) / std::bit_ceil(group));
    const double padded = std::ceil(length / side) * side * guess_(kernel_.PointCount(axes.planes));
    // Other groups are spaced out for a square, and closed up after it.
    const bool fills_cells = group == 1 || (std::has_single_bit(group) &&
                                            VectorLanes(choices_, id) <= tree::kWidestSquare);
    return (fills_cells ? 1 : tuning::kTransposeOfRespaced) *
           (tuning::kTransposePerVector +
            (tuning::kTransposePerLane * choices_.machine.vector_bytes / 4)) *
           padded / std::max(1.0, Uses(owner, axes.row.back()));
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
  const Kernel& kernel_;
  const KernelWork& work_;
  const SizeGuess& guess_;
};

}  // namespace

int VectorLanes(const Choices& choices, StageId id) {
  const std::vector<StageId>& children = choices.kernel.stages[id].children;
  int lanes = choices.machine.vector_bytes;
  if (children.empty()) return lanes / choices.work.stages[id].widest_bytes;
  for (StageId child : children) lanes = std::min(lanes, VectorLanes(choices, child));
  return lanes;
}

double Vectors(const Choices& choices, StageId id, int lanes) {
  return std::ceil(static_cast<double>(lanes) / VectorLanes(choices, id));
}

double StepCycles(const Choices& choices, StageId id, const LaneContext& context) {
  return StepModel(choices).Cycles(id, context);
}

}  // namespace smelt
