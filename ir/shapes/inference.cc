#include "ir/shapes/inference.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "ir/shapes/rules.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::Status CheckOperandCount(const Node& node) {
  const OpInfo& info = Info(node.op);
  const int count = static_cast<int>(node.operands.size());
  if (count >= info.min_operands && count <= info.max_operands) return absl::OkStatus();
  std::string expected = absl::StrCat(info.min_operands);
  if (info.max_operands > info.min_operands + 1) {
    expected += " or more";
  } else if (info.max_operands > info.min_operands) {
    absl::StrAppend(&expected, " or ", info.max_operands);
  }
  return UserError("expected ", expected, expected == "1" ? " input" : " inputs", "; found ",
                   count);
}

// Canonical forms and passes add attributes that files do not have.
bool MayHave(Op op, Attr attr) {
  constexpr std::array kOfSorts = {Attr::kNanFirst, Attr::kLast, Attr::kStart, Attr::kLength};
  return std::ranges::count(Info(op).attributes, attr) > 0 ||
         (IsArgReduction(op) && attr == Attr::kAxes) ||
         (op == OpKind::kSlice && attr == Attr::kLength) ||
         (op == ReduceKind::kSum && attr == Attr::kIsPrefix) ||
         (op.kind() == OpKind::kSort && std::ranges::count(kOfSorts, attr) > 0);
}

absl::Status CheckAttributeNames(const Node& node) {
  for (const auto& [attr, value] : node.attributes.entries()) {
    if (!MayHave(node.op, attr)) {
      std::vector<absl::string_view> known;
      for (const Attr other : Info(node.op).attributes) known.push_back(Name(other));
      return UserError("unknown attribute ", Quoted(Name(attr)), Suggestion(Name(attr), known));
    }
    if (value.index() != static_cast<size_t>(KindOf(attr))) {
      return UserError(Quoted(Name(attr)), " holds the wrong kind of value");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckDataType(Op op, DType dtype) {
  if (Accepts(op, dtype)) return absl::OkStatus();
  std::vector<absl::string_view> accepted;
  for (const DTypeInfo& info : kDTypes) {
    if (Accepts(op, info.dtype)) accepted.push_back(info.name);
  }
  return UserError("expected one of ", absl::StrJoin(accepted, " "), "; found ", Name(dtype),
                   " (convert it with \"cast\")");
}

absl::Status CheckOperandDTypes(const ShapeContext& node) {
  std::optional<DType> shared;
  for (int i = 0; i < node.operand_count(); ++i) {
    const DType dtype = node.operand(i).dtype;
    switch (RoleOf(node.op(), i)) {
      case OperandRole::kCondition:
        if (dtype == DType::kBool) break;
        return UserError("the ", node.op() == ElementOp::kWhere ? "condition" : "mask",
                         " must be bool; found ", Name(dtype), " (convert it with \"cast\")");
      case OperandRole::kIndices:
        if (IsInteger(dtype)) break;
        return UserError("the indices must be integers; found ", Name(dtype),
                         " (convert them with \"cast\")");
      case OperandRole::kData:
        SMELT_RETURN_IF_ERROR(CheckDataType(node.op(), dtype));
        // The variable of a gradient has a dtype of its own.
        if (node.op() == OpKind::kGrad && i == 1) break;
        if (shared && *shared != dtype) {
          return UserError("the operands must have one dtype; found ", Name(*shared), " and ",
                           Name(dtype), " (convert one with \"cast\")");
        }
        shared = dtype;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorType> ApplyRule(ShapeContext& node) {
  switch (node.op().kind()) {
    case OpKind::kInput:
      break;
    case OpKind::kConstant:
      return InferConstant(node);
    case OpKind::kIota:
      return InferIota(node);
    case OpKind::kDim:
      return InferDim(node);
    case OpKind::kElementwise:
      return InferElementwise(node);
    case OpKind::kReduce:
      return InferReduce(node);
    case OpKind::kComposite:
      return InferComposite(node);
    case OpKind::kReshape:
      return InferReshape(node);
    case OpKind::kTranspose:
      return InferTranspose(node);
    case OpKind::kBroadcastTo:
      return InferBroadcastTo(node);
    case OpKind::kSlice:
      return InferSlice(node);
    case OpKind::kConcat:
      return InferConcat(node);
    case OpKind::kGather:
      return InferGather(node);
    case OpKind::kTakeAlongAxis:
      return InferTakeAlongAxis(node);
    case OpKind::kScatter:
      return InferScatter(node);
    case OpKind::kScan:
      return InferScan(node);
    case OpKind::kSort:
      return InferSort(node);
    case OpKind::kPad:
      return InferPad(node);
    case OpKind::kWindow:
      return InferWindow(node);
    case OpKind::kShear:
      return InferShear(node);
    case OpKind::kGrad:
      return InferGrad(node);
    case OpKind::kReduceGrad:
      return InferReduceGrad(node);
    case OpKind::kStopGradient:
      return node.operand(0);
  }
  return UserError("an input must be among the graph's inputs");
}

}  // namespace

absl::Status InferType(const Graph& graph, Node& node, std::vector<Guard>* guards) {
  for (const NodeId operand : node.operands) {
    if (operand < 0 || operand >= graph.size()) return UserError("an operand is not in the graph");
  }
  SMELT_RETURN_IF_ERROR(CheckOperandCount(node));
  SMELT_RETURN_IF_ERROR(CheckAttributeNames(node));
  // Older releases can then read a graph that does not use it.
  if (!node.attributes.Holds(Attr::kSkipNan)) node.attributes.Erase(Attr::kSkipNan);
  ShapeContext context(graph, node, guards);
  SMELT_RETURN_IF_ERROR(CheckOperandDTypes(context));
  SMELT_ASSIGN_OR_RETURN(node.type, ApplyRule(context));
  return absl::OkStatus();
}

absl::Status CheckLimits(const TensorType& type) {
  if (type.rank() > kMaxRank) {
    return UserError("a tensor may have ", kMaxRank, " axes at most; found ", type.rank());
  }
  return CheckSizes(type);
}

absl::Status CheckSizes(const TensorType& type) {
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (!type.shape[axis].valid())
      return UserError("the size of axis ", axis, " ", type.shape[axis].fault());
  }
  // Zeros are skipped: an empty tensor's strides must fit too.
  Dim bytes = ByteSize(type.dtype);
  for (const Dim& dim : type.shape) {
    if (dim != 0) bytes *= dim;
  }
  if (bytes.valid()) return absl::OkStatus();
  return UserError(ToString(type), " is too large: its size ", bytes.fault());
}

bool AlwaysHolds(const Guard& guard) {
  if (guard.kind == Guard::Kind::kEqual) return guard.left == guard.right;
  return (guard.right - guard.left).IsNonNegative();
}

bool NeverHolds(const Guard& guard) {
  const Dim excess = guard.left - guard.right;
  if ((excess - 1).IsNonNegative()) return true;
  return guard.kind == Guard::Kind::kEqual && (-1 - excess).IsNonNegative();
}

std::string ConditionText(const Guard& guard) {
  return absl::StrCat(guard.left.ToString(),
                      guard.kind == Guard::Kind::kEqual ? " == " : " <= ", guard.right.ToString());
}

}  // namespace smelt
