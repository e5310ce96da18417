#include "frontends/report/compiled.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "frontends/api/compile.h"
#include "ir/types/status.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

// A saved graph calls the further ops of a node NAME#1, NAME#2 and so on.
std::set<std::string> UsersNodes(const std::vector<std::string>& nodes) {
  std::set<std::string> names;
  for (const std::string& node : nodes) names.insert(node.substr(0, node.find('#')));
  return names;
}

}  // namespace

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
  const auto is_same = [](const KernelFacts& kernel, const Call& call) {
    return UsersNodes(kernel.nodes) == UsersNodes(call.nodes);
  };
  if (std::ranges::equal(explanation.kernels, plan.calls, is_same))
    compiled.explanation = std::move(explanation);
  return compiled;
}

}  // namespace smelt::report
