#include "compiler/codegen/llvm_module.h"

#include <map>
#include <vector>

#include "compiler/codegen/memory_access.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"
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
  const std::string vector_bits = std::to_string(8 * target.vector_bytes);
  kernel->addFnAttr("prefer-vector-width", vector_bits);
  kernel->addFnAttr("min-legal-vector-width", vector_bits);
  return kernel;
}

class Translator {
 public:
  Translator(const loops::Function& function, const Target& target, llvm::Function* kernel)
      : function_(function),
        kernel_(kernel),
        entry_(NewBlock()),
        ir_(NewBlock()),
        memory_(target, entry_, ir_) {}

  void Run() {
    llvm::BasicBlock* first = ir_.GetInsertBlock();
    for (const Instruction& instruction : function_) values_.push_back(Translate(instruction));
    ir_.CreateRet(ir_.getInt32(0));
    entry_.CreateBr(first);
  }

 private:
  // A loop or a branch that has not ended yet.
  struct OpenBlock {
    llvm::BasicBlock* exit;
    // A branch's other side, until that has been entered.
    llvm::BasicBlock* otherwise = nullptr;
    llvm::PHINode* counter = nullptr;
    llvm::Value* step = nullptr;
    llvm::Value* end = nullptr;
  };

  llvm::BasicBlock* NewBlock() {
    return llvm::BasicBlock::Create(kernel_->getContext(), "", kernel_);
  }

  llvm::Type* TypeOf(loops::Type type) {
    llvm::Type* element = ir_.getIntNTy(type.dtype == DType::kBool ? 1 : 8 * ByteSize(type.dtype));
    if (type.dtype == DType::kF16) element = ir_.getHalfTy();
    if (type.dtype == DType::kF32) element = ir_.getFloatTy();
    if (type.dtype == DType::kF64) element = ir_.getDoubleTy();
    return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
  }

  std::vector<llvm::Constant*> Elements(const Instruction& in) {
    llvm::Type* type = TypeOf({in.type.dtype});
    llvm::Type* integer = ir_.getIntNTy(type->getScalarSizeInBits());
    std::vector<llvm::Constant*> elements;
    for (int64_t bits : in.immediates) {
      const llvm::APInt value = llvm::APInt(64, bits).zextOrTrunc(type->getScalarSizeInBits());
      elements.push_back(
          llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(integer, value), type));
    }
    return elements;
  }

  llvm::Value* Constant(const Instruction& in) {
    std::vector<llvm::Constant*> elements = Elements(in);
    if (in.type.lanes == 1) return elements.front();
    elements.resize(in.type.lanes, elements.front());
    return llvm::ConstantVector::get(elements);
  }

  // Read once, on entry: the compiler cannot know that stores leave these arrays alone.
  llvm::Value* Argument(Parameter array, int64_t position) {
    llvm::Value*& value = arguments_[{array, position}];
    if (value == nullptr) {
      llvm::Type* type =
          array == kBuffers ? static_cast<llvm::Type*>(ir_.getPtrTy()) : ir_.getInt64Ty();
      value = entry_.CreateLoad(type,
                                entry_.CreateConstGEP1_64(type, kernel_->getArg(array), position));
    }
    return value;
  }

  llvm::Value* Buffer(const Instruction& in) {
    const int64_t position = in.immediates.front();
    return position == loops::kScratch ? kernel_->getArg(kScratchMemory)
                                       : Argument(kBuffers, position);
  }

  llvm::Value* Operand(const Instruction& in, size_t position) const {
    return position < in.operands.size() ? values_[in.operands[position]] : nullptr;
  }

  llvm::Value* Pointer(const Instruction& in) {
    return ir_.CreatePtrAdd(Buffer(in), Operand(in, 0));
  }

  llvm::Value* Load(const Instruction& in) {
    return memory_.Load(TypeOf(in.type), Pointer(in), Operand(in, 1));
  }

  llvm::Value* Store(const Instruction& in) {
    memory_.Store(Operand(in, 1), Pointer(in), Operand(in, 2));
    return nullptr;
  }

  llvm::Value* StreamStore(const Instruction& in) {
    const llvm::Align alignment(loops::kStreamAlignment);
    llvm::StoreInst* store = ir_.CreateAlignedStore(Operand(in, 1), Pointer(in), alignment);
    store->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(ir_.getContext(), llvm::ConstantAsMetadata::get(ir_.getInt32(1))));
    return store;
  }

  llvm::Value* Lookup(const Instruction& in) {
    llvm::Type* element = TypeOf({in.type.dtype});
    auto* type = llvm::ArrayType::get(element, in.immediates.size());
    llvm::Constant* contents = llvm::ConstantArray::get(type, Elements(in));
    llvm::GlobalVariable*& table = tables_[contents];
    if (table == nullptr) {
      table = new llvm::GlobalVariable(*kernel_->getParent(), type, /*isConstant=*/true,
                                       llvm::GlobalValue::PrivateLinkage, contents, "table");
    }
    llvm::Value* pointer = ir_.CreateGEP(element, table, Operand(in, 0));
    if (in.type.lanes == 1) return ir_.CreateLoad(element, pointer);
    return ir_.CreateMaskedGather(TypeOf(in.type), pointer, llvm::Align(ByteSize(in.type.dtype)));
  }

  llvm::Value* Convert(llvm::Value* value, DType from, loops::Type to) {
    llvm::Type* type = TypeOf(to);
    const auto opcode =
        llvm::CastInst::getCastOpcode(value, IsSigned(from), type, IsSigned(to.dtype));
    llvm::Value* converted = ir_.CreateCast(opcode, value, type);
    if (!IsFloat(from) || to.dtype == DType::kF16) return converted;
    // Unfenced, LLVM moves what follows into the other float type. There it may lose the sign of a
    // zero in `x < 0 ? 0 : x`, and it rounds a vector of f16 lane by lane.
    if (IsFloat(to.dtype)) return ir_.CreateArithmeticFence(converted, type);
    // Out of range, LLVM's result is poison, which would spread; ours is only arbitrary.
    return ir_.CreateFreeze(converted);
  }

  llvm::Value* Shuffle(const Instruction& in) {
    const std::vector<int> lanes(in.immediates.begin(), in.immediates.end());
    llvm::Value* picked = ir_.CreateShuffleVector(AsVector(ir_, Operand(in, 0)),
                                                  AsVector(ir_, Operand(in, 1)), lanes);
    if (llvm::is_contained(lanes, -1)) picked = ir_.CreateFreeze(picked);
    return in.type.lanes == 1 ? ir_.CreateExtractElement(picked, uint64_t{0}) : picked;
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
        return ir_.CreateShuffleVector(whole, llvm::Constant::getNullValue(whole->getType()),
                                       lanes);
      };
      llvm::Value* part = piece(AsVector(ir_, value));
      registers.push_back(ir_.CreateIntrinsic(
          intrinsic, {},
          {part, piece(AsVector(ir_, exponent)), part,
           llvm::Constant::getAllOnesValue(ir_.getIntNTy(width)), ir_.getInt32(kCurrentRounding)}));
    }
    llvm::Value* joined = llvm::concatenateVectors(ir_, registers);
    if (type.lanes == 1) return ir_.CreateExtractElement(joined, uint64_t{0});
    return ir_.CreateShuffleVector(joined, llvm::createSequentialMask(0, type.lanes, 0));
  }

  llvm::Value* Compare(const Instruction& in, llvm::CmpInst::Predicate of_floats,
                       llvm::CmpInst::Predicate of_unsigned) {
    const DType dtype = function_[in.operands[0]].type.dtype;
    llvm::CmpInst::Predicate predicate = IsFloat(dtype) ? of_floats : of_unsigned;
    if (IsSigned(dtype)) predicate = llvm::ICmpInst::getSignedPredicate(predicate);
    return ir_.CreateCmp(predicate, Operand(in, 0), Operand(in, 1));
  }

  // Tested before the first round and after each, which is the form that LLVM would rotate it to.
  llvm::Value* OpenLoop(llvm::Value* begin, llvm::Value* end, llvm::Value* step) {
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    llvm::BasicBlock* body = NewBlock();
    llvm::BasicBlock* exit = NewBlock();
    ir_.CreateCondBr(ir_.CreateICmpSLT(begin, end), body, exit);
    ir_.SetInsertPoint(body);
    llvm::PHINode* counter = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    counter->addIncoming(begin, before);
    open_.push_back({.exit = exit, .counter = counter, .step = step, .end = end});
    return counter;
  }

  llvm::Value* OpenBranch(llvm::Value* condition, bool is_rare) {
    llvm::BasicBlock* then = NewBlock();
    open_.push_back({.exit = NewBlock(), .otherwise = NewBlock()});
    llvm::MDNode* weights =
        is_rare ? llvm::MDBuilder(ir_.getContext()).createUnlikelyBranchWeights() : nullptr;
    ir_.CreateCondBr(condition, then, open_.back().otherwise, weights);
    ir_.SetInsertPoint(then);
    return nullptr;
  }

  llvm::Value* EnterOtherwise() {
    ir_.CreateBr(open_.back().exit);
    ir_.SetInsertPoint(std::exchange(open_.back().otherwise, nullptr));
    return nullptr;
  }

  llvm::Value* CloseBlock() {
    if (open_.back().otherwise != nullptr) EnterOtherwise();
    const OpenBlock block = open_.back();
    open_.pop_back();
    if (block.counter != nullptr) {
      llvm::Value* next = ir_.CreateNSWAdd(block.counter, block.step);
      block.counter->addIncoming(next, ir_.GetInsertBlock());
      ir_.CreateCondBr(ir_.CreateICmpSLT(next, block.end), block.counter->getParent(), block.exit);
    } else {
      ir_.CreateBr(block.exit);
    }
    block.exit->moveAfter(ir_.GetInsertBlock());
    ir_.SetInsertPoint(block.exit);
    return nullptr;
  }

  llvm::Value* Fail(int64_t status) {
    ir_.CreateRet(ir_.getInt32(status));
    ir_.SetInsertPoint(NewBlock());
    return nullptr;
  }

  llvm::Value* Translate(const Instruction& in) {
    llvm::Value* a = Operand(in, 0);
    llvm::Value* b = Operand(in, 1);
    llvm::Value* c = Operand(in, 2);
    const bool is_float = IsFloat(in.type.dtype);
    const bool is_signed = IsSigned(in.type.dtype);
    switch (in.opcode) {
      case Opcode::kConstant:
        return Constant(in);
      case Opcode::kSize:
        return Argument(kSizes, in.immediates.front());
      case Opcode::kFirstUnit:
        return kernel_->getArg(kBegin);
      case Opcode::kEndUnit:
        return kernel_->getArg(kEnd);
      case Opcode::kAdd:
        return is_float ? ir_.CreateFAdd(a, b) : ir_.CreateAdd(a, b);
      case Opcode::kSub:
        return is_float ? ir_.CreateFSub(a, b) : ir_.CreateSub(a, b);
      case Opcode::kMul:
        return is_float ? ir_.CreateFMul(a, b) : ir_.CreateMul(a, b);
      case Opcode::kDiv:
        if (is_float) return ir_.CreateFDiv(a, b);
        return is_signed ? ir_.CreateSDiv(a, b) : ir_.CreateUDiv(a, b);
      case Opcode::kRem:
        return is_signed ? ir_.CreateSRem(a, b) : ir_.CreateURem(a, b);
      case Opcode::kNeg:
        return is_float ? ir_.CreateFNeg(a) : ir_.CreateNeg(a);
      case Opcode::kAbs:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
      case Opcode::kSqrt:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a);
      case Opcode::kFma:
        return ir_.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
      case Opcode::kScale:
        return Scale(a, b, in.type);
      case Opcode::kFloor:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
      case Opcode::kCeil:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, a);
      case Opcode::kRoundEven:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, a);
      case Opcode::kAnd:
        return ir_.CreateAnd(a, b);
      case Opcode::kOr:
        return ir_.CreateOr(a, b);
      case Opcode::kXor:
        return ir_.CreateXor(a, b);
      case Opcode::kNot:
        return ir_.CreateNot(a);
      case Opcode::kShiftLeft:
        return ir_.CreateShl(a, b);
      case Opcode::kShiftRight:
        return is_signed ? ir_.CreateAShr(a, b) : ir_.CreateLShr(a, b);
      case Opcode::kEq:
        return Compare(in, llvm::CmpInst::FCMP_OEQ, llvm::CmpInst::ICMP_EQ);
      case Opcode::kLt:
        return Compare(in, llvm::CmpInst::FCMP_OLT, llvm::CmpInst::ICMP_ULT);
      case Opcode::kLe:
        return Compare(in, llvm::CmpInst::FCMP_OLE, llvm::CmpInst::ICMP_ULE);
      case Opcode::kSelect:
        return ir_.CreateSelect(a, b, c);
      case Opcode::kConvert:
        return Convert(a, function_[in.operands[0]].type.dtype, in.type);
      case Opcode::kBitcast:
        return ir_.CreateBitCast(a, TypeOf(in.type));
      case Opcode::kSplat:
        return ir_.CreateVectorSplat(in.type.lanes, a);
      case Opcode::kShuffle:
        return Shuffle(in);
      case Opcode::kAnyLane:
        return ir_.CreateOrReduce(a);
      case Opcode::kLoad:
        return Load(in);
      case Opcode::kStore:
        return Store(in);
      case Opcode::kStreamStore:
        return StreamStore(in);
      case Opcode::kPrefetch:
        // For reading, into every level of the data cache.
        return ir_.CreateIntrinsic(
            llvm::Intrinsic::prefetch, {ir_.getPtrTy()},
            {Pointer(in), ir_.getInt32(0), ir_.getInt32(3), ir_.getInt32(1)});
      case Opcode::kAddress:
        return ir_.CreatePtrToInt(Buffer(in), ir_.getInt64Ty());
      case Opcode::kStoreFence:
        return ir_.CreateIntrinsic(ir_.getVoidTy(), llvm::Intrinsic::x86_sse_sfence, {});
      case Opcode::kLookup:
        return Lookup(in);
      case Opcode::kVariable:
        return entry_.CreateAlloca(TypeOf(in.type));
      case Opcode::kRead:
        return ir_.CreateLoad(TypeOf(in.type), a);
      case Opcode::kWrite:
        return ir_.CreateStore(b, a);
      case Opcode::kLoop:
        return OpenLoop(a, b, c);
      case Opcode::kIf:
        return OpenBranch(a, in.immediates.front() != 0);
      case Opcode::kElse:
        return EnterOtherwise();
      case Opcode::kEnd:
        return CloseBlock();
      case Opcode::kFail:
        return Fail(in.immediates.front());
    }
    return nullptr;
  }

  const loops::Function& function_;
  llvm::Function* kernel_;
  llvm::IRBuilder<> entry_;
  llvm::IRBuilder<> ir_;
  MemoryAccess memory_;
  std::vector<llvm::Value*> values_;
  std::vector<OpenBlock> open_;
  std::map<std::pair<Parameter, int64_t>, llvm::Value*> arguments_;
  llvm::DenseMap<llvm::Constant*, llvm::GlobalVariable*> tables_;
};

}  // namespace

void AddToModule(const loops::Function& function, const std::string& name, const Target& target,
                 llvm::Module& module) {
  Translator(function, target, DeclareKernel(name, target, module)).Run();
}

}  // namespace smelt
