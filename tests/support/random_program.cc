#include "tests/support/random_program.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/border.h"
#include "tests/support/program_draft.h"

namespace smelt {
namespace formula {
namespace {

using enum ElementOp;
using enum ReduceKind;

// They bound the time that a reference takes for one product.
constexpr int64_t kTermsPerElement = 48;
constexpr int64_t kMostTerms = 100'000'000;

// Each layer works on `x_`, which is [batch..., rows, features].
class ProgramWriter {
 public:
  ProgramWriter(Random& random, int64_t elements)
      : random_(random),
        elements_(elements),
        draft_(random, random.Chance(0.6)    ? DType::kF32
                       : random.Chance(0.75) ? DType::kF64
                                             : random.OneOf({DType::kF16, DType::kBF16})),
        first_(Data()),
        x_(first_) {}

  Example Write() && {
    using W = ProgramWriter;
    constexpr std::array kLayers = {
        &W::Dense,      &W::Dense,     &W::Dense,    &W::MixRows,   &W::Correlate, &W::Correlate,
        &W::Normalise,  &W::Normalise, &W::Attend,   &W::Cluster,   &W::Describe,  &W::Describe,
        &W::Stencil,    &W::Cut,       &W::Join,     &W::Rearrange, &W::Combine,   &W::Pick,
        &W::Accumulate, &W::Pool,      &W::Condense, &W::Attend,    &W::Score,     &W::Quantised,
        &W::RunAlong,   &W::Slide,     &W::Convolve, &W::Rank,      &W::Group};
    // Bounds on errors widen with each layer, and only f64 has the room for many.
    const int64_t most_layers = draft_.dtype() == DType::kF64 ? 4 : 3;
    for (int64_t left = random_.Between(1, most_layers); left > 0; --left) {
      earlier_.push_back(x_);
      (this->*random_.Pick(kLayers))();
    }
    if (random_.Chance(0.25)) {
      Train();
    } else if (x_ != first_ || draft_.graph().outputs.empty()) {
      draft_.Output(x_, random_.Chance(0.5) ? std::optional(first_) : std::nullopt);
    }
    return std::move(draft_).Finish();
  }

 private:
  int64_t last() const { return x_.rank() - 1; }
  Dim rows() const { return x_.shape().end()[-2]; }
  Dim features() const { return x_.shape().back(); }
  int64_t count() const { return draft_.ValueOf(ElementCount(x_.shape())); }
  int64_t AnyAxis() { return random_.Chance(0.6) ? last() : random_.Between(0, last()); }
  double FanIn(const Dim& terms) const {
    return 1 / std::sqrt(static_cast<double>(draft_.ValueOf(terms)));
  }

  Shape WithSize(int64_t axis, const Dim& size) const {
    Shape shape = x_.shape();
    shape[axis] = size;
    return shape;
  }
  Shape Batched(Shape matrix) const {
    const Shape shape = x_.shape();
    matrix.insert(matrix.begin(), shape.begin(), shape.end() - 2);
    return matrix;
  }

  // A size that a product may put in the place of an axis of x.
  Dim SizeInPlaceOf(const Dim& size) {
    const int64_t terms = std::min(kTermsPerElement * elements_, kMostTerms);
    const int64_t old = draft_.ValueOf(size);
    return draft_.UsualSize(
        std::min({terms / count(), elements_ * old / count(), elements_ / old}));
  }

  NodeRef Matmul(NodeRef a, NodeRef b) { return draft_.Add(Composite::kMatmul, {a, b}); }
  NodeRef Swapped(NodeRef x, int64_t first, int64_t second) {
    Axes order = AxisRange(0, x.rank());
    std::swap(order[first], order[second]);
    return draft_.Add(OpKind::kTranspose, {x}, {{Attr::kPerm, order}});
  }
  NodeRef Flipped(NodeRef x) { return Swapped(x, x.rank() - 2, x.rank() - 1); }
  NodeRef Part(int64_t axis, std::optional<Dim> start, std::optional<Dim> stop, int64_t step = 1) {
    Attributes attributes = {{Attr::kAxis, axis}, {Attr::kStep, step}};
    if (start) attributes.Set(Attr::kStart, *start);
    if (stop) attributes.Set(Attr::kStop, *stop);
    return draft_.Add(OpKind::kSlice, {x_}, std::move(attributes));
  }
  NodeRef Concat(int64_t axis, const NodeRefs& parts) {
    return draft_.Add(OpKind::kConcat, parts, {{Attr::kAxis, axis}});
  }
  NodeRef Iota(const Shape& shape, int64_t axis) {
    return draft_.Add(OpKind::kIota, {},
                      {{Attr::kDType, DType::kI64}, {Attr::kShape, shape}, {Attr::kAxis, axis}});
  }
  NodeRef Indices(const Shape& shape, const Dim& size) {
    return draft_.Input(shape, static_cast<double>(draft_.ValueOf(size)),
                        random_.OneOf({DType::kI64, DType::kI32}));
  }
  NodeRef OneHot(NodeRef labels, const Dim& classes) {
    return CastTo(Apply(kEq, CastTo(labels, DType::kI64), Iota({classes}, 0)), draft_.dtype());
  }
  NodeRef Activated(NodeRef x) {
    if (random_.Chance(0.3)) return x;
    return Apply(random_.OneOf({kRelu, kRelu, kTanh, kSigmoid, kGelu}), x);
  }
  void Update(NodeRef parameter, NodeRef gradient) {
    draft_.Output(parameter - gradient * 0.125, parameter);
  }

  // Rows are often round, or one off that.
  Shape FirstShape() {
    Shape shape;
    for (int left = random_.OneOf({0, 0, 0, 1, 1, 2}); left > 0; --left)
      shape.push_back(draft_.UsualSize(std::min<int64_t>(17, elements_ / 100)));
    const int64_t room = elements_ / draft_.ValueOf(ElementCount(shape));
    const Dim features =
        draft_.UsualSize(random_.Chance(0.5) ? std::min<int64_t>(room / 4, 129) : room / 4);
    int64_t rows =
        std::max<int64_t>(CeilDiv(room, draft_.ValueOf(features)).constant().value_or(0), 2);
    if (const int64_t unit = random_.OneOf({1, 16, 100, 1024}); rows > 10 * unit)
      rows = ((rows / unit + 1) * unit) + random_.OneOf({0, 0, 1, -1});
    shape.insert(shape.end(), {draft_.MaybeSymbolic(rows), features});
    if (random_.Chance(0.2)) std::swap(shape.back(), shape.end()[-2]);
    return shape;
  }

  NodeRef Data() {
    const Shape shape = FirstShape();
    if (random_.Chance(0.08))
      return CastTo(draft_.Input(shape, 256, DType::kU8), draft_.dtype()) * (1.0 / 128) - 1;
    return random_.Chance(0.93) ? draft_.Input(shape) : Embeddings(shape);
  }

  NodeRef Embeddings(Shape shape) {
    const Dim words = draft_.UsualSize(elements_ / draft_.ValueOf(shape.back()));
    const NodeRef table = draft_.Weights({words, shape.back()}, 1);
    shape.pop_back();
    return draft_.Add(OpKind::kGather, {table, Indices(shape, words)});
  }

  // Weights for the features, as people store them: also narrow, or with a scale to fold in.
  NodeRef Matrix(const Shape& shape) {
    const double scale = FanIn(features());
    if (random_.Chance(0.7)) return draft_.Weights(shape, scale);
    if (random_.Chance(0.3))
      return CastTo(draft_.Weights(shape, scale, DType::kF16), draft_.dtype());
    const NodeRef factors = draft_.Weights({shape.back()}, scale);
    if (random_.Chance(0.5)) return draft_.Weights(shape, 1) * factors;
    return (CastTo(draft_.Weights(shape, 256, DType::kU8), draft_.dtype()) - 128) *
           (factors * (1.0 / 128));
  }

  // A product of bytes, with a zero point.
  void Quantised() {
    // The fast reference does not wrap.
    const double most = std::min(128.0, 0x1p23 / static_cast<double>(draft_.ValueOf(features())));
    const NodeRef bytes = CastTo(draft_.Input(x_.shape(), 256, DType::kU8), DType::kI32);
    const NodeRef weights =
        draft_.Weights({features(), SizeInPlaceOf(features())}, most, DType::kI8);
    draft_.Output(Matmul(random_.Chance(0.5) ? bytes - 131 : bytes, CastTo(weights, DType::kI32)));
  }

  // A reduction of each row of a product, as in a search or a loss.
  void Score() {
    const NodeRef scores = Matmul(x_, Matrix({features(), SizeInPlaceOf(features())}));
    NodeRefs operands = {scores};
    if (random_.Chance(0.3)) operands.push_back(Causal(scores));
    draft_.Output(draft_.Add(random_.OneOf({kLogSumExp, kMax, kSum, kVariance}), operands,
                             {{Attr::kAxes, Axes{last()}}}));
  }

  NodeRef Causal(NodeRef scores) {
    const Shape plane = {rows(), scores.shape().back()};
    return Apply(kGe, Iota(plane, 0), Iota(plane, 1));
  }

  void Dense() {
    const Dim width = SizeInPlaceOf(features());
    const Shape matrix = {features(), width};
    x_ = Matmul(x_, Matrix(random_.Chance(0.2) ? Batched(matrix) : matrix));
    if (random_.Chance(0.6)) x_ = x_ + draft_.Weights({width}, 1);
    if (random_.Chance(0.15)) x_ = x_ + Embeddings(x_.shape());
    x_ = Activated(x_);
  }

  // y -= x @ w, perhaps with some terms left out.
  void Accumulate() {
    const bool is_masked = random_.Chance(0.3) && count() <= 1'000'000;
    const Dim width = is_masked ? draft_.UsualSize(std::min<int64_t>(16, 16 * elements_ / count()))
                                : SizeInPlaceOf(features());
    const NodeRef weights = draft_.Weights({features(), width}, FanIn(features()));
    NodeRef product = is_masked ? Unsqueeze(x_, {x_.rank()}) * weights : Matmul(x_, weights);
    if (is_masked) {
      const NodeRef mask = draft_.Input(product.shape(), 4, DType::kBool);
      product = draft_.Add(kSum, {product, mask}, {{Attr::kAxes, Axes{last()}}});
    }
    Update(draft_.Input(product.shape()), product);
  }

  // A weighted mean of the rows.
  void Pool() {
    const NodeRef keys =
        random_.Chance(0.5)
            ? x_
            : draft_.Input(WithSize(
                  last(), draft_.UsualSize(std::min<int64_t>(8, draft_.ValueOf(features())))));
    const NodeRef scores = Reduce(kMean, keys, {last()});
    const NodeRef weights = draft_.Add(Composite::kSoftmax, {scores}, {{Attr::kAxis, last() - 1}});
    draft_.Output(Reduce(kSum, x_ * weights, {last() - 1}));
  }

  void MixRows() {
    if (random_.Chance(0.25)) return draft_.Output(Matmul(x_, draft_.Weights({features()}, 1)));
    if (random_.Chance(0.25)) return draft_.Output(Matmul(draft_.Weights({rows()}, 1), x_));
    x_ = Activated(Matmul(draft_.Weights({SizeInPlaceOf(rows()), rows()}, FanIn(rows())), x_));
  }

  // x.T @ y, as in a covariance or the gradient of a dense layer.
  void Correlate() {
    const bool with_itself =
        draft_.ValueOf(features()) <= std::min(draft_.ValueOf(rows()), kMostTerms / count()) &&
        draft_.ValueOf(features()) <= 2 * kTermsPerElement && random_.Chance(0.3);
    const Dim width =
        SizeInPlaceOf(draft_.ValueOf(rows()) < draft_.ValueOf(features()) ? rows() : features());
    const NodeRef y = with_itself ? x_ : draft_.Input(WithSize(last(), width), FanIn(rows()));
    NodeRef product = random_.Chance(0.7) ? Matmul(Flipped(x_), y) : Matmul(Flipped(y), x_);
    if (x_.rank() > 2 && random_.Chance(0.4)) product = Reduce(kSum, product, {0});
    if (random_.Chance(0.4)) return Update(draft_.Input(product.shape()), product);
    if (random_.Chance(0.7) || with_itself) return draft_.Output(product);
    x_ = product;
  }

  void Normalise() {
    const int64_t axis = AnyAxis();
    const Attributes along = {{Attr::kAxis, axis}};
    switch (random_.Between(0, 5)) {
      case 0:
        x_ = draft_.Add(Composite::kLayerNorm,
                        {x_, draft_.Weights({features()}, 1), draft_.Weights({features()}, 1)});
        return;
      case 1:
        x_ = draft_.Add(Composite::kRmsNorm, {x_, draft_.Weights({features()}, 1)});
        return;
      case 2: {
        const Axes axes = random_.Chance(0.6) ? OtherAxes({axis}, x_.rank()) : Axes{axis};
        const NodeRef centred = x_ - Reduce(kMean, x_, axes);
        x_ = centred * Apply(kRsqrt, Reduce(kVariance, x_, axes) + 0.01);
        return;
      }
      case 3:
        x_ = x_ / Apply(kSqrt, Reduce(kMean, x_ * x_, {axis}) + 0.01);
        return;
      default:
        x_ = draft_.Add(random_.OneOf({Composite::kSoftmax, Composite::kLogSoftmax}), {x_}, along);
    }
  }

  void Attend() {
    const int64_t width = features().constant().value_or(1);
    const int64_t heads = width % 4 == 0 && width >= 16 && random_.Chance(0.6) ? 4 : 1;
    const Shape shape = x_.shape();
    if (heads > 1)
      x_ = Swapped(Reshape(x_, Batched({rows(), heads, width / heads})), last() - 1, last());
    const Shape memory = Batched({SizeInPlaceOf(features()), features()});
    const NodeRef scores = Matmul(x_, Flipped(draft_.Input(memory))) * FanIn(features());
    NodeRefs operands = {scores};
    if (random_.Chance(0.3)) {
      operands.push_back(Causal(scores));
    } else if (random_.Chance(0.3)) {
      operands = {Where(Causal(scores), scores, -1000.0)};
    } else if (random_.Chance(0.3)) {
      operands = {scores + draft_.Input({rows(), scores.shape().back()})};
    }
    const NodeRef weights = draft_.Add(Composite::kSoftmax, operands);
    x_ = Matmul(weights, draft_.Input(memory));
    if (heads > 1) x_ = Reshape(Swapped(x_, last() - 2, last() - 1), shape);
  }

  // A step of k-means.
  void Cluster() {
    const bool by_product = count() > elements_ / 2 && (count() > 1'000'000 || random_.Chance(0.7));
    const Dim clusters = by_product
                             ? SizeInPlaceOf(features())
                             : draft_.UsualSize(std::min<int64_t>(8 * elements_ / count(), 17));
    const NodeRef centres = draft_.Input({clusters, features()});
    const auto distances = [&] {
      if (by_product) {
        const NodeRef lengths = Flipped(Reduce(kSum, centres * centres, {1}));
        return lengths - Matmul(x_, Flipped(centres)) * 2;
      }
      const NodeRef gaps = Unsqueeze(x_, {last()}) - centres;
      return draft_.Add(kSum, {gaps * gaps}, {{Attr::kAxes, Axes{-1}}});
    }();
    const NodeRef nearest =
        draft_.Add(kArgMin, {distances}, {{Attr::kAxis, last()}, {Attr::kKeepDims, true}});
    if (random_.Chance(0.5)) draft_.Output(nearest);
    const NodeRef members = OneHot(nearest, clusters);
    const NodeRef sums = Matmul(Flipped(members), x_);
    draft_.Output(sums / (Flipped(Reduce(kSum, members, {last() - 1})) + 1), centres);
  }

  // Reductions of rows and of columns, side by side.
  void Describe() {
    std::optional<NodeRef> mask;
    if (random_.Chance(0.2))
      mask = draft_.Input(random_.Chance(0.5) ? x_.shape() : WithSize(last(), 1), 4, DType::kBool);
    for (int64_t left = random_.Between(1, 4); left > 0; --left) {
      const ReduceKind kind =
          random_.OneOf({kSum, kSum, kMean, kVariance, kMax, kMin, kLogSumExp, kArgMax, kArgMin});
      const int64_t axis = AnyAxis();
      Axes axes = random_.Chance(0.5) ? Axes{axis} : OtherAxes({axis}, x_.rank());
      if (IsArgReduction(kind)) axes = {random_.Between(0, last())};
      if (random_.Chance(0.1)) axes = AxisRange(0, x_.rank());
      draft_.Output(Reduce(kind, random_.Chance(0.2) ? x_ * x_ : x_, axes, mask));
    }
  }

  // A statistic of statistics, an axis at a time.
  void Condense() {
    NodeRef rest = x_;
    while (rest.rank() > 0 && (rest == x_ || random_.Chance(0.85))) {
      const Axes axis = {random_.Chance(0.7) ? rest.rank() - 1
                                             : random_.Between(0, rest.rank() - 1)};
      const ReduceKind kind = random_.OneOf({kSum, kMean, kVariance, kMax, kMin, kLogSumExp});
      if (random_.Chance(0.15)) draft_.Output(Reduce(kind == kMin ? kArgMin : kArgMax, rest, axis));
      rest = draft_.Add(kind, {rest}, {{Attr::kAxes, axis}});
      if (random_.Chance(0.3)) rest = Activated(rest);
    }
    draft_.Output(rest);
  }

  void Stencil() {
    const int64_t axis = AnyAxis();
    for (int64_t left = random_.Between(1, 2); left > 0 && draft_.ValueOf(x_.shape()[axis]) > 3;
         --left) {
      if (random_.Chance(0.4)) {
        const int64_t shift = random_.OneOf({1, -1, 3});
        x_ = (x_ + Concat(axis, {Part(axis, shift, {}), Part(axis, {}, shift)})) * 0.5;
        continue;
      }
      const NodeRef after = Part(axis, 2, {});
      const NodeRef inner = (after + Part(axis, {}, -2)) * 0.5;
      x_ = random_.Chance(0.3) ? inner
                               : Concat(axis, {Part(axis, {}, 1), inner, Part(axis, -1, {})});
    }
  }

  void Cut() {
    const int64_t axis = AnyAxis();
    const Dim half = x_.shape()[axis] / 2;
    if (draft_.ValueOf(half) < 2) return;
    if (random_.Chance(0.5)) {
      x_ = Part(axis, {}, {}, random_.OneOf({2, 2, -1, 3}));
      return;
    }
    const NodeRef gate = Apply(kSigmoid, Part(axis, half, half * 2));
    x_ = Part(axis, {}, half) * gate;
  }

  void Join() {
    const int64_t axis = AnyAxis();
    NodeRefs parts = {x_};
    for (int left = random_.OneOf({1, 1, 2, 4}); left > 0; --left) {
      const Dim size = draft_.UsualSize(draft_.ValueOf(x_.shape()[axis]) / 4);
      parts.insert(parts.begin() + random_.Between(0, 1), draft_.Input(WithSize(axis, size)));
    }
    x_ = Concat(axis, parts);
  }

  void Rearrange() {
    if (x_.rank() == 2 || random_.Chance(0.6)) {
      x_ = Swapped(x_, random_.Between(0, last() - 1), last());
    } else {
      x_ = Reshape(x_, {ElementCount(WithSize(last(), 1)), features()});
    }
  }

  void Combine() {
    const NodeRef other = random_.Pick(earlier_);
    if (other.shape() == x_.shape() && other != x_) {
      x_ = x_ + other;
      return;
    }
    const NodeRef scale = draft_.Input(random_.Chance(0.5) ? x_.shape() : WithSize(AnyAxis(), 1));
    x_ = Activated(Apply(random_.OneOf({kAdd, kMul, kMaximum}), x_, scale));
  }

  void Pick() {
    const int64_t axis = AnyAxis();
    const Dim size = x_.shape()[axis];
    const Dim picked = random_.Chance(0.5) ? size : draft_.UsualSize(draft_.ValueOf(size));
    x_ = draft_.Add(OpKind::kGather, {x_, Indices({picked}, size)}, {{Attr::kAxis, axis}});
  }

  // Running totals, and how far they fall from their peak.
  void RunAlong() {
    const int64_t axis = AnyAxis();
    const bool reverse = random_.Chance(0.25);
    const NodeRef totals = Scan(ScanKind::kSum, x_, axis, reverse) * FanIn(x_.shape()[axis]);
    const NodeRef falls = Scan(ScanKind::kMax, totals, axis, reverse) - totals;
    if (random_.Chance(0.5))
      return draft_.Output(random_.Chance(0.5) ? falls : Reduce(kMax, falls, {axis}));
    x_ = totals;
  }

  // A statistic of each window, perhaps with padding.
  void Slide() {
    const int64_t axis = AnyAxis();
    const int64_t width =
        std::min({random_.OneOf<int64_t>({2, 3, 7, 50, 101}), draft_.ValueOf(x_.shape()[axis]),
                  std::max<int64_t>(10'000'000 / count(), 2)});
    NodeRef padded = x_;
    if (random_.Chance(0.5))
      padded = draft_.Add(OpKind::kPad, {x_},
                          {{Attr::kAxes, Axes{axis}},
                           {Attr::kBefore, Shape{width / 2}},
                           {Attr::kAfter, Shape{(width - 1) / 2}},
                           {Attr::kMode, std::string(random_.Pick(kBorderNames))}});
    const NodeRef windows = draft_.Add(OpKind::kWindow, {padded},
                                       {{Attr::kAxes, Axes{axis}},
                                        {Attr::kSizes, Shape{width}},
                                        {Attr::kSteps, Axes{random_.OneOf({1, 1, 1, 2})}}});
    draft_.Output(draft_.Add(random_.OneOf({kMean, kMean, kSum, kMax, kMin, kVariance}), {windows},
                             {{Attr::kAxes, Axes{-1}}}));
  }

  // The rows are channels, unless there is an axis before them.
  void Convolve() {
    const NodeRef x = x_.rank() > 3 ? x_ : Unsqueeze(x_, {0});
    const Shape taps(x.rank() - 2, 3);
    const Dim channels = x.shape()[1];
    const int64_t most = std::min(kMostTerms / (count() * draft_.ValueOf(ElementCount(taps))),
                                  2 * draft_.ValueOf(channels));
    if (most < 2) return;
    Shape shape = {draft_.UsualSize(std::min<int64_t>(most, 64)), channels};
    shape.insert(shape.end(), taps.begin(), taps.end());
    const NodeRef weights = draft_.Input(shape, FanIn(channels * ElementCount(taps)));
    const Shape padding(taps.size(), 1);
    draft_.Output(
        Activated(draft_.Add(Composite::kConvolution, {x, weights},
                             {{Attr::kBefore, padding},
                              {Attr::kAfter, padding},
                              {Attr::kSteps, Axes(taps.size(), random_.OneOf({1, 1, 2}))}})));
  }

  // The best scores, a whole order, or its middle.
  void Rank() {
    const NodeRef scores =
        random_.Chance(0.5) ? x_ : Matmul(x_, Matrix({features(), SizeInPlaceOf(features())}));
    const int64_t axis = AnyAxis();
    const Dim size = scores.shape()[axis];
    if (random_.Chance(0.4)) {
      const NodeRef sorted = draft_.Add(SortKind::kElements, {scores}, {{Attr::kAxis, axis}});
      return draft_.Output(random_.Chance(0.5) ? sorted : Slice(sorted, axis, size / 2, 1));
    }
    const Attributes best = {
        {Attr::kAxis, axis},
        {Attr::kK, Dim(std::min<int64_t>(random_.OneOf({1, 5, 10, 40}), draft_.ValueOf(size)))},
        {Attr::kSmallest, random_.Chance(0.3)}};
    for (const Composite op : {Composite::kTopK, Composite::kArgTopK})
      draft_.Output(draft_.Add(op, {scores}, best));
  }

  void Group() {
    using enum Composite;
    const int64_t axis = AnyAxis();
    const Dim groups =
        std::min<int64_t>(random_.OneOf({2, 10, 1000}), draft_.ValueOf(x_.shape()[axis]));
    const NodeRef labels =
        Indices(random_.Chance(0.7) ? Shape{x_.shape()[axis]} : x_.shape(), groups);
    for (int64_t left = random_.Between(1, 2); left > 0; --left)
      draft_.Output(draft_.Add(random_.OneOf({kGroupSum, kGroupSum, kGroupMax, kGroupCount}),
                               {x_, labels}, {{Attr::kAxis, axis}, {Attr::kGroups, groups}}));
  }

  NodeRef Losses() {
    if (random_.Chance(0.35)) {
      const NodeRef errors = x_ - draft_.Input(x_.shape());
      return errors * errors;
    }
    if (random_.Chance(0.2)) return Apply(kSoftplus, x_ * draft_.Input(x_.shape()));
    const NodeRef scores = draft_.Add(Composite::kLogSoftmax, {x_});
    const NodeRef labels = Indices(WithSize(last(), 1), features());
    if (random_.Chance(0.4)) return -Reduce(kSum, scores * OneHot(labels, features()), {last()});
    return -draft_.Add(OpKind::kTakeAlongAxis, {scores, labels}, {{Attr::kAxis, last()}});
  }

  void Train() {
    const NodeRef loss = draft_.Add(kMean, {Losses()});
    draft_.Output(loss);
    const NodeRefs parameters = draft_.parameters();
    for (const NodeRef parameter : parameters) {
      const NodeRef gradient = draft_.Add(OpKind::kGrad, {loss, parameter});
      random_.Chance(0.5) ? Update(parameter, gradient) : draft_.Output(gradient);
    }
    if (parameters.empty() || random_.Chance(0.3))
      draft_.Output(draft_.Add(OpKind::kGrad, {loss, first_}));
  }

  Random& random_;
  int64_t elements_;
  ProgramDraft draft_;
  NodeRef first_;
  NodeRef x_;
  NodeRefs earlier_;
};

}  // namespace
}  // namespace formula

Example RandomProgram(uint64_t seed, int64_t elements) {
  Random random(seed ^ 0x5eed'0000'0000'0000U);
  Example example = formula::ProgramWriter(random, elements).Write();
  example.seed = seed;
  return example;
}

}  // namespace smelt
