#ifndef SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_
#define SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_

namespace llvm {
class Module;
}

namespace smelt {

// Turns wide shuffles of bytes and truths into AVX-512 VBMI's permutations. LLVM 22 searches for
// cheaper ways to do them, and for some that search never ends. This must run after the
// optimisations, which would turn them back.
void PermuteBytesWithVbmi(llvm::Module& module);

}  // namespace smelt

#endif  // SMELT_COMPILER_CODEGEN_BYTE_SHUFFLES_H_
