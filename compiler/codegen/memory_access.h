#ifndef SMELT_COMPILER_CODEGEN_MEMORY_ACCESS_H_
#define SMELT_COMPILER_CODEGEN_MEMORY_ACCESS_H_

#include "compiler/target.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/IRBuilder.h"

namespace smelt {

// A scalar as a vector of one lane, for the instructions that take only vectors.
llvm::Value* AsVector(llvm::IRBuilder<>& ir, llvm::Value* value);

// Loads and stores that never touch a masked lane. Where the CPU has no instruction for one, LLVM
// would emit a branch for each lane, which is slow both to compile and to run.
class MemoryAccess {
 public:
  // Code goes to `ir`, and stack slots to `entry`.
  MemoryAccess(const Target& target, llvm::IRBuilder<>& entry, llvm::IRBuilder<>& ir)
      : target_(target), entry_(entry), ir_(ir) {}

  // `pointer` may be a vector, and `mask` null.
  llvm::Value* Load(llvm::Type* type, llvm::Value* pointer, llvm::Value* mask);
  void Store(llvm::Value* value, llvm::Value* pointer, llvm::Value* mask);

 private:
  // A mask of narrow lanes, as the 32-bit words that it covers whole and the lanes that are left.
  struct SplitMask {
    llvm::Value* words;
    llvm::Value* rest;
  };

  bool HasMaskedAccess(llvm::Type* type) const;
  bool HasMaskedGather(llvm::Type* type) const;
  llvm::Value* KeepFromFolding(llvm::Value* loaded);
  llvm::Value* OpaqueMask(llvm::Value* mask, llvm::Type* type);
  llvm::Value* Gather(llvm::Type* type, llvm::Value* pointers, llvm::Value* mask);
  void Scatter(llvm::Value* value, llvm::Value* pointers, llvm::Value* mask);
  llvm::Value* Divert(llvm::Value* pointers, llvm::Value* mask);
  // Null if the CPU has no masked words, or `type` is no whole number of them.
  llvm::Type* AsWords(llvm::Type* type) const;
  SplitMask Split(llvm::Value* mask, llvm::Type* type, llvm::Type* words);
  llvm::Value* LoadLanes(llvm::Value* pointer, llvm::Value* mask, llvm::Value* others);
  void StoreLanes(llvm::Value* value, llvm::Value* pointer, llvm::Value* mask);
  // A loop over the lanes that are set. What `body` returns is carried on, as in Builder::For.
  using LaneBody = llvm::function_ref<llvm::Value*(llvm::Value* lane, llvm::Value* carried)>;
  llvm::Value* ForEachLane(llvm::Value* mask, llvm::Value* initial, LaneBody body);

  const Target& target_;
  llvm::IRBuilder<>& entry_;
  llvm::IRBuilder<>& ir_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_CODEGEN_MEMORY_ACCESS_H_
