#include "ir/interpreter/evaluate.h"

#include <utility>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/interpreter/element.h"
#include "ir/interpreter/reduce.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

class Evaluator {
 public:
  Evaluator(const Node& node, absl::Span<const Tensor> operands, Extents shape)
      : node_(node), operands_(operands), shape_(std::move(shape)) {}

  absl::StatusOr<Tensor> Iota() const {
    Extents line(shape_.size(), 1);
    line[axis()] = shape_[axis()];
    SMELT_ASSIGN_OR_RETURN(const Tensor result, Tensor::Allocate(node_.type.dtype, line));
    ElementCursor out(result);
    for (int64_t i = 0; i < line[axis()]; ++i) out.Write(i);
    return BroadcastView(result, shape_);
  }

  absl::StatusOr<Tensor> Elementwise() const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    std::vector<ElementCursor> cursors;
    for (const Tensor& operand : operands_) cursors.emplace_back(BroadcastView(operand, shape_));
    std::vector<Scalar> elements(cursors.size());
    ElementCursor out(result);
    for (int64_t left = result.size(); left > 0; --left) {
      for (int i = 0; i < cursors.size(); ++i) elements[i] = cursors[i].Read();
      out.Write(EvaluateElement(node_, elements));
    }
    return result;
  }

  absl::StatusOr<Tensor> Reduce() const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    EvaluateReduction(node_, operands_, result);
    return result;
  }

  absl::StatusOr<Tensor> Reshape() const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Tensor::WithLayout(operands_[0], Layout::kRowMajor));
    result.shape = shape_;
    result.strides = DenseStrides(result.dtype, shape_);
    return result;
  }

  absl::StatusOr<Tensor> Slice(const SymbolValues& symbols) const {
    SMELT_ASSIGN_OR_RETURN(const int64_t start,
                           symbols.Evaluate(node_.attributes.Get<Dim>(Attr::kStart)));
    return SlicedView(operands_[0], axis(), start, shape_[axis()],
                      node_.attributes.Get<int64_t>(Attr::kStep));
  }

  absl::StatusOr<Tensor> Concat() const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    int64_t start = 0;
    for (const Tensor& part : operands_) {
      CopyElements(part, SlicedView(result, axis(), start, part.shape[axis()], 1));
      start += part.shape[axis()];
    }
    return result;
  }

  absl::StatusOr<Tensor> Gather() const {
    // Both operands take the result's rank, and are then as take_along_axis has them.
    Tensor origins = operands_[0];
    Tensor indices = operands_[1];
    const int after = origins.rank() - static_cast<int>(axis()) - 1;
    origins.shape.erase(origins.shape.begin() + axis());
    origins.strides.erase(origins.strides.begin() + axis());
    origins.shape.insert(origins.shape.begin() + axis(), indices.rank(), 1);
    origins.strides.insert(origins.strides.begin() + axis(), indices.rank(), 0);
    indices.shape.insert(indices.shape.end(), after, 1);
    indices.strides.insert(indices.strides.end(), after, 0);
    return Take(origins, indices);
  }

  absl::StatusOr<Tensor> TakeAlongAxis() const {
    return Take(SlicedView(operands_[0], axis(), 0, 1, 1), operands_[1]);
  }

  absl::StatusOr<Tensor> ScatterAdd() const {
    const Tensor& updates = operands_[0];
    SMELT_ASSIGN_OR_RETURN(const Tensor sums, Tensor::Allocate(DType::kF64, shape_));
    ElementCursor origins(BroadcastView(SlicedView(sums, axis(), 0, 1, 1), updates.shape));
    ElementCursor indices(BroadcastView(operands_[1], updates.shape));
    ElementCursor terms(updates);
    for (int64_t left = updates.size(); left > 0; --left) {
      SMELT_ASSIGN_OR_RETURN(const int64_t offset, Offset(sums, indices.Read()));
      std::byte* const sum = origins.Next() + offset;
      StoreScalar(ToDouble(LoadScalar(DType::kF64, sum)) + ToDouble(terms.Read()), DType::kF64,
                  sum);
    }
    const Node cast{.op = ElementOp::kCast, .type = node_.type};
    return Evaluator(cast, {&sums, 1}, shape_).Elementwise();
  }

 private:
  int64_t axis() const { return node_.attributes.Get<int64_t>(Attr::kAxis); }
  absl::StatusOr<Tensor> Allocate() const { return Tensor::Allocate(node_.type.dtype, shape_); }

  // How many bytes along the axis of `data` the element at `index` lies.
  absl::StatusOr<int64_t> Offset(const TensorView& data, const Scalar& index) const {
    const int64_t size = data.shape[axis()];
    const int64_t position = std::get<int64_t>(Cast(index, DType::kI64));
    if (!Fits(index, DType::kI64) || position < -size || position >= size) {
      return UserError("index ", ToString(index, operands_[1].dtype), " is out of range for axis ",
                       axis(), " of size ", size);
    }
    return (position < 0 ? position + size : position) * data.strides[axis()];
  }

  // `first` is the data at index 0. It and `indices` broadcast to the result.
  absl::StatusOr<Tensor> Take(const Tensor& first, const Tensor& indices) const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    ElementCursor origins(BroadcastView(first, shape_));
    ElementCursor positions(BroadcastView(indices, shape_));
    ElementCursor out(result);
    for (int64_t left = result.size(); left > 0; --left) {
      SMELT_ASSIGN_OR_RETURN(const int64_t offset, Offset(operands_[0], positions.Read()));
      out.Write(LoadScalar(result.dtype, origins.Next() + offset));
    }
    return result;
  }

  const Node& node_;
  absl::Span<const Tensor> operands_;
  Extents shape_;
};

absl::StatusOr<Tensor> EvaluateDim(const Graph& graph, const Node& node,
                                   const SymbolValues& symbols) {
  const Dim& dim = graph[node.operands[0]].type.shape[node.attributes.Get<int64_t>(Attr::kAxis)];
  SMELT_ASSIGN_OR_RETURN(const int64_t size, symbols.Evaluate(dim));
  return Tensor::Filled(node.type.dtype, {}, size);
}

}  // namespace

absl::StatusOr<Tensor> EvaluateNode(const Graph& graph, const Node& node,
                                    absl::Span<const Tensor> operands,
                                    const SymbolValues& symbols) {
  SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(node.type.shape));
  SMELT_RETURN_IF_ERROR(CheckView({node.type.dtype, shape, Extents(shape.size(), 0)}));
  const Evaluator evaluator(node, operands, shape);
  switch (node.op.kind()) {
    case OpKind::kConstant:
      return BroadcastView(node.attributes.Get<Tensor>(Attr::kValue), shape);
    case OpKind::kIota:
      return evaluator.Iota();
    case OpKind::kDim:
      return EvaluateDim(graph, node, symbols);
    case OpKind::kElementwise:
      return evaluator.Elementwise();
    case OpKind::kReduce:
      return evaluator.Reduce();
    case OpKind::kReshape:
      return evaluator.Reshape();
    case OpKind::kTranspose:
      return TransposedView(operands[0], node.attributes.Get<Axes>(Attr::kPerm));
    case OpKind::kBroadcastTo:
    case OpKind::kStopGradient:
      return BroadcastView(operands[0], shape);
    case OpKind::kSlice:
      return evaluator.Slice(symbols);
    case OpKind::kConcat:
      return evaluator.Concat();
    case OpKind::kGather:
      return evaluator.Gather();
    case OpKind::kTakeAlongAxis:
      return evaluator.TakeAlongAxis();
    case OpKind::kScatterAdd:
      return evaluator.ScatterAdd();
    case OpKind::kInput:
    case OpKind::kComposite:
    case OpKind::kGrad:
    case OpKind::kReduceGrad:
      break;
  }
  return Bug(Name(node.op), " is not a primitive");
}

}  // namespace smelt
