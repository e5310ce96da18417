#ifndef SMELT_FRONTENDS_API_COMPILE_H_
#define SMELT_FRONTENDS_API_COMPILE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "smelt/smelt.h"

namespace smelt::api {

absl::StatusOr<CompileOptions> ReadCompileOptions(const Graph& graph,
                                                  const smelt_compile_options* given);

// What smelt_compile does once it has read its options. The command line's reports start here.
absl::StatusOr<std::unique_ptr<smelt_program>> CompileProgram(Graph graph,
                                                              const CompileOptions& options,
                                                              Explanation* explanation = nullptr);

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_COMPILE_H_
