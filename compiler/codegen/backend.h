#ifndef SMELT_COMPILER_CODEGEN_BACKEND_H_
#define SMELT_COMPILER_CODEGEN_BACKEND_H_

#include <memory>
#include <string>

#include "compiler/loops/function.h"
#include "compiler/target.h"
#include "llvm/IR/IRBuilder.h"

namespace smelt {

// The part of a function's LLVM IR that differs between a CPU and a GPU.
class Backend {
 public:
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // For the code, and for what comes before all of it.
  llvm::IRBuilder<>& ir() { return ir_; }
  llvm::IRBuilder<>& entry() { return entry_; }

  // An instruction that takes an argument, touches memory, ends the function, or that only one kind
  // of target has. `position` is its own in the function.
  virtual llvm::Value* Translate(int position, llvm::Type* type,
                                 llvm::ArrayRef<llvm::Value*> operands) = 0;
  virtual void Return() = 0;

 protected:
  explicit Backend(llvm::Function* function)
      : entry_(llvm::BasicBlock::Create(function->getContext(), "", function)),
        ir_(llvm::BasicBlock::Create(function->getContext(), "", function)) {}

 private:
  llvm::IRBuilder<> entry_;
  llvm::IRBuilder<> ir_;
};

// Each declares the function in the module: as a KernelFunction, or with GpuParameter's.
std::unique_ptr<Backend> MakeCpuBackend(const loops::Function& function, const std::string& name,
                                        const Target& target, llvm::Module& module);
std::unique_ptr<Backend> MakeGpuBackend(const loops::Function& function, const std::string& name,
                                        llvm::Module& module);

}  // namespace smelt

#endif  // SMELT_COMPILER_CODEGEN_BACKEND_H_
