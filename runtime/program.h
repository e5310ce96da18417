#ifndef SMELT_RUNTIME_PROGRAM_H_
#define SMELT_RUNTIME_PROGRAM_H_

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/code/code_image.h"
#include "runtime/plan.h"

namespace smelt {
namespace cuda {
class Residence;
}  // namespace cuda

// A compiled graph, ready to run. It is immutable: any number of contexts may run it at once.
class Program {
 public:
  static absl::StatusOr<std::shared_ptr<const Program>> Load(Plan plan);

  // Fails if this CPU lacks a feature that the code needs.
  absl::Status CheckCpu() const;

  const Plan& plan() const { return plan_; }
  const Signature& signature() const { return plan_.signature; }
  const CodeImage& code() const { return code_; }
  // Its code and constants on a GPU. They go there on first use, and stay as long as the program.
  absl::StatusOr<std::shared_ptr<cuda::Residence>> ResidenceOn(int gpu) const;

  // New tensors with the shapes and layouts that a run on `inputs` writes.
  absl::StatusOr<std::vector<Tensor>> AllocateOutputs(absl::Span<const TensorView> inputs) const {
    return smelt::AllocateOutputs(signature(), inputs);
  }

 private:
  Plan plan_;
  CodeImage code_;
  mutable std::mutex mutex_;
  mutable std::map<int, std::shared_ptr<cuda::Residence>> residences_;
};

// The memory that a run needs besides inputs, outputs and constants, per-thread scratch included.
// Nothing is allocated, and the plan need not be one that this CPU can run. `threads` is as in
// ContextOptions. Copies of tensors that come in another layout than was declared are not counted.
absl::StatusOr<int64_t> TempBytes(const Plan& plan, const SymbolValues& symbols, int threads);

}  // namespace smelt

#endif  // SMELT_RUNTIME_PROGRAM_H_
