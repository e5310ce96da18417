#ifndef SMELT_FRONTENDS_REPORT_PROFILER_H_
#define SMELT_FRONTENDS_REPORT_PROFILER_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/inputs/partial_inputs.h"
#include "frontends/report/measure.h"

namespace smelt::report {

// What a report is on.
struct Subject {
  absl::StatusOr<Compiled> Compile() const {
    progress("compiling");
    return saved != nullptr ? ExplainSaved(*saved, *graph, options)
                            : CompileGraph(*graph, options, Explained::kYes, cache);
  }

  const Graph* graph = nullptr;
  // Its threads are not 0.
  CompileOptions options;
  api::CacheOptions cache;
  // Code to use in place of compiling the graph.
  const smelt_program* saved = nullptr;
  PartialInputs inputs;
  // What to call the nodes.
  std::map<std::string, std::string> labels;
  std::function<void(const char* step)> progress;
};

// In the order of smelt_advice.
enum class Advice : uint8_t { kPlain, kMeasured, kNone };

// What a profile is to find out, beyond the times of runs and kernels.
struct Questions {
  Budget budget;
  Advice advice = Advice::kPlain;
  // A symbol or "threads".
  std::string swept;
  std::vector<int64_t> sweep_values;
  bool compares_unfused = false;
  bool interprets = false;
  bool traces = false;
};

// It sets neither the profile's file nor its baseline.
absl::StatusOr<Profile> MakeProfile(Subject subject, const Questions& questions);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PROFILER_H_
