// Compiles logistic_regression.json once, and runs it until the parameters stop moving. Each run
// writes the new parameters over the old.
//
//   build/docs/examples/train_logistic_regression docs/examples/logistic_regression.json

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <random>
#include <vector>

#include "compiler/compile.h"
#include "frontends/json/graph_reader.h"
#include "ir/types/status.h"
#include "runtime/context.h"

namespace {

constexpr int64_t kSamples = 20000;
constexpr int64_t kFeatures = 3;
// The weights, then the bias.
using Parameters = std::array<float, kFeatures + 1>;
constexpr Parameters kTruth = {1.5F, -2.0F, 0.5F, 0.75F};

constexpr int kMostSteps = 5000;
constexpr float kSettled = 1e-6F;

struct Samples {
  std::vector<float> x;
  std::vector<float> labels;
};

Samples DrawSamples() {
  std::mt19937 bits(1);
  std::normal_distribution<float> normal;
  Samples samples;
  for (int64_t i = 0; i < kSamples; ++i) {
    float logit = kTruth.back();
    for (int64_t j = 0; j < kFeatures; ++j) {
      logit += kTruth[j] * samples.x.emplace_back(normal(bits));
    }
    samples.labels.push_back(std::bernoulli_distribution(1 / (1 + std::exp(-logit)))(bits) ? 1 : 0);
  }
  return samples;
}

smelt::TensorView View(float* data, const smelt::Extents& shape) {
  return {smelt::DType::kF32, shape, smelt::DenseStrides(smelt::DType::kF32, shape),
          reinterpret_cast<std::byte*>(data)};
}

absl::Status Train(const char* path) {
  SMELT_ASSIGN_OR_RETURN(const smelt::Graph graph, smelt::ReadGraph(path));
  SMELT_ASSIGN_OR_RETURN(smelt::Plan plan, smelt::Compile(graph));
  SMELT_ASSIGN_OR_RETURN(const auto program, smelt::Program::Load(std::move(plan)));
  SMELT_ASSIGN_OR_RETURN(const auto context, smelt::Context::Create(program));

  Samples samples = DrawSamples();
  Parameters learnt = {};
  float loss = 0;
  const smelt::TensorView weights = View(learnt.data(), {kFeatures});
  const smelt::TensorView bias = View(&learnt.back(), {});
  const std::vector inputs = {View(samples.x.data(), {kSamples, kFeatures}),
                              View(samples.labels.data(), {kSamples}), weights, bias};
  const std::vector outputs = {weights, bias, View(&loss, {})};

  for (int step = 1; step <= kMostSteps; ++step) {
    const Parameters before = learnt;
    SMELT_RETURN_IF_ERROR(context->Run(inputs, outputs));
    const auto is_settled = [](float a, float b) { return std::abs(a - b) < kSettled; };
    if (!std::ranges::equal(before, learnt, is_settled)) continue;
    std::printf("converged after %d steps at loss %.4f\n", step, loss);
    for (size_t i = 0; i < learnt.size(); ++i) {
      std::printf("learnt %7.4f, true %7.4f\n", learnt[i], kTruth[i]);
    }
    return absl::OkStatus();
  }
  return smelt::UserError("no convergence in ", kMostSteps, " steps; the loss is ", loss);
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Train(argv[1]) : smelt::UserError("usage: ", argv[0], " GRAPH.json");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
