#include "compiler/fusion/profitability.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "compiler/gpu/machine.h"
#include "compiler/machine.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

// The points of the longest path from one point of `stage` down.
double WorkBelow(const Kernel& kernel, StageId stage, const SizeGuess& guess) {
  double work = 1;
  for (StageId child : kernel.stages[stage].children) {
    work = std::max(work, guess(kernel.PointCount(kernel.stages[child].axes)) *
                              WorkBelow(kernel, child, guess));
  }
  return work;
}

// How many rows share the memory nearest to an element: 1 if an inner axis is the contiguous one.
// A row is a point of the `outer` stages.
double NeighbouringRows(const Kernel& kernel, const SizeGuess& guess,
                        std::initializer_list<StageId> outer = {kRoot}) {
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  double nearest_inner = std::numeric_limits<double>::infinity();
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    if (std::ranges::count(outer, stage) > 0) continue;
    for (AxisId axis : kernel.stages[stage].axes)
      nearest_inner = std::min(nearest_inner, distances[axis]);
  }
  double rows = 1;
  for (StageId stage : outer) {
    for (AxisId axis : kernel.stages[stage].axes) {
      if (distances[axis] < nearest_inner) rows *= guess(kernel.extents[axis]);
    }
  }
  return std::min(rows, tuning::kRowsPerTile);
}

// A row may be many short runs of a buffer, between which those of the other rows lie. Gives how
// many rows then make a long run, or else 1.
double InterleavedRows(const Kernel& kernel, const Affine& position, const SizeGuess& guess) {
  const auto distance = [&](AxisId axis) { return std::abs(guess(position.Stride(axis))); };
  const std::vector<AxisId>& rows = kernel.root().axes;
  if (!std::ranges::all_of(rows, [&](AxisId row) { return distance(row) > 0; })) return 1;
  double farthest = 0;
  for (const StageId child : kernel.root().children) {
    for (const AxisId axis : kernel.stages[child].axes)
      farthest = std::max(farthest, distance(axis));
  }
  double count = 1;
  for (const AxisId row : rows) {
    if (distance(row) >= farthest) continue;
    count = std::max(
        count, std::min(guess(kernel.extents[row]), std::ceil(tuning::kLongRun / distance(row))));
  }
  return std::min(count, tuning::kRowsPerTile);
}

// The most in any buffer.
double InterleavedRows(const Kernel& kernel, const SizeGuess& guess) {
  double most = 1;
  for (const Expr& load : kernel.exprs) {
    if (load.kind == Expr::Kind::kLoad)
      most = std::max(most, InterleavedRows(kernel, load.position, guess));
  }
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores)
      most = std::max(most, InterleavedRows(kernel, store.site.position, guess));
  }
  return most;
}

// A single sweep can be cut anywhere, so its rows may be few and long. But a sweep within it is
// never cut, and it goes down columns in tiles only if those are the root's.
bool HidesLongSweep(const Kernel& kernel, const SizeGuess& guess) {
  const StageId sweep = kernel.root().children.front();
  if (WorkBelow(kernel, sweep, guess) < tuning::kLongReduction) return false;
  const double rows = guess(kernel.PointCount(kernel.root().axes));
  const double neighbours = NeighbouringRows(kernel, guess, {kRoot, sweep});
  if (neighbours > 1 && rows < tuning::kMinIndependentTiles) return true;
  return rows * guess(kernel.PointCount(kernel.stages[sweep].axes)) / neighbours <
         tuning::kMinIndependentTiles;
}

bool HasNestedSweep(const Kernel& kernel) {
  return std::ranges::any_of(kernel.root().children,
                             [&](StageId child) { return !kernel.stages[child].children.empty(); });
}

bool HasTooManyColumns(const Kernel& kernel, const SizeGuess& guess) {
  return std::ranges::any_of(kernel.root().children, [&](StageId child) {
    const Stage& stage = kernel.stages[child];
    return guess(kernel.PointCount(stage.axes)) > tuning::kMaxColumns &&
           std::ranges::any_of(stage.reductions,
                               [&](int id) { return kernel.reductions[id].column.has_value(); });
  });
}

// Whether an innermost sweep reads what all rows share, such as centroids. It is then bound by
// arithmetic, and quickest with a row in each lane.
bool SharesInnerOperand(const Kernel& kernel) {
  return std::ranges::any_of(kernel.root().children, [&](StageId child) {
    return std::ranges::any_of(kernel.stages[child].children, [&](StageId inner) {
      return std::ranges::any_of(kernel.exprs, [&](const Expr& load) {
        const auto uses = [&](AxisId axis) { return load.position.Uses(axis); };
        return load.is_plain_load() && load.kind == Expr::Kind::kLoad &&
               uses(kernel.stages[inner].axes.back()) && uses(kernel.stages[child].axes.back()) &&
               std::ranges::none_of(kernel.root().axes, uses);
      });
    });
  });
}

// Whether a leaf reads long rows along their length and stores them across, or the other way round.
// Only a kernel without reductions can cut such rows into strips.
bool TransposesLongRows(const Kernel& kernel, const SizeGuess& guess) {
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) {
    const Stage& stage = kernel.stages[id];
    // Short rows are transposed whole. Beside a column reduction, only the very shortest are.
    const bool is_transposed_whole = !kernel.HasColumnReductions() &&
                                     guess(kernel.PointCount(stage.axes)) <= tuning::kLongReduction;
    if (!stage.children.empty() || is_transposed_whole) continue;
    const auto runs_along_row = [&](const Affine& position, DType dtype) {
      return std::ranges::any_of(stage.axes, [&](AxisId axis) {
        const double stride = std::abs(guess(position.Stride(axis)));
        return stride > 0 && stride <= kMaxNearStride * ByteSize(dtype);
      });
    };
    for (const Store& store : stage.stores) {
      const Site& site = store.site;
      const bool is_along = runs_along_row(site.position, kernel.exprs[store.value].dtype);
      const auto crosses = [&](const Expr& load) {
        return load.kind == Expr::Kind::kLoad && load.position.loaded.empty() &&
               std::ranges::equal(load.position.axes, site.position.axes, {},
                                  &Affine::Term::variable, &Affine::Term::variable) &&
               runs_along_row(load.position, load.dtype) != is_along;
      };
      if (!site.in_row_buffer && std::ranges::any_of(kernel.exprs, crosses)) return true;
    }
  }
  return false;
}

// Whether a float reduction takes the results of symbolic rows, which are fewer than the elements
// read. Its order would then deny lanes to rows that turn out short, to spare a small store.
bool OrdersSymbolicRows(const Kernel& kernel) {
  for (StageId id = 1; id < std::ssize(kernel.stages); ++id) {
    const Stage& leaf = kernel.stages[id];
    if (!leaf.children.empty() || leaf.reductions.empty() ||
        kernel.PointCount(leaf.axes).is_constant())
      continue;
    const std::vector<StageId> around = StagesAround(kernel, id);
    const auto has_order = [&](int reduction) {
      return kernel.reductions[reduction].DependsOnOrder();
    };
    const auto is_read_once = [&](const Expr& load) {
      const auto uses = [&](AxisId axis) { return load.position.Uses(axis); };
      // Or a few times, as in a product with a few columns.
      const auto varies = [&](AxisId axis) {
        return uses(axis) ||
               kernel.extents[axis].constant().value_or(INT64_MAX) <= tuning::kHalfSide;
      };
      return load.kind == Expr::Kind::kLoad && std::ranges::all_of(leaf.axes, uses) &&
             std::ranges::all_of(around, [&](StageId outer) {
               return std::ranges::all_of(kernel.stages[outer].axes, varies);
             });
    };
    if (std::ranges::any_of(kernel.stages[around.front()].reductions, has_order) &&
        std::ranges::any_of(kernel.exprs, is_read_once))
      return true;
  }
  return false;
}

// A column reduction numbers the rows in one run, so padding on an inner axis would move them.
bool PadsWithinRows(const Kernel& kernel, const SizeGuess& guess) {
  if (std::ranges::none_of(kernel.reductions,
                           [](const Reduction& own) { return own.column && own.MayBePadded(); }))
    return false;
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  const std::vector<AxisId>& rows = kernel.root().axes;
  const auto outermost =
      std::ranges::max_element(rows, {}, [&](AxisId axis) { return distances[axis]; });
  return std::ranges::any_of(
      rows, [&](AxisId axis) { return axis != *outermost && !kernel.extents[axis].is_constant(); });
}

// A GPU's schedules rely on this being false.
bool HasColumnsOffChip(const Kernel& kernel) {
  return std::ranges::any_of(kernel.root().children, [&](StageId child) {
    const Stage& stage = kernel.stages[child];
    const std::optional<int64_t> columns = kernel.PointCount(stage.axes).constant();
    return (!columns || *columns > gpu::kMaxColumns || !stage.children.empty()) &&
           std::ranges::any_of(stage.reductions,
                               [&](int id) { return kernel.reductions[id].column.has_value(); });
  });
}

// Only the root and its only child are shared among thread blocks.
bool StarvesGpu(const Kernel& kernel, bool is_single_sweep, const SizeGuess& guess) {
  const double rows = guess(kernel.PointCount(kernel.root().axes));
  const double tile_rows = std::min(NeighbouringRows(kernel, guess), gpu::kRowsPerTile);
  // Few rows of a symbolic length may turn out to be all of a large tensor.
  const bool may_be_long = !is_single_sweep &&
                           kernel.PointCount(kernel.root().axes).is_constant() &&
                           !std::ranges::all_of(kernel.extents, &Dim::is_constant);
  if (!may_be_long && tile_rows * WorkBelow(kernel, kRoot, guess) <= gpu::kQuickThreadBlock)
    return false;
  if (!is_single_sweep) return rows / tile_rows < gpu::kMinThreadBlocks;
  const StageId sweep = kernel.root().children.front();
  return WorkBelow(kernel, sweep, guess) > gpu::kLongInnerSweep &&
         rows * guess(kernel.PointCount(kernel.stages[sweep].axes)) <
             gpu::kMinThreadBlocks * tuning::kRowsPerTile;
}

}  // namespace

bool IsTooLarge(const Kernel& kernel) {
  int cost = 0;
  for (const Expr& expr : kernel.exprs) cost += Cost(expr);
  for (const Reduction& reduction : kernel.reductions) cost += Info(reduction.kind).cost;
  return cost > tuning::kMaxKernelCost ||
         std::ranges::any_of(kernel.stages, [](const Stage& stage) {
           return stage.reductions.size() > tuning::kMaxReductionsPerStage;
         });
}

bool IsSmall(const Kernel& kernel, const SizeGuess& guess, const Thresholds& thresholds) {
  return std::ranges::all_of(kernel.extents, &Dim::is_constant) &&
         guess(kernel.PointCount(kernel.root().axes)) * WorkBelow(kernel, kRoot, guess) <=
             thresholds.small_kernel;
}

bool LacksVariantsForGuesses(const Kernel& kernel, const SizeGuess& guess) {
  const auto is_guessed = [&](const Stage& stage) {
    return !guess.GuessedSymbols({kernel.PointCount(stage.axes)}).empty();
  };
  return (HasNestedSweep(kernel) || kernel.HasColumnReductions()) &&
         std::ranges::any_of(kernel.stages | std::views::drop(1), is_guessed);
}

std::optional<Refusal> ReasonAgainst(const Kernel& fused, const SizeGuess& guess,
                                     const Target& target) {
  const Thresholds& thresholds = target.machine.thresholds;
  const bool on_gpu = target.device == Device::kCuda;
  if (IsTooLarge(fused)) return refusals::kTooLarge;
  if (on_gpu && HasColumnsOffChip(fused)) return refusals::kColumnsOffChip;
  if (!on_gpu && PadsWithinRows(fused, guess)) return refusals::kPadding;
  // A column's total would take such rows one after another.
  if (fused.HasColumnReductions() && NeighbouringRows(fused, guess) > 1)
    return refusals::kOutOfOrder;
  if (fused.root().children.empty() || IsSmall(fused, guess, thresholds)) return std::nullopt;
  if (!on_gpu && fused.HasColumnReductions() && SharesInnerOperand(fused))
    return refusals::kLosesLanes;
  if (!on_gpu && OrdersSymbolicRows(fused)) return refusals::kLosesLanes;

  if (!on_gpu && TransposesLongRows(fused, guess)) return refusals::kOutOfOrder;

  const double rows = guess(fused.PointCount(fused.root().axes));
  const double row_work = WorkBelow(fused, kRoot, guess);
  const double neighbours = NeighbouringRows(fused, guess);
  const double tile_rows = std::max(neighbours, on_gpu ? 1 : InterleavedRows(fused, guess));
  if (fused.reductions.empty() && tile_rows > 1) return refusals::kOutOfOrder;
  const bool is_single_sweep = fused.IsSingleSweep();
  if (is_single_sweep && HidesLongSweep(fused, guess)) return refusals::kTooFewRows;
  if (on_gpu && StarvesGpu(fused, is_single_sweep, guess)) return refusals::kTooFewRows;
  if (is_single_sweep) return std::nullopt;
  // Only a leaf can add lanes to those of a few neighbouring rows, such as an image's channels.
  if (!on_gpu && neighbours > 1 && neighbours < tuning::kHalfSide && HasNestedSweep(fused))
    return refusals::kLosesLanes;
  if (rows / tile_rows < tuning::kMinIndependentTiles) return refusals::kTooFewRows;
  if (tile_rows * row_work > (tile_rows > 1 ? thresholds.tile_elements : thresholds.row_elements) ||
      HasTooManyColumns(fused, guess)) {
    return refusals::kRowTooLong;
  }
  return std::nullopt;
}

}  // namespace smelt
