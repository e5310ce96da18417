#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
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
      : Backend(kernel),
        target_(target),
        function_(function),
        kernel_(kernel),
        memory_(target, entry(), ir()) {}

  llvm::Value* Translate(int position, llvm::Type* type,
                         llvm::ArrayRef<llvm::Value*> operands) override {
    const Instruction& in = function_[position];
    const auto pointer = [&] { return ir().CreatePtrAdd(Buffer(in), operands[0]); };
    if (in.opcode == Opcode::kSize) return Argument(kSizes, in.immediates.front());
    if (in.opcode == Opcode::kFirstUnit) return kernel_->getArg(kBegin);
    if (in.opcode == Opcode::kEndUnit) return kernel_->getArg(kEnd);
    if (in.opcode == Opcode::kScale) return Scale(operands[0], operands[1], in.type);
    if (in.opcode == Opcode::kAddPairs)
      return target_.architecture == Architecture::kX86 ? AddPairs(operands, in.type)
                                                        : AddPairsPlainly(operands);
    if (in.opcode == Opcode::kAddQuads) return AddQuads(operands, in.type);
    if (in.opcode == Opcode::kAddress) return ir().CreatePtrToInt(Buffer(in), type);
    if (HidesFromPrefetcher(in, operands)) Prefetch(pointer(), CacheLevel::kFirst);
    if (in.opcode == Opcode::kLoad) return memory_.Load(type, pointer(), operands[1]);
    if (in.opcode == Opcode::kStore) memory_.Store(operands[1], pointer(), operands[2]);
    if (in.opcode == Opcode::kUncachedStore) UncachedStore(operands[1], pointer());
    if (in.opcode == Opcode::kPrefetch) Prefetch(pointer(), target_.prefetched_level);
    // Elsewhere, the fence that ends a task orders these stores too.
    if (in.opcode == Opcode::kStoreFence && target_.architecture == Architecture::kX86)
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

  // AMD's hardware prefetcher learns nothing from a masked access, and a run of them is then half
  // as fast. It does learn from a prefetch of the same address. No CPU is told apart here, so
  // that code for a named one suits all.
  bool HidesFromPrefetcher(const Instruction& in, llvm::ArrayRef<llvm::Value*> operands) const {
    const bool is_masked = (in.opcode == Opcode::kLoad && operands[1] != nullptr) ||
                           (in.opcode == Opcode::kStore && operands[2] != nullptr);
    return is_masked && target_.has_masked_words && in.immediates.front() != loops::kScratch &&
           !operands[0]->getType()->isVectorTy();
  }

  void UncachedStore(llvm::Value* value, llvm::Value* pointer) {
    llvm::StoreInst* store =
        ir().CreateAlignedStore(value, pointer, llvm::Align(loops::kUncachedAlignment));
    store->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(ir().getContext(), llvm::ConstantAsMetadata::get(ir().getInt32(1))));
  }

  // For reading data.
  void Prefetch(llvm::Value* pointer, CacheLevel nearest) {
    const uint32_t locality = nearest == CacheLevel::kFirst ? 3 : 2;
    ir().CreateIntrinsic(llvm::Intrinsic::prefetch, {ir().getPtrTy()},
                         {pointer, ir().getInt32(0), ir().getInt32(locality), ir().getInt32(1)});
  }

  // LLVM neither splits nor widens a target's intrinsic, so it gets whole registers, zero-padded.
  using Instructions = absl::FunctionRef<llvm::Value*(llvm::ArrayRef<llvm::Value*> registers)>;
  llvm::Value* ByRegisters(llvm::ArrayRef<llvm::Value*> operands, int lanes, int width,
                           Instructions apply) {
    std::vector<llvm::Value*> results;
    for (int first = 0; first < lanes; first += width) {
      std::vector<int> picks(width);
      for (int i = 0; i < width; ++i) picks[i] = std::min(first + i, lanes);
      std::vector<llvm::Value*> registers;
      for (llvm::Value* operand : operands) {
        llvm::Value* whole = AsVector(ir(), operand);
        registers.push_back(
            ir().CreateShuffleVector(whole, llvm::Constant::getNullValue(whole->getType()), picks));
      }
      results.push_back(apply(registers));
    }
    llvm::Value* joined = llvm::concatenateVectors(ir(), results);
    if (lanes == 1) return ir().CreateExtractElement(joined, uint64_t{0});
    return ir().CreateShuffleVector(joined, llvm::createSequentialMask(0, lanes, 0));
  }

  llvm::Value* Scale(llvm::Value* value, llvm::Value* exponent, loops::Type type) {
    constexpr int kCurrentRounding = 4;
    const int width = 64 / ByteSize(type.dtype);
    const auto intrinsic = type.dtype == DType::kF32
                               ? llvm::Intrinsic::x86_avx512_mask_scalef_ps_512
                               : llvm::Intrinsic::x86_avx512_mask_scalef_pd_512;
    return ByRegisters({value, exponent}, type.lanes, width, [&](llvm::ArrayRef<llvm::Value*> own) {
      return ir().CreateIntrinsic(
          intrinsic, {},
          {own[0], own[1], own[0], llvm::Constant::getAllOnesValue(ir().getIntNTy(width)),
           ir().getInt32(kCurrentRounding)});
    });
  }

  llvm::Value* AddPairsPlainly(llvm::ArrayRef<llvm::Value*> operands) {
    const auto high = [&](llvm::Value* pair) { return ir().CreateAShr(pair, 16); };
    const auto low = [&](llvm::Value* pair) { return high(ir().CreateShl(pair, 16)); };
    llvm::Value* lows = ir().CreateMul(low(operands[0]), low(operands[1]));
    llvm::Value* highs = ir().CreateMul(high(operands[0]), high(operands[1]));
    return ir().CreateAdd(ir().CreateAdd(operands[2], lows), highs);
  }

  // With VNNI, LLVM makes one instruction of these two.
  llvm::Value* AddPairs(llvm::ArrayRef<llvm::Value*> operands, loops::Type type) {
    auto [width, intrinsic] = std::pair(4, llvm::Intrinsic::x86_sse2_pmadd_wd);
    if (target_.HasFeature("avx2") && type.lanes > 4)
      std::tie(width, intrinsic) = std::pair(8, llvm::Intrinsic::x86_avx2_pmadd_wd);
    if (target_.HasFeature("avx512bw") && type.lanes > 8)
      std::tie(width, intrinsic) = std::pair(16, llvm::Intrinsic::x86_avx512_pmaddw_d_512);
    llvm::Type* halves = llvm::FixedVectorType::get(ir().getInt16Ty(), 2 * width);
    return ByRegisters(
        operands, type.lanes, width, [&, intrinsic = intrinsic](llvm::ArrayRef<llvm::Value*> own) {
          return ir().CreateAdd(own[2], ir().CreateIntrinsic(intrinsic, {},
                                                             {ir().CreateBitCast(own[0], halves),
                                                              ir().CreateBitCast(own[1], halves)}));
        });
  }

  llvm::Value* AddQuads(llvm::ArrayRef<llvm::Value*> operands, loops::Type type) {
    const bool is_wide = type.lanes > 8 && target_.HasFeature("avx512vnni");
    const llvm::Intrinsic::ID intrinsic = is_wide ? llvm::Intrinsic::x86_avx512_vpdpbusd_512
                                                  : llvm::Intrinsic::x86_avx512_vpdpbusd_256;
    // Its type depends on LLVM's version.
    llvm::Type* bytes = llvm::Intrinsic::getType(kernel_->getContext(), intrinsic)->getParamType(1);
    return ByRegisters(
        operands, type.lanes, is_wide ? 16 : 8, [&](llvm::ArrayRef<llvm::Value*> own) {
          return ir().CreateIntrinsic(
              intrinsic, {},
              {own[2], ir().CreateBitCast(own[0], bytes), ir().CreateBitCast(own[1], bytes)});
        });
  }

  const Target& target_;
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
