#include "compiler/lowering/lower.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/lowering/cache_hints.h"
#include "compiler/lowering/effects.h"
#include "compiler/lowering/evaluator.h"
#include "compiler/lowering/indices.h"
#include "compiler/lowering/slots.h"
#include "compiler/lowering/transpose.h"
#include "compiler/tree/search.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

// Emits the nodes of one phase, each as its own definition in tree.h says.
class Walker {
 public:
  Walker(Frame& frame, const tree::Schedule& schedule, Slots& slots)
      : frame_(frame),
        builder_(frame.builder()),
        schedule_(schedule),
        kernel_(schedule.kernel),
        evaluator_(frame, kernel_),
        slots_(slots),
        effects_(schedule) {}

  void Run(const tree::Phase& phase) {
    Scope scope{Point(kernel_), std::vector<std::optional<Stretch>>(kernel_.extents.size())};
    if (kernel_.extents[phase.axis] != 1)
      scope.stretches[phase.axis] = Stretch{{builder_.FirstUnit(), builder_.EndUnit()}};
    for (const tree::Node* node : tree::AllOf<tree::Write>(phase.body)) {
      const tree::Write& write = *node->As<tree::Write>();
      const Store& store = kernel_.stages[node->stage].stores[write.store];
      if (!write.uncached) continue;
      uncached_.try_emplace({node->stage, write.store}, frame_, Region{store.site.buffer},
                            MemoryType(kernel_.exprs[store.value].dtype), *write.uncached);
    }
    EmitAll(phase.body, scope);
    for (const auto& [store, writer] : uncached_) writer.Flush();
  }

 private:
  struct Stretch {
    Range range;
    // If it is known now.
    std::optional<int64_t> length;
    // Both ends are multiples of this.
    int64_t granule = 1;
    // If it is the first of some blocks abreast: the points of a step.
    int points_abreast = 0;
  };
  struct Scope {
    Point point;
    // Absent for a whole axis.
    std::vector<std::optional<Stretch>> stretches;
    // Within Steps that run without a loop: their axis, and the steps before this one.
    std::optional<std::pair<AxisId, int64_t>> repetition;
  };

  // The stores from `node` on, if together they fill the gaps between the lanes of the first. Those
  // of a ranking's places do.
  std::vector<Store> WovenStores(tree::Body::const_iterator node, tree::Body::const_iterator end,
                                 const Point& point) const {
    std::vector<Store> group;
    if (point.pattern.sides().size() != 1 || point.active_lanes) return group;
    for (; node != end && node->As<tree::Write>() != nullptr; ++node) {
      const Store& store = kernel_.stages[node->stage].stores[node->As<tree::Write>()->store];
      const Site& site = store.site;
      const DType dtype = kernel_.exprs[store.value].dtype;
      const int64_t before = std::ssize(group) * ByteSize(dtype);
      const Site& first = group.empty() ? site : group.front().site;
      if (site.in_row_buffer || !site.position.loaded.empty() || IsComplex(dtype) ||
          site.buffer != first.buffer || site.position != first.position + Affine{before})
        break;
      group.push_back(store);
      if (before > 0 &&
          site.position.Stride(point.pattern.sides().front().axis) == before + ByteSize(dtype))
        return group;
    }
    return {};
  }

  void EmitAll(const tree::Body& body, Scope& scope) {
    for (auto node = body.begin(); node != body.end(); ++node) {
      evaluator_.Advance(effects_.Of(*node).needed, scope.point);
      for (auto next = node; next != body.end() && next->body.empty(); ++next)
        evaluator_.Advance(effects_.Of(*next).needed, scope.point);
      if (const std::vector<Store> group = WovenStores(node, body.end(), scope.point);
          !group.empty()) {
        evaluator_.StoreWoven(group, scope.point);
        node += std::ssize(group) - 1;
        continue;
      }
      std::visit([&](const auto& action) { Emit(action, *node, scope); }, node->action);
      for (int buffer : effects_.Of(*node).filled_rows) scope.point.filled_rows[buffer] = true;
    }
  }

  // `loop` takes the registers that the node's body changes, and gives them back at its end.
  using Round = absl::FunctionRef<Values(Scope scope, const Values& carried)>;
  void Carry(const tree::Node& node,
             absl::FunctionRef<Values(const Values& initial, Round round)> loop) {
    const std::vector<int>& changed = effects_.Of(node).changed_accumulators;
    const auto round = [&](Scope scope, const Values& carried) {
      slots_.SetRegisters(changed, carried);
      EmitAll(node.body, scope);
      return slots_.Registers(changed);
    };
    slots_.SetRegisters(changed, loop(slots_.Registers(changed), round));
  }

  Range RangeOf(const Scope& scope, AxisId axis) const {
    if (scope.stretches[axis]) return scope.stretches[axis]->range;
    return {frame_.Size(0), frame_.Size(kernel_.extents[axis])};
  }

  Values Sweep(const tree::Steps& steps, const Scope& scope, const Values& initial, Round round) {
    const Range range = RangeOf(scope, steps.axis);
    auto repetition = scope.repetition;
    const auto step = [&](Point point, const Values& carried) {
      if (steps.numbers_lanes) {
        point.lane_axis = schedule_.lane_axis;
        point.indices[schedule_.lane_axis] = frame_.Size(0);
        point.numbered_lanes = point.lanes();
      }
      if (steps.start) point.indices[*steps.start] = point.indices[steps.axis];
      return round({std::move(point), scope.stretches, repetition}, carried);
    };
    Dim extent = kernel_.extents[steps.axis];
    const std::optional<Stretch>& stretch = scope.stretches[steps.axis];
    const std::optional<int64_t> length = stretch ? stretch->length : extent.constant();
    if (stretch && stretch->points_abreast > 0) {
      const int points = stretch->points_abreast;
      return builder_.For(range.begin, range.end, builder_.Index(points), initial,
                          [&](Value index, const Values& carried) {
                            return step(scope.point.Spread(steps.axis, index, points), carried);
                          });
    }
    if (length && steps.width == 1 && (length == 1 || steps.unrolls)) {
      Values carried = initial;
      for (int64_t i = 0; i < *length; ++i) {
        if (i > 0) repetition = {steps.axis, i};
        carried = step(scope.point.At(steps.axis, range.begin + i), carried);
      }
      return carried;
    }
    if (steps.tail == tree::Tail::kAlone)
      return step(scope.point.Spread(steps.axis, frame_.Size(0), steps.width, frame_.Size(extent)),
                  initial);
    if (steps.tail == tree::Tail::kOverrun) extent = CeilDiv(extent, steps.width) * steps.width;
    return ForEachStep(
        frame_, scope.point,
        {steps.axis, extent, steps.width, steps.tail_width, steps.tail == tree::Tail::kMasked},
        range, initial, step);
  }

  std::optional<Value> AssumeRegion(const std::vector<bool>& needed, Point& point) {
    if (point.active_lanes || point.lanes() == 1) return std::nullopt;
    const std::optional<Value> is_interior = AssumeInterior(frame_, kernel_, needed, point);
    const std::optional<Value> is_in_part = AssumeOnePart(frame_, kernel_, needed, point);
    if (is_interior && is_in_part) return *is_interior & *is_in_part;
    return is_interior ? is_interior : is_in_part;
  }

  // The expressions whose tests for padding each step of the loop tries to settle at once. Two
  // kinds of loop have any: the last with lanes, and a long one within it that stores, as in a
  // strip.
  std::optional<std::vector<bool>> TestedByRegion(const tree::Node& loop, const Point& point) {
    const auto has_lanes = [](const tree::Node* own) { return own->As<tree::Steps>()->width > 1; };
    const auto inner = tree::AllOf<tree::Steps>(loop.body);
    if (std::ranges::any_of(inner, has_lanes)) return std::nullopt;
    std::vector<bool> needed = effects_.Of(loop).needed;
    if (has_lanes(&loop)) return needed;
    const Dim& length = kernel_.extents[loop.As<tree::Steps>()->axis];
    if (point.lanes() == 1 || length.constant().value_or(INT64_MAX) < tuning::kLeastRegionSteps ||
        std::ranges::count(inner, loop.stage, &tree::Node::stage) > 0 ||
        (tree::AllOf<tree::Write>(loop.body).empty() && tree::AllOf<tree::Fill>(loop.body).empty()))
      return std::nullopt;
    for (size_t id = 0; id < needed.size(); ++id) needed[id] = needed[id] && !point.values[id];
    return needed;
  }

  void Emit(const tree::Steps& steps, const tree::Node& node, const Scope& scope) {
    const std::optional<std::vector<bool>> tested = TestedByRegion(node, scope.point);
    Carry(node, [&](const Values& initial, Round round) {
      // Steps that are far from any padding or joint get code of their own, with no masks.
      const auto by_region = [&](const Scope& step, const Values& carried) {
        Scope unmasked = step;
        const std::optional<Value> needs_no_masks = AssumeRegion(*tested, unmasked.point);
        if (!needs_no_masks) return round(step, carried);
        return builder_.If(
            *needs_no_masks, [&] { return round(unmasked, carried); },
            [&] { return round(step, carried); });
      };
      return tested ? Sweep(steps, scope, initial, by_region) : Sweep(steps, scope, initial, round);
    });
  }

  void Emit(const tree::Unrolled& unrolled, const tree::Node& node, const Scope& scope) {
    const Range range = RangeOf(scope, unrolled.axis);
    const bool is_always_full = scope.stretches[unrolled.axis]->length == unrolled.count;
    for (int number = 0; number < unrolled.count; ++number) {
      Scope inner = scope;
      const Value index = range.begin + number;
      inner.point.indices[unrolled.axis] =
          is_always_full || number == 0 ? index : Min(index, range.end - 1);
      inner.point.indices[unrolled.number] = frame_.Size(number);
      EmitAll(node.body, inner);
    }
  }

  // What both ends of each piece are multiples of.
  int64_t GranuleOf(const Scope& scope, AxisId axis, const Dim& length) const {
    const int64_t outer = scope.stretches[axis] ? scope.stretches[axis]->granule
                                                : kernel_.extents[axis].constant().value_or(1);
    return std::gcd(outer, length.constant().value_or(1));
  }

  void Emit(const tree::Pieces& pieces, const tree::Node& node, const Scope& scope) {
    const Range range = RangeOf(scope, pieces.axis);
    const Value length = frame_.Size(pieces.length);
    const int64_t granule = GranuleOf(scope, pieces.axis, pieces.length);
    const bool is_always_full = pieces.length == granule;
    Carry(node, [&](const Values& initial, Round round) {
      const auto piece = [&](Value begin, bool is_full, const Values& carried) {
        Scope inner = scope;
        inner.stretches[pieces.axis] = {
            {begin, is_full ? begin + length : Min(begin + length, range.end)},
            is_full ? pieces.length.constant() : std::nullopt,
            granule};
        if (pieces.start) inner.point.indices[*pieces.start] = begin;
        if (pieces.number) inner.point.indices[*pieces.number] = (begin - range.begin) / length;
        return round(std::move(inner), carried);
      };
      const bool peels = pieces.peels_tail && !is_always_full;
      const Value end = peels ? range.end - ((range.end - range.begin) % length) : range.end;
      Value first = range.begin;
      Values carried = initial;
      if (const auto [blocks, points] = pieces.abreast; blocks > 1) {
        first = range.end - ((range.end - range.begin) % (length * blocks));
        carried = builder_.For(
            range.begin, first, length * blocks, carried,
            [&, blocks = blocks, points = points](Value begin, const Values& so_far) {
              Scope inner = {scope.point.InBlocks(pieces.axis, blocks, *pieces.length.constant()),
                             scope.stretches};
              inner.stretches[pieces.axis] = {
                  {begin, begin + length}, pieces.length.constant(), granule, points};
              return round(std::move(inner), so_far);
            });
      }
      carried = builder_.For(first, end, length, carried, [&](Value begin, const Values& so_far) {
        return piece(begin, is_always_full || peels, so_far);
      });
      if (!peels) return carried;
      return builder_.If(
          end < range.end, [&] { return piece(end, /*is_full=*/false, carried); },
          [&] { return Values(carried); });
    });
  }

  void Emit(const tree::Piece& piece, const tree::Node& node, Scope scope) {
    // The only piece is the whole axis, whose length may then be known.
    if (kernel_.extents[piece.number] == 1 && !scope.stretches[piece.axis])
      return EmitAll(node.body, scope);
    const Value length = frame_.Size(piece.length);
    const Value begin = *scope.point.indices[piece.number] * length;
    scope.stretches[piece.axis] =
        Stretch{{begin, Min(begin + length, RangeOf(scope, piece.axis).end)},
                std::nullopt,
                GranuleOf(scope, piece.axis, piece.length)};
    EmitAll(node.body, scope);
  }

  void Emit(const tree::Grid& grid, const tree::Node& node, const Scope& scope) {
    const Range units = RangeOf(scope, grid.axis);
    const Dim piece_count = CeilDiv(kernel_.extents[grid.inner], grid.piece);
    const auto run = [&](Value first_unit, const Values& digits) {
      Scope inner = scope;
      for (size_t i = 0; i < digits.size(); ++i) inner.point.indices[grid.outer[i]] = digits[i];
      if (piece_count != 1) {
        inner.stretches[grid.inner] =
            Stretch{{Max(units.begin - first_unit, 0) * grid.piece,
                     Min((units.end - first_unit) * grid.piece, RangeOf(scope, grid.inner).end)}};
      }
      EmitAll(node.body, inner);
    };
    if (grid.outer.empty()) return run(frame_.Size(0), {});

    // Only the first run divides. From there the indices count up like an odometer.
    const auto extent = [&](size_t digit) {
      return frame_.Size(kernel_.extents[grid.outer[digit]]);
    };
    const Value pieces = frame_.Size(piece_count);
    const Value first_run = units.begin / pieces;
    Values first_digits(grid.outer.size());
    Value rest = first_run;
    for (size_t i = first_digits.size(); i-- > 0;) {
      first_digits[i] = rest % extent(i);
      rest = rest / extent(i);
    }
    builder_.For(first_run * pieces, units.end, pieces, first_digits,
                 [&](Value first_unit, const Values& digits) {
                   run(first_unit, digits);
                   Values next = digits;
                   Value carry = frame_.Size(1);
                   for (size_t i = digits.size(); i-- > 0;) {
                     const Value wraps = Eq(digits[i] + carry, extent(i));
                     next[i] = Select(wraps, 0, digits[i] + carry);
                     carry = Convert(wraps, DType::kI64);
                   }
                   return next;
                 });
  }

  void EmitIf(Value holds, const tree::Node& node, const Scope& scope) {
    Carry(node, [&](const Values& initial, Round round) {
      return builder_.If(holds, [&] { return round(scope, initial); }, [&] { return initial; });
    });
  }

  void Emit(const tree::Guard& guard, const tree::Node& node, const Scope& scope) {
    EmitIf(Locate(frame_, scope.point, guard.condition).base > 0, node, scope);
  }

  // No row is searched after one where the condition holds.
  Value Search(const tree::IfAny::Test& test, const Scope& scope, Value found) {
    const std::vector<bool> needed = NeededFor(kernel_.exprs, {test.condition});
    const auto in_step = [&](Scope step, const Values& so_far) -> Values {
      evaluator_.Advance(needed, step.point);
      const Value holds = step.point.values[test.condition]->value();
      return {so_far.front() |
              AnyLane(step.point.active_lanes ? holds & *step.point.Mask() : holds)};
    };
    const auto in_row = [&](const Scope& row, const Values& so_far) {
      return builder_.If(
          so_far.front(), [&] { return so_far; },
          [&] { return Sweep(test.inner, row, so_far, in_step); });
    };
    return builder_
        .If(
            found, [&] { return Values{found}; },
            [&] { return Sweep({test.outer}, scope, {found}, in_row); })
        .front();
  }

  void Emit(const tree::IfAny& any, const tree::Node& node, const Scope& scope) {
    Value found = builder_.Constant(DType::kBool, int64_t{0});
    for (const tree::IfAny::Test& test : any.tests) found = Search(test, scope, found);
    EmitIf(found, node, scope);
  }

  static void Emit(const tree::Scratch& scratch, const tree::Node& /*node*/, Scope& scope) {
    scope.point.filled_rows[scratch.row_buffer] = false;
  }

  void Emit(const tree::Accumulate& accumulate, const tree::Node& node, Scope& scope) {
    const StageId stage = schedule_.accumulators[accumulate.accumulator].stage;
    slots_.Declare(accumulate.accumulator, scope.point, Origin(scope, stage));
    EmitAll(node.body, scope);
    slots_.Retire(accumulate.accumulator);
  }

  Value Origin(const Scope& scope, StageId stage) const {
    return RangeOf(scope, kernel_.stages[stage].axes.back()).begin;
  }

  void Emit(const tree::Clear& clear, const tree::Node& /*node*/, const Scope& scope) {
    slots_.Clear(clear.slot, scope.point);
  }
  void Emit(const tree::Update& update, const tree::Node& /*node*/, const Scope& scope) {
    slots_.Update(update.slot, scope.point);
  }
  void Emit(const tree::Merge& merge, const tree::Node& /*node*/, const Scope& scope) {
    slots_.Merge(merge.into, merge.from, scope.point);
  }
  void Emit(const tree::Move& move, const tree::Node& /*node*/, const Scope& scope) {
    slots_.Move(move.into, move.from, scope.point);
  }
  void Emit(const tree::Finish& finish, const tree::Node& /*node*/, Scope& scope) {
    slots_.Finish(finish.slot, scope.point);
  }

  void Emit(const tree::Write& write, const tree::Node& node, const Scope& scope) {
    evaluator_.Store(kernel_.stages[node.stage].stores[write.store], scope.point,
                     write.uncached ? &uncached_.at({node.stage, write.store}) : nullptr);
  }

  void Emit(const tree::Fill& fill, const tree::Node& /*node*/, const Scope& scope) {
    evaluator_.Store({fill.site, fill.value}, scope.point);
  }

  void Emit(const tree::WriteColumn& write, const tree::Node& /*node*/, const Scope& scope) {
    const Reduction& reduction = kernel_.reductions[write.reduction];
    StoreElement(
        frame_, scope.point,
        {{reduction.column->buffer}, Affine::OfAxis(write.axis, ByteSize(reduction.dtype))},
        scope.point.results[write.reduction].front());
  }

  void Emit(const tree::Transposition& copy, const tree::Node& /*node*/, const Scope& scope) {
    Transpose(frame_, evaluator_, kernel_, copy, RangeOf(scope, copy.axis), scope.point);
  }

  void Emit(const tree::Prefetch& prefetch, const tree::Node& node, const Scope& scope) {
    if (const auto& repetition = scope.repetition) {
      // One step in each cache line is enough.
      const int64_t stride = prefetch.position.Stride(repetition->first).constant().value_or(0);
      if (stride > 0 && repetition->second * stride % kCacheLine >= stride) return;
    }
    EmitPrefetch(frame_, scope.point, prefetch, Origin(scope, node.stage));
  }

  void Emit(const tree::PrefetchShare& share, const tree::Node& /*node*/, const Scope& scope) {
    EmitPrefetch(frame_, scope.point, share);
  }

  void Emit(const tree::PrefetchLookups& later, const tree::Node& /*node*/, const Scope& scope) {
    EmitPrefetch(frame_, kernel_, scope.point, later);
  }

  // The copy was made at compile time.
  static void Emit(const tree::Packed& /*packed*/, const tree::Node& /*node*/,
                   const Scope& /*scope*/) {}

  Frame& frame_;
  loops::Builder& builder_;
  const tree::Schedule& schedule_;
  const Kernel& kernel_;
  Evaluator evaluator_;
  Slots& slots_;
  EffectsCache effects_;
  // By stage and store.
  std::map<std::pair<StageId, int>, UncachedWriter> uncached_;
};

}  // namespace

LoweredKernel Lower(const tree::Schedule& schedule, const Target& target, int partials) {
  LoweredKernel lowered;
  for (const tree::Phase& phase : schedule.phases) {
    Frame frame(target);
    Slots slots(frame, schedule, partials);
    Walker(frame, schedule, slots).Run(phase);
    lowered.partial_bytes = slots.partial_bytes();
    lowered.phases.push_back(std::move(frame).Finish(
        schedule.kernel.extents[phase.axis] * Min(phase.condition, 1), phase.cycles));
  }
  return lowered;
}

}  // namespace smelt
