#include "compiler/lowering/evaluator.h"

#include <algorithm>
#include <utility>

#include "compiler/lowering/indices.h"
#include "compiler/maths/byte_quotient.h"
#include "compiler/maths/elementwise.h"
#include "compiler/maths/exponential.h"

namespace smelt {

using loops::Value;

namespace {

// As Location::member: the index of a short, unrolled axis that lies between the lanes.
std::optional<int64_t> MemberOfGroup(const Kernel& kernel, const Expr& load, const Point& point) {
  if (load.kind != Expr::Kind::kLoad || !load.is_plain_load() || IsComplex(load.dtype) ||
      point.pattern.sides().size() != 1)
    return std::nullopt;
  const AxisId across = point.pattern.sides().front().axis;
  for (const auto& [axis, stride] : load.position.axes) {
    if (HoldsGroups(load.position, ByteSize(load.dtype), across, axis, kernel.extents[axis]))
      return point.indices[axis]->known();
  }
  return std::nullopt;
}

bool IsComparison(ElementOp op) {
  using enum ElementOp;
  return op == kEq || op == kNe || op == kLt || op == kLe || op == kGt || op == kGe;
}

}  // namespace

Evaluator::Evaluator(Frame& frame, const Kernel& kernel, std::optional<int> row_memory)
    : frame_(frame), kernel_(kernel) {
  for (const RowBuffer& buffer : kernel.row_buffers) {
    const Dim bytes = buffer.length * ByteSize(buffer.dtype);
    row_regions_.push_back(row_memory ? Region{*row_memory, row_memory_bytes_, bytes}
                                      : frame.ReserveScratch(bytes));
    if (row_memory) row_memory_bytes_ += InCacheLines(bytes);
  }
}

void Evaluator::Advance(const std::vector<bool>& needed, Point& point) const {
  for (size_t id = 0; id < needed.size(); ++id) {
    if (needed[id] && !point.values[id] && IsReady(kernel_.exprs[id], point))
      point.values[id] = Compute(kernel_.exprs[id], point);
  }
}

void Evaluator::Store(const smelt::Store& store, const Point& point,
                      const UncachedWriter* uncached) const {
  Location location = Find(store.site, point);
  location.uncached = uncached;
  StoreElement(frame_, point, location, *point.values[store.value]);
}

void Evaluator::StoreWoven(const std::vector<smelt::Store>& stores, const Point& point) const {
  loops::Values runs;
  for (const smelt::Store& store : stores) {
    const Element& element = *point.values[store.value];
    runs.push_back(Splat(ToMemory(element.value(), element.dtype), point.lanes()));
  }
  const Site& first = stores.front().site;
  frame_.Store({first.buffer}, Locate(frame_, point, first.position).base, Woven(runs));
}

Location Evaluator::Find(const Site& site, const Point& point) const {
  if (!site.in_row_buffer) return {{site.buffer}, site.position};
  const bool has_room_for_each_lane = point.lane_axis && site.position.Uses(*point.lane_axis) &&
                                      point.masked_lanes == point.numbered_lanes;
  return {.region = row_regions_[site.buffer],
          .position = site.position,
          .is_padded = has_room_for_each_lane && site.position.loaded.empty()};
}

bool Evaluator::IsReady(const Expr& expr, const Point& point) const {
  if (expr.kind == Expr::Kind::kResult) return !point.results[expr.target].empty();
  // The loop over its line computes it.
  if (expr.kind == Expr::Kind::kScan) return false;
  if (expr.kind == Expr::Kind::kLoadRow && !point.filled_rows[expr.target]) return false;
  return point.Binds(expr.position) && std::ranges::all_of(Dependencies(expr), [&](ExprId id) {
           return point.values[id].has_value();
         });
}

Element Evaluator::Compute(const Expr& expr, const Point& point) const {
  std::vector<Element> operands;
  for (ExprId operand : expr.operands) operands.push_back(*point.values[operand]);
  switch (expr.kind) {
    case Expr::Kind::kConstant:
      return ConstantElement(frame_.builder(), expr.dtype,
                             LoadScalar(expr.dtype, expr.bits.data()));
    case Expr::Kind::kIndex:
      return {DType::kI64, {Locate(frame_, point, expr.position).Sum()}};
    case Expr::Kind::kLoad:
    case Expr::Kind::kLoadRow: {
      Location location = Find(SiteOf(expr), point);
      location.position = WithoutInteriorBorders(kernel_, location.position, point);
      location.member = MemberOfGroup(kernel_, expr, point);
      return LoadElement(frame_, point, location, expr.dtype,
                         operands.empty() ? std::nullopt : std::optional(operands.front().value()));
    }
    case Expr::Kind::kElement:
      if (expr.op == ElementOp::kExp && IsAtMostZero(expr.operands.front())) {
        return CastElement(
            {ComputeType(expr.dtype), {maths::ExpWithoutOverflow(operands.front().value())}},
            expr.dtype);
      }
      if (const std::optional<float> divisor = DivisorOfByte(expr)) {
        if (const auto quotient = maths::ByteQuotient(operands.front().value(), *divisor))
          return {expr.dtype, {*quotient}};
      }
      if (IsComparison(expr.op))
        operands = NarrowedIndices(frame_, kernel_, expr, point).value_or(operands);
      return EmitElementOp(expr.op, expr.attributes, operands);
    case Expr::Kind::kResult:
      return point.results[expr.target][expr.result];
    case Expr::Kind::kCheckedIndex:
      return {DType::kI64, {EmitCheckedIndex(frame_, kernel_, expr, point)}};
    case Expr::Kind::kBorderIndex:
      return {DType::kI64, {EmitBorderIndex(frame_, expr, point)}};
    case Expr::Kind::kIsInterior:
      return {DType::kBool, {EmitIsInterior(frame_, expr, point)}};
    case Expr::Kind::kScan:
    case Expr::Kind::kSorted:
    case Expr::Kind::kAfter:
      break;
  }
  return operands.front();
}

// If it divides a byte by a constant, in f32.
std::optional<float> Evaluator::DivisorOfByte(const Expr& expr) const {
  if (expr.op != ElementOp::kDiv || expr.dtype != DType::kF32) return std::nullopt;
  const Expr& cast = kernel_.exprs[expr.operands.front()];
  const Expr& divisor = kernel_.exprs[expr.operands.back()];
  if (divisor.kind != Expr::Kind::kConstant || cast.kind != Expr::Kind::kElement ||
      cast.op != ElementOp::kCast || ByteSize(kernel_.exprs[cast.operands.front()].dtype) != 1)
    return std::nullopt;
  return static_cast<float>(ToDouble(LoadScalar(DType::kF32, divisor.bits.data())));
}

// A value less its own maximum. It may also be NaN.
bool Evaluator::IsAtMostZero(ExprId id) const {
  const Expr& difference = kernel_.exprs[id];
  if (difference.kind != Expr::Kind::kElement || difference.op != ElementOp::kSub) return false;
  const Expr& subtrahend = kernel_.exprs[difference.operands.back()];
  if (subtrahend.kind != Expr::Kind::kResult) return false;
  const Reduction& reduction = kernel_.reductions[subtrahend.target];
  const bool is_maximum =
      reduction.kind == ReduceKind::kMax ||
      (reduction.kind == ReduceKind::kArgMax && subtrahend.result == kBestElement);
  return is_maximum && !reduction.mask && reduction.value == difference.operands.front();
}

}  // namespace smelt
