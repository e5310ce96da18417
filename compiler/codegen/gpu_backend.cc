#include <algorithm>
#include <numeric>
#include <vector>

#include "compiler/codegen/backend.h"
#include "compiler/codegen/memory_access.h"
#include "compiler/loops/alignment.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "runtime/plan.h"

namespace smelt {
namespace {

using loops::Instruction;
using loops::Opcode;

// NVPTX's address spaces.
constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;

// The immediates of Opcode::kLaunch.
struct LaunchShape {
  explicit LaunchShape(const loops::Function& function)
      : threads(function.back().immediates[0]),
        buffers(function.back().immediates[1]),
        sizes(function.back().immediates[2]),
        resident_blocks(function.back().immediates[3]) {}

  int64_t threads;
  int64_t buffers;
  int64_t sizes;
  int64_t resident_blocks;
};

void Annotate(llvm::Function& kernel, const std::string& name, int64_t value) {
#if LLVM_VERSION_MAJOR >= 21
  kernel.addFnAttr("nvvm." + name, std::to_string(value));
#else
  llvm::IRBuilder<> ir(kernel.getContext());
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          ir.getContext(),
          {llvm::ValueAsMetadata::get(&kernel),
           llvm::MDString::get(ir.getContext(), name == "maxntid" ? "maxntidx" : name),
           llvm::ConstantAsMetadata::get(ir.getInt32(value))}));
#endif
}

llvm::Function* DeclareGpuKernel(const LaunchShape& shape, const std::string& name,
                                 llvm::Module& module) {
  llvm::IRBuilder<> ir(module.getContext());
  std::vector<llvm::Type*> parameters(kFixedGpuParameters + shape.buffers + shape.sizes,
                                      ir.getInt64Ty());
  parameters[kFailureWord] = ir.getPtrTy(kGlobalSpace);
  std::fill_n(parameters.begin() + kFixedGpuParameters, shape.buffers, ir.getPtrTy(kGlobalSpace));
  auto* kernel = llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), parameters, false),
                                        llvm::Function::ExternalLinkage, name, module);
  kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
  kernel->setDoesNotThrow();
  kernel->setConvergent();
  kernel->addFnAttr("no-builtins");
  // With this bound, the driver gives a thread no more registers than a whole block can have.
  Annotate(*kernel, "maxntid", shape.threads);
  if (shape.resident_blocks > 0) Annotate(*kernel, "minctasm", shape.resident_blocks);
  return kernel;
}

class GpuBackend final : public Backend {
 public:
  GpuBackend(const loops::Function& function, llvm::Function* kernel)
      : Backend(kernel),
        function_(function),
        shape_(function),
        factors_(loops::KnownFactors(function, kGpuAlignment)),
        kernel_(kernel) {}

  llvm::Value* Translate(int position, llvm::Type* type,
                         llvm::ArrayRef<llvm::Value*> operands) override {
    const Instruction& in = function_[position];
    if (in.opcode == Opcode::kSize)
      return kernel_->getArg(kFixedGpuParameters + shape_.buffers + in.immediates.front());
    if (in.opcode == Opcode::kFirstUnit) {
      return ir().CreateAdd(kernel_->getArg(kUnitOfFirstBlock),
                            Register(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x, INT32_MAX));
    }
    if (in.opcode == Opcode::kThread)
      return Register(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, shape_.threads);
    if (in.opcode == Opcode::kFromThread) return FromThread(operands[0], operands[1]);
    if (in.opcode == Opcode::kLoad) return Load(in, type, operands[0], operands[1]);
    if (in.opcode == Opcode::kStore) Store(in, operands[0], operands[1]);
    if (in.opcode == Opcode::kPrefetch) Prefetch(Pointer(in, operands[0]));
    if (in.opcode == Opcode::kBarrier) Barrier();
    if (in.opcode == Opcode::kReport || in.opcode == Opcode::kFail) Report(in.immediates.front());
    if (in.opcode == Opcode::kFail) Leave();
    return nullptr;
  }

  void Return() override { ir().CreateRetVoid(); }

 private:
  // Knowing its bound, LLVM drops masks, and makes the steps' offsets part of their accesses.
  llvm::Value* Register(llvm::Intrinsic::ID name, int64_t bound) {
    llvm::CallInst* number = ir().CreateIntrinsic(ir().getInt32Ty(), name, {});
    number->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, bound)});
    return ir().CreateZExt(number, ir().getInt64Ty());
  }

  // A shuffle moves 32 bits.
  llvm::Value* FromThread(llvm::Value* value, llvm::Value* thread) {
    const unsigned bits = value->getType()->getPrimitiveSizeInBits();
    const unsigned count = (bits + 31) / 32;
    llvm::Value* words =
        ir().CreateBitCast(ir().CreateZExt(ir().CreateBitCast(value, ir().getIntNTy(bits)),
                                           ir().getIntNTy(32 * count)),
                           llvm::FixedVectorType::get(ir().getInt32Ty(), count));
    llvm::Value* lane =
        ir().CreateAnd(ir().CreateTrunc(thread, ir().getInt32Ty()), kWarpThreads - 1);
    for (unsigned i = 0; i < count; ++i) {
      llvm::Value* theirs =
          ir().CreateIntrinsic(ir().getInt32Ty(), llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
                               {ir().getInt32(~0U), ir().CreateExtractElement(words, i), lane,
                                ir().getInt32(kWarpThreads - 1)});
      words = ir().CreateInsertElement(words, theirs, i);
    }
    return ir().CreateBitCast(
        ir().CreateTrunc(ir().CreateBitCast(words, ir().getIntNTy(32 * count)),
                         ir().getIntNTy(bits)),
        value->getType());
  }

  // The form without `aligned`, which allows that threads of the warp have failed and left.
  void Barrier() {
#if LLVM_VERSION_MAJOR >= 21
    constexpr auto kBarrier = llvm::Intrinsic::nvvm_barrier_cta_sync_all;
#else
    constexpr auto kBarrier = llvm::Intrinsic::nvvm_barrier_sync;
#endif
    ir().CreateIntrinsic(ir().getVoidTy(), kBarrier, {ir().getInt32(0)});
  }

  // Older LLVMs have no intrinsic for it.
  void Prefetch(llvm::Value* pointer) {
    auto* type = llvm::FunctionType::get(ir().getVoidTy(), {pointer->getType()}, false);
    ir().CreateCall(llvm::InlineAsm::get(type, "prefetch.global.L2 [$0];", "l", true), {pointer});
  }

  // The least failure wins, whichever thread comes first.
  void Report(int64_t status) {
    ir().CreateAtomicRMW(
        llvm::AtomicRMWInst::UMin, kernel_->getArg(kFailureWord),
        ir().CreateAdd(kernel_->getArg(kFailureBase), ir().getInt64(static_cast<uint32_t>(status))),
        llvm::Align(sizeof(uint64_t)), llvm::AtomicOrdering::Monotonic);
  }

  // Barriers and shuffles do not wait for a thread that has left.
  void Leave() {
    Return();
    ir().SetInsertPoint(llvm::BasicBlock::Create(kernel_->getContext(), "", kernel_));
  }

  llvm::Value* Pointer(const Instruction& in, llvm::Value* offset) {
    const int64_t buffer = in.immediates.front();
    return ir().CreatePtrAdd(
        buffer == loops::kScratch ? Shared() : kernel_->getArg(kFixedGpuParameters + buffer),
        offset);
  }

  // A launch gives it its size.
  llvm::Value* Shared() {
    if (shared_ == nullptr) {
      shared_ = new llvm::GlobalVariable(
          *kernel_->getParent(), llvm::ArrayType::get(ir().getInt8Ty(), 0), /*isConstant=*/false,
          llvm::GlobalValue::ExternalLinkage, nullptr, "scratch", nullptr,
          llvm::GlobalValue::NotThreadLocal, kSharedSpace);
      shared_->setAlignment(llvm::Align(kGpuAlignment));
    }
    return shared_;
  }

  // Calls `body` for the pieces of a run, each as wide as its alignment is sure to allow. An
  // element is always aligned to its own size.
  void ForEachPiece(
      const Instruction& in, llvm::Value* pointer,
      llvm::function_ref<void(int first, int lanes, llvm::Value*, llvm::Align)> body) {
    const int element = ByteSize(in.type.dtype);
    const int lanes = std::gcd(in.type.lanes, std::max(1, factors_[in.operands[0]] / element));
    for (int first = 0; first < in.type.lanes; first += lanes) {
      body(first, lanes, ir().CreatePtrAdd(pointer, ir().getInt64(first * element)),
           llvm::Align(lanes * element));
    }
  }

  llvm::Value* Load(const Instruction& in, llvm::Type* type, llvm::Value* offset,
                    llvm::Value* mask) {
    llvm::Value* pointer = Pointer(in, offset);
    llvm::Value* all = AsVector(ir(), llvm::Constant::getNullValue(type));
    const llvm::Align of_element(ByteSize(in.type.dtype));
    if (offset->getType()->isVectorTy())
      return ir().CreateMaskedGather(type, pointer, of_element, mask, all);
    if (mask != nullptr) {
      return ir().CreateBitCast(
          ir().CreateMaskedLoad(all->getType(), pointer, of_element, AsVector(ir(), mask), all),
          type);
    }
    ForEachPiece(in, pointer, [&](int first, int lanes, llvm::Value* at, llvm::Align alignment) {
      llvm::Value* piece = ir().CreateAlignedLoad(
          llvm::FixedVectorType::get(type->getScalarType(), lanes), at, alignment);
      for (int lane = 0; lane < lanes; ++lane)
        all = ir().CreateInsertElement(all, ir().CreateExtractElement(piece, lane), first + lane);
    });
    return ir().CreateBitCast(all, type);
  }

  // A GPU's stores have branches around them, and no masks.
  void Store(const Instruction& in, llvm::Value* offset, llvm::Value* value) {
    llvm::Value* pointer = Pointer(in, offset);
    if (offset->getType()->isVectorTy()) {
      ir().CreateMaskedScatter(value, pointer, llvm::Align(ByteSize(in.type.dtype)));
      return;
    }
    ForEachPiece(in, pointer, [&](int first, int lanes, llvm::Value* at, llvm::Align alignment) {
      ir().CreateAlignedStore(ir().CreateShuffleVector(AsVector(ir(), value),
                                                       llvm::createSequentialMask(first, lanes, 0)),
                              at, alignment);
    });
  }

  const loops::Function& function_;
  LaunchShape shape_;
  std::vector<int> factors_;
  llvm::Function* kernel_;
  llvm::GlobalVariable* shared_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> MakeGpuBackend(const loops::Function& function, const std::string& name,
                                        llvm::Module& module) {
  return std::make_unique<GpuBackend>(function,
                                      DeclareGpuKernel(LaunchShape(function), name, module));
}

}  // namespace smelt
