#ifndef SMELT_FRONTENDS_API_COMPILE_H_
#define SMELT_FRONTENDS_API_COMPILE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "frontends/api/compile_cache.h"
#include "smelt/smelt.h"

namespace smelt::api {

// They must be symbols of the graph.
absl::StatusOr<SymbolValues> ReadSizes(const Graph& graph, const smelt_dim* given, size_t count);
absl::StatusOr<CompileOptions> ReadCompileOptions(const Graph& graph,
                                                  const smelt_compile_options* given);
absl::StatusOr<CacheOptions> ReadCacheOptions(const smelt_compile_options* given);

// What smelt_compile does once it has read its options. Reports start here.
absl::StatusOr<std::unique_ptr<smelt_program>> CompileProgram(Graph graph,
                                                              const CompileOptions& options,
                                                              const CacheOptions& cache = {},
                                                              Explanation* explanation = nullptr);

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_COMPILE_H_
