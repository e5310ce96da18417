#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "ir/interpreter/interpreter.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {
namespace {

constexpr double kStep = 1e-5;
constexpr double kTolerance = 1e-6;
// In tolerances: how far curvature alone may part the slopes on the two sides.
constexpr double kMostBend = 1000;

std::vector<Tensor> Evaluate(const Example& example) {
  auto outputs = Interpret(example.graph, example.views());
  EXPECT_TRUE(outputs.ok()) << outputs.status() << "\n" << ToString(example);
  return std::move(outputs).value();
}

Tensor RandomLike(Random& random, const TensorView& like) {
  Tensor tensor = Tensor::Allocate(DType::kF64, like.shape).value();
  FillSmoothly(random, tensor);
  return tensor;
}

// A sum, and that of its terms' magnitudes, by which its rounding errors go.
struct Sum {
  double value = 0;
  double scale = 0;
};

Sum Dot(const std::vector<Tensor>& a, const std::vector<Tensor>& b) {
  Sum sum;
  for (int t = 0; t < a.size(); ++t) {
    for (int64_t i = 0; i < a[t].size(); ++i) {
      const double term = ToDouble(a[t].Get(i)) * ToDouble(b[t].Get(i));
      sum.value += term;
      sum.scale += std::abs(term);
    }
  }
  return sum;
}

// Compares the slope of a randomly weighted sum of the outputs, in a random direction of the f64
// inputs, with central differences.
class SlopeCheck {
 public:
  SlopeCheck(Example function, Random& random) : function_(std::move(function)) {
    for (int i = 0; i < function_.inputs.size(); ++i) {
      if (function_.inputs[i].dtype != DType::kF64) continue;
      variables_.push_back(i);
      directions_.push_back(RandomLike(random, function_.inputs[i]));
    }
    for (const Tensor& output : Evaluate(function_)) {
      weights_.push_back(RandomLike(random, output));
      // Such as a masked log_softmax's -inf, which is constant.
      for (int64_t i = 0; i < output.size(); ++i) {
        if (std::isinf(ToDouble(output.Get(i)))) weights_.back().Set(i, 0.0);
      }
    }
    MakeGradient();
  }

  // Its outputs are the gradients by the variables.
  const Example& gradient() const { return gradient_; }

  // False, having checked nothing, if a kink or a pole is so near that differences mean nothing.
  bool Compare() const {
    const Sum centre = At(0);
    const double ahead = (At(kStep).value - centre.value) / kStep;
    const double behind = (centre.value - At(-kStep).value) / kStep;
    const double expected = (At(kStep / 4).value - At(-kStep / 4).value) / (kStep / 2);
    const double tolerance = kTolerance * (1 + centre.scale + std::abs(expected));
    const bool is_smooth = std::abs(ahead - behind) < kMostBend * tolerance &&
                           std::abs(((ahead + behind) / 2) - expected) < tolerance / 2;
    if (!is_smooth) return false;
    EXPECT_NEAR(Dot(Evaluate(gradient_), directions_).value, expected, tolerance)
        << ToString(function_);
    return true;
  }

 private:
  void MakeGradient() {
    GraphBuilder builder = Reopen(function_.graph);
    const auto add = [&](Op op, std::vector<NodeId> operands, Attributes attributes = {}) {
      return builder.Add(op, std::move(operands), std::move(attributes), {}).value();
    };
    std::vector<NodeId> dys;
    for (const Tensor& weight : weights_) {
      dys.push_back(add(OpKind::kConstant, {}, {{Attr::kValue, weight}}));
    }
    for (const int variable : variables_) {
      const NodeId x = function_.graph.inputs[variable].node;
      NodeId total = 0;
      for (int i = 0; i < dys.size(); ++i) {
        const NodeId part = add(OpKind::kGrad, {function_.graph.outputs[i].node, x, dys[i]});
        total = i == 0 ? part : add(ElementOp::kAdd, {total, part});
      }
      EXPECT_TRUE(builder.AddOutput({"g" + std::to_string(variable), total}).ok());
    }
    gradient_ = {function_.seed, std::move(builder).Finish(), function_.inputs};
  }

  Sum At(double distance) const {
    Example moved = function_;
    for (int v = 0; v < variables_.size(); ++v) {
      const Tensor& start = function_.inputs[variables_[v]];
      const Tensor point = Tensor::Allocate(DType::kF64, start.shape).value();
      for (int64_t i = 0; i < point.size(); ++i) {
        point.Set(i, ToDouble(start.Get(i)) + (distance * ToDouble(directions_[v].Get(i))));
      }
      moved.inputs[variables_[v]] = point;
    }
    const std::vector<Tensor> outputs = Evaluate(moved);
    for (int t = 0; t < outputs.size(); ++t) {
      for (int64_t i = 0; i < outputs[t].size(); ++i) {
        if (ToDouble(weights_[t].Get(i)) == 0) outputs[t].Set(i, 0.0);
      }
    }
    return Dot(outputs, weights_);
  }

  Example function_;
  Example gradient_;
  std::vector<int> variables_;
  std::vector<Tensor> directions_;
  std::vector<Tensor> weights_;
};

// A NaN or an infinity anywhere may make gradients NaN, but for a masked log_softmax at the end.
bool IsFinite(Example example) {
  std::erase_if(example.graph.outputs, [&](const GraphOutput& output) {
    return example.graph[output.node].op == Composite::kLogSoftmax;
  });
  for (const Node& node : example.graph.nodes) {
    for (const NodeId operand : node.operands) example.graph.outputs.push_back({"", operand});
  }
  for (const Tensor& value : Evaluate(example)) {
    for (int64_t i = 0; i < value.size(); ++i) {
      if (!std::isfinite(ToDouble(value.Get(i)))) return false;
    }
  }
  return true;
}

// The share of the examples in which both derivatives could be compared.
double CheckTwoDerivatives(int count, std::optional<Op> only) {
  const std::vector<uint64_t> seeds = Seeds(count);
  double compared = 0;
  for (const uint64_t seed : seeds) {
    const Example example = RandomExample(GraphFamily::kSmooth, seed, only);
    if (!IsFinite(example)) continue;
    Random random(seed);
    const SlopeCheck first(example, random);
    if (first.Compare() && SlopeCheck(first.gradient(), random).Compare()) ++compared;
  }
  return compared / static_cast<double>(seeds.size());
}

TEST(Derivatives, OfEveryOpMatchFiniteDifferences) {
  for (const OpInfo& row : OpTable()) {
    if (!Includes(GraphFamily::kSmooth, row.op)) continue;
    SCOPED_TRACE(row.name);
    EXPECT_GE(CheckTwoDerivatives(row.op.kind() == OpKind::kElementwise ? 12 : 24, row.op), 0.5);
  }
}

TEST(Derivatives, OfRandomGraphsMatchFiniteDifferences) {
  EXPECT_GE(CheckTwoDerivatives(200, std::nullopt), 0.8);
}

TEST(Derivatives, OfAProductAreRightTwiceOverAtZeros) {
  const Graph graph = ParseGraph("x = f64[3,3]; y = reduce_prod(x) axes=[1]").value();
  Random random(0);
  const SlopeCheck first({0, graph, {ParseTensor("f64[3,3]{2,0,3,0,5,0,0,0,0}")}}, random);
  EXPECT_TRUE(first.Compare());
  EXPECT_TRUE(SlopeCheck(first.gradient(), random).Compare());
}

}  // namespace
}  // namespace smelt
