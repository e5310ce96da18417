#ifndef SMELT_COMPILER_JIT_IMAGE_LINKER_H_
#define SMELT_COMPILER_JIT_IMAGE_LINKER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/jit/jit.h"

namespace smelt {

struct ObjectFile {
  // The function that it defines.
  std::string symbol;
  std::string bytes;
};

// Has ORC link the objects into bytes rather than into this process, so that the runtime owns the
// code and needs no LLVM. A reference to any outside symbol is an error.
absl::StatusOr<MachineCode> LinkImage(absl::Span<const ObjectFile> objects);

}  // namespace smelt

#endif  // SMELT_COMPILER_JIT_IMAGE_LINKER_H_
