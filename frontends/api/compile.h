#ifndef SMELT_FRONTENDS_API_COMPILE_H_
#define SMELT_FRONTENDS_API_COMPILE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "frontends/api/compile_cache.h"
#include "smelt/smelt.h"

namespace smelt::api {

absl::StatusOr<CompileOptions> ReadCompileOptions(const Graph& graph,
                                                  const smelt_compile_options* given);

// `folder` and `most_bytes` are as in smelt_compile_options.
absl::StatusOr<CacheOptions> ReadCacheOptions(const char* folder, int64_t most_bytes);

// What smelt_compile does once it has read its options. The command line's reports start here.
absl::StatusOr<std::unique_ptr<smelt_program>> CompileProgram(Graph graph,
                                                              const CompileOptions& options,
                                                              const CacheOptions& cache = {},
                                                              Explanation* explanation = nullptr);

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_COMPILE_H_
