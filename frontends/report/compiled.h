// A program with what the compiler can tell of it.

#ifndef SMELT_FRONTENDS_REPORT_COMPILED_H_
#define SMELT_FRONTENDS_REPORT_COMPILED_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "frontends/api/compile_cache.h"
#include "runtime/api/handles.h"

namespace smelt::report {

struct Compiled {
  const Program& program() const { return *handle->program; }

  std::shared_ptr<const smelt_program> handle;
  // From the graph to the program. 0 for saved code.
  double milliseconds = 0;
  // Empty if it was not asked for, or if this release would fuse saved code's graph otherwise.
  Explanation explanation;
};

enum class Explained : uint8_t { kNo, kYes };

absl::StatusOr<Compiled> CompileGraph(const Graph& graph, const CompileOptions& options,
                                      Explained explained = Explained::kNo,
                                      const api::CacheOptions& cache = {});

// For code that was compiled from the graph earlier, and that outlives the result.
absl::StatusOr<Compiled> ExplainSaved(const smelt_program& saved, const Graph& graph,
                                      CompileOptions options);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_COMPILED_H_
