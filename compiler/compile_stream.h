#ifndef SMELT_COMPILER_COMPILE_STREAM_H_
#define SMELT_COMPILER_COMPILE_STREAM_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "runtime/stream/stream.h"

namespace smelt {

// Compiles the graph to take its data in chunks along the symbol `dim`.
absl::StatusOr<std::shared_ptr<const Stream>> CompileStream(const Graph& graph,
                                                            const std::string& dim,
                                                            const CompileOptions& options = {});

}  // namespace smelt

#endif  // SMELT_COMPILER_COMPILE_STREAM_H_
