#ifndef SMELT_COMPILER_CODEGEN_LLVM_MODULE_H_
#define SMELT_COMPILER_CODEGEN_LLVM_MODULE_H_

#include <string>

#include "compiler/loops/function.h"
#include "compiler/target.h"

namespace llvm {
class Module;
}

namespace smelt {

// Adds `function` to the module, instruction for instruction.
void AddToModule(const loops::Function& function, const std::string& name, const Target& target,
                 llvm::Module& module);

}  // namespace smelt

#endif  // SMELT_COMPILER_CODEGEN_LLVM_MODULE_H_
