#include "ir/op.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/strip.h"

namespace smelt {
namespace {

constexpr DTypeKinds Bit(DTypeKind kind) { return 1U << static_cast<unsigned>(kind); }

constexpr DTypeKinds kFloats = Bit(DTypeKind::kFloat);
constexpr DTypeKinds kComplexes = Bit(DTypeKind::kComplex);
constexpr DTypeKinds kReals = kFloats | Bit(DTypeKind::kSigned) | Bit(DTypeKind::kUnsigned);
constexpr DTypeKinds kNumbers = kReals | kComplexes;
constexpr DTypeKinds kOrdered = kReals | Bit(DTypeKind::kBool);
constexpr DTypeKinds kEvery = kOrdered | kComplexes;

constexpr int kUnlimited = std::numeric_limits<int>::max();

std::vector<OpInfo> MakeTable() {
  using enum Attr;
  using E = ElementOp;
  using R = ReduceKind;
  const std::vector<Attr> reduction = {kAxes, kKeepDims, kAccumulate};
  return {
      {OpKind::kInput, "input", 0, 0, kEvery, {}, 0},
      {OpKind::kConstant, "constant", 0, 0, kEvery, {kDType, kShape, kValue}, 0},
      {OpKind::kIota, "iota", 0, 0, kReals, {kDType, kShape, kAxis}, 2},
      {OpKind::kDim, "dim", 1, 1, kEvery, {kAxis, kDType}, 0},

      {E::kAdd, "add", 2, 2, kNumbers, {}, 1},
      {E::kSub, "sub", 2, 2, kNumbers, {}, 1},
      {E::kMul, "mul", 2, 2, kNumbers, {}, 1},
      {E::kDiv, "div", 2, 2, kNumbers, {}, 8},
      {E::kFmod, "fmod", 2, 2, kReals, {}, 100},
      {E::kNeg, "neg", 1, 1, kNumbers, {}, 1},
      {E::kPow, "pow", 2, 2, kReals, {}, 80},
      {E::kAbs, "abs", 1, 1, kNumbers, {}, 1},
      {E::kSign, "sign", 1, 1, kReals, {}, 4},
      {E::kMinimum, "minimum", 2, 2, kOrdered, {}, 3},
      {E::kMaximum, "maximum", 2, 2, kOrdered, {}, 3},
      {E::kClamp, "clamp", 1, 1, kReals, {kMin, kMax}, 3},
      {E::kSqrt, "sqrt", 1, 1, kFloats, {}, 10},
      {E::kRsqrt, "rsqrt", 1, 1, kFloats, {}, 18},
      {E::kReciprocal, "reciprocal", 1, 1, kFloats, {}, 8},
      {E::kExp, "exp", 1, 1, kFloats | kComplexes, {}, 16},
      {E::kExpm1, "expm1", 1, 1, kFloats, {}, 22},
      {E::kLog, "log", 1, 1, kFloats, {}, 24},
      {E::kLog1p, "log1p", 1, 1, kFloats, {}, 30},
      {E::kSin, "sin", 1, 1, kFloats, {}, 35},
      {E::kCos, "cos", 1, 1, kFloats, {}, 35},
      {E::kTan, "tan", 1, 1, kFloats, {}, 45},
      {E::kTanh, "tanh", 1, 1, kFloats, {}, 30},
      {E::kErf, "erf", 1, 1, kFloats, {}, 30},
      {E::kFloor, "floor", 1, 1, kFloats, {}, 1},
      {E::kCeil, "ceil", 1, 1, kFloats, {}, 1},
      {E::kRound, "round", 1, 1, kFloats, {}, 1},
      {E::kRelu, "relu", 1, 1, kReals, {}, 1},
      {E::kLeakyRelu, "leaky_relu", 1, 1, kFloats, {kAlpha}, 3},
      {E::kSigmoid, "sigmoid", 1, 1, kFloats, {}, 28},
      {E::kSoftplus, "softplus", 1, 1, kFloats, {}, 45},
      {E::kGelu, "gelu", 1, 1, kFloats, {kApproximate}, 35},
      {E::kEq, "eq", 2, 2, kEvery, {}, 1},
      {E::kNe, "ne", 2, 2, kEvery, {}, 1},
      {E::kLt, "lt", 2, 2, kOrdered, {}, 1},
      {E::kLe, "le", 2, 2, kOrdered, {}, 1},
      {E::kGt, "gt", 2, 2, kOrdered, {}, 1},
      {E::kGe, "ge", 2, 2, kOrdered, {}, 1},
      {E::kIsNan, "is_nan", 1, 1, kOrdered, {}, 1},
      {E::kIsInf, "is_inf", 1, 1, kOrdered, {}, 2},
      {E::kAnd, "and", 2, 2, kOrdered, {}, 1},
      {E::kOr, "or", 2, 2, kOrdered, {}, 1},
      {E::kXor, "xor", 2, 2, kOrdered, {}, 1},
      {E::kNot, "not", 1, 1, kOrdered, {}, 1},
      {E::kWhere, "where", 3, 3, kEvery, {}, 1},
      {E::kCast, "cast", 1, 1, kEvery, {kDType}, 1},
      {E::kComplex, "complex", 2, 2, kFloats, {}, 0},
      {E::kReal, "real", 1, 1, kComplexes, {}, 0},
      {E::kImag, "imag", 1, 1, kComplexes, {}, 0},
      {E::kConj, "conj", 1, 1, kComplexes, {}, 1},

      {R::kSum, "reduce_sum", 1, 2, kEvery, reduction, 1},
      {R::kProd, "reduce_prod", 1, 2, kEvery, reduction, 1},
      {R::kMean, "reduce_mean", 1, 2, kEvery, reduction, 1},
      {R::kVariance, "reduce_variance", 1, 2, kOrdered, {kAxes, kKeepDims, kAccumulate, kDdof}, 4},
      {R::kMin, "reduce_min", 1, 2, kOrdered, reduction, 2},
      {R::kMax, "reduce_max", 1, 2, kOrdered, reduction, 2},
      {R::kLogSumExp, "reduce_logsumexp", 1, 2, kFloats, reduction, 20},
      {R::kAll, "reduce_all", 1, 2, kEvery, reduction, 1},
      {R::kAny, "reduce_any", 1, 2, kEvery, reduction, 1},
      {R::kCustom, "reduce", 1, 2, kEvery, {kAxes, kKeepDims, kAccumulate, kCombine, kIdentity}, 4},
      {R::kArgMax, "argmax", 1, 2, kOrdered, {kAxis, kKeepDims, kLast}, 4},
      {R::kArgMin, "argmin", 1, 2, kOrdered, {kAxis, kKeepDims, kLast}, 4},

      {Composite::kSoftmax, "softmax", 1, 2, kFloats, {kAxis}, 0},
      {Composite::kLogSoftmax, "log_softmax", 1, 2, kFloats, {kAxis}, 0},
      {Composite::kLayerNorm, "layer_norm", 3, 3, kFloats, {kAxis, kEpsilon}, 0},
      {Composite::kRmsNorm, "rms_norm", 2, 2, kFloats, {kAxis, kEpsilon}, 0},
      {Composite::kDot, "dot", 2, 2, kNumbers, {}, 0},
      {Composite::kMatmul, "matmul", 2, 2, kNumbers, {}, 0},
      {Composite::kSqueeze, "squeeze", 1, 1, kEvery, {kAxes}, 0},
      {Composite::kUnsqueeze, "unsqueeze", 1, 1, kEvery, {kAxes}, 0},

      {OpKind::kReshape, "reshape", 1, 1, kEvery, {kShape}, 0},
      {OpKind::kTranspose, "transpose", 1, 1, kEvery, {kPerm}, 0},
      {OpKind::kBroadcastTo, "broadcast_to", 1, 1, kEvery, {kShape}, 0},
      {OpKind::kSlice, "slice", 1, 1, kEvery, {kAxis, kStart, kStop, kStep}, 0},
      {OpKind::kConcat, "concat", 1, kUnlimited, kEvery, {kAxis}, 2},
      {OpKind::kGather, "gather", 2, 2, kEvery, {kAxis}, 4},
      {OpKind::kTakeAlongAxis, "take_along_axis", 2, 2, kEvery, {kAxis}, 16},
      {OpKind::kScatterAdd, "scatter_add", 2, 2, kFloats, {kAxis, kShape}, 32},

      {OpKind::kGrad, "grad", 2, 3, kFloats, {}, 0},
      {OpKind::kReduceGrad, "reduce_grad", 2, 3, kFloats, {kOf, kAxes, kKeepDims, kDdof}, 0},
      {OpKind::kStopGradient, "stop_gradient", 1, 1, kEvery, {}, 0},
  };
}

// Each kind's rows, which lie together in the order of their enum.
auto IndexKinds() {
  std::array<const OpInfo*, static_cast<int>(OpKind::kStopGradient) + 1> first_rows = {};
  for (const OpInfo& row : OpTable()) {
    const OpInfo*& first = first_rows[static_cast<int>(row.op.kind())];
    if (first == nullptr) first = &row;
  }
  return first_rows;
}

bool IsInternal(Op op) { return op == OpKind::kInput || op == OpKind::kScatterAdd; }

}  // namespace

absl::Span<const OpInfo> OpTable() {
  static const auto* const table = new std::vector<OpInfo>(MakeTable());
  return *table;
}

const OpInfo& Info(Op op) {
  static const auto first_rows = IndexKinds();
  return first_rows[static_cast<int>(op.kind())][op.member()];
}

bool Accepts(Op op, DType dtype) {
  const bool needs_full_width = op == ElementOp::kComplex || op == OpKind::kScatterAdd;
  if (needs_full_width && IsHalf(dtype)) return false;
  return (Info(op).dtypes & Bit(Info(dtype).kind)) != 0;
}

std::optional<Op> FindOp(absl::string_view name) {
  for (const OpInfo& row : OpTable()) {
    if (row.name == name && !IsInternal(row.op)) return row.op;
  }
  return std::nullopt;
}

std::vector<absl::string_view> OpNames() {
  std::vector<absl::string_view> names;
  for (const OpInfo& row : OpTable()) {
    if (!IsInternal(row.op)) names.push_back(row.name);
  }
  return names;
}

std::optional<ReduceKind> FindDifferentiableReduction(absl::string_view of) {
  for (const ReduceKind kind : kDifferentiableReductions) {
    if (ShortName(kind) == of) return kind;
  }
  return std::nullopt;
}

absl::string_view ShortName(ReduceKind kind) { return absl::StripPrefix(Name(kind), "reduce_"); }

DType AccumulatorType(DType dtype, const Attributes& reduction) {
  const DType* floor = reduction.Find<DType>(Attr::kAccumulate);
  if (floor == nullptr || *floor != DType::kF64) return ComputeType(dtype);
  if (IsComplex(dtype)) return DType::kC128;
  return IsFloat(dtype) ? DType::kF64 : dtype;
}

OperandRole RoleOf(Op op, int position) {
  const bool masks_second =
      op.kind() == OpKind::kReduce || op == Composite::kSoftmax || op == Composite::kLogSoftmax;
  if ((masks_second && position == 1) || (op == ElementOp::kWhere && position == 0) ||
      (op == OpKind::kReduceGrad && position == 2)) {
    return OperandRole::kCondition;
  }
  const bool indexes =
      op == OpKind::kGather || op == OpKind::kTakeAlongAxis || op == OpKind::kScatterAdd;
  return indexes && position == 1 ? OperandRole::kIndices : OperandRole::kData;
}

DType LiteralDType(Op op, int position, absl::Span<const std::optional<DType>> operands) {
  switch (RoleOf(op, position)) {
    case OperandRole::kCondition:
      return DType::kBool;
    case OperandRole::kIndices:
      return DType::kI64;
    case OperandRole::kData:
      break;
  }
  for (int i = 0; i < operands.size(); ++i) {
    const std::optional<DType>& dtype = operands[i];
    if (dtype && RoleOf(op, i) == OperandRole::kData) return *dtype;
  }
  return DType::kF32;
}

}  // namespace smelt
