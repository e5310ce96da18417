#ifndef SMELT_RUNTIME_CUDA_TRANSFERS_H_
#define SMELT_RUNTIME_CUDA_TRANSFERS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "runtime/cuda/residence.h"
#include "runtime/run/arguments.h"

namespace smelt::cuda {

// The copies in a GPU's workspace that stand in for tensors which its kernels cannot use where they
// lie: in the host's memory, in another layout, or unaligned.
class Transfers {
 public:
  // Both must outlive it.
  Transfers(const Arguments& arguments, Residence& residence)
      : arguments_(arguments),
        residence_(residence),
        ports_(arguments.count()),
        addresses_(arguments.count()) {}

  // Decides what is copied, and gives the bytes that it needs. Sets the strides' symbols to those
  // that the kernels will see.
  absl::StatusOr<int64_t> Plan(SymbolValues& symbols);
  // Whether the last Plan changed such a symbol.
  bool changed_strides() const { return changed_strides_; }
  bool touches_host() const;

  // The rest must be called within Gpu::Use.

  // Puts the copies in `staging`. Gives the address that the kernels use for each port.
  absl::StatusOr<absl::Span<std::byte* const>> Place(std::byte* staging);
  absl::Status CopyIn(Handle stream);
  absl::Status CopyOut(Handle stream);
  // Once the stream has done the copies.
  void Finish() const;

 private:
  struct Stand {
    bool is_copied = false;
    // What the kernels see.
    TensorView used;
    int64_t offset = 0;
    // For a tensor of the host's that does not lie as `used` does.
    Tensor repacked;
  };

  bool MustCopy(int port) const;

  const Arguments& arguments_;
  Residence& residence_;
  std::vector<Stand> ports_;
  std::vector<std::byte*> addresses_;
  bool changed_strides_ = false;
};

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_TRANSFERS_H_
