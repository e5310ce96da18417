#ifndef SMELT_RUNTIME_CONTEXT_H_
#define SMELT_RUNTIME_CONTEXT_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/program.h"

namespace smelt {

// The cores that this process may use, by its affinity mask and its cgroup's quota.
int DefaultThreadCount();

struct ContextOptions {
  // The caller's thread included. 0 means DefaultThreadCount().
  int threads = 0;
};

// The working memory of one run at a time. Each thread that runs a program needs its own.
class Context {
 public:
  static absl::StatusOr<std::unique_ptr<Context>> Create(std::shared_ptr<const Program> program,
                                                         const ContextOptions& options = {});
  ~Context();

  // Tensors are in the signature's order. One in another layout than was declared goes through a
  // copy. An output may overlap nothing but the input that it aliases, and that one only exactly.
  absl::Status Run(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs);

  // The same, one call after another, giving the microseconds of each of Plan::calls.
  absl::StatusOr<std::vector<double>> RunTimed(absl::Span<const TensorView> inputs,
                                               absl::Span<const TensorView> outputs);

  int threads() const;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_CONTEXT_H_
