#include "tests/support/random_graph.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/printer.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/border.h"
#include "tests/support/graph_draft.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using enum ElementOp;

// Adds one node of a given op to a draft, on operands and attributes that are likely to fit.
class RandomNode {
 public:
  RandomNode(GraphDraft& draft, Random& random, Op op)
      : draft_(draft),
        random_(random),
        op_(op),
        x_(draft.Operand(op)),
        dtype_(draft.type(x_).dtype),
        shape_(draft.type(x_).shape),
        rank_(static_cast<int>(shape_.size())),
        axis_(random.Chance(0.4) ? rank_ - 1 : random.Between(0, std::max(rank_ - 1, 0))) {}

  NodeId Make() {
    const bool needs_axis = Takes(Attr::kAxis) || Takes(Attr::kDilations) || op_ == OpKind::kPad ||
                            op_ == Composite::kDot || op_ == Composite::kMatmul ||
                            op_ == Composite::kEinsum || op_ == Composite::kSearchSorted;
    if (rank_ == 0 && needs_axis && !IsArgReduction(op_)) return Refuse();
    switch (op_.kind()) {
      case OpKind::kInput:
        return Refuse();
      case OpKind::kConstant:
        return MixIn(draft_.Constant({dtype_, shape_}));
      case OpKind::kIota:
        return MixIn(
            Add({}, {{Attr::kDType, dtype_}, {Attr::kShape, shape_}, {Attr::kAxis, axis_}}));
      case OpKind::kDim:
        return MixIn(Add({x_}, {{Attr::kDType, dtype_}, {Attr::kAxis, axis_}}));
      case OpKind::kElementwise:
        return Elementwise();
      case OpKind::kReduce:
        return Reduce();
      case OpKind::kComposite:
        return MakeComposite();
      case OpKind::kReshape:
        return Reshape();
      case OpKind::kTranspose:
        return Add({x_}, {{Attr::kPerm, random_.Permutation(rank_)}});
      case OpKind::kBroadcastTo:
        return Add({x_}, {{Attr::kShape, Wider()}});
      case OpKind::kSlice:
        return Slice();
      case OpKind::kConcat:
        return Concat();
      case OpKind::kGather:
        return Gather();
      case OpKind::kTakeAlongAxis:
        return TakeAlongAxis();
      case OpKind::kScatter:
        return Scatter();
      case OpKind::kScan:
        return Scan();
      case OpKind::kSort:
        return Sort();
      case OpKind::kPad:
        return Pad();
      case OpKind::kWindow:
        return Window();
      case OpKind::kShear:
        return Shear();
      case OpKind::kGrad:
        return Grad();
      case OpKind::kReduceGrad:
        return ReduceGrad();
      case OpKind::kStopGradient:
        break;
    }
    return Add({x_});
  }

 private:
  bool Takes(Attr attr) const { return std::ranges::count(Info(op_).attributes, attr) > 0; }

  NodeId Add(std::vector<NodeId> operands, Attributes attributes = {}) {
    if (Takes(Attr::kSkipNan) && random_.Chance(0.15)) attributes.Set(Attr::kSkipNan, true);
    return draft_.Add(op_, std::move(operands), std::move(attributes));
  }

  NodeId Refuse() {
    draft_.Refuse();
    return x_;
  }

  bool GraphHas(Op op) const { return std::ranges::count(draft_.graph().nodes, op, &Node::op) > 0; }
  NodeId MixIn(NodeId source) { return draft_.Add(random_.OneOf({kAdd, kMul}), {x_, source}); }
  NodeId Fitting() { return draft_.Fitting(dtype_, shape_); }

  NodeId Positive(NodeId x) {
    if (!IsFloat(dtype_) || (!draft_.smooth() && random_.Chance(0.3))) return x;
    return draft_.Add(kAdd, {draft_.Add(kMul, {x, x}), draft_.Number(dtype_, 0.5)});
  }

  std::vector<NodeId> MaybeMasked(std::vector<NodeId> operands) {
    if (random_.Chance(0.25)) operands.push_back(draft_.Fitting(DType::kBool, shape_));
    return operands;
  }

  // A shape that the operand broadcasts to.
  Shape Wider() {
    Shape shape = shape_;
    if (random_.Chance(0.3)) shape.insert(shape.begin(), 1);
    for (Dim& dim : shape) {
      if (dim == 1 && random_.Chance(0.7))
        dim = random_.Chance(0.5) ? OldSize() : draft_.NewSize(17);
    }
    return shape;
  }

  Dim OldSize() {
    const Shape first = draft_.type(0).shape;
    return first.empty() ? 3 : random_.Pick(first);
  }

  Shape WithSize(const Dim& size) const {
    Shape shape = shape_;
    shape[axis_] = size;
    return shape;
  }

  Attributes ElementAttributes() {
    if (op_ == kLeakyRelu) return {{Attr::kAlpha, Scalar(random_.OneOf({0.01, 0.25, 1.5}))}};
    if (op_ == kGelu) return {{Attr::kApproximate, std::string(random_.OneOf({"none", "tanh"}))}};
    if (op_ == kCast && draft_.smooth()) {
      return {{Attr::kDType, random_.OneOf({DType::kF64, DType::kC128})}};
    }
    if (op_ == kCast) return {{Attr::kDType, draft_.DTypeFor(op_)}};
    Attributes bounds;
    if (op_ != kClamp) return bounds;
    if (random_.Chance(0.7)) bounds.Set(Attr::kMin, Scalar(IsUnsigned(dtype_) ? 0.0 : -1.0));
    if (random_.Chance(0.7)) bounds.Set(Attr::kMax, Scalar(1.0));
    return bounds;
  }

  NodeId Elementwise() {
    const bool has_domain = op_ == kSqrt || op_ == kRsqrt || op_ == kLog || op_ == kLog1p ||
                            op_ == kLog2 || op_ == kLog10 || op_ == kPow;
    std::vector<NodeId> operands = {has_domain ? Positive(x_) : x_};
    // A finite difference near a pole tells nothing.
    if (op_ == kTan && draft_.smooth()) operands = {draft_.Add(kTanh, {x_})};
    const bool keeps_to_domain = draft_.smooth() || random_.Chance(0.7);
    if ((op_ == kAsin || op_ == kAcos || op_ == kAtanh) && keeps_to_domain)
      operands = {draft_.Add(kMul, {draft_.Add(kTanh, {x_}), draft_.Number(dtype_, 0.875)})};
    if (op_ == kAcosh && keeps_to_domain)
      operands = {draft_.Add(kAdd, {Positive(x_), draft_.Number(dtype_, 1.0)})};
    if (Info(op_).min_operands == 1) return Add(operands, ElementAttributes());
    // The first input's shape makes a row statistic meet its row again.
    const Shape first = draft_.type(0).shape;
    const NodeId other = draft_.Fitting(dtype_, random_.Chance(0.35) ? first : Wider());
    const bool swaps = op_ != kPow && random_.Chance(0.5);
    operands.insert(swaps ? operands.begin() : operands.end(), other);
    if (op_ == kWhere) operands.insert(operands.begin(), draft_.Fitting(DType::kBool, shape_));
    return Add(operands);
  }

  Axes SomeAxes() {
    if (rank_ > 0 && random_.Chance(0.5)) return {axis_};
    Axes axes = AxisRange(0, rank_);
    std::erase_if(axes, [&](int64_t) { return random_.Chance(0.4); });
    return axes;
  }

  Attributes ReductionAttributes(Op kind) {
    Attributes attributes = {{Attr::kKeepDims, random_.Chance(0.6)}};
    if (IsArgReduction(kind)) {
      if (rank_ > 0 && random_.Chance(0.8)) attributes.Set(Attr::kAxis, axis_);
      attributes.Set(Attr::kLast, random_.Chance(0.3));
      return attributes;
    }
    attributes.Set(Attr::kAxes, SomeAxes());
    if (kind == ReduceKind::kVariance && !draft_.smooth()) {
      attributes.Set(Attr::kDdof, Scalar(random_.Between(0, 1)));
    }
    return attributes;
  }

  // Only ops that give one result in any order.
  void SetCombine(Attributes& attributes) {
    const bool adds = IsInteger(dtype_) && random_.Chance(0.5);
    const ElementOp op = dtype_ == DType::kBool ? kXor : (adds ? kAdd : kMinimum);
    attributes.Set(Attr::kCombine, CombineWith(op, dtype_));
    attributes.Set(Attr::kIdentity,
                   Cast(op == kMinimum ? std::numeric_limits<double>::infinity() : 0, dtype_));
  }

  NodeId Reduce() {
    Attributes attributes = ReductionAttributes(op_);
    if (!IsArgReduction(op_) && random_.Chance(0.1)) {
      attributes.Set(Attr::kAccumulate, random_.OneOf({DType::kF32, DType::kF64}));
    }
    if (op_ == ReduceKind::kCustom) {
      if (IsComplex(dtype_)) return Refuse();
      SetCombine(attributes);
    }
    // Two products may merge, and then overflow where neither did.
    if (op_ == ReduceKind::kProd && GraphHas(op_)) return Refuse();
    std::vector<NodeId> operands = MaybeMasked({x_});
    return Add(std::move(operands), std::move(attributes));
  }

  NodeId MakeComposite() {
    const Attributes along_axis = {{Attr::kAxis, axis_}};
    switch (op_.composite()) {
      case Composite::kSoftmax:
      case Composite::kLogSoftmax:
        return Add(MaybeMasked({x_}), along_axis);
      case Composite::kLayerNorm:
        return Add({x_, Fitting(), Fitting()}, along_axis);
      case Composite::kRmsNorm:
        return Add({x_, Fitting()}, along_axis);
      case Composite::kDot:
        return Add({x_, Fitting()});
      case Composite::kMatmul:
        return Matmul();
      case Composite::kEinsum:
        return Einsum();
      case Composite::kConvolution:
        return Convolution();
      case Composite::kPool:
        return Pool();
      case Composite::kGatherPoints:
        return GatherPoints();
      case Composite::kScatter:
        return ScatterInto();
      case Composite::kTopK:
      case Composite::kArgTopK:
        return TopK();
      case Composite::kMedian:
        return Add({x_}, ReductionAttributes(op_));
      case Composite::kQuantile:
        return Quantile();
      case Composite::kSearchSorted:
        return SearchSorted();
      case Composite::kGroupSum:
      case Composite::kGroupMean:
      case Composite::kGroupVariance:
      case Composite::kGroupMin:
      case Composite::kGroupMax:
      case Composite::kGroupCount:
        return Grouped();
      case Composite::kBin:
      case Composite::kHistogram:
        return Add({x_}, {{Attr::kMin, Scalar(random_.OneOf({-2.0, 0.0, -0.3}))},
                          {Attr::kMax, Scalar(random_.OneOf({1.0, 2.0, 100.7}))},
                          {Attr::kBins, random_.Between(1, 40)}});
      case Composite::kStretch:
        return Stretch();
      case Composite::kSqueeze:
        return Add({x_});
      case Composite::kUnsqueeze:
        break;
    }
    return Add({x_}, {{Attr::kAxes, Axes{random_.Between(0, rank_)}}});
  }

  // A slice makes a symbolic size that is 1 in this run.
  NodeId Stretch() {
    if (rank_ == 0 || random_.Chance(0.3)) return Add({x_}, {{Attr::kShape, Wider()}});
    const NodeId first =
        draft_.Add(OpKind::kSlice, {x_}, {{Attr::kAxis, axis_}, {Attr::kStop, Dim(1)}});
    return Add({first}, {{Attr::kShape, Wider()}});
  }

  NodeId Matmul() {
    // The interpreter stores every product.
    constexpr int64_t kMostProducts = 100000;
    const int64_t room = kMostProducts / (draft_.ValueOf(ElementCount(shape_)) + 1);
    const Dim columns = draft_.NewSize(draft_.smooth() ? 3 : std::min<int64_t>(room, 33));
    if (rank_ > 1 && random_.Chance(0.3)) {
      return Add({draft_.Input({dtype_, {columns, shape_[rank_ - 2]}}), x_});
    }
    Shape other = {shape_.back(), columns};
    if (rank_ > 2 && random_.Chance(0.5)) other.insert(other.begin(), shape_[rank_ - 3]);
    if (random_.Chance(0.2)) other = {shape_.back()};
    return Add({x_, draft_.Input({dtype_, other})});
  }

  // Merges two neighbouring axes, splits one, or both.
  NodeId Reshape() {
    Shape shape = rank_ == 0 ? Shape{1} : shape_;
    const int64_t axis = std::max<int64_t>(axis_ - 1, 0);
    const bool merges = rank_ > 1 && random_.Chance(0.6);
    // Splitting it again could give the batch size to another axis.
    const bool holds_batch = shape[axis] == BatchDim() || (merges && shape[axis + 1] == BatchDim());
    if (merges) {
      shape[axis] *= shape[axis + 1];
      shape.erase(shape.begin() + axis + 1);
    }
    const int64_t factor = random_.OneOf({1, 2, 2, 3, 4, 8});
    if ((!merges || random_.Chance(0.4)) && !holds_batch) {
      shape[axis] = shape[axis] / factor;
      shape.insert(shape.begin() + axis + random_.Between(0, 1), factor);
    }
    return Add({x_}, {{Attr::kShape, shape}});
  }

  NodeId Slice() {
    const int64_t step = random_.OneOf({1, 1, 1, -1, 2, 3, -2});
    Attributes attributes = {{Attr::kAxis, axis_}, {Attr::kStep, step}};
    const int64_t size = draft_.ValueOf(shape_[axis_]);
    const Dim low = random_.Between(0, size / 3);
    const Dim high =
        random_.Chance(0.3) ? shape_[axis_] / 2 + 1 : -random_.Between(1, (size / 3) + 1);
    if (random_.Chance(0.7)) attributes.Set(step > 0 ? Attr::kStart : Attr::kStop, low);
    if (random_.Chance(0.5)) attributes.Set(step > 0 ? Attr::kStop : Attr::kStart, high);
    return Add({x_}, std::move(attributes));
  }

  NodeId Concat() {
    std::vector<NodeId> parts = {x_};
    for (int64_t left = random_.Between(1, 2); left > 0; --left) {
      const NodeId part =
          random_.Chance(0.3) ? Fitting() : draft_.Input({dtype_, WithSize(draft_.NewSize(17))});
      parts.insert(parts.begin() + random_.Between(0, 1), part);
    }
    return Add(parts, {{Attr::kAxis, axis_}});
  }

  NodeId Gather() {
    Shape shape;
    for (int left = random_.OneOf({0, 1, 1, 2}); left > 0; --left)
      shape.push_back(draft_.NewSize(33));
    return Add({x_, draft_.Indices(shape, shape_[axis_])}, {{Attr::kAxis, axis_}});
  }

  Shape Thinned(Shape shape) {
    for (Dim& dim : shape) dim = random_.Chance(0.2) ? 1 : dim;
    return shape;
  }

  NodeId TakeAlongAxis() {
    const NodeId indices =
        random_.Chance(0.3)
            ? draft_.Add(ReduceKind::kArgMax, {x_}, {{Attr::kAxis, axis_}, {Attr::kKeepDims, true}})
            : draft_.Indices(Thinned(WithSize(draft_.NewSize(33))), shape_[axis_]);
    return Add({x_, indices}, {{Attr::kAxis, axis_}});
  }

  NodeId Scatter() {
    Dim size = random_.Chance(0.5) ? shape_[axis_] : random_.Between(1, 17);
    // A place with no update would be infinite.
    if (draft_.smooth() && op_ != ScatterKind::kAdd) size = 1;
    return Add({x_, draft_.Indices(Thinned(shape_), size)},
               {{Attr::kAxis, axis_}, {Attr::kShape, WithSize(size)}});
  }

  NodeId Scan() {
    // As with two reductions.
    if (op_ == ScanKind::kProd && GraphHas(op_)) return Refuse();
    const bool reverse = random_.Chance(0.3);
    const auto scan = [&](Op op, NodeId x) {
      return draft_.Add(op, {x}, {{Attr::kAxis, axis_}, {Attr::kReverse, reverse}});
    };
    const NodeId x = !IsComplex(dtype_) && random_.Chance(0.2) ? scan(ScanKind::kMax, x_) : x_;
    // Its first result would be infinite.
    const bool may_exclude = !draft_.smooth() || op_ == ScanKind::kSum || op_ == ScanKind::kProd;
    return Add({x}, {{Attr::kAxis, axis_},
                     {Attr::kReverse, reverse},
                     {Attr::kExclusive, may_exclude && random_.Chance(0.2)}});
  }

  // Often only some places are used.
  NodeId Sort() {
    NodeId sorted = Add({x_}, {{Attr::kAxis, axis_}, {Attr::kDescending, random_.Chance(0.4)}});
    for (int left = random_.OneOf({0, 1, 1, 2}); left > 0; --left) {
      Attributes bounds = {{Attr::kAxis, axis_}, {Attr::kStep, random_.OneOf<int64_t>({1, 1, -1})}};
      for (const Attr bound : {Attr::kStart, Attr::kStop}) {
        if (random_.Chance(0.45))
          bounds.Set(bound, Dim(random_.OneOf({1, 3, 10, 20, -1, -3, -10, -20})));
      }
      sorted = draft_.Add(OpKind::kSlice, {sorted}, std::move(bounds));
    }
    return sorted;
  }

  NodeId TopK() {
    const Dim k = random_.Chance(0.15) ? shape_[axis_] / 2
                                       : std::min<int64_t>(random_.OneOf({1, 2, 3, 5, 10, 16, 17}),
                                                           draft_.ValueOf(shape_[axis_]));
    const Attributes attributes = {
        {Attr::kAxis, axis_}, {Attr::kK, k}, {Attr::kSmallest, random_.Chance(0.4)}};
    if (op_ == Composite::kArgTopK && random_.Chance(0.5))
      draft_.Add(Composite::kTopK, {x_}, attributes);
    return Add({x_}, attributes);
  }

  NodeId Quantile() {
    Attributes attributes = ReductionAttributes(op_);
    attributes.Set(Attr::kQ, Scalar(random_.OneOf({0.0, 0.1, 0.25, 0.5, 0.99, 1.0})));
    return Add({x_}, std::move(attributes));
  }

  NodeId SearchSorted() {
    const Attributes attributes = {{Attr::kRight, random_.Chance(0.5)}};
    Shape sought = shape_;
    sought.back() = draft_.NewSize(33);
    if (random_.Chance(0.4))
      return Add({draft_.Add(SortKind::kElements, {x_}), draft_.Input({dtype_, sought})},
                 attributes);
    const int64_t room = 100000 / (draft_.ValueOf(ElementCount(shape_)) + 1);
    return Add(
        {draft_.Add(SortKind::kElements,
                    {draft_.Input({dtype_, {draft_.NewSize(std::min<int64_t>(room, 129))}})}),
         x_},
        attributes);
  }

  NodeId Grouped() {
    // An empty group has no mean to differentiate.
    const int64_t groups = draft_.smooth() ? 1 : random_.OneOf({1, 2, 5, 17, 100});
    const NodeId labels =
        draft_.Labels(random_.Chance(0.6) ? Shape{shape_[axis_]} : Thinned(shape_), groups);
    std::vector<NodeId> operands = {x_, labels};
    const Attributes attributes = {{Attr::kAxis, axis_}, {Attr::kGroups, Dim(groups)}};
    if (random_.Chance(0.3)) draft_.Add(Composite::kGroupSum, operands, attributes);
    return Add(draft_.smooth() ? operands : MaybeMasked(operands), attributes);
  }

  NodeId ScatterInto() {
    const Shape updated = WithSize(draft_.NewSize(33));
    Shape indexed = Thinned(updated);
    indexed[axis_] = updated[axis_];
    return Add({x_, draft_.Indices(indexed, shape_[axis_]), draft_.Input({dtype_, updated})},
               {{Attr::kAxis, axis_},
                {Attr::kReduction, std::string(random_.OneOf({"set", "sum", "min", "max"}))}});
  }

  NodeId GatherPoints() {
    const Shape points = {draft_.NewSize(9), draft_.NewSize(9)};
    std::vector<NodeId> operands = {x_};
    for (int64_t axis = axis_; axis < std::min<int64_t>(rank_, axis_ + 3); ++axis)
      operands.push_back(draft_.Indices(Thinned(points), shape_[axis]));
    return Add(operands, {{Attr::kAxis, axis_}});
  }

  // One or two.
  Axes SlidingAxes() {
    const int64_t other = random_.Between(0, rank_ - 1);
    return other == axis_ || random_.Chance(0.5) ? Axes{axis_} : Axes{other, axis_};
  }

  void SetPadding(const Axes& axes, std::initializer_list<int> widths, Attributes& attributes) {
    for (const Attr side : {Attr::kBefore, Attr::kAfter}) {
      Shape sizes;
      for (size_t i = 0; i < axes.size(); ++i) sizes.emplace_back(random_.OneOf(widths));
      attributes.Set(side, sizes);
    }
  }

  // Returns the sizes of a window.
  Shape SetSliding(const Axes& axes, Attributes& attributes) {
    Shape sizes;
    Axes steps;
    Axes dilations;
    for (const int64_t axis : axes) {
      const int64_t size = std::max<int64_t>(draft_.ValueOf(shape_[axis]), 1);
      dilations.push_back(random_.OneOf({1, 1, 1, 2}));
      steps.push_back(random_.OneOf({1, 1, 1, 2, 5}));
      sizes.emplace_back(std::min<int64_t>(random_.OneOf({1, 2, 3, 3, 5, 18, 50}),
                                           ((size - 1) / dilations.back()) + 1));
      if (axes.size() == 1 && random_.Chance(0.1)) sizes.back() = (shape_[axis] + 7) / 8;
    }
    attributes.Set(Attr::kSteps, steps);
    attributes.Set(Attr::kDilations, dilations);
    return sizes;
  }

  NodeId Padded(const Axes& axes) {
    Attributes attributes = {{Attr::kAxes, axes},
                             {Attr::kMode, std::string(random_.Pick(kBorderNames))}};
    if (random_.Chance(0.3)) attributes = {{Attr::kAxes, axes}, {Attr::kFill, Scalar(1.0)}};
    SetPadding(axes, {0, 1, 1, 2, 3, 20}, attributes);
    return draft_.Add(OpKind::kPad, {x_}, std::move(attributes));
  }

  NodeId Pad() { return Padded(SlidingAxes()); }

  NodeId Window() {
    using enum ReduceKind;
    const Axes axes = SlidingAxes();
    Attributes attributes = {{Attr::kAxes, axes}};
    attributes.Set(Attr::kSizes, SetSliding(axes, attributes));
    const NodeId windows = Add({random_.Chance(0.3) ? Padded(axes) : x_}, std::move(attributes));
    if (random_.Chance(0.3)) return windows;
    return draft_.Add(random_.OneOf({kSum, kMean, kMax, kMin, kVariance}), {windows},
                      {{Attr::kAxes, Axes{-1}}, {Attr::kSkipNan, random_.Chance(0.2)}});
  }

  NodeId Shear() {
    const Axes axes = SlidingAxes();
    Attributes window = {{Attr::kAxes, axes}};
    window.Set(Attr::kSizes, SetSliding(axes, window));
    return Add({draft_.Add(OpKind::kWindow, {x_}, window)},
               {{Attr::kAxes, axes}, {Attr::kDilations, window.Get<Axes>(Attr::kDilations)}});
  }

  NodeId Pool() {
    const Axes axes = SlidingAxes();
    Attributes attributes = {
        {Attr::kAxes, axes},
        {Attr::kReduction, std::string(random_.OneOf({"max", "min", "mean", "sum"}))}};
    attributes.Set(Attr::kSizes, SetSliding(axes, attributes));
    // A window may then hold nothing but padding.
    if (!draft_.smooth()) SetPadding(axes, {0, 0, 1}, attributes);
    return Add({x_}, std::move(attributes));
  }

  NodeId Convolution() {
    const NodeId x = rank_ >= 3 ? x_
                                : draft_.Add(Composite::kUnsqueeze, {x_},
                                             {{Attr::kAxes, AxisRange(0, 3 - rank_)}});
    const Axes axes = rank_ >= 3 ? AxisRange(2, rank_) : Axes{rank_ - 1};
    const Dim channels = rank_ == 1 ? 1 : shape_[rank_ == 2 ? 0 : 1];
    const int64_t groups = channels.constant().value_or(1) % 2 == 0 && random_.Chance(0.4) ? 2 : 1;
    Attributes attributes = {{Attr::kGroups, Dim(groups)}};
    Shape weights = SetSliding(axes, attributes);
    SetPadding(axes, {0, 1, 2}, attributes);
    weights.insert(weights.begin(), {groups * random_.OneOf({1, 3, 17}), channels / groups});
    // The interpreter stores every product.
    if (draft_.ValueOf(ElementCount(shape_) * ElementCount(weights) / Max(channels, 1)) > 200000)
      return Refuse();
    return Add({x, draft_.Input({dtype_, weights})}, std::move(attributes));
  }

  NodeId Einsum() {
    const std::string letters = std::string("abcdef").substr(0, rank_);
    const std::string own(1, letters[axis_]);
    std::string result;
    for (const int64_t axis : random_.Permutation(rank_)) {
      if (axis != axis_ && (shape_[axis] == BatchDim() || random_.Chance(0.8)))
        result += letters[axis];
    }
    const Dim columns =
        draft_.NewSize(std::min<int64_t>(100000 / (draft_.ValueOf(ElementCount(shape_)) + 1), 9));
    std::vector<NodeId> operands = {x_, draft_.Input({dtype_, {shape_[axis_], columns}})};
    std::string equation = absl::StrCat(letters, ",", own, "y->", result, "y");
    if (random_.Chance(0.3)) {
      operands.push_back(draft_.Input({dtype_, {columns, columns}}));
      equation = absl::StrCat(letters, ",", own, "y,yy->", result);
    }
    return Add(operands, {{Attr::kEquation, equation}});
  }

  NodeId Grad() {
    if (GraphHas(ReduceKind::kCustom)) return Refuse();
    NodeId variable = x_;
    for (int64_t depth = random_.Between(1, 6); depth > 0; --depth) {
      const std::vector<NodeId>& operands = draft_.graph()[variable].operands;
      const NodeId operand = operands.empty() ? variable : random_.Pick(operands);
      if (IsFloat(draft_.type(operand).dtype)) variable = operand;
    }
    std::vector<NodeId> operands = {x_, variable};
    if (random_.Chance(0.6)) operands.push_back(Fitting());
    return Add(operands);
  }

  NodeId ReduceGrad() {
    const ReduceKind kind = random_.Pick(kDifferentiableReductions);
    Attributes attributes = ReductionAttributes(kind);
    attributes.Set(Attr::kOf, std::string(ShortName(kind)));
    const Shape result = ReducedShape(shape_, attributes.Get<Axes>(Attr::kAxes),
                                      attributes.Get<bool>(Attr::kKeepDims));
    return Add(MaybeMasked({draft_.Fitting(dtype_, result), x_}), attributes);
  }

  GraphDraft& draft_;
  Random& random_;
  const Op op_;
  const NodeId x_;
  const DType dtype_;
  const Shape shape_;
  const int rank_;
  const int64_t axis_;
};

// Arithmetic and reductions come oftener than their share of the table, as in real graphs.
Op RandomOp(Random& random) {
  using enum ReduceKind;
  if (random.Chance(0.25)) return random.OneOf({kAdd, kSub, kMul, kMul});
  if (random.Chance(0.25)) return random.OneOf({kSum, kSum, kSum, kMean, kMax, kVariance, kArgMax});
  if (random.Chance(0.06)) return OpKind::kGrad;
  if (random.Chance(0.08)) return random.OneOf<Op>({OpKind::kWindow, OpKind::kPad, ScanKind::kSum});
  while (true) {
    const Op op = random.Pick(OpTable()).op;
    if (op.kind() != OpKind::kElementwise || random.Chance(0.5)) return op;
  }
}

}  // namespace

SymbolValues Example::sizes() const {
  SymbolValues values;
  for (int i = 0; i < inputs.size(); ++i) {
    const Shape& shape = graph[graph.inputs[i].node].type.shape;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (const auto symbol = shape[axis].symbol()) values.Set(*symbol, inputs[i].shape[axis]);
    }
  }
  return values;
}

bool Includes(GraphFamily family, Op op) {
  const bool hides_slope = op == OpKind::kStopGradient || op == ReduceKind::kCustom ||
                           !(Accepts(op, DType::kF64) || Accepts(op, DType::kC128));
  return op != OpKind::kInput && (family != GraphFamily::kSmooth || !hides_slope);
}

Example RandomExample(GraphFamily family, uint64_t seed, std::optional<Op> only, int most_ops) {
  constexpr int kAttemptsPerNode = 8;
  const uint64_t op_index = only ? &Info(*only) - OpTable().data() : 0;
  Random random(seed ^ (op_index << 40U) ^ (static_cast<uint64_t>(family) << 56U));
  while (true) {
    GraphDraft draft(family, random);
    int64_t wanted = only ? 1 : random.Between(1, most_ops);
    for (int64_t attempts = wanted * kAttemptsPerNode; wanted > 0 && attempts > 0; --attempts) {
      const Op op = only ? *only : RandomOp(random);
      if (Includes(family, op) && draft.Attempt([&] { RandomNode(draft, random, op).Make(); })) {
        --wanted;
      }
    }
    if (wanted > 0) continue;
    Example example = std::move(draft).Finish();
    example.seed = seed;
    return example;
  }
}

std::string ToString(const Example& example) {
  std::string text = absl::StrCat("SMELT_SEEDS=", example.seed, "\n", ToString(example.graph));
  for (int i = 0; i < example.inputs.size(); ++i) {
    const Tensor& input = example.inputs[i];
    absl::StrAppend(&text, "%", example.graph.inputs[i].node, " is ", ToString(input.type()),
                    " with byte strides [", absl::StrJoin(input.strides, ","), "]\n");
  }
  return text;
}

}  // namespace smelt
