#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/rules.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::Status CheckCombine(const Subgraph& combine, DType dtype) {
  if (combine == nullptr || combine->inputs.size() != 2 || combine->outputs.size() != 1) {
    return UserError(R"("combine" must have two inputs and one output)");
  }
  // Its code is repeated wherever lanes, blocks or chunks meet.
  constexpr int kMostCombineNodes = 100;
  if (combine->size() > kMostCombineNodes) {
    return absl::OutOfRangeError(absl::StrCat(R"("combine" may have )", kMostCombineNodes,
                                              " nodes at most; found ", combine->size()));
  }
  for (const Node& node : combine->nodes) {
    const OpKind kind = node.op.kind();
    if (kind != OpKind::kInput && kind != OpKind::kConstant && kind != OpKind::kElementwise) {
      return UserError(R"("combine" may hold only elementwise nodes; found )",
                       Describe("", node.origin));
    }
    if (node.type.rank() > 0) {
      return UserError(R"("combine" may hold only scalars; )", Describe("", node.origin), " is ",
                       ToString(node.type));
    }
  }
  for (const NodeId port :
       {combine->inputs[0].node, combine->inputs[1].node, combine->outputs[0].node}) {
    const Node& node = (*combine)[port];
    if (node.type.dtype == dtype) continue;
    return UserError(R"("combine" must take and give the operand's dtype, )", Name(dtype), "; ",
                     Describe("", node.origin), " is ", Name(node.type.dtype));
  }
  return absl::OkStatus();
}

absl::Status CheckOwnAttributes(ShapeContext& node, ReduceKind kind, DType dtype) {
  const DType* floor = node.attributes().Find<DType>(Attr::kAccumulate);
  if (floor != nullptr && (!IsFloat(*floor) || *floor == DType::kF16)) {
    return UserError(R"("accumulate" must be native, bf16, f32 or f64; found )", Name(*floor));
  }
  if (kind == ReduceKind::kVariance) return node.NonNegativeNumber(Attr::kDdof, 0).status();
  if (node.attributes().Has(Attr::kDdof)) return UserError(R"(only a variance has "ddof")");
  if (IsArgReduction(kind)) node.Default(Attr::kLast, false);
  if (kind != ReduceKind::kCustom) return absl::OkStatus();
  SMELT_ASSIGN_OR_RETURN(const Subgraph combine, node.Required<Subgraph>(Attr::kCombine));
  SMELT_RETURN_IF_ERROR(CheckCombine(combine, dtype));
  return node.Element(Attr::kIdentity, dtype);
}

absl::StatusOr<Axes> ReducedAxes(ShapeContext& node, int rank) {
  if (const auto* axis = node.attributes().Find<int64_t>(Attr::kAxis)) {
    node.attributes().Set(Attr::kAxes, Axes{*axis});
    node.attributes().Erase(Attr::kAxis);
  }
  node.Default(Attr::kAxes, AxisRange(0, rank));
  SMELT_ASSIGN_OR_RETURN(Axes axes, node.SortedAxes(rank));
  if (IsArgReduction(node.op()) && axes.size() != 1 && axes.size() != rank) {
    return UserError("expected one axis or all; found ", axes.size(), " of ", rank);
  }
  return axes;
}

// The type of a reduction of operand `data`. A mask, if there is one, is the operand after it.
absl::StatusOr<TensorType> ReductionType(ShapeContext& node, ReduceKind kind, int data) {
  const TensorType& x = node.operand(data);
  SMELT_RETURN_IF_ERROR(CheckOwnAttributes(node, kind, x.dtype));
  SMELT_ASSIGN_OR_RETURN(const Axes axes, ReducedAxes(node, x.rank()));
  if (node.operand_count() > data + 1) {
    SMELT_RETURN_IF_ERROR(node.BroadcastsTo(data + 1, "the mask", x.shape));
  } else if (kind == ReduceKind::kMin || kind == ReduceKind::kMax || IsArgReduction(kind)) {
    for (const int64_t axis : axes) {
      node.RequireAtMost(1, x.shape[axis], [&] {
        return absl::StrCat("axis ", axis, " of ", ToString(x),
                            " is empty, and an empty group has no extreme");
      });
    }
  }
  return TensorType{ReducedDType(kind, x.dtype),
                    ReducedShape(x.shape, axes, node.Default(Attr::kKeepDims, false))};
}

}  // namespace

DType ReducedDType(ReduceKind kind, DType data) {
  const bool inexact = IsFloat(data) || IsComplex(data);
  switch (kind) {
    case ReduceKind::kSum:
    case ReduceKind::kProd:
      if (inexact) return data;
      return IsUnsigned(data) ? DType::kU64 : DType::kI64;
    case ReduceKind::kMean:
    case ReduceKind::kVariance:
      return inexact ? data : DType::kF64;
    case ReduceKind::kAll:
    case ReduceKind::kAny:
      return DType::kBool;
    case ReduceKind::kArgMax:
    case ReduceKind::kArgMin:
      return DType::kI64;
    case ReduceKind::kMin:
    case ReduceKind::kMax:
    case ReduceKind::kLogSumExp:
    case ReduceKind::kCustom:
      break;
  }
  return data;
}

absl::StatusOr<TensorType> InferReduce(ShapeContext& node) {
  return ReductionType(node, node.op().reduce_kind(), 0);
}

absl::StatusOr<TensorType> InferScan(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_RETURN_IF_ERROR(node.Axis(x.rank(), -1).status());
  node.Default(Attr::kExclusive, false);
  node.Default(Attr::kReverse, false);
  return TensorType{ReducedDType(ReductionOf(node.op()), x.dtype), x.shape};
}

absl::StatusOr<TensorType> InferReduceGrad(ShapeContext& node) {
  const std::string of = node.Default<std::string>(Attr::kOf, "sum");
  const std::optional<ReduceKind> kind = FindDifferentiableReduction(of);
  if (!kind) {
    std::vector<absl::string_view> known;
    for (const ReduceKind other : kDifferentiableReductions) known.push_back(ShortName(other));
    return UserError(R"("of" must be one of )", absl::StrJoin(known, " "), "; found ", Quoted(of),
                     Suggestion(of, known));
  }
  SMELT_ASSIGN_OR_RETURN(const TensorType result, ReductionType(node, *kind, 1));
  SMELT_RETURN_IF_ERROR(node.BroadcastsTo(0, "dy", result.shape));
  return node.operand(1);
}

absl::StatusOr<TensorType> InferGrad(ShapeContext& node) {
  if (node.operand_count() > 2) {
    SMELT_RETURN_IF_ERROR(node.BroadcastsTo(2, "dy", node.operand(0).shape));
  }
  return node.operand(1);
}

}  // namespace smelt
