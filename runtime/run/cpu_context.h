#ifndef SMELT_RUNTIME_RUN_CPU_CONTEXT_H_
#define SMELT_RUNTIME_RUN_CPU_CONTEXT_H_

#include <memory>

#include "runtime/context.h"

namespace smelt {

absl::StatusOr<std::unique_ptr<Context>> MakeCpuContext(std::shared_ptr<const Program> program,
                                                        const ContextOptions& options);

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_CPU_CONTEXT_H_
