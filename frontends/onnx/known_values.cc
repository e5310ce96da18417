#include "frontends/onnx/known_values.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "frontends/onnx/known_reals.h"
#include "ir/interpreter/element.h"
#include "ir/interpreter/evaluate.h"

namespace smelt::onnx_import {
namespace {

using Elements = std::vector<KnownElement>;

// A list of sizes for Split may be this long. Each node takes time for each element.
constexpr int64_t kMostElements = 1024;

std::optional<Extents> SmallShape(const TensorType& type) {
  const std::optional<int64_t> count = ElementCount(type.shape).constant();
  if (!count || *count > kMostElements) return std::nullopt;
  absl::StatusOr<Extents> shape = SymbolValues().Evaluate(type.shape);
  return shape.ok() ? std::optional(*std::move(shape)) : std::nullopt;
}

KnownElement ElementOf(const Dim& dim, DType dtype) {
  if (const std::optional<int64_t> number = dim.constant()) return Cast(*number, dtype);
  return dim;
}

Dim Below(const Dim& a, const Dim& b) { return Min(Max(b - a, 0), 1); }
Dim Differs(const Dim& a, const Dim& b) { return Below(a, b) + Below(b, a); }

// Rounded towards zero.
Dim Quotient(const Dim& a, const Dim& b) {
  if (b.IsNonNegative()) return (Max(a, 0) / b) - (Max(0 - a, 0) / b);
  if ((0 - b).IsNonNegative()) return 0 - Quotient(a, 0 - b);
  const Dim magnitude = Max(b, 0 - b);
  return ((Max(a, 0) / magnitude) - (Max(0 - a, 0) / magnitude)) * (1 - (2 * Below(b, 0)));
}

std::optional<Dim> WholePower(const Dim& base, const Dim& exponent) {
  constexpr int64_t kHighestExponent = 8;
  const int64_t count = exponent.constant().value_or(-1);
  if (count < 0 || count > kHighestExponent) return std::nullopt;
  Dim power = 1;
  for (int64_t i = 0; i < count; ++i) power *= base;
  return power;
}

// Nothing if Dim cannot say it. A bool is 0 or 1.
std::optional<Dim> ApplyToDims(const Node& node, absl::Span<const Dim> operands) {
  using enum ElementOp;
  const Dim& a = operands.front();
  const Dim& b = operands.back();
  const ElementOp op = node.op.element_op();
  const DType dtype = node.type.dtype;
  if (op == kCast && dtype == DType::kBool) return Differs(a, 0);
  // Sizes are taken to fit in 32 bits, where a model says so.
  if (dtype != DType::kBool && (ByteSize(dtype) < 4 || IsComplex(dtype))) return std::nullopt;
  if (op == kCast || op == kFloor || op == kCeil || op == kRound) return a;
  if (op == kAdd) return a + b;
  if (op == kSub) return a - b;
  if (op == kMul || op == kAnd) return a * b;
  if (op == kDiv && IsInteger(dtype)) return Quotient(a, b);
  if (op == kFmod) return a - (b * Quotient(a, b));
  if (op == kPow) return WholePower(a, b);
  if (op == kSign) return Below(0, a) - Below(a, 0);
  if (op == kNeg) return 0 - a;
  if (op == kAbs) return Max(a, 0 - a);
  if (op == kMinimum) return Min(a, b);
  if (op == kMaximum || op == kOr) return Max(a, b);
  if (op == kRelu) return Max(a, 0);
  if (op == kEq) return 1 - Differs(a, b);
  if (op == kNe || op == kXor) return Differs(a, b);
  if (op == kLt) return Below(a, b);
  if (op == kGt) return Below(b, a);
  if (op == kLe) return 1 - Below(b, a);
  if (op == kGe) return 1 - Below(a, b);
  if (op == kNot) return 1 - a;
  if (op == kWhere) return (a * operands[1]) + ((1 - a) * b);
  return std::nullopt;
}

// Whether the result's bits follow from the operands' bits, whatever multiple of 2^32 or 2^64 was
// lost when those wrapped.
bool IgnoresWrapping(const Node& node, DType operands) {
  using enum ElementOp;
  const DType dtype = node.type.dtype;
  if (node.op == kCast) return IsInteger(dtype) && ByteSize(dtype) <= ByteSize(operands);
  return node.op == kAdd || node.op == kSub || node.op == kMul;
}

// An unsigned difference of sizes, such as n - 5, is kept unwrapped until its value counts.
std::optional<Dim> ValueFor(const Node& node, const KnownElement& operand, DType dtype) {
  constexpr int64_t kPeriodOfU32 = int64_t{1} << 32;
  std::optional<Dim> dim = AsDim(operand);
  if (!dim || !IsUnsigned(dtype) || dim->IsNonNegative() || IgnoresWrapping(node, dtype))
    return dim;
  if (dtype != DType::kU32) return std::nullopt;
  return *dim - (*dim / kPeriodOfU32 * kPeriodOfU32);
}

// `dtype` is that of the first operand.
std::optional<KnownElement> ApplyToElements(const Node& node, const Elements& operands,
                                            DType dtype) {
  std::vector<Scalar> numbers;
  std::vector<Dim> dims;
  for (const KnownElement& operand : operands) {
    if (const auto* number = std::get_if<Scalar>(&operand)) numbers.push_back(*number);
    if (const std::optional<Dim> dim = ValueFor(node, operand, dtype)) dims.push_back(*dim);
  }
  if (numbers.size() == operands.size()) return EvaluateElement(node, numbers);
  const std::optional<Dim> result =
      dims.size() == operands.size() ? ApplyToDims(node, dims) : std::nullopt;
  if (!result) return ApplyToReals(node, operands, dtype);
  if (!result->valid()) return std::nullopt;
  return ElementOf(*result, node.type.dtype);
}

class Worker {
 public:
  Worker(const Graph& graph, const Node& node, absl::Span<const KnownValue> known)
      : graph_(graph), node_(node), known_(known) {}

  KnownValue Elementwise() const {
    const Node spread = {OpKind::kBroadcastTo, {}, {{Attr::kShape, node_.type.shape}}, node_.type};
    std::vector<Elements> operands;
    for (const NodeId operand : node_.operands) {
      KnownValue elements = Moved(spread, {operand});
      if (!elements) return std::nullopt;
      operands.push_back(*std::move(elements));
    }
    Elements result;
    for (size_t i = 0; i < operands.front().size(); ++i) {
      Elements arguments;
      for (const Elements& operand : operands) arguments.push_back(operand[i]);
      const std::optional<KnownElement> element = ApplyToElements(node_, arguments, OperandType());
      if (!element) return std::nullopt;
      result.push_back(*element);
    }
    return result;
  }

  // Of a whole list of sizes.
  KnownValue Reduction() const {
    constexpr std::array<std::pair<ReduceKind, ElementOp>, 4> kSteps = {
        {{ReduceKind::kSum, ElementOp::kAdd},
         {ReduceKind::kProd, ElementOp::kMul},
         {ReduceKind::kMin, ElementOp::kMinimum},
         {ReduceKind::kMax, ElementOp::kMaximum}}};
    const auto step =
        std::ranges::find(kSteps, node_.op.reduce_kind(), &std::pair<ReduceKind, ElementOp>::first);
    const Elements& elements = *known_[node_.operands.front()];
    // A total of halves rounds once, and not at each step.
    if (step == kSteps.end() || node_.operands.size() > 1 || elements.empty() ||
        IsHalf(node_.type.dtype) || ElementCount(node_.type.shape) != 1)
      return Evaluated();
    std::optional<KnownElement> total = elements.front();
    for (size_t i = 1; total && i < elements.size(); ++i)
      total =
          ApplyToElements({step->second, {}, {}, node_.type}, {*total, elements[i]}, OperandType());
    return total ? KnownValue({*total}) : std::nullopt;
  }

  // For a node that only moves elements: the interpreter moves their positions.
  KnownValue Moved(Node node, const std::vector<NodeId>& operands) const {
    Elements all;
    std::vector<Tensor> tensors;
    for (int i = 0; i < std::ssize(operands); ++i) {
      Elements elements = *known_[operands[i]];
      if (RoleOf(node.op, i) == OperandRole::kData) {
        for (KnownElement& element : elements) {
          all.push_back(element);
          element = Scalar(std::ssize(all) - 1);
        }
      }
      std::optional<Tensor> tensor =
          TensorOf({DType::kI64, graph_[operands[i]].type.shape}, elements);
      if (!tensor) return std::nullopt;
      tensors.push_back(*std::move(tensor));
    }
    node.type.dtype = DType::kI64;
    KnownValue result = Evaluated(node, tensors);
    if (!result) return std::nullopt;
    for (KnownElement& element : *result)
      element = all[std::get<int64_t>(std::get<Scalar>(element))];
    return result;
  }

  // For a node whose operands hold no symbol.
  KnownValue Evaluated() const {
    std::vector<Tensor> tensors;
    for (const NodeId operand : node_.operands) {
      std::optional<Tensor> tensor = TensorOf(graph_[operand].type, *known_[operand]);
      if (!tensor) return std::nullopt;
      tensors.push_back(*std::move(tensor));
    }
    return Evaluated(node_, tensors);
  }

 private:
  DType OperandType() const { return graph_[node_.operands.front()].type.dtype; }

  static std::optional<Tensor> TensorOf(const TensorType& type, const Elements& elements) {
    const std::optional<Extents> shape = SmallShape(type);
    if (!shape) return std::nullopt;
    const absl::StatusOr<Tensor> tensor = Tensor::Allocate(type.dtype, *shape);
    if (!tensor.ok()) return std::nullopt;
    for (int64_t i = 0; i < tensor->size(); ++i) {
      const auto* number = std::get_if<Scalar>(&elements[i]);
      if (number == nullptr) return std::nullopt;
      tensor->Set(i, *number);
    }
    return *tensor;
  }

  // A bad index is for the run to report.
  KnownValue Evaluated(const Node& node, absl::Span<const Tensor> operands) const {
    const absl::StatusOr<Tensor> value = EvaluateNode(graph_, node, operands, SymbolValues());
    if (!value.ok()) return std::nullopt;
    Elements elements;
    for (int64_t i = 0; i < value->size(); ++i) elements.emplace_back(value->Get(i));
    return elements;
  }

  const Graph& graph_;
  const Node& node_;
  absl::Span<const KnownValue> known_;
};

}  // namespace

KnownValue WorkOut(const Graph& graph, NodeId id, absl::Span<const KnownValue> known) {
  const Node& node = graph[id];
  if (!SmallShape(node.type)) return std::nullopt;
  if (ElementCount(node.type.shape) == 0) return Elements();
  if (node.op == OpKind::kDim) {
    const Shape& shape = graph[node.operands.front()].type.shape;
    return Elements{ElementOf(shape[node.attributes.Get<int64_t>(Attr::kAxis)], node.type.dtype)};
  }
  if (!std::ranges::all_of(node.operands,
                           [&](NodeId operand) { return known[operand].has_value(); }))
    return std::nullopt;
  const Worker worker(graph, node, known);
  switch (node.op.kind()) {
    case OpKind::kConstant:
    case OpKind::kIota:
      return worker.Evaluated();
    case OpKind::kElementwise:
      return worker.Elementwise();
    case OpKind::kReduce:
      return worker.Reduction();
    case OpKind::kReshape:
    case OpKind::kTranspose:
    case OpKind::kBroadcastTo:
    case OpKind::kSlice:
    case OpKind::kConcat:
    case OpKind::kGather:
    case OpKind::kTakeAlongAxis:
      return worker.Moved(node, node.operands);
    case OpKind::kComposite:
      if (node.op == Composite::kSqueeze || node.op == Composite::kUnsqueeze)
        return known[node.operands.front()];
      break;
    case OpKind::kInput:
    case OpKind::kDim:
    case OpKind::kScatter:
    case OpKind::kScan:
    case OpKind::kSort:
    case OpKind::kPad:
    case OpKind::kWindow:
    case OpKind::kShear:
    case OpKind::kGrad:
    case OpKind::kReduceGrad:
    case OpKind::kStopGradient:
      break;
  }
  return std::nullopt;
}

std::optional<Dim> AsDim(const KnownElement& element) {
  const auto* number = std::get_if<Scalar>(&element);
  if (const auto* whole = std::get_if<Dim>(&element)) return *whole;
  if (number == nullptr || !Fits(*number, DType::kI64)) return std::nullopt;
  return std::get<int64_t>(Cast(*number, DType::kI64));
}

}  // namespace smelt::onnx_import
