#include <cmath>
#include <string>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

template <typename List>
NodeRef Listed(Call& call, DType dtype, const List& numbers) {
  const absl::StatusOr<Tensor> value = TensorOf(dtype, numbers);
  call.emitter().Fail(value.status());
  if (!value.ok()) throw Refused();
  return call.emitter().Add(OpKind::kConstant, {}, {{Attr::kValue, *value}});
}

NodeRef FloatList(Call& call, const std::string& name, double fallback) {
  const std::vector<double> numbers = call.Floats(name);
  return Listed(call, DType::kF32, numbers.empty() ? std::vector{fallback} : numbers);
}

// As f32, with a row for each sample.
NodeRef Samples(NodeRef x) { return CastTo(x.rank() < 2 ? Flattened(x, 0) : x, DType::kF32); }

Outputs Scaler(Call& call) {
  const NodeRef x =
      call.input(0).dtype() == DType::kF64 ? call.input(0) : CastTo(call.input(0), DType::kF32);
  const NodeRef centred = x - CastTo(FloatList(call, "offset", 0), x.dtype());
  return One(CastTo(centred * CastTo(FloatList(call, "scale", 1), x.dtype()), DType::kF32));
}

Outputs Imputer(Call& call) {
  const NodeRef x = call.input(0);
  const std::vector<double> floats = call.Floats("imputed_value_floats");
  const Axes integers = call.Integers("imputed_value_int64s").value_or(Axes());
  const double missing_float = call.Float("replaced_value_float", 0);
  const int64_t missing_integer = call.Integer("replaced_value_int64", 0);
  if (floats.empty() == integers.empty())
    return UserError("expected either floats or integers to impute");
  const NodeRef missing =
      Constant(call.emitter(), x.dtype(), floats.empty() ? Scalar(missing_integer) : missing_float);
  const NodeRef is_missing =
      !floats.empty() && std::isnan(missing_float) ? Apply(kNe, x, x) : Apply(kEq, x, missing);
  return One(Where(
      is_missing,
      floats.empty() ? Listed(call, x.dtype(), integers) : Listed(call, x.dtype(), floats), x));
}

Outputs Normalizer(Call& call) {
  const NodeRef x = CastTo(call.input(0), DType::kF32);
  const std::string kind = call.Word("norm", {"MAX", "L1", "L2"});
  NodeRef norm = kind == "MAX"
                     ? Reduce(ReduceKind::kMax, x, {-1})
                     : Reduce(ReduceKind::kSum, kind == "L1" ? Apply(kAbs, x) : x * x, {-1});
  if (kind == "L2") norm = Apply(kSqrt, norm);
  return One(x / Where(Apply(kNe, norm, 0), norm, 1));
}

Outputs Binarizer(Call& call) {
  return One(CastTo(Apply(kGt, AsFullFloat(call.input(0)), call.Float("threshold", 0)),
                    call.input(0).dtype()));
}

NodeRef LinearScores(Call& call, const Dim& count) {
  const NodeRef x = Samples(call.input(0));
  const NodeRef weights =
      formula::Transpose(Reshape(FloatList(call, "coefficients", 0), {count, -1}), {1, 0});
  const NodeRef products = call.emitter().Add(Composite::kMatmul, {x, weights});
  return products + FloatList(call, "intercepts", 0);
}

NodeRef Transformed(Call& call, NodeRef scores) {
  constexpr double kLeastScore = 1e-7;
  const std::string transform =
      call.Word("post_transform", {"NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"});
  if (transform == "NONE") return scores;
  if (transform == "LOGISTIC") return Apply(kSigmoid, scores);
  NodeRefs operands = {scores};
  if (transform == "SOFTMAX_ZERO") operands.push_back(Apply(kGt, Apply(kAbs, scores), kLeastScore));
  return call.emitter().Add(Composite::kSoftmax, operands);
}

Outputs LinearRegressor(Call& call) {
  return One(Transformed(call, LinearScores(call, call.Integer("targets", 1))));
}

// A class whose label is a string is given by its position.
Outputs LinearClassifier(Call& call) {
  call.Ignore("multi_class");
  Axes labels = call.Integers("classlabels_ints").value_or(Axes());
  if (const auto* names = call.Find("classlabels_strings", onnx::AttributeProto::STRINGS))
    labels = AxisRange(0, names->strings_size());
  const size_t intercepts = call.Floats("intercepts").size();
  NodeRef scores =
      LinearScores(call, static_cast<int64_t>(intercepts > 0 ? intercepts : labels.size()));
  if (intercepts == 1 && labels.size() == 2) scores = formula::Concat({-scores, scores}, -1);
  const NodeRef best =
      call.emitter().Add(ReduceKind::kArgMax, {scores}, {{Attr::kAxis, int64_t{-1}}});
  return NodeRefs{Take(Listed(call, DType::kI64, labels), best, 0), Transformed(call, scores)};
}

Outputs ArrayFeatureExtractor(Call& call) {
  const NodeRef x = call.input(0);
  const NodeRef indices = Reshape(call.input(1), {-1});
  return One(Take(x.rank() < 2 ? Flattened(x, 0) : x, indices, -1));
}

Outputs FeatureVectorizer(Call& call) {
  const Axes widths = call.Integers("inputdimensions").value_or(Axes());
  NodeRefs parts = call.inputs();
  if (widths.size() != parts.size())
    return UserError(R"("inputdimensions" must have a number for each input)");
  for (size_t i = 0; i < parts.size(); ++i) {
    const NodeRef part = Flattened(Samples(parts[i]), 1);
    parts[i] =
        Exactly(Pad(part, {1}, {0}, {Max(widths[i] - part.shape()[1], 0)}, 0.0), 1, 0, widths[i]);
  }
  return One(formula::Concat(parts, 1));
}

Outputs OneHotEncoder(Call& call) {
  const std::optional<Axes> categories = call.Integers("cats_int64s");
  if (!categories)
    return absl::UnimplementedError("only categories that are integers are supported");
  const NodeRef x = Unsqueeze(CastTo(call.input(0), DType::kI64), {call.input(0).rank()});
  const NodeRef is_hot = Apply(kEq, x, Listed(call, DType::kI64, *categories));
  if (call.Flag("zeros", true)) return One(CastTo(is_hot, DType::kF32));
  // An unknown category fails the run, as an index out of range.
  const NodeRef is_unknown =
      CastTo(Apply(kNot, Reduce(ReduceKind::kAny, is_hot, {-1})), DType::kI64);
  return One(Where(is_hot, Take(Listed(call, DType::kF32, std::vector{1.0}), is_unknown, 0), 0));
}

Outputs ZipMap(Call& call) {
  call.Ignore("classlabels_int64s");
  call.Ignore("classlabels_strings");
  return call.inputs();
}

}  // namespace

std::vector<Operator> MachineLearningOperators() {
  return {
      {"ai.onnx.ml.Scaler", 1, 1, Scaler},
      {"ai.onnx.ml.Imputer", 1, 1, Imputer},
      {"ai.onnx.ml.Normalizer", 1, 1, Normalizer},
      {"ai.onnx.ml.Binarizer", 1, 1, Binarizer},
      {"ai.onnx.ml.LinearRegressor", 1, 1, LinearRegressor},
      {"ai.onnx.ml.LinearClassifier", 1, 1, LinearClassifier},
      {"ai.onnx.ml.ArrayFeatureExtractor", 2, 2, ArrayFeatureExtractor},
      {"ai.onnx.ml.FeatureVectorizer", 1, Operator::kAnyNumber, FeatureVectorizer},
      {"ai.onnx.ml.OneHotEncoder", 1, 1, OneHotEncoder},
      {"ai.onnx.ml.ZipMap", 1, 1, ZipMap},

  };
}

}  // namespace smelt::onnx_import
