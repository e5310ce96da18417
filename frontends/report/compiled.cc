#include "frontends/report/compiled.h"

#include <algorithm>
#include <utility>

#include "frontends/api/compile.h"
#include "ir/types/status.h"
#include "runtime/stopwatch.h"

namespace smelt::report {

absl::StatusOr<Compiled> CompileGraph(const Graph& graph, const CompileOptions& options,
                                      Explained explained, const api::CacheOptions& cache) {
  Compiled compiled;
  const Stopwatch stopwatch;
  SMELT_ASSIGN_OR_RETURN(
      compiled.handle,
      api::CompileProgram(graph, options, cache,
                          explained == Explained::kYes ? &compiled.explanation : nullptr));
  compiled.milliseconds = stopwatch.microseconds() / 1e3;
  return compiled;
}

absl::StatusOr<Compiled> ExplainSaved(const smelt_program& saved, const Graph& graph,
                                      CompileOptions options) {
  Compiled compiled = {{std::shared_ptr<void>(), &saved}};
  const Plan& plan = compiled.program().plan();
  options.device = plan.device;
  SMELT_ASSIGN_OR_RETURN(Explanation explanation, Explain(graph, options));
  if (std::ranges::equal(explanation.kernels, plan.calls, {}, &KernelFacts::nodes, &Call::nodes))
    compiled.explanation = std::move(explanation);
  return compiled;
}

}  // namespace smelt::report
