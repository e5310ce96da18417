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
#include <smelt/smelt.hpp>
#include <vector>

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

smelt::Status Train(const char* path) {
  smelt::Context context(smelt::Program::Compile(smelt::Graph::Load(path)));

  const Samples samples = DrawSamples();
  Parameters learnt = {};
  float loss = 0;
  const smelt::Tensor weights(learnt.data(), {kFeatures});
  const smelt::Tensor bias(&learnt.back(), {});
  const std::vector<smelt::Tensor> inputs = {{samples.x.data(), {kSamples, kFeatures}},
                                             {samples.labels.data(), {kSamples}},
                                             weights,
                                             bias};
  const std::vector<smelt::Tensor> outputs = {weights, bias, {&loss, {}}};

  for (int step = 1; step <= kMostSteps; ++step) {
    const Parameters before = learnt;
    if (smelt::Status status = context.Run(inputs, outputs); !status.ok()) return status;
    const auto is_settled = [](float a, float b) { return std::abs(a - b) < kSettled; };
    if (!std::ranges::equal(before, learnt, is_settled)) continue;
    std::printf("converged after %d steps at loss %.4f\n", step, loss);
    for (size_t i = 0; i < learnt.size(); ++i) {
      std::printf("learnt %7.4f, true %7.4f\n", learnt[i], kTruth[i]);
    }
    return {};
  }
  return {SMELT_LIMIT_EXCEEDED, "the parameters did not settle"};
}

}  // namespace

int main(int argc, char** argv) {
  const smelt::Status status =
      argc == 2 ? Train(argv[1])
                : smelt::Status(SMELT_INVALID_ARGUMENT, "expected one argument: GRAPH.json");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
