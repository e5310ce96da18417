#include <limits>
#include <string>

#include "ir/shapes/rules.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

constexpr double kDefaultAlpha = 0.01;

absl::Status CheckClampBound(ShapeContext& node, Attr attr, DType dtype) {
  const Scalar* bound = node.attributes().Find<Scalar>(attr);
  if (bound == nullptr) return absl::OkStatus();
  // A bound beyond an integer's range, on its own side, clamps nothing, as the extreme does.
  const double outwards = attr == Attr::kMin ? -1 : 1;
  const Scalar extreme = Cast(outwards * std::numeric_limits<double>::infinity(), dtype);
  if (outwards * ToDouble(*bound) > outwards * ToDouble(extreme)) {
    node.attributes().Set(attr, extreme);
  }
  return node.Element(attr, dtype);
}

absl::Status CheckAttributes(ShapeContext& node, DType dtype) {
  if (node.op() == ElementOp::kClamp) {
    if (node.attributes().entries().empty()) return UserError(R"(expected "min", "max" or both)");
    SMELT_RETURN_IF_ERROR(CheckClampBound(node, Attr::kMin, dtype));
    return CheckClampBound(node, Attr::kMax, dtype);
  }
  if (node.op() == ElementOp::kLeakyRelu) {
    return node.FiniteNumber(Attr::kAlpha, kDefaultAlpha).status();
  }
  if (node.op() == ElementOp::kGelu) {
    const std::string form = node.Default<std::string>(Attr::kApproximate, "none");
    if (form != "none" && form != "tanh") {
      return UserError(R"("approximate" must be "none" or "tanh"; found )", Quoted(form));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<DType> ResultDType(ShapeContext& node, DType data) {
  using enum ElementOp;
  const ElementOp op = node.op().element_op();
  for (const ElementOp test :
       {kEq, kNe, kLt, kLe, kGt, kGe, kIsNan, kIsInf, kAnd, kOr, kXor, kNot}) {
    if (op == test) return DType::kBool;
  }

  if (op == kCast) return node.Required<DType>(Attr::kDType);
  if (op == kComplex) return data == DType::kF32 ? DType::kC64 : DType::kC128;
  return op == kAbs || op == kReal || op == kImag ? RealPart(data) : data;
}

}  // namespace

absl::StatusOr<TensorType> InferElementwise(ShapeContext& node) {
  const int last = node.operand_count() - 1;
  const DType data = node.operand(last).dtype;
  SMELT_RETURN_IF_ERROR(CheckAttributes(node, data));
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(type.dtype, ResultDType(node, data));
  // Of three operands, a message must name the two that clash.
  for (int i = 0; last > 1 && i < last; ++i) {
    SMELT_RETURN_IF_ERROR(
        node.Broadcast(node.operand(i).shape, node.operand(last).shape, i, last).status());
  }
  for (int i = 1; i <= last; ++i) {
    SMELT_ASSIGN_OR_RETURN(type.shape, node.Broadcast(type.shape, node.operand(i).shape, i - 1, i));
  }
  return type;
}

}  // namespace smelt
