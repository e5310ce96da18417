// The steps that the commands which compile have in common.

#ifndef SMELT_TOOLS_CLI_COMPILED_H_
#define SMELT_TOOLS_CLI_COMPILED_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "frontends/api/compile_cache.h"
#include "runtime/api/handles.h"
#include "tools/cli/job.h"
#include "tools/cli/options.h"

namespace smelt::cli {

struct Compiled {
  const Program& program() const { return *handle->program; }

  std::shared_ptr<smelt_program> handle;
  // From the graph to the program. 0 for saved code.
  double milliseconds = 0;
  // Empty if it was not asked for, or if this release would fuse saved code's graph otherwise.
  Explanation explanation;
};

enum class Explained : uint8_t { kNo, kYes };

absl::StatusOr<Compiled> CompileGraph(const Graph& graph, const CompileOptions& options,
                                      Explained explained = Explained::kNo,
                                      const api::CacheOptions& cache = {});
// Gives the job's saved code, if it has any.
absl::StatusOr<Compiled> CompileJob(const Job& job, const Options& options, Explained explained);

absl::StatusOr<Handle<smelt_context>> CreateContext(const Compiled& compiled, int threads);
absl::StatusOr<std::vector<Tensor>> RunOnce(const Compiled& compiled,
                                            const std::vector<Tensor>& inputs, int threads);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_COMPILED_H_
