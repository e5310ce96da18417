#include "ir/op.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>

#include "absl/strings/strip.h"

namespace smelt {
namespace {

constexpr DTypeKinds Bit(DTypeKind kind) { return 1U << static_cast<unsigned>(kind); }

constexpr DTypeKinds kFloats = Bit(DTypeKind::kFloat);
constexpr DTypeKinds kComplexes = Bit(DTypeKind::kComplex);
constexpr DTypeKinds kIntegers = Bit(DTypeKind::kSigned) | Bit(DTypeKind::kUnsigned);
constexpr DTypeKinds kBits = kIntegers | Bit(DTypeKind::kBool);
constexpr DTypeKinds kReals = kFloats | kIntegers;
constexpr DTypeKinds kNumbers = kReals | kComplexes;
constexpr DTypeKinds kOrdered = kReals | Bit(DTypeKind::kBool);
constexpr DTypeKinds kEvery = kOrdered | kComplexes;

constexpr int kUnlimited = std::numeric_limits<int>::max();

std::vector<OpInfo> SourcesAndElementwiseOps() {
  using enum Attr;
  using E = ElementOp;
  // clang-format off
  return {
      {OpKind::kInput, "input", 0, 0, kEvery, {}, 0, "Data that each run supplies"},
      {OpKind::kConstant, "constant", 0, 0, kEvery, {kDType, kShape, kValue}, 0,
       "A tensor, from `value` or from an .npy `file`"},
      {OpKind::kIota, "iota", 0, 0, kReals, {kDType, kShape, kAxis}, 2,
       "0, 1, 2, ... along `axis` (default 0) of `shape`"},
      {OpKind::kDim, "dim", 1, 1, kEvery, {kAxis, kDType}, 0,
       "The size of x on `axis`, as a scalar"},

      {E::kAdd, "add", 2, 2, kNumbers, {}, 1, "x + y"},
      {E::kSub, "sub", 2, 2, kNumbers, {}, 1, "x - y"},
      {E::kMul, "mul", 2, 2, kNumbers, {}, 1, "x * y"},
      {E::kDiv, "div", 2, 2, kNumbers, {}, 8,
       "x / y. For integers it rounds towards zero, and x / 0 is 0"},
      {E::kFmod, "fmod", 2, 2, kReals, {}, 100, "The remainder of x / y, with the sign of x"},
      {E::kNeg, "neg", 1, 1, kNumbers, {}, 1, "-x", kLinear},
      {E::kPow, "pow", 2, 2, kReals, {}, 80, "x to the power y", kApproximated},
      {E::kAbs, "abs", 1, 1, kNumbers, {}, 1, "The magnitude of x"},
      {E::kSign, "sign", 1, 1, kReals, {}, 4, "-1, 0 or 1"},
      {E::kMinimum, "minimum", 2, 2, kOrdered, {}, 3, "The lesser of x and y"},
      {E::kMaximum, "maximum", 2, 2, kOrdered, {}, 3, "The greater of x and y"},
      {E::kClamp, "clamp", 1, 1, kReals, {kMin, kMax}, 3, "x held between `min` and `max`"},
      {E::kSqrt, "sqrt", 1, 1, kFloats, {}, 10, "The square root of x"},
      {E::kRsqrt, "rsqrt", 1, 1, kFloats, {}, 18, "1 / sqrt(x)", kApproximated},
      {E::kReciprocal, "reciprocal", 1, 1, kFloats, {}, 8, "1 / x"},
      {E::kExp, "exp", 1, 1, kFloats | kComplexes, {}, 16, "e to the power x", kApproximated},
      {E::kExpm1, "expm1", 1, 1, kFloats, {}, 22, "exp(x) - 1, accurate near 0", kApproximated},
      {E::kLog, "log", 1, 1, kFloats, {}, 24, "The natural logarithm of x", kApproximated},
      {E::kLog1p, "log1p", 1, 1, kFloats, {}, 30, "log(1 + x), accurate near 0", kApproximated},
      {E::kSin, "sin", 1, 1, kFloats, {}, 35, "The sine of x, in radians", kApproximated},
      {E::kCos, "cos", 1, 1, kFloats, {}, 35, "The cosine of x, in radians", kApproximated},
      {E::kTan, "tan", 1, 1, kFloats, {}, 45, "The tangent of x, in radians", kApproximated},
      {E::kTanh, "tanh", 1, 1, kFloats, {}, 30, "The hyperbolic tangent of x", kApproximated},
      {E::kErf, "erf", 1, 1, kFloats, {}, 30, "The error function of x", kApproximated},
      {E::kFloor, "floor", 1, 1, kFloats, {}, 1, "x rounded down"},
      {E::kCeil, "ceil", 1, 1, kFloats, {}, 1, "x rounded up"},
      {E::kRound, "round", 1, 1, kFloats, {}, 1,
       "x rounded to the nearest whole number, ties to even"},
      {E::kRelu, "relu", 1, 1, kReals, {}, 1, "maximum(x, 0)"},
      {E::kLeakyRelu, "leaky_relu", 1, 1, kFloats, {kAlpha}, 3,
       "x, times `alpha` where it is negative"},
      {E::kSigmoid, "sigmoid", 1, 1, kFloats, {}, 28, "1 / (1 + exp(-x))", kApproximated},
      {E::kSoftplus, "softplus", 1, 1, kFloats, {}, 45, "log(1 + exp(x))", kApproximated},
      {E::kGelu, "gelu", 1, 1, kFloats, {kApproximate}, 35,
       "x times the normal distribution function of x", kApproximated},
      {E::kEq, "eq", 2, 2, kEvery, {}, 1, "x == y"},
      {E::kNe, "ne", 2, 2, kEvery, {}, 1, "x != y"},
      {E::kLt, "lt", 2, 2, kOrdered, {}, 1, "x < y"},
      {E::kLe, "le", 2, 2, kOrdered, {}, 1, "x <= y"},
      {E::kGt, "gt", 2, 2, kOrdered, {}, 1, "x > y"},
      {E::kGe, "ge", 2, 2, kOrdered, {}, 1, "x >= y"},
      {E::kIsNan, "is_nan", 1, 1, kOrdered, {}, 1, "Whether x is NaN"},
      {E::kIsInf, "is_inf", 1, 1, kOrdered, {}, 2, "Whether x is infinite"},
      {E::kAnd, "and", 2, 2, kOrdered, {}, 1, "Whether neither x nor y is zero"},
      {E::kOr, "or", 2, 2, kOrdered, {}, 1, "Whether x or y is not zero"},
      {E::kXor, "xor", 2, 2, kOrdered, {}, 1, "Whether exactly one of x and y is not zero"},
      {E::kNot, "not", 1, 1, kOrdered, {}, 1, "Whether x is zero"},
      {E::kWhere, "where", 3, 3, kEvery, {}, 1,
       "(condition, x, y): x where the condition holds, and y elsewhere"},
      {E::kCast, "cast", 1, 1, kEvery, {kDType}, 1, "x converted to `dtype`", kLinear},
      {E::kComplex, "complex", 2, 2, kFloats, {}, 0, "x + iy"},
      {E::kReal, "real", 1, 1, kComplexes, {}, 0, "The real part of x"},
      {E::kImag, "imag", 1, 1, kComplexes, {}, 0, "The imaginary part of x"},
      {E::kConj, "conj", 1, 1, kComplexes, {}, 1, "The complex conjugate of x"},
      {E::kAsin, "asin", 1, 1, kFloats, {}, 30, "The inverse sine of x, in radians", kApproximated},
      {E::kAcos, "acos", 1, 1, kFloats, {}, 30, "The inverse cosine of x, in radians", kApproximated},
      {E::kAtan, "atan", 1, 1, kFloats, {}, 36, "The inverse tangent of x, in radians", kApproximated},
      {E::kAtan2, "atan2", 2, 2, kFloats, {}, 42, "(y, x): the angle of the point (x, y), from -pi to pi", kApproximated},
      {E::kSinh, "sinh", 1, 1, kFloats, {}, 38, "The hyperbolic sine of x", kApproximated},
      {E::kCosh, "cosh", 1, 1, kFloats, {}, 32, "The hyperbolic cosine of x", kApproximated},
      {E::kAsinh, "asinh", 1, 1, kFloats, {}, 60, "The inverse hyperbolic sine of x", kApproximated},
      {E::kAcosh, "acosh", 1, 1, kFloats, {}, 50, "The inverse hyperbolic cosine of x", kApproximated},
      {E::kAtanh, "atanh", 1, 1, kFloats, {}, 44, "The inverse hyperbolic tangent of x", kApproximated},
      {E::kHypot, "hypot", 2, 2, kFloats, {}, 24, "sqrt(x^2 + y^2), safe from overflow", kApproximated},
      {E::kLog2, "log2", 1, 1, kFloats, {}, 24, "The logarithm of x to the base 2", kApproximated},
      {E::kLog10, "log10", 1, 1, kFloats, {}, 55, "The logarithm of x to the base 10", kApproximated},
      {E::kBitAnd, "bit_and", 2, 2, kBits, {}, 1, "The bits that are set in both x and y"},
      {E::kBitOr, "bit_or", 2, 2, kBits, {}, 1, "The bits that are set in x or y"},
      {E::kBitXor, "bit_xor", 2, 2, kBits, {}, 1, "The bits that differ between x and y"},
      {E::kBitNot, "bit_not", 1, 1, kBits, {}, 1, "x with each bit flipped"},
      {E::kShiftLeft, "shift_left", 2, 2, kIntegers, {}, 2, "x << y. A negative y, or one of the width or more, shifts all bits out"},
      {E::kShiftRight, "shift_right", 2, 2, kIntegers, {}, 2, "x >> y, which keeps the sign of x"},
      {E::kPopcount, "popcount", 1, 1, kIntegers, {}, 14, "The number of bits that are set in x"},
  };
  // clang-format on
}

std::vector<OpInfo> OtherOps() {
  using enum Attr;
  using R = ReduceKind;
  const std::vector<Attr> reduction = {kAxes, kKeepDims, kAccumulate, kSkipNan};
  const std::vector<Attr> scan = {kAxis, kExclusive, kReverse, kSkipNan};
  const std::vector<Attr> scatter = {kAxis, kShape, kNonNegative};
  const std::vector<Attr> grouped = {kAxis, kGroups, kSkipNan};
  // clang-format off
  return {
      {R::kSum, "reduce_sum", 1, 2, kEvery, reduction, 1, "(x, mask): the sum over `axes`",
       kCombining | kChaining | kLinear | kPaddable},
      {R::kProd, "reduce_prod", 1, 2, kEvery, reduction, 1, "(x, mask): the product over `axes`",
       kCombining | kChaining},
      {R::kMean, "reduce_mean", 1, 2, kEvery, reduction, 1, "(x, mask): the mean over `axes`",
       kCombining | kChaining | kLinear},
      {R::kVariance, "reduce_variance", 1, 2, kOrdered, {kAxes, kKeepDims, kAccumulate, kDdof, kSkipNan}, 4,
       "(x, mask): the variance over `axes`", kCombining},
      {R::kMin, "reduce_min", 1, 2, kOrdered, reduction, 2,
       "(x, mask): the least element over `axes`", kCombining | kChaining | kPicking},
      {R::kMax, "reduce_max", 1, 2, kOrdered, reduction, 2,
       "(x, mask): the greatest element over `axes`", kCombining | kChaining | kPicking},
      {R::kLogSumExp, "reduce_logsumexp", 1, 2, kFloats, reduction, 20,
       "(x, mask): log(sum(exp(x))) over `axes`, safe from overflow",
       kCombining | kChaining | kPaddable},
      {R::kAll, "reduce_all", 1, 2, kEvery, reduction, 1,
       "(x, mask): whether no element over `axes` is zero", kCombining | kChaining | kPicking},
      {R::kAny, "reduce_any", 1, 2, kEvery, reduction, 1,
       "(x, mask): whether some element over `axes` is not zero",
       kCombining | kChaining | kPicking},
      {R::kCustom, "reduce", 1, 2, kEvery, {kAxes, kKeepDims, kAccumulate, kCombine, kIdentity, kSkipNan}, 4,
       "(x, mask): the elements over `axes`, joined by `combine`", kCombining},
      {R::kArgMax, "argmax", 1, 2, kOrdered, {kAxis, kKeepDims, kLast, kSkipNan}, 4,
       "(x, mask): where the greatest element is, along `axis` or else over all", kCombining},
      {R::kArgMin, "argmin", 1, 2, kOrdered, {kAxis, kKeepDims, kLast, kSkipNan}, 4,
       "(x, mask): where the least element is, along `axis` or else over all", kCombining},

      {ScanKind::kSum, "scan_sum", 1, 1, kEvery, scan, 12, "The running sum along `axis` (default -1)", kLinear},
      {ScanKind::kProd, "scan_prod", 1, 1, kEvery, scan, 16, "The running product along `axis` (default -1)"},
      {ScanKind::kMin, "scan_min", 1, 1, kOrdered, scan, 12, "The running minimum along `axis` (default -1)", kPicking},
      {ScanKind::kMax, "scan_max", 1, 1, kOrdered, scan, 12, "The running maximum along `axis` (default -1)", kPicking},
      {ScanKind::kLogSumExp, "scan_logsumexp", 1, 1, kFloats, scan, 140, "The running log(sum(exp(x))) along `axis` (default -1)"},
      
      {ScatterKind::kAdd, "scatter_add", 2, 2, kReals, scatter, 32, "The sum of the updates at each index", kLinear | kIndexed | kCombining},
      {ScatterKind::kMin, "scatter_min", 2, 2, kReals, scatter, 32, "The least update at each index", kIndexed | kCombining | kPicking},
      {ScatterKind::kMax, "scatter_max", 2, 2, kReals, scatter, 32, "The greatest update at each index", kIndexed | kCombining | kPicking},
      
      {SortKind::kElements, "sort", 1, 1, kOrdered, {kAxis, kDescending}, 100, "x sorted along `axis` (default -1). NaN counts as the greatest", kCombining | kPicking},
      {SortKind::kIndices, "argsort", 1, 1, kOrdered, {kAxis, kDescending}, 100, "The indices that sort x along `axis` (default -1). Equal elements keep their order", kCombining},

      {Composite::kSoftmax, "softmax", 1, 2, kFloats, {kAxis}, 0,
       "(x, mask): exp(x) / sum(exp(x)) along `axis` (default -1)"},
      {Composite::kLogSoftmax, "log_softmax", 1, 2, kFloats, {kAxis}, 0,
       "(x, mask): the logarithm of softmax"},
      {Composite::kLayerNorm, "layer_norm", 3, 3, kFloats, {kAxis, kEpsilon}, 0,
       "(x, scale, bias): normalises to mean 0 and variance 1 from `axis` (default -1) on"},
      {Composite::kRmsNorm, "rms_norm", 2, 2, kFloats, {kAxis, kEpsilon}, 0,
       "(x, scale): divides by the root mean square from `axis` (default -1) on"},
      {Composite::kDot, "dot", 2, 2, kNumbers, {}, 0, "The inner product of two vectors"},
      {Composite::kMatmul, "matmul", 2, 2, kNumbers, {}, 0,
       "The product of matrices, as numpy.matmul"},
      {Composite::kSqueeze, "squeeze", 1, 1, kEvery, {kAxes, kStrict}, 0,
       "x without `axes`, which have size 1"},
      {Composite::kUnsqueeze, "unsqueeze", 1, 1, kEvery, {kAxes}, 0, "x with new `axes` of size 1"},
      {Composite::kEinsum, "einsum", 1, kUnlimited, kNumbers, {kEquation}, 0, "Sums of products, as numpy.einsum"},
      {Composite::kConvolution, "convolution", 2, 2, kNumbers, {kGroups, kBefore, kAfter, kSteps, kDilations}, 0,
       "(x, weights): x[batch, channel, ...] correlated with weights[out, channel / groups, ...]"},
      {Composite::kPool, "pool", 1, 1, kReals, {kAxes, kBefore, kAfter, kSizes, kSteps, kDilations, kReduction}, 0,
       "The max (default), min, mean or sum of each window, without its padding"},
      {Composite::kGatherPoints, "gather_points", 2, kUnlimited, kEvery, {kAxis}, 0,
       "(data, i, j, ...): data[i, j, ...], on the axes from `axis` (default 0) on", kIndexed},
      {Composite::kScatter, "scatter", 3, 3, kEvery, {kAxis, kReduction}, 0,
       "(data, indices, updates): data, with each update put at its index along `axis` (default 0)", kIndexed},
      {Composite::kTopK, "top_k", 1, 1, kOrdered, {kAxis, kK, kSmallest}, 0, "The `k` greatest elements along `axis` (default -1), best first"},
      {Composite::kArgTopK, "arg_top_k", 1, 1, kOrdered, {kAxis, kK, kSmallest}, 0, "Where those of top_k are"},
      {Composite::kMedian, "median", 1, 1, kOrdered, {kAxes, kKeepDims, kSkipNan}, 0, "The median over `axes`"},
      {Composite::kQuantile, "quantile", 1, 1, kReals, {kAxes, kKeepDims, kSkipNan, kQ}, 0, "The quantile `q` over `axes`, interpolated linearly"},
      {Composite::kSearchSorted, "searchsorted", 2, 2, kOrdered, {kRight}, 0, "(sorted, x): how many elements along the last axis of `sorted` come before x"},
      {Composite::kGroupSum, "group_sum", 2, 3, kEvery, grouped, 0, "(x, labels, mask): the sum for each label along `axis` (default 0)", kIndexed},
      {Composite::kGroupMean, "group_mean", 2, 3, kEvery, grouped, 0, "(x, labels, mask): the mean for each label", kIndexed},
      {Composite::kGroupVariance, "group_variance", 2, 3, kOrdered, {kAxis, kGroups, kSkipNan, kDdof}, 0, "(x, labels, mask): the variance for each label", kIndexed | kCombining},
      {Composite::kGroupMin, "group_min", 2, 3, kOrdered, grouped, 0, "(x, labels, mask): the least element for each label", kIndexed},
      {Composite::kGroupMax, "group_max", 2, 3, kOrdered, grouped, 0, "(x, labels, mask): the greatest element for each label", kIndexed},
      {Composite::kGroupCount, "group_count", 2, 3, kEvery, grouped, 0, "(x, labels, mask): the number of elements for each label", kIndexed},
      {Composite::kBin, "bin", 1, 1, kReals, {kMin, kMax, kBins}, 0, "Which of `bins` equal bins from `min` to `max` holds x. It is `bins` for none"},
      {Composite::kHistogram, "histogram", 1, 1, kReals, {kMin, kMax, kBins}, 0, "The number of elements in each such bin"},
      {Composite::kStretch, "stretch", 1, 1, kEvery, {kShape}, 0,
       "As broadcast_to, but a symbolic size that is 1 in some run broadcasts too"},

      {OpKind::kReshape, "reshape", 1, 1, kEvery, {kShape}, 0,
       "The elements of x in `shape`, of which one size may be -1", kLinear},
      {OpKind::kTranspose, "transpose", 1, 1, kEvery, {kPerm}, 0,
       "x with its axes in the order of `perm`", kLinear},
      {OpKind::kBroadcastTo, "broadcast_to", 1, 1, kEvery, {kShape}, 0,
       "x repeated to fill `shape`", kLinear},
      {OpKind::kSlice, "slice", 1, 1, kEvery, {kAxis, kStart, kStop, kStep}, 0,
       "Python's x[start:stop:step] on `axis` (default 0)", kLinear},
      {OpKind::kConcat, "concat", 1, kUnlimited, kEvery, {kAxis}, 2,
       "The operands joined along `axis` (default 0)"},
      {OpKind::kPad, "pad", 1, 1, kEvery, {kAxes, kBefore, kAfter, kMode, kFill}, 0, "x with more elements `before` and `after` it on `axes`"},
      {OpKind::kWindow, "window", 1, 1, kEvery, {kAxes, kSizes, kSteps, kDilations}, 0,
       "The sliding windows on `axes`. Their own axes come last", kLinear},
      {OpKind::kGather, "gather", 2, 2, kEvery, {kAxis}, 4,
       "(data, indices): numpy.take on `axis` (default 0)", kLinear | kIndexed},
      {OpKind::kTakeAlongAxis, "take_along_axis", 2, 2, kEvery, {kAxis}, 16,
       "(data, indices): numpy.take_along_axis on `axis` (default 0)", kLinear | kIndexed},
      {OpKind::kShear, "shear", 1, 1, kEvery, {kAxes, kDilations}, 0,
       "Each of `axes` starts further on at each index of one of the last axes", kLinear},
      {OpKind::kGrad, "grad", 2, 3, kFloats, {}, 0, "(y, x, dy): the gradient of sum(y * dy) by x"},
      {OpKind::kReduceGrad, "reduce_grad", 2, 3, kFloats, {kOf, kAxes, kKeepDims, kDdof}, 0,
       "(dy, x, mask): what the reduction `of` passes back to x"},
      {OpKind::kStopGradient, "stop_gradient", 1, 1, kEvery, {}, 0,
       "x, which grad treats as a constant"},
  };
  // clang-format on
}

std::vector<OpInfo> MakeTable() {
  std::vector<OpInfo> table = SourcesAndElementwiseOps();
  std::ranges::move(OtherOps(), std::back_inserter(table));
  return table;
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

bool IsInternal(Op op) {
  return op == OpKind::kInput || op.kind() == OpKind::kScatter || op == OpKind::kShear;
}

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
  const bool needs_full_width = op == ElementOp::kComplex || op.kind() == OpKind::kScatter;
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

ReduceKind ReductionOf(Op op) {
  using enum ReduceKind;
  constexpr std::array kOfScans = {kSum, kProd, kMin, kMax, kLogSumExp};
  constexpr std::array kOfScatters = {kSum, kMin, kMax};
  return op.kind() == OpKind::kScan ? kOfScans[op.member()] : kOfScatters[op.member()];
}

ElementOp JoiningOp(ReduceKind kind) {
  if (kind == ReduceKind::kMin) return ElementOp::kMinimum;
  if (kind == ReduceKind::kMax) return ElementOp::kMaximum;
  return kind == ReduceKind::kProd ? ElementOp::kMul : ElementOp::kAdd;
}

DType AccumulatorType(DType dtype, const Attributes& reduction) {
  const DType* floor = reduction.Find<DType>(Attr::kAccumulate);
  if (floor == nullptr || *floor != DType::kF64) return ComputeType(dtype);
  if (IsComplex(dtype)) return DType::kC128;
  return IsFloat(dtype) ? DType::kF64 : dtype;
}

OperandRole RoleOf(Op op, int position) {
  const bool masks_second =
      op.kind() == OpKind::kReduce || op == Composite::kSoftmax || op == Composite::kLogSoftmax;
  const bool masks_third =
      op == OpKind::kReduceGrad || std::ranges::count(Info(op).attributes, Attr::kGroups) > 0;
  if ((masks_second && position == 1) || (op == ElementOp::kWhere && position == 0) ||
      (masks_third && position == 2)) {
    return OperandRole::kCondition;
  }
  const bool indexes = op == Composite::kGatherPoints ? position > 0 : position == 1;
  return Is(op, kIndexed) && indexes ? OperandRole::kIndices : OperandRole::kData;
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
