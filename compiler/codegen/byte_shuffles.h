#ifndef SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_
#define SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_

#include "compiler/target.h"

namespace llvm {
class Module;
}

namespace smelt {

// With AVX-512, turns wide shuffles of bytes and truths into particular instructions. LLVM 22
// searches for the cheapest ones, and for some shuffles that search never ends. This must run after
// the optimisations, which would turn them back.
void ChooseByteShuffles(const Target& target, llvm::Module& module);

}  // namespace smelt

#endif  // SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_
