#include "compiler/reducers/reducer.h"

#include <algorithm>
#include <limits>

#include "compiler/reducers/kinds.h"

namespace smelt {
namespace {

// A ranking's results are an index and an element for each place.
bool ReadsIndices(const Kernel& kernel, int ranking) {
  return std::ranges::any_of(kernel.exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kResult && expr.target == ranking &&
           expr.result % 2 != kBestElement;
  });
}

// Whether the expression has users, and each is the first of these ops and feeds only the rest.
bool FeedsOnly(const Kernel& kernel, ExprId id, absl::Span<const ElementOp> ops) {
  if (ops.empty()) return true;
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    if (std::ranges::count(DirectUses(kernel, stage), id) > 0) return false;
  }
  bool is_used = false;
  for (ExprId user = id + 1; user < std::ssize(kernel.exprs); ++user) {
    const Expr& expr = kernel.exprs[user];
    if (std::ranges::count(expr.operands, id) == 0) continue;
    is_used = true;
    if (expr.kind != Expr::Kind::kElement || expr.op != ops.front() ||
        !FeedsOnly(kernel, user, ops.subspan(1)))
      return false;
  }
  return is_used;
}

// It does not in a softmax, which would take 7% longer to get it right.
bool ShowsSignOfZero(const Kernel& kernel, int reduction) {
  bool is_read = false;
  for (ExprId id = 0; id < std::ssize(kernel.exprs); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (expr.kind != Expr::Kind::kResult || expr.target != reduction) continue;
    is_read = true;
    if (!FeedsOnly(kernel, id, {ElementOp::kSub, ElementOp::kExp})) return true;
  }
  return !is_read;
}

}  // namespace

State SliceState(State state, int first, int count) {
  for (loops::Value& part : state) part = Slice(part, first, count);
  return state;
}

State Reducer::Fold(State state, int lanes) const {
  std::vector<State> odd_ones;
  for (int groups = state.front().lanes() / lanes; groups > 1; groups /= 2) {
    const int half = groups / 2 * lanes;
    if (groups % 2 == 1) odd_ones.push_back(SliceState(state, 2 * half, lanes));
    state = Merge(SliceState(state, 0, half), SliceState(state, half, half));
  }
  for (const State& odd : odd_ones) state = Merge(state, odd);
  return state;
}

State Reducer::Widen(const State& narrow, loops::Value /*origin*/) const {
  State wide;
  for (size_t part = 0; part < narrow.size(); ++part)
    wide.push_back(Convert(narrow[part], traits_.wide[part].dtype));
  return wide;
}

std::unique_ptr<Reducer> MakeReducer(const Kernel& kernel, StageId stage, int reduction,
                                     Device device) {
  const Reduction& wanted = kernel.reductions[reduction];
  switch (wanted.kind) {
    case ReduceKind::kSum:
    case ReduceKind::kMean:
      return MakeSumReducer(wanted);
    case ReduceKind::kVariance:
      return wanted.DependsOnOrder() ? MakeVarianceReducer(wanted, device)
                                     : MakeExactVarianceReducer(wanted);
    case ReduceKind::kLogSumExp:
      return MakeLogSumExpReducer(wanted);
    case ReduceKind::kArgMax:
    case ReduceKind::kArgMin:
      if (!wanted.attributes.Has(Attr::kK)) return MakeArgReducer(wanted, kernel, stage);
      return ReadsIndices(kernel, reduction) ? MakeRankingReducer(wanted)
                                             : MakeElementRankingReducer(wanted);
    case ReduceKind::kMin:
    case ReduceKind::kMax:
      if (IsFloat(wanted.dtype) && ShowsSignOfZero(kernel, reduction))
        return MakeFloatExtremeReducer(wanted);
      break;
    case ReduceKind::kProd:
    case ReduceKind::kAll:
    case ReduceKind::kAny:
    case ReduceKind::kCustom:
      break;
  }
  return MakeMonoidReducer(wanted);
}

DType FloatAccumulator(const Reduction& reduction) {
  const auto* floor = reduction.attributes.Find<DType>(Attr::kAccumulate);
  const bool is_narrow = ComputeType(RealPart(reduction.element_dtype)) == DType::kF32;
  return is_narrow && (floor == nullptr || *floor != DType::kF64) ? DType::kF32 : DType::kF64;
}

Scalar Extreme(DType dtype, bool highest) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return Cast(highest ? kInfinity : -kInfinity, dtype);
}

Element RoundResult(const loops::Values& parts, DType accumulator, DType dtype) {
  Element result{parts.size() == 2 ? DType::kC128 : parts.front().dtype(), parts};
  // The CPU rounds to a half from f32 only.
  if (IsHalf(dtype) && accumulator == DType::kF32) result = CastElement(result, DType::kF32);
  return CastElement(result, dtype);
}

}  // namespace smelt
