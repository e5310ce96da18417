// This program is linked with the system's shared LLVM, and uses it.

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include "tests/api/centre.h"

namespace smelt {
namespace {

std::string HostsAssembly() {
  const char* triple = "x86_64-unknown-linux-gnu";
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("host", context);
  LLVMTypeRef integer = LLVMInt32TypeInContext(context);
  LLVMValueRef function =
      LLVMAddFunction(module, "answer", LLVMFunctionType(integer, nullptr, 0, 0));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMBuildRet(builder, LLVMConstInt(integer, 42, 0));

  LLVMTargetRef target = nullptr;
  EXPECT_FALSE(LLVMGetTargetFromTriple(triple, &target, nullptr));
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
      target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
  LLVMMemoryBufferRef buffer = nullptr;
  EXPECT_FALSE(
      LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, nullptr, &buffer));
  std::string text(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  LLVMDisposeTargetMachine(machine);
  LLVMDisposeBuilder(builder);
  LLVMContextDispose(context);
  return text;
}

TEST(OtherLlvm, BothWorkAndShareNoOption) {
  ASSERT_FALSE(LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter());
  EXPECT_TRUE(Mentions(HostsAssembly(), {"$42"}));
  // If this reached smelt's LLVM, that would emit no object file.
  const std::array<const char*, 2> arguments = {"host", "-stop-after=finalize-isel"};
  LLVMParseCommandLineOptions(2, arguments.data(), "");
  EXPECT_TRUE(RunsRight(Program::Compile(Graph::Load(CentreGraph())), kManyRows));
  EXPECT_TRUE(Mentions(HostsAssembly(), {"machineFunctionInfo"}));
}

}  // namespace
}  // namespace smelt
