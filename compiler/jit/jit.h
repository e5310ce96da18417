#ifndef SMELT_COMPILER_JIT_JIT_H_
#define SMELT_COMPILER_JIT_JIT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/interrupter.h"
#include "compiler/loops/function.h"
#include "compiler/target.h"

namespace smelt {

// An empty name means this machine's CPU.
absl::StatusOr<Target> FindTarget(const std::string& cpu);
// The oldest GPUs that smelt supports. The driver compiles their PTX for any later one.
Target GpuTarget();

struct MachineCode {
  std::vector<std::byte> image;
  // Each function's offset in the image.
  std::vector<int64_t> entries;
};

// Compiles the functions, on up to `threads` threads, and links them into one image that runs at
// any page-aligned address. For a GPU, the image is as Plan::code says.
absl::StatusOr<MachineCode> GenerateCode(absl::Span<const loops::Function> functions,
                                         const Target& target, int threads,
                                         const Interrupter& interrupter = {});

// The optimised LLVM IR and the assembly of one function.
absl::StatusOr<std::string> PrintLlvm(const loops::Function& function, const std::string& name,
                                      const Target& target);
absl::StatusOr<std::string> PrintAssembly(const loops::Function& function, const std::string& name,
                                          const Target& target);

}  // namespace smelt

#endif  // SMELT_COMPILER_JIT_JIT_H_
