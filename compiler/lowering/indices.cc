#include "compiler/lowering/indices.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "ir/shapes/border.h"

namespace smelt {

namespace {

using loops::Value;

// Leaves the first bad lane where the runtime looks for it.
void FailWithBadIndex(Frame& frame, Value is_bad, Value given, Value place, int status) {
  const int lanes = std::max(is_bad.lanes(), place.lanes());
  constexpr int64_t kWord = sizeof(int64_t);
  std::vector<Region> spilled;
  for (const Value value : {is_bad, given, place}) {
    spilled.push_back(frame.ReserveScratch(lanes * kWord));
    frame.Store(spilled.back(), frame.Size(0), Splat(Convert(value, DType::kI64), lanes));
  }
  frame.builder().For(frame.Size(0), frame.Size(lanes * kWord), frame.Size(kWord),
                      [&](Value offset) {
                        const auto lane = [&](int part) {
                          return frame.Load({DType::kI64}, spilled[part], offset);
                        };
                        frame.builder().If(Ne(lane(0), 0), [&] {
                          const Region start{.bytes = Dim(sizeof(BadIndex))};
                          const Value index = lane(1);
                          frame.Store(start, frame.Size(offsetof(BadIndex, position)), lane(2));
                          frame.Store(start, frame.Size(offsetof(BadIndex, bits)), index);
                          frame.Store(start, frame.Size(offsetof(BadIndex, is_signed)),
                                      frame.Size(IsSigned(given.dtype()) ? 1 : 0));
                          frame.builder().Append({loops::Opcode::kFail, {}, {}, {status}});
                        });
                      });
}

Value IsBelow(Value index, Value size) {
  return Bitcast(index, DType::kU64) < Bitcast(size, DType::kU64);
}

// Vectors divide only as floats, which hold any index exactly.
Value Wrapped(Value index, Value period) {
  const Value quotient = Floor(Convert(index, DType::kF64) / Convert(period, DType::kF64));
  return index - (Convert(quotient, DType::kI64) * period);
}

Value SourceOf(Value index, Value size, Border border) {
  if (border == Border::kEdge) return Min(Max(index, 0), size - 1);
  if (border == Border::kWrap) return Wrapped(index, Max(size, 1));
  const Value mirror = (size * 2) - (border == Border::kReflect ? 2 : 1);
  const Value within = Wrapped(index, Max(border == Border::kReflect ? mirror : mirror + 1, 1));
  return Min(within, mirror - within);
}

// Narrow lanes take fewer instructions to compare. Those of an index differ by less than this.
constexpr int64_t kFar = 1 << 30;

bool HasNearLanes(const LaneOffsets& index) {
  const auto [lowest, highest] = std::ranges::minmax(index.fixed);
  return !index.varying && lowest != highest && std::max(-lowest, highest) < kFar;
}

Value Narrowed(Value bound) { return Convert(Min(Max(bound, -kFar), kFar), DType::kI32); }

// Whether it is a border index that the point knows to equal its operand.
bool IsAssumedInterior(const Kernel& kernel, const Expr& index, const Point& point) {
  if (index.kind != Expr::Kind::kBorderIndex) return false;
  const Expr& given = kernel.exprs[index.operands.front()];
  if (given.kind != Expr::Kind::kIndex) return false;
  for (size_t id = 0; id < kernel.exprs.size(); ++id) {
    const Expr& test = kernel.exprs[id];
    if (test.kind == Expr::Kind::kIsInterior && test.position == given.position &&
        test.attributes.Get<Dim>(Attr::kLength) == index.position.offset && point.values[id] &&
        point.values[id]->value().known() == 1)
      return true;
  }
  return false;
}

}  // namespace

Value EmitCheckedIndex(Frame& frame, const Kernel& kernel, const Expr& expr, const Point& point) {
  const Value given = point.values[expr.operands.front()]->value();
  const Value size = frame.Size(expr.position.offset);
  const int status = expr.target + 1;
  Value index = Convert(given, DType::kI64);
  if (IsSigned(given.dtype()) && !expr.attributes.Holds(Attr::kNonNegative))
    index = Select(index < 0, index + size, index);
  Value is_bad = Bitcast(index, DType::kU64) >= Bitcast(size, DType::kU64);
  if (expr.operands.size() > 2) is_bad = is_bad & point.values[expr.operands.back()]->value();
  if (is_bad.lanes() > 1 && point.active_lanes) is_bad = is_bad & *point.Mask();

  if (frame.target().device == Device::kCpu) {
    const auto fail = [&] {
      FailWithBadIndex(frame, is_bad, given,
                       Locate(frame, point, kernel.exprs[expr.operands[1]].position).Sum(), status);
      return loops::Values{};
    };
    frame.builder().IfRarely(AnyLane(is_bad), fail, {});
    return index;
  }
  // Other threads wait for this one's results, so it goes on with the first element if there is
  // one.
  frame.builder().FailIf(AnyLane(is_bad), status, loops::Opcode::kReport);
  if (expr.position.offset.constant().value_or(0) == 0)
    frame.builder().FailIf(AnyLane(is_bad) & Eq(size, 0), status);
  return Select(is_bad, 0, index);
}

Value EmitBorderIndex(Frame& frame, const Expr& expr, const Point& point) {
  const Value index = point.values[expr.operands.front()]->value();
  const Value size = frame.Size(expr.position.offset);
  const auto at_border = [&] {
    return loops::Values{SourceOf(index, size, BorderOf(expr.attributes))};
  };
  return frame.builder().IfRarely(AnyLane(~IsBelow(index, size)), at_border, {index}).front();
}

Value EmitIsInterior(Frame& frame, const Expr& expr, const Point& point) {
  const LaneOffsets index = Locate(frame, point, expr.position);
  const Value size = frame.Size(expr.attributes.Get<Dim>(Attr::kLength));
  if (!HasNearLanes(index)) return IsBelow(index.Sum(), size);
  const Value lanes = frame.builder().Lanes(DType::kI32, index.fixed);
  return (lanes >= Narrowed(0 - index.base)) & (lanes < Narrowed(size - index.base));
}

std::optional<std::vector<Element>> NarrowedIndices(Frame& frame, const Kernel& kernel,
                                                    const Expr& comparison, const Point& point) {
  const Expr& left = kernel.exprs[comparison.operands.front()];
  const Expr& right = kernel.exprs[comparison.operands.back()];
  if (left.kind != Expr::Kind::kIndex || right.kind != Expr::Kind::kIndex) return std::nullopt;
  const LaneOffsets lead = Locate(frame, point, left.position + (right.position * -1));
  if (!HasNearLanes(lead)) return std::nullopt;
  return std::vector<Element>{{DType::kI32, {frame.builder().Lanes(DType::kI32, lead.fixed)}},
                              {DType::kI32, {Narrowed(0 - lead.base)}}};
}

Affine WithoutInteriorBorders(const Kernel& kernel, const Affine& position, const Point& point) {
  Affine plain{position.offset, position.axes};
  for (const Affine::Term& term : position.loaded) {
    const Expr& index = kernel.exprs[term.variable];
    plain = plain + (IsAssumedInterior(kernel, index, point)
                         ? kernel.exprs[index.operands.front()].position * term.stride
                         : Affine{.loaded = {term}});
  }
  return plain;
}

std::optional<Value> AssumeOnePart(Frame& frame, const Kernel& kernel,
                                   const std::vector<bool>& needed, Point& point) {
  const AxisId across = point.pattern.sides().back().axis;
  std::vector<ExprId> guards;
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& load = kernel.exprs[id];
    if (needed[id] && load.is_load()) std::ranges::copy(load.operands, std::back_inserter(guards));
  }
  const std::vector<bool> is_guard = NeededFor(kernel.exprs, guards);
  std::optional<Value> holds;
  for (size_t id = 0; id < is_guard.size(); ++id) {
    const Expr& test = kernel.exprs[id];
    if (!is_guard[id] || point.values[id] || test.kind != Expr::Kind::kElement ||
        (test.op != ElementOp::kLt && test.op != ElementOp::kGe))
      continue;
    const Expr& index = kernel.exprs[test.operands.front()];
    const Expr& joint = kernel.exprs[test.operands.back()];
    if (index.kind != Expr::Kind::kIndex || joint.kind != Expr::Kind::kIndex) continue;
    const Affine past_joint = index.position + (joint.position * -1);
    if (past_joint.axes.size() != 1 || !past_joint.Uses(across) || !past_joint.loaded.empty())
      continue;
    const LaneOffsets lanes = Locate(frame, point, past_joint);
    if (lanes.varying) continue;
    const Value is_before = lanes.base < 0;
    const Value agrees = Eq(is_before, lanes.base + lanes.fixed.back() < 0);
    holds = holds ? *holds & agrees : agrees;
    point.values[id] = {DType::kBool, {test.op == ElementOp::kLt ? is_before : ~is_before}};
  }
  return holds;
}

std::optional<Value> AssumeInterior(Frame& frame, const Kernel& kernel,
                                    const std::vector<bool>& needed, Point& point) {
  std::optional<Value> holds;
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (!needed[id] || expr.kind != Expr::Kind::kIsInterior || !expr.position.loaded.empty() ||
        !std::ranges::all_of(expr.position.axes, &Dim::is_constant, &Affine::Term::stride))
      continue;

    Affine first{expr.position.offset};
    Dim below = 0;
    Dim above = 0;
    for (const auto& [axis, stride] : expr.position.axes) {
      if (point.indices[axis]) first = first + Affine::OfAxis(axis, stride);
      const Dim last = point.indices[axis] ? std::ranges::max(point.pattern.Steps(axis))
                                           : kernel.extents[axis] - 1;
      (stride.IsNonNegative() ? above : below) += stride * last;
    }
    const Dim& size = expr.attributes.Get<Dim>(Attr::kLength);
    if ((above - below - size).IsNonNegative()) continue;

    const Value base = Locate(frame, point, first).base;
    const Value fits =
        (base + frame.Size(below) >= 0) & (base + frame.Size(above) < frame.Size(size));
    holds = holds ? *holds & fits : fits;
    point.values[id] = {DType::kBool, {frame.builder().Constant(DType::kBool, int64_t{1})}};
  }
  return holds;
}

}  // namespace smelt
