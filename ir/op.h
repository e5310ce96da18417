#ifndef SMELT_IR_OP_H_
#define SMELT_IR_OP_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/attributes.h"
#include "ir/types/dtype.h"

namespace smelt {

// The ops on single elements. They have an enum of their own so that the switches that give their
// meaning list exactly these.
// clang-format off
enum class ElementOp : uint8_t {
  kAdd, kSub, kMul, kDiv, kFmod, kNeg, kPow, kAbs, kSign, kMinimum, kMaximum, kClamp,
  kSqrt, kRsqrt, kReciprocal, kExp, kExpm1, kLog, kLog1p, kSin, kCos, kTan, kTanh, kErf,
  kFloor, kCeil, kRound, kRelu, kLeakyRelu, kSigmoid, kSoftplus, kGelu,
  kEq, kNe, kLt, kLe, kGt, kGe, kIsNan, kIsInf, kAnd, kOr, kXor, kNot,
  kWhere, kCast, kComplex, kReal, kImag, kConj,
  kAsin, kAcos, kAtan, kAtan2, kSinh, kCosh, kAsinh, kAcosh, kAtanh, kHypot, kLog2, kLog10,
  kBitAnd, kBitOr, kBitXor, kBitNot, kShiftLeft, kShiftRight, kPopcount,
};

enum class ReduceKind : uint8_t {
  kSum, kProd, kMean, kVariance, kMin, kMax, kLogSumExp, kAll, kAny, kCustom, kArgMax, kArgMin,
};

enum class ScanKind : uint8_t { kSum, kProd, kMin, kMax, kLogSumExp };

// scatter(updates, indices) fills `shape` with the identity, and combines each update with the
// element at its index along `axis`. Only composites and gradients make it.
enum class ScatterKind : uint8_t { kAdd, kMin, kMax };

// Each gives the places of the sorted order from `start` on, and `length` of them. A place beyond
// the axis has the index -1, and the element that would come last.
enum class SortKind : uint8_t { kElements, kIndices };

// Ops that exist only until ExpandComposites rewrites them as others.
enum class Composite : uint8_t {
  kSoftmax, kLogSoftmax, kLayerNorm, kRmsNorm, kDot, kMatmul, kSqueeze, kUnsqueeze,
  kEinsum, kConvolution, kPool, kGatherPoints, kScatter,
  kTopK, kArgTopK, kMedian, kQuantile, kSearchSorted,
  kGroupSum, kGroupMean, kGroupVariance, kGroupMin, kGroupMax, kGroupCount, kBin, kHistogram, kStretch,
};

enum class OpKind : uint8_t {
  kInput, kConstant, kIota, kDim,
  kElementwise, kReduce, kScan, kScatter, kSort, kComposite,
  kReshape, kTranspose, kBroadcastTo, kSlice, kConcat, kPad, kWindow, kGather, kTakeAlongAxis,
  // shear(x)[i, k] is x[i + k * dilation, k]: a window whose own axes, the last ones, x has already.
  // Only the gradient of a window makes it.
  kShear,
  // None of these is left after the graph passes.
  kGrad, kReduceGrad, kStopGradient,
};
// clang-format on

// A kind and, for the kinds that are families, which member. Converts from each of the enums.
class Op {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Op(OpKind kind) : kind_(kind) {}
  constexpr Op(ElementOp op) : kind_(OpKind::kElementwise), member_(static_cast<uint8_t>(op)) {}
  constexpr Op(ReduceKind op) : kind_(OpKind::kReduce), member_(static_cast<uint8_t>(op)) {}
  constexpr Op(ScanKind op) : kind_(OpKind::kScan), member_(static_cast<uint8_t>(op)) {}
  constexpr Op(ScatterKind op) : kind_(OpKind::kScatter), member_(static_cast<uint8_t>(op)) {}
  constexpr Op(SortKind op) : kind_(OpKind::kSort), member_(static_cast<uint8_t>(op)) {}
  constexpr Op(Composite op) : kind_(OpKind::kComposite), member_(static_cast<uint8_t>(op)) {}
  // NOLINTEND(google-explicit-constructor)

  constexpr OpKind kind() const { return kind_; }
  constexpr int member() const { return member_; }
  constexpr ElementOp element_op() const { return static_cast<ElementOp>(member_); }
  constexpr ReduceKind reduce_kind() const { return static_cast<ReduceKind>(member_); }
  constexpr Composite composite() const { return static_cast<Composite>(member_); }

  friend constexpr bool operator==(Op, Op) = default;
  template <typename H>
  friend H AbslHashValue(H state, Op op) {
    return H::combine(std::move(state), op.kind_, op.member_);
  }

 private:
  OpKind kind_;
  uint8_t member_ = 0;
};

// A set of DTypeKind, one bit each.
using DTypeKinds = uint8_t;

// What passes need to know of an op, one bit each. It spares each of them a list of ops.
enum OpTrait : uint8_t {
  // Compiled code is within a few ulp of the exact result, and not always the nearest to it.
  kApproximated = 1 << 0,
  // Scaling its first operand scales its result.
  kLinear = 1 << 1,
  // Its second operand holds indices, and those of gather_points after it too.
  kIndexed = 1 << 2,
  // A result gathers up any number of the first operand's elements.
  kCombining = 1 << 3,
  // Reducing its results again gives what one reduction over all the axes would.
  kChaining = 1 << 4,
  // Its result is one of the elements, or their truth, so nothing is rounded.
  kPicking = 1 << 5,
  // Some value changes nothing when it is appended to the elements.
  kPaddable = 1 << 6,
};

// A row of the op table.
struct OpInfo {
  Op op;
  absl::string_view name;
  int min_operands;
  int max_operands;
  // Of the data operands: not of masks, conditions or indices.
  DTypeKinds dtypes;
  // Those that a graph file may give.
  std::vector<Attr> attributes;
  // Roughly the vector instructions that it takes on f32. Fusion weighs recomputing by it.
  int cost;
  // What it computes, after its operands' names if they are not x and y.
  absl::string_view summary;
  int traits = 0;
};

absl::Span<const OpInfo> OpTable();
const OpInfo& Info(Op op);
inline absl::string_view Name(Op op) { return Info(op).name; }
inline bool Is(Op op, OpTrait trait) { return (Info(op).traits & trait) != 0; }
bool Accepts(Op op, DType dtype);

// The op that a graph file means by `name`.
std::optional<Op> FindOp(absl::string_view name);
// Every name that FindOp knows.
std::vector<absl::string_view> OpNames();

inline constexpr std::array kDifferentiableReductions = {
    ReduceKind::kSum, ReduceKind::kMean,     ReduceKind::kProd,     ReduceKind::kMin,
    ReduceKind::kMax, ReduceKind::kVariance, ReduceKind::kLogSumExp};

// The reduction that reduce_grad's `of` names, and the reverse.
std::optional<ReduceKind> FindDifferentiableReduction(absl::string_view of);
absl::string_view ShortName(ReduceKind kind);

// What a scan or a scatter combines its elements by.
ReduceKind ReductionOf(Op op);

// The elementwise op that joins two results of a sum, a product, a minimum or a maximum.
ElementOp JoiningOp(ReduceKind kind);

constexpr bool IsArgReduction(Op op) {
  return op == ReduceKind::kArgMax || op == ReduceKind::kArgMin;
}

// The least dtype in which a reduction with these attributes may hold a running value of `dtype`.
DType AccumulatorType(DType dtype, const Attributes& reduction);

// Data operands share one dtype. Conditions, masks included, are bool; indices are any integers.
enum class OperandRole : uint8_t { kData, kCondition, kIndices };
OperandRole RoleOf(Op op, int position);

// The dtype that a bare number takes at `position` among the operands of `op`. `operands` holds
// the dtype of each operand, or nothing where it is a bare number.
DType LiteralDType(Op op, int position, absl::Span<const std::optional<DType>> operands);

inline bool IsView(Op op) {
  return op == OpKind::kReshape || op == OpKind::kTranspose || op == OpKind::kBroadcastTo;
}

}  // namespace smelt

#endif  // SMELT_IR_OP_H_
