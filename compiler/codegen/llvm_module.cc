#include "compiler/codegen/llvm_module.h"

#include <vector>

#include "compiler/codegen/backend.h"
#include "compiler/codegen/memory_access.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

namespace smelt {
namespace {

using loops::Instruction;
using loops::Opcode;

class Translator {
 public:
  Translator(const loops::Function& function, Backend& backend)
      : function_(function),
        backend_(backend),
        entry_(backend.entry()),
        ir_(backend.ir()),
        kernel_(ir_.GetInsertBlock()->getParent()) {}

  void Run() {
    llvm::BasicBlock* first = ir_.GetInsertBlock();
    for (const Instruction& instruction : function_) values_.push_back(Translate(instruction));
    backend_.Return();
    entry_.CreateBr(first);
  }

 private:
  // A loop or a branch that has not ended yet.
  struct OpenScope {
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

  llvm::Value* Operand(const Instruction& in, size_t position) const {
    return position < in.operands.size() ? values_[in.operands[position]] : nullptr;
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

  llvm::Value* CloseScope() {
    if (open_.back().otherwise != nullptr) EnterOtherwise();
    const OpenScope scope = open_.back();
    open_.pop_back();
    if (scope.counter != nullptr) {
      llvm::Value* next = ir_.CreateNSWAdd(scope.counter, scope.step);
      scope.counter->addIncoming(next, ir_.GetInsertBlock());
      ir_.CreateCondBr(ir_.CreateICmpSLT(next, scope.end), scope.counter->getParent(), scope.exit);
    } else {
      ir_.CreateBr(scope.exit);
    }
    scope.exit->moveAfter(ir_.GetInsertBlock());
    ir_.SetInsertPoint(scope.exit);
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
        return CloseScope();
      case Opcode::kSize:
      case Opcode::kFirstUnit:
      case Opcode::kEndUnit:
      case Opcode::kThread:
      case Opcode::kScale:
      case Opcode::kAddPairs:
      case Opcode::kAddQuads:
      case Opcode::kLoad:
      case Opcode::kStore:
      case Opcode::kUncachedStore:
      case Opcode::kPrefetch:
      case Opcode::kAddress:
      case Opcode::kStoreFence:
      case Opcode::kFail:
      case Opcode::kFromThread:
      case Opcode::kBarrier:
      case Opcode::kReport:
      case Opcode::kLaunch:
        return backend_.Translate(static_cast<int>(values_.size()), TypeOf(in.type), {a, b, c});
    }
    return nullptr;
  }

  const loops::Function& function_;
  Backend& backend_;
  llvm::IRBuilder<>& entry_;
  llvm::IRBuilder<>& ir_;
  llvm::Function* kernel_;
  std::vector<llvm::Value*> values_;
  std::vector<OpenScope> open_;
  llvm::DenseMap<llvm::Constant*, llvm::GlobalVariable*> tables_;
};

}  // namespace

void AddToModule(const loops::Function& function, const std::string& name, const Target& target,
                 llvm::Module& module) {
  const std::unique_ptr<Backend> backend = target.device == Device::kCuda
                                               ? MakeGpuBackend(function, name, module)
                                               : MakeCpuBackend(function, name, target, module);
  Translator(function, *backend).Run();
}

}  // namespace smelt
