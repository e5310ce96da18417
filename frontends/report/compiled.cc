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

absl::StatusOr<Handle<smelt_context>> CreateContext(const Compiled& compiled, int threads) {
  const smelt_context_options all = {sizeof(all), threads};
  return Create<smelt_context>(smelt_context_create, compiled.handle.get(), &all);
}

absl::StatusOr<std::vector<Tensor>> RunOnce(const Compiled& compiled,
                                            const std::vector<Tensor>& inputs, int threads) {
  SMELT_ASSIGN_OR_RETURN(const Handle<smelt_context> context, CreateContext(compiled, threads));
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                         compiled.program().AllocateOutputs(ViewsOf(inputs)));
  SMELT_RETURN_IF_ERROR(RunArguments(inputs, outputs).Run(context.get()));
  return outputs;
}

}  // namespace smelt::report
