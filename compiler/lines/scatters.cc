#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/gpu/machine.h"
#include "compiler/kernel/variation.h"
#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"
#include "compiler/maths/elementwise.h"
#include "ir/interpreter/reduce.h"

namespace smelt::lines {

// Each unit combines its updates, in order, in a *table* of its own. If lines are cut into chunks,
// a second phase merges the chunks' tables, in order too.

namespace {

using loops::Value;
using loops::Values;

// The totals of one store: for each group, one for each line of the unit.
struct Table {
  Store store;
  // Floats are added in f64, for an index may repeat any number of times.
  DType dtype;
  ExprId index;
  // It numbers the groups.
  AxisId groups;
  Dim group_bytes;
  // Among all the tables of a unit.
  Dim start;
};

struct ScatterPlan {
  Kernel kernel;
  LineLayout layout;
  std::vector<Table> tables;
  Dim most_groups;
  // Of all the tables of a unit.
  Dim bytes;
  // Along a line.
  int lanes = 1;
  Dim chunk_length;
  Dim chunks;
  // Otherwise the tables lie in scratch, and one phase does it all.
  bool merges = false;

  const Dim& length() const { return kernel.extents[layout.along]; }
  Dim lines() const { return kernel.PointCount(kernel.root().axes); }
};

// A line alone would mostly wait for its own table, which it writes and reads in different widths.
bool HasTinyTables(const Kernel& kernel, AxisId along) {
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  const auto is_tiny = [&](const Store& store) {
    const ExprId index = store.site.position.loaded.front().variable;
    const bool is_shared = axes_of[index] == AxisSet{along};
    return kernel.exprs[index].position.offset.constant().value_or(INT64_MAX) <=
           (is_shared ? tuning::kMostStackedSharedGroups : tuning::kMostStackedGroups);
  };
  return kernel.extents[along].constant().value_or(INT64_MAX) <= tuning::kMostStackedUpdates &&
         std::ranges::all_of(kernel.stages[kLineStage].stores, is_tiny);
}

void AddTables(ScatterPlan& plan, const SizeGuess& guess) {
  Kernel& kernel = plan.kernel;
  for (const Store& store : kernel.stages[kLineStage].stores) {
    const DType dtype = kernel.exprs[store.value].dtype;
    const ExprId index = store.site.position.loaded.front().variable;
    plan.tables.push_back(
        {store, IsFloat(dtype) && store.combines == ReduceKind::kSum ? DType::kF64 : dtype, index,
         static_cast<AxisId>(kernel.extents.size())});
    kernel.extents.push_back(kernel.exprs[index].position.offset);
    plan.most_groups = Max(plan.most_groups, kernel.extents.back());
  }

  Dim lines = 1;
  if (LineLayout& layout = plan.layout; layout.has_lanes_across()) {
    const double fitting =
        kSecondLevelCacheBytes / (sizeof(double) * std::max(guess(plan.most_groups), 1.0));
    layout.tile = std::clamp(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(fitting))),
                             tuning::kLeastLineTile, layout.tile);
    lines = Min(layout.tile, kernel.extents[*layout.across]);
  }
  for (Table& table : plan.tables) {
    table.group_bytes = lines * ByteSize(table.dtype);
    table.start = plan.bytes;
    plan.bytes += InCacheLines(table.group_bytes * kernel.extents[table.groups]);
  }
}

void ChooseScatterChunks(ScatterPlan& plan, const Target& target) {
  const bool on_gpu = target.device == Device::kCuda;
  const int64_t most = (on_gpu ? gpu::kWantedLineThreads : tuning::kWantedUnits) /
                       plan.layout.FixedUnits(plan.kernel);
  const int64_t elements = on_gpu
                               ? gpu::kLineChunk
                               : target.machine.thresholds.chunk_elements /
                                     (plan.layout.has_lanes_across() ? tuning::kLeastLineTile : 1);
  const Dim least =
      Max(plan.most_groups * tuning::kUpdatesPerTotal, std::max<int64_t>(elements, 1));
  plan.chunks = most <= 1 ? 1 : Max(Min(plan.length() / least, most), 1);
  plan.chunk_length =
      CeilDiv(plan.length(), plan.chunks * tuning::kMostScannedLanes) * tuning::kMostScannedLanes;
  plan.merges = on_gpu || plan.chunks != 1;
}

class ScatterPhase {
 public:
  ScatterPhase(const ScatterPlan& plan, const Target& target, int partials)
      : plan_(plan),
        kernel_(plan.kernel),
        layout_(plan.layout),
        phase_(kernel_, layout_, target),
        memory_(plan.merges ? Region{partials} : phase_.frame().ReserveScratch(plan.bytes)) {}

  LoweredPhase Update() && {
    const std::vector<bool> needed = NeededWithin(kernel_, kLineStage);
    phase_.ForEachUnit(plan_.chunks, needed, [&](const Unit& unit) {
      const Value base = plan_.merges ? unit.number * phase_.Size(plan_.bytes) : phase_.Size(0);
      const Range all{phase_.Size(0), phase_.Size(plan_.most_groups)};
      ForEachTotal(unit, all, [&](const Table& table, const Point& point) {
        const Scalar identity =
            EmptyReduction({.op = *table.store.combines, .type = {table.dtype}});
        StoreElement(phase_.frame(), point, OfGroup(table, unit, base),
                     ConstantElement(phase_.builder(), table.dtype, identity));
      });
      UpdateChunk(unit, base, needed);
      if (plan_.merges) return;
      ForEachTotal(unit, all, [&](const Table& table, const Point& point) {
        Write(table, point,
              LoadElement(phase_.frame(), point, OfGroup(table, unit, base), table.dtype));
      });
    });
    const Dim points = plan_.lines() * (plan_.length() + (plan_.chunks * plan_.most_groups));
    return std::move(phase_).Finish(CyclesAt(points, kernel_, Info(ScatterKind::kAdd).cost));
  }

  LoweredPhase Merge() && {
    const int64_t piece = std::max<int64_t>(phase_.frame().target().device == Device::kCuda
                                                ? 1
                                                : tuning::kTotalsPerMerge / layout_.tile,
                                            1);
    const Dim tiles = layout_.Tiles(kernel_);
    phase_.ForEachUnit(CeilDiv(plan_.most_groups, piece), {}, [&](const Unit& unit) {
      const Value line = Locate(phase_.frame(), unit.point, kernel_.FlatIndex(layout_.outer)).base;
      const auto total_of = [&](const Table& table, const Point& point, Value chunk) {
        const Value number = (((line * phase_.Size(plan_.chunks)) + chunk) * phase_.Size(tiles)) +
                             (unit.tile.begin / layout_.tile);
        Element total =
            LoadElement(phase_.frame(), point,
                        OfGroup(table, unit, number * phase_.Size(plan_.bytes)), table.dtype);
        total.parts = {Splat(total.value(), point.lanes())};
        return total;
      };
      ForEachTotal(
          unit, {unit.piece * piece, (unit.piece + 1) * piece},
          [&](const Table& table, const Point& point) {
            const auto merge = [&](Value chunk, const Values& before) {
              return Joined(table, {table.dtype, before}, total_of(table, point, chunk)).parts;
            };
            Write(table, point,
                  {table.dtype,
                   phase_.builder().For(phase_.Size(1), phase_.Size(plan_.chunks), phase_.Size(1),
                                        total_of(table, point, phase_.Size(0)).parts, merge)});
          });
    });
    return std::move(phase_).Finish(plan_.lines() * plan_.chunks * plan_.most_groups);
  }

 private:
  static Element Joined(const Table& table, const Element& a, const Element& b) {
    return EmitElementOp(JoiningOp(*table.store.combines), {}, {a, b});
  }

  // `base` is where the unit's tables start.
  Location Find(const Table& table, const Unit& unit, Value base, const Affine& group) {
    Location location{memory_, (group * table.group_bytes) + Affine{table.start}, base};
    if (!layout_.has_lanes_across()) return location;
    location.position = location.position + Affine::OfAxis(*layout_.across, ByteSize(table.dtype));
    location.shift = base - (unit.tile.begin * ByteSize(table.dtype));
    return location;
  }

  Location OfGroup(const Table& table, const Unit& unit, Value base) {
    return Find(table, unit, base, Affine::OfAxis(table.groups));
  }

  void ForEachTotal(const Unit& unit, const Range& groups,
                    absl::FunctionRef<void(const Table&, const Point&)> body) {
    for (const Table& table : plan_.tables) {
      const Dim& count = kernel_.extents[table.groups];
      const Range own{Min(groups.begin, phase_.Size(count)), Min(groups.end, phase_.Size(count))};
      phase_.Sweep(unit.point, {table.groups, own, plan_.lanes, IsMultiple(count, plan_.lanes)}, {},
                   [&](const Point& group, const Values&) {
                     phase_.ForEachStepAcross(unit, group,
                                              [&](const Point& point) { body(table, point); });
                     return Values{};
                   });
    }
  }

  void Write(const Table& table, const Point& point, const Element& total) {
    Affine position = table.store.site.position;
    const Dim stride = std::exchange(position.loaded, {}).front().stride;
    StoreElement(phase_.frame(), point,
                 {{table.store.site.buffer}, position + Affine::OfAxis(table.groups, stride)},
                 CastElement(total, kernel_.exprs[table.store.value].dtype));
  }

  void UpdateChunk(const Unit& unit, Value base, const std::vector<bool>& needed) {
    const Value begin =
        Min(unit.piece * phase_.Size(plan_.chunk_length), phase_.Size(plan_.length()));
    const Range range{begin,
                      Min(begin + phase_.Size(plan_.chunk_length), phase_.Size(plan_.length()))};
    const int64_t ahead =
        layout_.has_lanes_across() ? tuning::kLineBlockRows : tuning::kDistanceGathered;
    phase_.Sweep(unit.point,
                 {layout_.along, range, plan_.lanes, IsMultiple(plan_.length(), plan_.lanes)}, {},
                 [&](Point step, const Values&) {
                   phase_.evaluator().Advance(needed, step);
                   phase_.ForEachStepAcross(unit, step, [&](Point point) {
                     phase_.evaluator().Advance(needed, point);
                     phase_.Prefetch(point, ahead);
                     UpdateStep(unit, base, point);
                   });
                   return Values{};
                 });
  }

  // Lanes that may meet at one total take their turns, by way of scratch.
  void UpdateStep(const Unit& unit, Value base, const Point& point) {
    Frame& frame = phase_.frame();
    struct Turns {
      const Table* table;
      Region offsets;
      Region updates;
    };
    std::vector<Turns> waiting;
    for (const Table& table : plan_.tables) {
      const Location location = Find(table, unit, base, {.loaded = {{table.index, 1}}});
      const Element update = CastElement(*point.values[table.store.value], table.dtype);
      if (point.lanes() == 1 ||
          (layout_.has_lanes_across() && point.values[table.index]->value().lanes() == 1)) {
        StoreElement(frame, point, location,
                     Joined(table, LoadElement(frame, point, location, table.dtype), update));
        continue;
      }
      const auto spill = [&](Value value) {
        Region region = frame.ReserveScratch(point.lanes() * ByteSize(value.dtype()));
        frame.Store(region, frame.Size(0), Splat(value, point.lanes()));
        return region;
      };
      LaneOffsets offsets = Locate(frame, point, location.position);
      offsets.base = offsets.base + *location.shift;
      waiting.push_back({&table, spill(offsets.Sum()), spill(update.value())});
    }
    if (waiting.empty()) return;

    frame.builder().For(
        frame.Size(0), point.active_lanes.value_or(frame.Size(point.lanes())), frame.Size(1),
        [&](Value lane) {
          for (const auto& [table, offsets, updates] : waiting) {
            const DType dtype = table->dtype;
            const Value offset = frame.Load({DType::kI64}, offsets, lane * ByteSize(DType::kI64));
            const Element update{dtype, {frame.Load({dtype}, updates, lane * ByteSize(dtype))}};
            frame.Store(
                memory_, offset,
                Joined(*table, {dtype, {frame.Load({dtype}, memory_, offset)}}, update).value());
          }
        });
  }

  const ScatterPlan& plan_;
  const Kernel& kernel_;
  const LineLayout& layout_;
  LinePhase phase_;
  Region memory_;
};

}  // namespace

LoweredLines LowerScatters(Kernel kernel, const Target& target, const SizeGuess& guess,
                           int partials) {
  LineLayout layout =
      LineLayout::For(kernel, kernel.stages[kLineStage].axes.front(), target, guess);
  if (!layout.has_lanes_across() && HasTinyTables(kernel, layout.along))
    layout.StackAdjoiningLines(kernel, target, guess);
  ScatterPlan plan{std::move(kernel), layout};
  if (target.device == Device::kCpu && !layout.has_lanes_across())
    plan.lanes = tuning::kMostScannedLanes;
  AddTables(plan, guess);
  ChooseScatterChunks(plan, target);

  LoweredLines lowered{.summary = absl::StrCat("a scatter of ", plan.layout.Summary(plan.kernel),
                                               plan.chunks != 1 ? ", in chunks" : "")};
  lowered.kernel.phases.push_back(ScatterPhase(plan, target, partials).Update());
  if (!plan.merges) return lowered;
  lowered.kernel.phases.push_back(ScatterPhase(plan, target, partials).Merge());
  lowered.kernel.partial_bytes = plan.kernel.PointCount(plan.layout.outer) * plan.chunks *
                                 plan.layout.Tiles(plan.kernel) * plan.bytes;
  return lowered;
}

}  // namespace smelt::lines
