#include "compiler/jit/jit.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <numeric>

#include "compiler/codegen/byte_shuffles.h"
#include "compiler/codegen/llvm_module.h"
#include "compiler/jit/image_linker.h"
#include "compiler/jit/out_of_memory.h"
#include "compiler/loops/split_vectors.h"
#include "ir/types/status.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar.h"
#include "llvm/Transforms/Utils.h"

namespace smelt {
namespace {

enum class Output : uint8_t { kLlvm, kAssembly, kObject };

using LlvmMachine = std::unique_ptr<llvm::TargetMachine>;

absl::StatusOr<LlvmMachine> CreateCpuMachine(const Target& target) {
  const bool is_arm = target.architecture == Architecture::kArm;
  llvm::orc::JITTargetMachineBuilder builder(
      llvm::Triple(is_arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu"));
  builder.setCPU(is_arm ? "generic" : "x86-64").addFeatures(target.features);
  builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  if (!target.is_optimised) builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  llvm::Expected<LlvmMachine> machine = builder.createTargetMachine();
  if (!machine) return Bug("no code generator: ", llvm::toString(machine.takeError()));
  return std::move(*machine);
}

absl::StatusOr<LlvmMachine> CreateGpuMachine(const Target& target) {
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple& name = triple;
#else
  const std::string name = triple.str();
#endif
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(name, error);
  if (found == nullptr) return Bug("no code generator: ", error);
  // Each operation then names its rounding, which also keeps the driver from fusing any.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  // PTX 8.1 is the first to allow kMostGpuParameters.
  return LlvmMachine(found->createTargetMachine(name, target.cpu, "+ptx81", options, std::nullopt));
}

absl::StatusOr<LlvmMachine> CreateMachine(const Target& target) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  return target.device == Device::kCuda ? CreateGpuMachine(target) : CreateCpuMachine(target);
}

// On x86 these passes take a quarter of LLVM's time. Without them the workloads, the models and
// products with symbolic strides run as fast, within 1% in the mean: the loops arrive unrolled, and
// the CPU reorders instructions itself.
class PassesThatPay : public llvm::legacy::PassManager {
 public:
  explicit PassesThatPay(const Target& target)
      : is_x86_(target.device == Device::kCpu && target.architecture != Architecture::kArm) {}

  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    const llvm::StringRef name = info != nullptr ? info->getPassArgument() : "";
    if (is_x86_ && (name == "loop-reduce" || name == "canon-freeze" || name == "post-RA-sched")) {
      delete pass;
      return;
    }
    PassManager::add(pass);
  }

 private:
  bool is_x86_;
};

// The loops arrive vectorised, unrolled and rotated, so a few clean-ups do as well as -O3.
void Optimise(const llvm::TargetMachine& machine, llvm::Module& module) {
  const auto passes = MakeLeakedOnThrow<llvm::legacy::PassManager>();
  passes->add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  passes->add(llvm::createPromoteMemoryToRegisterPass());
  passes->add(llvm::createEarlyCSEPass());
  passes->add(llvm::createInstructionCombiningPass());
  passes->add(llvm::createCFGSimplificationPass());
  passes->add(llvm::createLICMPass());
  passes->run(module);
}

absl::StatusOr<std::string> Translate(const loops::Function& function, const std::string& name,
                                      const Target& target, llvm::TargetMachine& machine,
                                      Output output) {
  // LLVM would abort the process on a malformed function.
  SMELT_RETURN_IF_ERROR(loops::Verify(function));
  const auto context = MakeLeakedOnThrow<llvm::LLVMContext>();
  const auto module = MakeLeakedOnThrow<llvm::Module>(name, *context);
#if LLVM_VERSION_MAJOR >= 21
  module->setTargetTriple(machine.getTargetTriple());
#else
  module->setTargetTriple(machine.getTargetTriple().str());
#endif
  module->setDataLayout(machine.createDataLayout());
  AddToModule(loops::SplitOddVectors(function, target), name, target, *module);
  if (target.is_optimised) Optimise(machine, *module);
  ChooseByteShuffles(target, *module);

  llvm::SmallString<0> result;
  llvm::raw_svector_ostream stream(result);
  if (output == Output::kLlvm) {
    module->print(stream, nullptr);
    return std::string(result);
  }
  const auto passes = MakeLeakedOnThrow<PassesThatPay>(target);
  passes->add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  const auto file_type = output == Output::kObject ? llvm::CodeGenFileType::ObjectFile
                                                   : llvm::CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(*passes, stream, nullptr, file_type))
    return Bug("this LLVM cannot emit code for ", target.cpu);
  passes->run(*module);
  return std::string(result);
}

absl::StatusOr<std::string> Print(const loops::Function& function, const std::string& name,
                                  const Target& target, Output output) {
  SMELT_ASSIGN_OR_RETURN(const LlvmMachine machine, CreateMachine(target));
  return Translate(function, name, target, *machine, output);
}

MachineCode JoinModules(const std::vector<ObjectFile>& modules) {
  MachineCode code;
  for (const ObjectFile& module : modules) {
    code.entries.push_back(std::ssize(code.image));
    for (const std::string* text : {&module.symbol, &module.bytes}) {
      const auto* bytes = reinterpret_cast<const std::byte*>(text->c_str());
      code.image.insert(code.image.end(), bytes, bytes + text->size() + 1);
    }
  }
  return code;
}

}  // namespace

absl::StatusOr<MachineCode> GenerateCode(absl::Span<const loops::Function> functions,
                                         const Target& target, int threads,
                                         const Interrupter& interrupter) {
  const bool is_gpu = target.device == Device::kCuda;
  std::vector<ObjectFile> objects(functions.size());
  // The longest go first, so that the threads end together.
  std::vector<size_t> order(functions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t i) { return functions[i].size(); });
  std::atomic<size_t> next = 0;
  const auto compile_share = [&]() -> absl::Status {
    SMELT_ASSIGN_OR_RETURN(LlvmMachine created, CreateMachine(target));
    const LeakedOnThrow machine(std::move(created));
    for (size_t turn = next++; turn < order.size(); turn = next++) {
      const size_t i = order[turn];
      SMELT_RETURN_IF_ERROR(interrupter.Check());
      objects[i].symbol = absl::StrCat("kernel", i);
      SMELT_ASSIGN_OR_RETURN(objects[i].bytes,
                             Translate(functions[i], objects[i].symbol, target, *machine,
                                       is_gpu ? Output::kAssembly : Output::kObject));
    }
    return absl::OkStatus();
  };
  // std::async defers the work to this thread if it cannot start another.
  std::vector<std::future<absl::Status>> others;
  for (int i = 1; i < std::min<int64_t>(threads, std::ssize(functions)); ++i) {
    others.push_back(std::async(compile_share));
  }
  absl::Status status = compile_share();
  for (std::future<absl::Status>& other : others) status.Update(other.get());
  SMELT_RETURN_IF_ERROR(status);
  return is_gpu ? JoinModules(objects) : LinkImage(objects);
}

absl::StatusOr<std::string> PrintLlvm(const loops::Function& function, const std::string& name,
                                      const Target& target) {
  return Print(function, name, target, Output::kLlvm);
}

absl::StatusOr<std::string> PrintAssembly(const loops::Function& function, const std::string& name,
                                          const Target& target) {
  return Print(function, name, target, Output::kAssembly);
}

}  // namespace smelt
