// Loops only ever cut a stretch into pieces, so a statement meets each of its points once if the
// loops around it are those of its axes and no others. The kernel's own accesses stay in their
// buffers for all such points. What is left to bound is the memory that the schedule adds.

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/tree/position.h"
#include "compiler/tree/search.h"
#include "compiler/tree/tree.h"
#include "ir/types/status.h"

namespace smelt::tree {
namespace {

using Place = Accumulator::Place;

bool IsSurelyNegative(const Dim& dim) { return (-1 - dim).IsNonNegative(); }

// A size that has grown invalid is refused later, with its cause.
bool IsSurelyNonNegative(const Dim& dim) { return !dim.valid() || dim.IsNonNegative(); }

bool Contains(const std::vector<AxisId>& axes, AxisId axis) {
  return std::ranges::count(axes, axis) > 0;
}

class Verifier {
 public:
  explicit Verifier(const Schedule& schedule)
      : schedule_(schedule), kernel_(schedule.kernel), states_(schedule.accumulators.size()) {}

  absl::Status Run() && {
    for (size_t id = 0; id < states_.size(); ++id) {
      if (schedule_.accumulators[id].place == Place::kPartials) states_[id].depth = -1;
    }
    for (const Phase& phase : schedule_.phases) {
      Position at{std::vector<Position::Axis>(kernel_.extents.size())};
      if (kernel_.extents[phase.axis] != 1) at.repetitions.push_back({phase.axis, 0});
      if (phase.condition != 1) at.guards.push_back({phase.condition});
      SMELT_RETURN_IF_ERROR(CheckAll(phase.body, at));
    }
    return CheckThatAllIsDoneOnce();
  }

 private:
  struct State {
    // Of its Accumulate, while that is in force.
    std::optional<int> depth;
    bool is_written = false;
    bool is_read = false;
  };
  // For each node that does one job, the product of the conditions on sizes around it.
  using Conditions = std::vector<Dim>;

  absl::Status CheckAll(const Body& body, Position& at) {
    for (const Node& node : body) {
      SMELT_RETURN_IF_ERROR(
          std::visit([&](const auto& action) { return Check(action, node, at); }, node.action));
    }
    return absl::OkStatus();
  }

  static Position Inside(Position at) {
    ++at.depth;
    return at;
  }

  bool IsPositive(const Dim& size) const {
    return (size - 1).IsNonNegative() ||
           std::ranges::any_of(schedule_.conditions, [&](const Dim& condition) {
             return (size - condition).constant().value_or(-1) >= 0;
           });
  }

  // Only the end of an axis may have a tail.
  absl::Status CheckWholeSteps(const Position& at, AxisId axis, int width) const {
    for (const Dim& length : at.axes[axis].cuts) {
      if (length.valid() && !IsMultiple(length, width) &&
          !(length - kernel_.extents[axis]).IsNonNegative())
        return Bug("steps of ", width, " overrun the pieces of ", length.ToString(), " of i", axis);
    }
    return absl::OkStatus();
  }

  static absl::Status Sweep(Position& at, AxisId axis, StageId stage = kRoot) {
    if (at.axes[axis].width) return Bug("i", axis, " is swept within its own loop");
    at.repetitions.push_back({axis, at.depth, stage});
    return absl::OkStatus();
  }

  // The loops over `axis` now stand for those over others.
  static void Spend(Position& at, AxisId axis) {
    std::erase_if(at.repetitions,
                  [&](const Position::Repetition& own) { return own.axis == axis; });
  }

  absl::Status Enter(const Steps& steps, StageId stage, Position& at) const {
    SMELT_RETURN_IF_ERROR(Sweep(at, steps.axis, stage));
    SMELT_RETURN_IF_ERROR(CheckWholeSteps(at, steps.axis, steps.width));
    if (steps.width % steps.tail_width != 0)
      return Bug("the tails of i", steps.axis, " are no part of a step");
    const Dim& extent = kernel_.extents[steps.axis];
    if (steps.tail == Tail::kAlone && !(IsPositive(extent) && IsPositive(steps.width + 1 - extent)))
      return Bug("i", steps.axis, " may be empty, or longer than its one step");
    const bool masks = steps.tail == Tail::kMasked || steps.tail == Tail::kAlone ||
                       (steps.tail == Tail::kExact && !extent.is_constant());
    if (steps.tail_width > 1 && masks && std::exchange(at.is_masked, true))
      return Bug("i", steps.axis, " is masked within masked lanes");
    at.axes[steps.axis].width = steps.width;
    at.axes[steps.axis].overruns = steps.tail == Tail::kOverrun;
    at.axes[steps.axis].stand_in = steps.start;
    if (steps.start) {
      at.axes[*steps.start].width = 1;
      at.stretches.push_back({steps.axis, steps.width, steps.start});
    }
    at.lanes *= steps.width;
    if (steps.numbers_lanes) {
      at.axes[schedule_.lane_axis].width = 1;
      at.numbered_lanes = at.lanes;
    }
    return absl::OkStatus();
  }

  absl::Status Check(const Steps& steps, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    SMELT_RETURN_IF_ERROR(Enter(steps, node.stage, at));
    return CheckAll(node.body, at);
  }

  absl::Status Check(const Unrolled& unrolled, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    SMELT_RETURN_IF_ERROR(Sweep(at, unrolled.axis, node.stage));
    SMELT_RETURN_IF_ERROR(CheckWholeSteps(at, unrolled.axis, unrolled.count));
    Position::Axis& axis = at.axes[unrolled.axis];
    if (axis.cuts.empty() || axis.cuts.back() != unrolled.count ||
        kernel_.extents[unrolled.number] != unrolled.count)
      return Bug("the stretch of i", unrolled.axis, " is not as long as it is unrolled");
    axis.width = at.axes[unrolled.number].width = 1;
    axis.stand_in = at.repeating = unrolled.number;
    return CheckAll(node.body, at);
  }

  const Dim& MostPointsOf(AxisId axis, const Position& at) const {
    const std::vector<Dim>& cuts = at.axes[axis].cuts;
    return cuts.empty() ? kernel_.extents[axis] : cuts.back();
  }

  bool IsOnePiece(const Pieces& pieces, const Position& at) const {
    return IsPositive(kernel_.extents[pieces.axis]) &&
           IsPositive(pieces.length + 1 - MostPointsOf(pieces.axis, at));
  }

  static bool MayRunAbreast(const Pieces& pieces, const Node& node) {
    return pieces.length.is_constant() && IsMultiple(pieces.length, pieces.abreast.points) &&
           AllOf<Write>(node.body).empty() && AllOf<Move>(node.body).empty();
  }

  absl::Status Check(const Pieces& pieces, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    SMELT_RETURN_IF_ERROR(Sweep(at, pieces.axis, node.stage));
    if (IsSurelyNegative(pieces.length - 1))
      return Bug("the pieces of i", pieces.axis, " are empty");
    if (pieces.abreast.blocks > 1 && !MayRunAbreast(pieces, node))
      return Bug("the blocks of i", pieces.axis, " cannot run abreast");
    if (IsOnePiece(pieces, at)) at.repetitions.pop_back();
    if (pieces.number) {
      if (kernel_.extents[*pieces.number] != CeilDiv(MostPointsOf(pieces.axis, at), pieces.length))
        return Bug("i", *pieces.number, " does not count the pieces of i", pieces.axis);
      at.axes[*pieces.number].width = 1;
    }
    at.axes[pieces.axis].cuts.push_back(pieces.length);
    at.stretches.push_back({pieces.axis, pieces.length, pieces.start});
    if (pieces.start) at.axes[*pieces.start].width = 1;
    return CheckAll(node.body, at);
  }

  absl::Status Check(const Piece& piece, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    if (at.axes[piece.number].width != 1 || !at.axes[piece.axis].cuts.empty())
      return Bug("a piece of i", piece.axis, " has no number, or is not of the whole axis");
    const Dim& extent = kernel_.extents[piece.axis];
    const Dim& count = kernel_.extents[piece.number];
    const Dim needed = CeilDiv(extent, piece.length);
    const Affine is_inside = Affine{extent} + Affine::OfAxis(piece.number, 0 - piece.length);
    const bool covers = std::ranges::count(at.guards, is_inside) > 0
                            ? !IsSurelyNegative(count - needed)
                            : count == needed || count == Max(1, needed);
    if (!covers) return Bug(count.ToString(), " pieces do not make up i", piece.axis);
    Spend(at, piece.number);
    SMELT_RETURN_IF_ERROR(Sweep(at, piece.axis));
    at.repetitions.back().pieces = count;
    at.axes[piece.axis].cuts.push_back(piece.length);
    at.stretches.push_back(
        {piece.axis, piece.length, piece.number, piece.length, /*is_counted=*/true});
    return CheckAll(node.body, at);
  }

  absl::Status Check(const Grid& grid, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    if (kernel_.extents[grid.axis] !=
        kernel_.PointCount(grid.outer) * CeilDiv(kernel_.extents[grid.inner], grid.piece))
      return Bug("i", grid.axis, " does not number its grid");
    Spend(at, grid.axis);
    for (AxisId axis : grid.outer) {
      SMELT_RETURN_IF_ERROR(Sweep(at, axis));
      at.axes[axis].width = 1;
    }
    SMELT_RETURN_IF_ERROR(Sweep(at, grid.inner));
    at.axes[grid.inner].cuts.emplace_back(grid.piece);
    at.stretches.push_back({grid.inner, grid.piece});
    return CheckAll(node.body, at);
  }

  absl::Status Check(const Guard& guard, const Node& node, const Position& outer) {
    Position at = Inside(outer);
    for (const Affine::Term& term : guard.condition.axes) {
      if (at.axes[term.variable].width != 1) return Bug("a guard cannot test i", term.variable);
    }
    at.guards.push_back(guard.condition);
    // It may hold just where there is only one piece.
    std::erase_if(at.repetitions, [&](const Position::Repetition& own) {
      return own.pieces && guard.condition == Affine{2 - *own.pieces};
    });
    return CheckAll(node.body, at);
  }

  // That the body may be skipped is taken on trust.
  absl::Status Check(const IfAny& any, const Node& node, const Position& outer) {
    for (const IfAny::Test& test : any.tests) {
      Position at = Inside(outer);
      SMELT_RETURN_IF_ERROR(Enter(Steps{test.outer}, node.stage, at));
      SMELT_RETURN_IF_ERROR(Enter(test.inner, node.stage, at));
      SMELT_RETURN_IF_ERROR(CheckUses({test.condition}, at));
    }
    Position at = Inside(outer);
    return CheckAll(node.body, at);
  }

  absl::Status Check(const Scratch& scratch, const Node& /*node*/, Position& at) {
    at.row_buffers.insert(scratch.row_buffer);
    filled_rows_.erase(scratch.row_buffer);
    return absl::OkStatus();
  }

  absl::Status Check(const Accumulate& accumulate, const Node& node, Position& at) {
    const int id = accumulate.accumulator;
    states_[id] = {at.depth, schedule_.accumulators[id].place == Place::kRegisters};
    SMELT_RETURN_IF_ERROR(CheckAll(node.body, at));
    states_[id].depth.reset();
    return states_[id].is_read ? absl::OkStatus() : Bug("accumulator ", id, " is never read");
  }

  absl::Status Check(const Clear& clear, const Node& /*node*/, const Position& at) {
    states_[clear.slot.accumulator].is_written = true;
    return CheckSlot(clear.slot, at);
  }

  absl::Status Check(const Update& update, const Node& node, const Position& at) {
    SMELT_RETURN_IF_ERROR(CheckFeeding(update.slot, at));
    const Accumulator& accumulator = schedule_.accumulators[update.slot.accumulator];
    for (const AxisId axis : ReducedAxes(accumulator)) {
      // Stored blocks have a state for each lane.
      if (accumulator.place != Place::kPartials && update.slot.index.Uses(axis) &&
          at.axes[axis].width != 1)
        return Bug("strands that run in turn take several points of i", axis, " at once");
    }
    for (int id : accumulator.reductions) updates_[id].push_back(ConditionAt(at));
    return CheckStatement(node, at);
  }

  absl::Status Check(const Merge& merge, const Node& /*node*/, const Position& at) {
    SMELT_RETURN_IF_ERROR(CheckFeeding(merge.into, at));
    return CheckReading(merge.from, at);
  }

  absl::Status Check(const Move& move, const Node& /*node*/, const Position& at) {
    states_[move.into.accumulator].is_written = true;
    SMELT_RETURN_IF_ERROR(CheckFeeding(move.into, at));
    return CheckReading(move.from, at);
  }

  absl::Status Check(const Finish& finish, const Node& /*node*/, Position& at) {
    const Accumulator& accumulator = schedule_.accumulators[finish.slot.accumulator];
    for (const Position::Repetition& repetition : at.repetitions) {
      // A later stage may sweep the same axis again.
      if (Contains(ReducedAxes(accumulator), repetition.axis) &&
          (repetition.stage == accumulator.stage || repetition.stage == kRoot))
        return Bug("accumulator ", finish.slot.accumulator, " is finished for a part of i",
                   repetition.axis);
    }
    at.results.insert(accumulator.reductions.begin(), accumulator.reductions.end());
    return CheckReading(finish.slot, at);
  }

  absl::Status Check(const Write& write, const Node& node, const Position& at) {
    writes_[{node.stage, write.store}].push_back(ConditionAt(at));
    if (at.repeating || std::ranges::any_of(at.axes, &Position::Axis::overruns))
      return Bug("a store is made past the end of an axis");
    SMELT_RETURN_IF_ERROR(CheckStatement(node, at));
    const Store& store = kernel_.stages[node.stage].stores[write.store];
    if (!store.site.in_row_buffer) return absl::OkStatus();
    filled_rows_.insert(store.site.buffer);
    return CheckRow(store.site, at);
  }

  absl::Status Check(const Fill& fill, const Node& /*node*/, const Position& at) {
    SMELT_RETURN_IF_ERROR(CheckUses({fill.value}, at));
    filled_rows_.insert(fill.site.buffer);
    return CheckRow(fill.site, at);
  }

  absl::Status Check(const WriteColumn& write, const Node& /*node*/, const Position& at) {
    column_writes_[write.reduction].push_back(ConditionAt(at));
    if (!at.results.contains(write.reduction))
      return Bug("result", write.reduction, " is not ready");
    return CheckLoops({write.axis}, at);
  }

  absl::Status Check(const Transposition& copy, const Node& /*node*/, Position at) {
    if (!copy.ends_anywhere) SMELT_RETURN_IF_ERROR(CheckWholeSteps(at, copy.axis, kWidestSquare));
    const int group = copy.flat ? at.axes[*copy.flat].width.value_or(0) : 1;
    if (at.axes[copy.across].width.value_or(0) * group != at.lanes)
      return Bug("i", copy.across, " has not all the lanes");
    if (!copy.is_store) filled_rows_.insert(copy.in_scratch.buffer);
    at.axes[copy.axis].width = 1;
    if (copy.in_memory.in_row_buffer) SMELT_RETURN_IF_ERROR(CheckRow(copy.in_memory, at));
    Site farthest = copy.in_scratch;
    farthest.position.offset += farthest.position.Stride(copy.axis) / copy.elements_per_index *
                                (copy.elements_per_index - 1 + kWidestSquare);
    return CheckRow(farthest, at);
  }

  static absl::Status Check(const Prefetch& prefetch, const Node& /*node*/, const Position& at) {
    return at.Binds(prefetch.position) ? absl::OkStatus() : Bug("a prefetch is outside its loops");
  }

  static absl::Status Check(const PrefetchShare& share, const Node& /*node*/, const Position& at) {
    return at.Binds(share.corner) && at.Binds(share.progress)
               ? absl::OkStatus()
               : Bug("a prefetch is outside its loops");
  }

  static absl::Status Check(const PrefetchLookups& later, const Node& /*node*/,
                            const Position& at) {
    return at.Binds(later.index.position) && at.Binds(later.row.position)
               ? absl::OkStatus()
               : Bug("a prefetch is outside its loops");
  }

  static absl::Status Check(const Packed& packed, const Node& /*node*/, const Position& at) {
    if (at.axes[packed.axis].width == packed.width && at.lanes == packed.width)
      return absl::OkStatus();
    return Bug("the panels of buffer", packed.buffer, " are not as wide as a step");
  }

  const std::vector<AxisId>& ReducedAxes(const Accumulator& accumulator) const {
    const bool is_column = kernel_.reductions[accumulator.reductions.front()].column.has_value();
    return kernel_.stages[is_column ? kRoot : accumulator.stage].axes;
  }

  absl::Status CheckSlot(const Slot& slot, const Position& at) const {
    const int id = slot.accumulator;
    const Accumulator& accumulator = schedule_.accumulators[id];
    if (!states_[id].depth) return Bug("accumulator ", id, " is not declared");
    if (!states_[id].is_written) return Bug("accumulator ", id, " is read before it is written");
    if (accumulator.place == Place::kRegisters && accumulator.length == 0) return absl::OkStatus();
    if (accumulator.condition != 1 &&
        std::ranges::count(at.guards, Affine{accumulator.condition}) == 0)
      return Bug("accumulator ", id, " may have no memory");
    const bool by_steps = accumulator.lies_by_steps();
    const std::optional<Span> span =
        SpanOf(schedule_, at, slot.index, by_steps ? Over::kFirstLanes : Over::kAllLanes);
    const int states = by_steps ? at.lanes * accumulator.strands : 1;
    if (at.Binds(slot.index) && span && IsSurelyNonNegative(span->lowest) &&
        IsSurelyNonNegative(accumulator.length - span->highest - states))
      return absl::OkStatus();
    return Bug("accumulator ", id, " has no room for ", ToString(slot.index));
  }

  absl::Status CheckReading(const Slot& slot, const Position& at) {
    states_[slot.accumulator].is_read = true;
    return CheckSlot(slot, at);
  }

  // A state must not mix the elements of several results.
  absl::Status CheckFeeding(const Slot& slot, const Position& at) const {
    SMELT_RETURN_IF_ERROR(CheckSlot(slot, at));
    if (schedule_.accumulators[slot.accumulator].place == Place::kScratchByPoints && at.lanes > 1)
      return Bug("accumulator ", slot.accumulator, " takes several points at once");
    if (at.repeating && !slot.index.Uses(*at.repeating))
      return Bug("accumulator ", slot.accumulator, " may take the last point of an axis twice");
    for (const auto& [axis, depth, stage, pieces] : at.repetitions) {
      if (depth > *states_[slot.accumulator].depth && axis < schedule_.given_axes &&
          !slot.index.Uses(axis) && !slot.index.Uses(at.axes[axis].stand_in.value_or(axis)) &&
          !Contains(ReducedAxes(schedule_.accumulators[slot.accumulator]), axis))
        return Bug("accumulator ", slot.accumulator, " is carried along i", axis,
                   ", which is kept");
    }
    return absl::OkStatus();
  }

  absl::Status CheckRow(const Site& site, const Position& at) const {
    if (!at.row_buffers.contains(site.buffer)) return Bug("row", site.buffer, " is not declared");
    if (!filled_rows_.contains(site.buffer))
      return Bug("row", site.buffer, " is read before it is written");
    if (site.buffer < schedule_.given_row_buffers) return absl::OkStatus();
    const RowBuffer& buffer = kernel_.row_buffers[site.buffer];
    const std::optional<Span> span = SpanOf(schedule_, at, site.position, Over::kAllLanes);
    if (at.Binds(site.position) && span && IsSurelyNonNegative(span->lowest) &&
        IsSurelyNonNegative(((buffer.length - 1) * ByteSize(buffer.dtype)) - span->highest))
      return absl::OkStatus();
    return Bug("row", site.buffer, " has no room for ", ToString(site.position));
  }

  static absl::Status CheckLoops(const std::vector<AxisId>& own, const Position& at) {
    for (AxisId axis : own) {
      if (!at.axes[axis].width) return Bug("a statement is outside the loop over i", axis);
    }
    for (const Position::Repetition& repetition : at.repetitions) {
      if (!Contains(own, repetition.axis))
        return Bug("a statement is repeated along i", repetition.axis);
    }
    for (const Affine& guard : at.guards) {
      const auto is_own = [&](const Affine::Term& term) { return Contains(own, term.variable); };
      if (std::ranges::any_of(guard.axes, is_own))
        return Bug("a guard skips points of a statement");
    }
    return absl::OkStatus();
  }

  absl::Status CheckStatement(const Node& node, const Position& at) const {
    std::vector<AxisId> axes = kernel_.stages[node.stage].axes;
    for (StageId outer : StagesAround(kernel_, node.stage))
      std::ranges::copy(kernel_.stages[outer].axes, std::back_inserter(axes));
    SMELT_RETURN_IF_ERROR(CheckLoops(axes, at));
    return CheckUses(UsesOf(schedule_, node), at);
  }

  absl::Status CheckUses(const std::vector<ExprId>& uses, const Position& at) const {
    const std::vector<bool> needed = NeededFor(kernel_.exprs, uses);
    for (size_t id = 0; id < needed.size(); ++id) {
      const Expr& expr = kernel_.exprs[id];
      if (!needed[id]) continue;
      if (!at.Binds(expr.position) ||
          (expr.kind == Expr::Kind::kResult && !at.results.contains(expr.target)))
        return Bug("%", id, " is used before it is ready");
      if (expr.kind == Expr::Kind::kLoadRow)
        SMELT_RETURN_IF_ERROR(CheckRow({expr.target, expr.position}, at));
    }
    return absl::OkStatus();
  }

  static Dim ConditionAt(const Position& at) {
    Dim product = 1;
    for (const Affine& guard : at.guards) {
      if (guard.axes.empty()) product *= guard.offset;
    }
    return product;
  }

  // Of c and 1 - c, exactly one is positive.
  static bool IsOnce(const Conditions& all) {
    return all.size() == 1 ? all.front() == 1 : all.size() == 2 && all.front() + all.back() == 1;
  }

  absl::Status CheckThatAllIsDoneOnce() {
    for (StageId stage = 0; stage < std::ssize(kernel_.stages); ++stage) {
      for (int store = 0; store < std::ssize(kernel_.stages[stage].stores); ++store) {
        if (!IsOnce(writes_[{stage, store}]))
          return Bug("store ", store, " of stage ", stage, " is not done once");
      }
      for (int id : kernel_.stages[stage].reductions) {
        if (!IsOnce(updates_[id]) || (kernel_.reductions[id].column && !IsOnce(column_writes_[id])))
          return Bug("reduction ", id, " is not done once");
      }
    }
    return absl::OkStatus();
  }

  const Schedule& schedule_;
  const Kernel& kernel_;
  std::vector<State> states_;
  std::set<int> filled_rows_;
  std::map<std::pair<StageId, int>, Conditions> writes_;
  std::map<int, Conditions> updates_;
  std::map<int, Conditions> column_writes_;
};

}  // namespace

absl::Status Verify(const Schedule& schedule) {
  const absl::Status status = Verifier(schedule).Run();
  return status.ok() ? status
                     : absl::InternalError(absl::StrCat(status.message(), ", in this schedule:\n",
                                                        ToString(schedule)));
}

}  // namespace smelt::tree
