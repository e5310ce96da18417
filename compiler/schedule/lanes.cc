#include "compiler/schedule/lanes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace smelt {
namespace {

// Times are in cycles, of a core with about three vector instructions a cycle.
constexpr double kCyclesPerInstruction = 0.35;
constexpr double kUpdateLatency = 4;
constexpr double kLoopEntry = 3;
constexpr double kLoopStep = 0.5;
constexpr double kMaskedStep = 4;
constexpr double kGatherPerLane = 1.5;
// On top of that, for an element that has a cache line to itself.
constexpr double kLinePerLane = 3;
// For each vector: a load and a store, and more rounds of shuffles the wider it is.
constexpr double kTransposePerVector = 1;
constexpr double kTransposePerLane = 0.25;
// The core overlaps loops as short as this with one another, which hides their latency.
constexpr double kOverlappedSteps = 16;

constexpr int kMaxUnroll = 4;
// Instructions in an unrolled step. More would only lengthen code generation.
constexpr int kMaxUnrolledCost = 200;
// The share of the registers that running values may take.
constexpr double kStateRegisterShare = 0.65;
// Of a register tile. With two vectors in each, they keep two multiply-add units busy.
constexpr int kTileRows = 4;
// Memory lies idle while transposed rows are worked on, so they come in small groups.
constexpr int kMaxTransposedRows = 16;
constexpr int kMaxFlatVectors = 5;
constexpr int64_t kMaxTransposedBytes = 256 << 10;

struct Choice {
  double cycles = std::numeric_limits<double>::infinity();
  // For the stage and those within it.
  std::vector<std::pair<StageId, StageSchedule>> stages;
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
  LaneChooser(const Schedule& schedule, const KernelWork& work, const Target& target,
              const SizeGuess& guess)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        work_(work),
        target_(target),
        guess_(guess) {}

  // The cycles are for one step of the parent.
  Choice Best(StageId id, const Context& outer) const {
    Choice best;
    for (const StageSchedule& candidate : Candidates(id, outer)) {
      Choice choice = Evaluate(id, outer, candidate);
      if (choice.cycles < best.cycles) best = std::move(choice);
    }
    return best;
  }

 private:
  // The innermost loops set the vector length.
  int VectorLanes(StageId id) const {
    int lanes = target_.vector_bytes / work_.stages[id].widest_bytes;
    const std::vector<StageId>& children = kernel_.stages[id].children;
    if (!children.empty()) lanes = target_.vector_bytes;
    for (StageId child : children) lanes = std::min(lanes, VectorLanes(child));
    return lanes;
  }

  int Unroll(StageId id) const {
    const StageWork& work = work_.stages[id];
    int unroll = kMaxUnroll;
    while (unroll > 1 &&
           (unroll * work.cost > kMaxUnrolledCost ||
            unroll * work.state_parts > kStateRegisterShare * target_.vector_registers)) {
      unroll /= 2;
    }
    for (StageId child : kernel_.stages[id].children) unroll = std::min(unroll, Unroll(child));
    return unroll;
  }

  // Steps along `axis` that take `group` lanes a point, and fill whole vectors if that takes few.
  StageSchedule Stepping(StageId id, AxisId axis, int group) const {
    const int vector = VectorLanes(id);
    int least = vector / std::gcd(vector, group);
    while (least > 1 && least * group > kMaxFlatVectors * vector) least /= 2;
    int width = least;
    while (2 * width * group <= Unroll(id) * vector) width *= 2;
    if (const std::optional<int64_t> extent = kernel_.extents[axis].constant()) {
      width = static_cast<int>(
          std::min<uint64_t>(width, std::bit_floor<uint64_t>(std::max<int64_t>(*extent, 1))));
    }
    return {.width = width, .tail_width = std::min(least, width)};
  }

  // Whether `width` lanes would transpose whole rows, which nothing but leaves then reads.
  bool TransposesForLeaves(StageId id, int width) const {
    const Stage& stage = kernel_.stages[id];
    const LanePattern pattern = LanePattern().Times(stage.axes.back(), width);
    const auto is_transposed = [&](ExprId expr) {
      const Expr& load = kernel_.exprs[expr];
      return load.kind == Expr::Kind::kLoad &&
             TransposedAxis(schedule_, id, pattern, load.position, load.dtype, guess_);
    };
    return !schedule_.strips && std::ranges::any_of(stage.children, [&](StageId child) {
      return kernel_.stages[child].children.empty() &&
             std::ranges::any_of(work_.stages[child].exprs, is_transposed);
    });
  }

  std::vector<StageSchedule> Candidates(StageId id, const Context& outer) const {
    const Stage& stage = kernel_.stages[id];
    if (id == kRoot && schedule_.PacksConstants()) return {Stepping(id, stage.axes.back(), 1)};
    std::vector<StageSchedule> candidates = {{}};
    // Two lanes could add to the same element.
    const bool collides = id == kRoot ? kernel_.HasColumnReductions()
                                      : std::ranges::any_of(stage.stores, &Store::accumulates);
    const int outer_lanes = outer.pattern.lanes();
    if (stage.axes.empty() || collides ||
        (outer_lanes > 1 && !(outer.is_whole && stage.children.empty())))
      return candidates;
    StageSchedule& stepping = candidates.emplace_back(Stepping(id, stage.axes.back(), outer_lanes));
    if (TransposesForLeaves(id, stepping.width))
      stepping.width = std::clamp(kMaxTransposedRows, stepping.tail_width, stepping.width);

    const int64_t extent = kernel_.extents[stage.axes.back()].constant().value_or(0);
    if (outer_lanes > 1 || schedule_.IsStripAxis(stage.axes.back()) || extent < 2 ||
        extent > int64_t{kMaxFlatVectors} * VectorLanes(id))
      return candidates;
    if (!stage.children.empty() || stage.reductions.empty() || stage.axes.size() > 1)
      candidates.push_back({.flat = true});
    if (stage.axes.size() > 1) {
      candidates.push_back(
          Stepping(id, stage.axes[stage.axes.size() - 2], static_cast<int>(extent)));
      candidates.back().flat = true;
    }
    return candidates;
  }

  Choice Evaluate(StageId id, const Context& outer, const StageSchedule& schedule) const {
    const Stage& stage = kernel_.stages[id];
    const StageWork& work = work_.stages[id];
    std::vector<AxisId> axes = stage.axes;
    Context inner = outer;
    if (schedule.flat) {
      inner.pattern = inner.pattern.Times(
          axes.back(), static_cast<int>(*kernel_.extents[axes.back()].constant()));
      axes.pop_back();
    }
    if (schedule.width > 1) {
      inner.pattern = inner.pattern.Times(axes.back(), schedule.width);
      inner.is_whole = false;
    }
    if (!schedule.flat && schedule.width > 1 && !stage.children.empty()) inner.owner = id;

    Choice choice{0, {{id, schedule}}};
    double step = StepCycles(id, inner);
    for (StageId child : stage.children) {
      const Choice within = Best(child, inner);
      step += within.cycles;
      choice.stages.insert(choice.stages.end(), within.stages.begin(), within.stages.end());
    }
    choice.cycles =
        axes.empty() ? step : LoopCycles(id, axes, schedule, step, inner.pattern.lanes());
    const double folded = static_cast<double>(inner.pattern.lanes()) / outer.pattern.lanes();
    const double merges =
        std::ceil(std::log2(folded)) + (folded > 1 ? Vectors(id, inner.pattern.lanes()) / 2 : 0);
    choice.cycles += merges * work.merge_cost * 2 * kCyclesPerInstruction;
    return choice;
  }

  double LoopCycles(StageId id, const std::vector<AxisId>& axes, const StageSchedule& schedule,
                    double step, int lanes) const {
    const Dim& extent = kernel_.extents[axes.back()];
    const double length = std::max(1.0, guess_(extent));
    const double runs = std::max(1.0, guess_(kernel_.PointCount(axes)) / length);
    const double steps = std::floor(length / schedule.width);
    const double latency =
        work_.stages[id].state_parts > 0 && runs * steps > kOverlappedSteps ? kUpdateLatency : 0;
    double run = kLoopEntry + (steps * std::max(step + kLoopStep, latency));
    const double rest = length - (steps * schedule.width);
    const int group = lanes / schedule.width;
    const double tail = step * Vectors(id, static_cast<int>(rest) * group) / Vectors(id, lanes);
    if (rest > 0) run += tail + (extent.is_constant() ? 1 : kMaskedStep);
    return runs * run;
  }

  bool IsRootAxis(AxisId axis) const { return std::ranges::count(kernel_.root().axes, axis) > 0; }

  double Vectors(StageId id, int lanes) const {
    return std::ceil(static_cast<double>(lanes) / VectorLanes(id));
  }

  double StepCycles(StageId id, const Context& context) const {
    const double vectors = Vectors(id, context.pattern.lanes());
    double cycles = work_.stages[id].cost * vectors * kCyclesPerInstruction;
    for (ExprId expr : work_.stages[id].exprs) {
      const Expr& load = kernel_.exprs[expr];
      if (load.is_load())
        cycles += AccessCycles(id, context,
                               {load.target, load.position, load.kind == Expr::Kind::kLoadRow},
                               load.dtype);
    }
    for (const Store& store : kernel_.stages[id].stores)
      cycles += AccessCycles(id, context, store.site, kernel_.exprs[store.value].dtype);
    for (int reduction : kernel_.stages[id].reductions) {
      const Reduction& own = kernel_.reductions[reduction];
      if (own.column) cycles += 2 * AccessCycles(id, context, *own.column, own.dtype);
    }
    return cycles;
  }

  // On top of the instruction that a contiguous access takes.
  double AccessCycles(StageId id, const Context& context, const Site& site, DType dtype) const {
    const LanePattern& pattern = context.pattern;
    if (pattern.lanes() == 1 || (site.in_row_buffer && IsRootAxis(pattern.sides().front().axis)))
      return 0;
    Affine likely;
    double nearest = std::numeric_limits<double>::infinity();
    bool is_indexed = false;
    for (const auto& [axis, count] : pattern.sides()) {
      const Dim stride = site.position.Stride(axis);
      const double bytes = guess_(stride);
      // Of symbolic strides, only one that turns out to be contiguous has a quick way.
      const bool is_known =
          stride.is_constant() || (pattern.sides().size() == 1 && bytes == ByteSize(dtype));
      likely = likely + Affine::OfAxis(axis, is_known ? Dim(static_cast<int64_t>(bytes)) : stride);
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
            ? TransposedAxis(schedule_, *context.owner, pattern, site.position, dtype, guess_)
            : std::nullopt;
    if (row) return vectors * TransposeCycles(*context.owner, id, *row);
    if (spacing == Spacing::kNear) return vectors * std::max(1.0, nearest / ByteSize(dtype));
    return pattern.lanes() * (kGatherPerLane + (nearest >= 64 ? kLinePerLane : 0));
  }

  // The share of one vector at one point of stage `id`. A row is transposed once for all its uses.
  double TransposeCycles(StageId owner, StageId id, AxisId row) const {
    const double length = std::max(1.0, guess_(kernel_.extents[row]));
    const double padded = std::ceil(length / VectorLanes(id)) * VectorLanes(id);
    double uses = 0;
    for (StageId child : kernel_.stages[owner].children) {
      const Stage& stage = kernel_.stages[child];
      const double points = guess_(kernel_.PointCount(stage.axes));
      if (std::ranges::count(stage.axes, row) > 0) uses += points;
      for (StageId nested : stage.children) {
        const std::vector<AxisId>& axes = kernel_.stages[nested].axes;
        if (std::ranges::count(axes, row) > 0) uses += points * guess_(kernel_.PointCount(axes));
      }
    }
    return (kTransposePerVector + (kTransposePerLane * target_.vector_bytes / 4)) * padded /
           std::max(1.0, uses);
  }

  const Schedule& schedule_;
  const Kernel& kernel_;
  const KernelWork& work_;
  const Target& target_;
  const SizeGuess& guess_;
};

// Runs several points of a stage between the root and a leaf at once, if the leaf then loads less.
void AddRegisterTile(Schedule& schedule, StageId middle, const KernelWork& work,
                     const Target& target) {
  const Kernel& kernel = schedule.kernel;
  const Stage& stage = kernel.stages[middle];
  const AxisId axis = stage.axes.back();
  if (stage.children.size() != 1 || schedule.Lanes(stage.children.front()) > 1 ||
      kernel.extents[axis].constant().value_or(kTileRows) < kTileRows)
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
  const int vectors = std::min(static_cast<int>(kStateRegisterShare * target.vector_registers) /
                                   std::max(leaf.state_parts + (computes ? 1 : 0), 1),
                               kMaxUnrolledCost / std::max(leaf.cost, 1)) /
                      kTileRows;
  if (!shares_loads || vectors == 0) return;
  schedule.stages[middle] = {.width = kTileRows};
  StageSchedule& root = schedule.stages[kRoot];
  root.width =
      std::min(root.width, root.tail_width * static_cast<int>(std::bit_floor<unsigned>(vectors)));
}

bool SweepsWithin(const Kernel& kernel, StageId stage, AxisId axis) {
  return std::ranges::any_of(kernel.stages[stage].children, [&](StageId child) {
    return std::ranges::count(kernel.stages[child].axes, axis) > 0 ||
           SweepsWithin(kernel, child, axis);
  });
}

}  // namespace

void ChooseLanes(Schedule& schedule, const KernelWork& work, const Target& target,
                 const SizeGuess& guess) {
  schedule.stages.resize(schedule.kernel.stages.size());
  for (const auto& [id, chosen] : LaneChooser(schedule, work, target, guess).Best(kRoot, {}).stages)
    schedule.stages[id] = chosen;
  if (schedule.Lanes(kRoot) == 1) return;
  for (StageId middle : schedule.kernel.root().children)
    AddRegisterTile(schedule, middle, work, target);
}

std::optional<AxisId> TransposedAxis(const Schedule& schedule, StageId owner,
                                     const LanePattern& pattern, const Affine& position,
                                     DType dtype, const SizeGuess& guess) {
  if (pattern.sides().size() != 1 || !position.loaded.empty() || IsComplex(dtype))
    return std::nullopt;
  const double lane_stride = guess(position.Stride(pattern.sides().front().axis));
  if (lane_stride == 0 || lane_stride == ByteSize(dtype)) return std::nullopt;
  std::optional<AxisId> row;
  for (const auto& [axis, stride] : position.axes) {
    if (!SweepsWithin(schedule.kernel, owner, axis)) continue;
    if (row || guess(stride) != ByteSize(dtype)) return std::nullopt;
    row = axis;
  }
  const std::optional<int64_t> most = row ? schedule.Limit(*row, guess) : std::nullopt;
  return most && *most <= kMaxTransposedBytes / (int64_t{pattern.lanes()} * ByteSize(dtype))
             ? row
             : std::nullopt;
}

}  // namespace smelt
