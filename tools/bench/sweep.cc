// Hunts for cliffs: times many small graphs against the time that it takes to move their data.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <regex>

#include "absl/strings/str_format.h"
#include "compiler/compile.h"
#include "frontends/report/floor.h"
#include "frontends/report/timing.h"
#include "ir/types/status.h"
#include "runtime/context.h"
#include "runtime/run/sized_plan.h"
#include "tools/bench/problems.h"

namespace smelt::bench {
namespace {

constexpr double kBudgetUs = 15'000;

struct Settings {
  int64_t elements = int64_t{1} << 24;
  size_t sample = 0;
  std::string filter;
  std::string cpu;
  int threads = DefaultThreadCount();
  bool mirror = false;
  double limit = 3;
};

struct Timing {
  double us = 0;
  double floor_us = 0;
  std::string schedules;
};

// With the gaps, which share their cache lines with the elements.
absl::Span<std::byte> Bytes(const TensorView& view) {
  int64_t last = 0;
  for (int axis = 0; axis < view.rank(); ++axis)
    last += (view.shape[axis] - 1) * view.strides[axis];
  return {view.data, static_cast<size_t>(last + ByteSize(view.dtype))};
}

absl::StatusOr<double> MedianUs(const std::function<absl::Status()>& run) {
  SMELT_ASSIGN_OR_RETURN(const report::Times times,
                         report::TimeRuns(report::Sampler(run), kBudgetUs));
  return times.median;
}

absl::StatusOr<Timing> Time(const Problem& problem, std::byte* data, const Settings& settings) {
  SMELT_ASSIGN_OR_RETURN(const Graph graph, GraphOf(problem));
  const TensorView input{DType::kF32, problem.shape, StridesOf(problem), data};
  CompileOptions options = {.cpu = settings.cpu};
  if (problem.view != View::kDense && problem.sizes == Sizes::kStatic) {
    for (int axis = 0; axis < input.rank(); ++axis)
      options.fixed_strides.push_back({"x", axis, input.strides[axis]});
  }
  SMELT_ASSIGN_OR_RETURN(Plan plan, Compile(graph, options));
  SMELT_ASSIGN_OR_RETURN(const auto program, Program::Load(std::move(plan)));
  SMELT_ASSIGN_OR_RETURN(const auto context,
                         Context::Create(program, {.threads = settings.threads}));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs, program->AllocateOutputs({input}));
  const TensorView& output = outputs.front();

  Timing timing;
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(program->signature(), {input}));
  for (const Call& call : program->plan().calls) {
    SMELT_ASSIGN_OR_RETURN(const Variant* taken, ChooseVariant(call, symbols));
    absl::StrAppend(&timing.schedules, " | ", taken->schedule);
  }
  SMELT_ASSIGN_OR_RETURN(timing.us,
                         MedianUs([&] { return context->Run({&input, 1}, {&output, 1}); }));
  SMELT_ASSIGN_OR_RETURN(timing.floor_us, report::FloorMicroseconds(Bytes(input), Bytes(output),
                                                                    settings.threads, kBudgetUs));
  return timing;
}

std::vector<Problem> Chosen(const Settings& settings) {
  std::vector<Problem> problems = AllProblems(settings.elements);
  const std::regex filter(settings.filter);
  std::erase_if(problems, [&](const Problem& problem) {
    return !std::regex_search(ToString(problem), filter) ||
           (settings.mirror && problem.view != View::kDense);
  });
  if (settings.sample == 0) return problems;
  std::vector<Problem> sample;
  std::ranges::sample(problems, std::back_inserter(sample),
                      static_cast<std::ptrdiff_t>(settings.sample),
                      std::mt19937(1));  // NOLINT(*-msc*,*random-generator-seed)
  return sample;
}

absl::Status Sweep(const Settings& settings) {
  SMELT_ASSIGN_OR_RETURN(const Tensor data, Tensor::Allocate(DType::kF32, {2 * settings.elements}));
  std::mt19937 random(1);  // NOLINT(*-msc*,*random-generator-seed)
  std::normal_distribution<float> normal;
  std::generate_n(reinterpret_cast<float*>(data.data), data.size(), [&] { return normal(random); });

  std::vector<double> ratios;
  for (const Problem& problem : Chosen(settings)) {
    SMELT_ASSIGN_OR_RETURN(const Timing timing, Time(problem, data.data, settings));
    double ratio = timing.us / timing.floor_us;
    if (settings.mirror) {
      SMELT_ASSIGN_OR_RETURN(const Timing mirrored, Time(Mirrored(problem), data.data, settings));
      ratio = mirrored.us / timing.us;
    }
    ratios.push_back(ratio);
    std::cout << absl::StrFormat("%6.2f %8.0f us  %s%s\n", ratio, timing.us, ToString(problem),
                                 timing.schedules)
              << std::flush;
  }
  if (ratios.empty()) return UserError("no problem matches the filter");
  double logarithms = 0;
  for (double ratio : ratios) logarithms += std::log(ratio);
  std::cout << absl::StrFormat(
      "%d points: geometric mean %.2f, worst %.2f, %d over %g\n", ratios.size(),
      std::exp(logarithms / static_cast<double>(ratios.size())), std::ranges::max(ratios),
      std::ranges::count_if(ratios, [&](double ratio) { return ratio > settings.limit; }),
      settings.limit);
  return absl::OkStatus();
}

}  // namespace
}  // namespace smelt::bench

int main(int argc, char** argv) try {
  smelt::bench::Settings settings;
  CLI::App app("Prints each problem's time over that of only moving its data.");
  app.add_option("--elements", settings.elements, "The size of each input")
      ->check(CLI::Range(int64_t{1} << 16, int64_t{1} << 32));
  app.add_option("--sample", settings.sample, "Time only so many problems, always the same ones");
  app.add_option("--filter", settings.filter,
                 "A regular expression that a problem's description must match");
  app.add_option("--cpu", settings.cpu, "Such as x86-64-v3");
  app.add_option("--threads", settings.threads)->check(CLI::PositiveNumber);
  app.add_option("--limit", settings.limit, "Count the ratios above this");
  app.add_flag("--mirror", settings.mirror,
               "Print instead the time of the column-major problem over the row-major one's");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = smelt::bench::Sweep(settings);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
