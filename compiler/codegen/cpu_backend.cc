#include <map>
#include <vector>

#include "compiler/codegen/backend.h"
#include "compiler/codegen/memory_access.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

namespace smelt {
namespace {

using loops::Instruction;
using loops::Opcode;

// The positions of a KernelFunction's parameters.
enum Parameter : uint8_t { kBuffers, kSizes, kBegin, kEnd, kScratchMemory };

llvm::Function* DeclareKernel(const std::string& name, const Target& target, llvm::Module& module) {
  llvm::IRBuilder<> ir(module.getContext());
  auto* type = llvm::FunctionType::get(
      ir.getInt32Ty(),
      {ir.getPtrTy(), ir.getPtrTy(), ir.getInt64Ty(), ir.getInt64Ty(), ir.getPtrTy()}, false);
  auto* kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  kernel->setDSOLocal(true);
  kernel->setDoesNotThrow();
  kernel->addParamAttr(kScratchMemory, llvm::Attribute::NoAlias);
  kernel->addFnAttr("no-builtins");
  kernel->addFnAttr("probe-stack", "inline-asm");
  // Without it LLVM cannot align the stack, and spilled vectors straddle cache lines.
  kernel->addFnAttr("frame-pointer", "all");
  kernel->addFnAttr("tune-cpu", target.cpu);
  const std::string vector_bits = std::to_string(8 * target.machine.vector_bytes);
  kernel->addFnAttr("prefer-vector-width", vector_bits);
  kernel->addFnAttr("min-legal-vector-width", vector_bits);
  return kernel;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const loops::Function& function, const Target& target, llvm::Function* kernel)
      : Backend(kernel), function_(function), kernel_(kernel), memory_(target, entry(), ir()) {}

  llvm::Value* Translate(int position, llvm::Type* type,
                         llvm::ArrayRef<llvm::Value*> operands) override {
    const Instruction& in = function_[position];
    const auto pointer = [&] { return ir().CreatePtrAdd(Buffer(in), operands[0]); };
    if (in.opcode == Opcode::kSize) return Argument(kSizes, in.immediates.front());
    if (in.opcode == Opcode::kFirstUnit) return kernel_->getArg(kBegin);
    if (in.opcode == Opcode::kEndUnit) return kernel_->getArg(kEnd);
    if (in.opcode == Opcode::kScale) return Scale(operands[0], operands[1], in.type);
    if (in.opcode == Opcode::kAddress) return ir().CreatePtrToInt(Buffer(in), type);
    if (in.opcode == Opcode::kLoad) return memory_.Load(type, pointer(), operands[1]);
    if (in.opcode == Opcode::kStore) memory_.Store(operands[1], pointer(), operands[2]);
    if (in.opcode == Opcode::kUncachedStore) UncachedStore(operands[1], pointer());
    if (in.opcode == Opcode::kPrefetch) Prefetch(pointer());
    if (in.opcode == Opcode::kStoreFence)
      ir().CreateIntrinsic(ir().getVoidTy(), llvm::Intrinsic::x86_sse_sfence, {});
    if (in.opcode == Opcode::kFail) {
      ir().CreateRet(ir().getInt32(static_cast<uint32_t>(in.immediates.front())));
      ir().SetInsertPoint(llvm::BasicBlock::Create(kernel_->getContext(), "", kernel_));
    }
    return nullptr;
  }

  void Return() override { ir().CreateRet(ir().getInt32(0)); }

 private:
  // Read once, on entry: the compiler cannot know that stores leave these arrays alone.
  llvm::Value* Argument(Parameter array, int64_t position) {
    llvm::Value*& value = arguments_[{array, position}];
    if (value == nullptr) {
      llvm::Type* type =
          array == kBuffers ? static_cast<llvm::Type*>(ir().getPtrTy()) : ir().getInt64Ty();
      value = entry().CreateLoad(
          type, entry().CreateConstGEP1_64(type, kernel_->getArg(array), position));
    }
    return value;
  }

  llvm::Value* Buffer(const Instruction& in) {
    const int64_t position = in.immediates.front();
    return position == loops::kScratch ? kernel_->getArg(kScratchMemory)
                                       : Argument(kBuffers, position);
  }

  void UncachedStore(llvm::Value* value, llvm::Value* pointer) {
    llvm::StoreInst* store =
        ir().CreateAlignedStore(value, pointer, llvm::Align(loops::kUncachedAlignment));
    store->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(ir().getContext(), llvm::ConstantAsMetadata::get(ir().getInt32(1))));
  }

  // For reading, into every level of the data cache.
  void Prefetch(llvm::Value* pointer) {
    ir().CreateIntrinsic(llvm::Intrinsic::prefetch, {ir().getPtrTy()},
                         {pointer, ir().getInt32(0), ir().getInt32(3), ir().getInt32(1)});
  }

  // LLVM neither splits nor widens a target's intrinsic, so it gets whole registers, zero-padded.
  llvm::Value* Scale(llvm::Value* value, llvm::Value* exponent, loops::Type type) {
    constexpr int kCurrentRounding = 4;
    const int width = 64 / ByteSize(type.dtype);
    const auto intrinsic = type.dtype == DType::kF32
                               ? llvm::Intrinsic::x86_avx512_mask_scalef_ps_512
                               : llvm::Intrinsic::x86_avx512_mask_scalef_pd_512;
    std::vector<llvm::Value*> registers;
    for (int first = 0; first < type.lanes; first += width) {
      std::vector<int> lanes(width);
      for (int i = 0; i < width; ++i) lanes[i] = std::min(first + i, type.lanes);
      const auto piece = [&](llvm::Value* whole) {
        return ir().CreateShuffleVector(whole, llvm::Constant::getNullValue(whole->getType()),
                                        lanes);
      };
      llvm::Value* part = piece(AsVector(ir(), value));
      registers.push_back(
          ir().CreateIntrinsic(intrinsic, {},
                               {part, piece(AsVector(ir(), exponent)), part,
                                llvm::Constant::getAllOnesValue(ir().getIntNTy(width)),
                                ir().getInt32(kCurrentRounding)}));
    }
    llvm::Value* joined = llvm::concatenateVectors(ir(), registers);
    if (type.lanes == 1) return ir().CreateExtractElement(joined, uint64_t{0});
    return ir().CreateShuffleVector(joined, llvm::createSequentialMask(0, type.lanes, 0));
  }

  const loops::Function& function_;
  llvm::Function* kernel_;
  MemoryAccess memory_;
  std::map<std::pair<Parameter, int64_t>, llvm::Value*> arguments_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(const loops::Function& function, const std::string& name,
                                        const Target& target, llvm::Module& module) {
  return std::make_unique<CpuBackend>(function, target, DeclareKernel(name, target, module));
}

}  // namespace smelt
