#include "ir/interpreter/evaluate.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/interpreter/element.h"
#include "ir/interpreter/lines.h"
#include "ir/interpreter/reduce.h"
#include "ir/shapes/border.h"
#include "ir/shapes/ordering.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// Where the element at `index` of a padded axis comes from, counted from the first of its `size`.
int64_t SourceOfPadding(int64_t index, int64_t size, Border border) {
  const auto wrapped = [&](int64_t period) { return ((index % period) + period) % period; };
  switch (border) {
    case Border::kConstant:
      break;
    case Border::kEdge:
      return std::clamp<int64_t>(index, 0, size - 1);
    case Border::kReflect:
      return size == 1 ? 0 : size - 1 - std::abs(wrapped(2 * (size - 1)) - (size - 1));
    case Border::kSymmetric:
      return std::min(wrapped(2 * size), (2 * size) - 1 - wrapped(2 * size));
    case Border::kWrap:
      return wrapped(size);
  }
  return index;
}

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

  absl::StatusOr<Tensor> Scatter() const {
    const Tensor& updates = operands_[0];
    const ReduceKind kind = ReductionOf(node_.op);
    const Node step{.op = JoiningOp(kind),
                    .type = {IsFloat(updates.dtype) ? DType::kF64 : updates.dtype}};
    const DType dtype = step.type.dtype;
    SMELT_ASSIGN_OR_RETURN(const Tensor totals,
                           Tensor::CopyOf(Tensor::Filled(
                               dtype, shape_, EmptyReduction({.op = kind, .type = step.type}))));
    ElementCursor origins(BroadcastView(SlicedView(totals, axis(), 0, 1, 1), updates.shape));
    ElementCursor indices(BroadcastView(operands_[1], updates.shape));
    ElementCursor terms(updates);
    for (int64_t left = updates.size(); left > 0; --left) {
      SMELT_ASSIGN_OR_RETURN(const int64_t offset, Offset(totals, indices.Read()));
      std::byte* const total = origins.Next() + offset;
      StoreScalar(EvaluateElement(step, {LoadScalar(dtype, total), terms.Read()}), dtype, total);
    }
    const Node cast{.op = ElementOp::kCast, .type = node_.type};
    return Evaluator(cast, {&totals, 1}, shape_).Elementwise();
  }

  absl::StatusOr<Tensor> Scan() const {
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    EvaluateScan(node_, operands_[0], result);
    return result;
  }

  absl::StatusOr<Tensor> Sort(const SymbolValues& symbols) const {
    SMELT_ASSIGN_OR_RETURN(const int64_t start, symbols.Evaluate(FirstPlace(node_.attributes)));
    SMELT_ASSIGN_OR_RETURN(Tensor result, Allocate());
    EvaluateSort(node_, operands_[0], start, result);
    return result;
  }

  absl::StatusOr<Tensor> Pad(const SymbolValues& symbols) const {
    SMELT_ASSIGN_OR_RETURN(const Extents before,
                           symbols.Evaluate(node_.attributes.Get<Shape>(Attr::kBefore)));
    const Axes& axes = node_.attributes.Get<Axes>(Attr::kAxes);
    const Border border = BorderOf(node_.attributes);
    const Tensor& x = operands_[0];
    SMELT_ASSIGN_OR_RETURN(Tensor result,
                           border == Border::kConstant
                               ? Tensor::CopyOf(Tensor::Filled(
                                     x.dtype, shape_, node_.attributes.Get<Scalar>(Attr::kFill)))
                               : Allocate());
    if (x.size() == 0) return result;
    Tensor known = result;
    for (size_t i = 0; i < axes.size(); ++i)
      known = SlicedView(known, axes[i], before[i], x.shape[axes[i]], 1);
    CopyElements(x, known);
    // Each axis in turn extends what is known so far.
    for (size_t i = 0; i < axes.size() && border != Border::kConstant; ++i) {
      const int64_t axis = axes[i];
      known = SlicedView(known, axis, -before[i], shape_[axis], 1);
      for (int64_t place = 0; place < shape_[axis]; ++place) {
        const int64_t source =
            before[i] + SourceOfPadding(place - before[i], x.shape[axis], border);
        if (source != place)
          CopyElements(SlicedView(known, axis, source, 1, 1), SlicedView(known, axis, place, 1, 1));
      }
    }
    return result;
  }

  Tensor Window() const {
    const Axes& axes = node_.attributes.Get<Axes>(Attr::kAxes);
    Tensor result = operands_[0];
    // A distance that is never gone may be too long to multiply.
    const auto stride = [&](size_t i, Attr distance, int64_t size) {
      return size > 1 ? operands_[0].strides[axes[i]] * node_.attributes.Get<Axes>(distance)[i] : 0;
    };
    for (size_t i = 0; i < axes.size(); ++i) {
      result.strides[axes[i]] = stride(i, Attr::kSteps, shape_[axes[i]]);
      result.strides.push_back(stride(i, Attr::kDilations, shape_[result.strides.size()]));
    }
    result.shape = shape_;
    return result;
  }

  Tensor Shear() const {
    const Axes& axes = node_.attributes.Get<Axes>(Attr::kAxes);
    Tensor result = operands_[0];
    for (size_t i = 0; i < axes.size(); ++i) {
      const size_t tap = shape_.size() - axes.size() + i;
      if (shape_[tap] > 1)
        result.strides[tap] +=
            result.strides[axes[i]] * node_.attributes.Get<Axes>(Attr::kDilations)[i];
    }
    result.shape = shape_;
    return result;
  }

 private:
  int64_t axis() const { return node_.attributes.Get<int64_t>(Attr::kAxis); }
  absl::StatusOr<Tensor> Allocate() const { return Tensor::Allocate(node_.type.dtype, shape_); }

  // How many bytes along the axis of `data` the element at `index` lies.
  absl::StatusOr<int64_t> Offset(const TensorView& data, const Scalar& index) const {
    const int64_t size = data.shape[axis()];
    const int64_t position = std::get<int64_t>(Cast(index, DType::kI64));
    const int64_t lowest = node_.attributes.Holds(Attr::kNonNegative) ? 0 : -size;
    if (!Fits(index, DType::kI64) || position < lowest || position >= size) {
      ElementCursor indices(operands_[1]);
      int64_t first = 0;
      while (indices.Read() != index) ++first;
      return UserError("index ", ToString(index, operands_[1].dtype), " is out of range for axis ",
                       axis(), " of size ", size, ", at position ", first, " of the indices");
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
    case OpKind::kScatter:
      return evaluator.Scatter();
    case OpKind::kScan:
      return evaluator.Scan();
    case OpKind::kSort:
      return evaluator.Sort(symbols);
    case OpKind::kPad:
      return evaluator.Pad(symbols);
    case OpKind::kWindow:
      return evaluator.Window();
    case OpKind::kShear:
      return evaluator.Shear();
    case OpKind::kInput:
    case OpKind::kComposite:
    case OpKind::kGrad:
    case OpKind::kReduceGrad:
      break;
  }
  return Bug(Name(node.op), " is not a primitive");
}

}  // namespace smelt
