#include "compiler/codegen/memory_access.h"

#include <algorithm>
#include <vector>

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/VectorUtils.h"

namespace smelt {
namespace {

constexpr llvm::Align kUnaligned;
constexpr unsigned kWordBits = 32;
constexpr unsigned kShortestVectorBits = 128;

unsigned LaneCount(llvm::Type* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector)->getNumElements();
}

llvm::Constant* LaneNumbers(llvm::Type* integer, unsigned count) {
  std::vector<llvm::Constant*> numbers(count);
  for (unsigned i = 0; i < count; ++i) numbers[i] = llvm::ConstantInt::get(integer, i);
  return llvm::ConstantVector::get(numbers);
}

}  // namespace

llvm::Value* AsVector(llvm::IRBuilder<>& ir, llvm::Value* value) {
  return value->getType()->isVectorTy() ? value : ir.CreateVectorSplat(1, value);
}

llvm::Value* MemoryAccess::Load(llvm::Type* type, llvm::Value* pointer, llvm::Value* mask) {
  if (pointer->getType()->isVectorTy()) return Gather(type, pointer, mask);
  if (mask == nullptr) return ir_.CreateAlignedLoad(type, pointer, kUnaligned);
  llvm::Value* loaded = AsVector(ir_, llvm::Constant::getNullValue(type));
  if (HasMaskedAccess(type)) {
    loaded = ir_.CreateMaskedLoad(loaded->getType(), pointer, kUnaligned, OpaqueMask(mask, type),
                                  loaded);
    return ir_.CreateBitCast(target_.has_mask_registers ? KeepFromFolding(loaded) : loaded, type);
  }
  llvm::Type* words = AsWords(type);
  if (words == nullptr) return LoadLanes(pointer, mask, loaded);
  const SplitMask split = Split(mask, type, words);
  return LoadLanes(pointer, split.rest, ir_.CreateBitCast(Load(words, pointer, split.words), type));
}

void MemoryAccess::Store(llvm::Value* value, llvm::Value* pointer, llvm::Value* mask) {
  llvm::Type* type = value->getType();
  if (pointer->getType()->isVectorTy()) {
    Scatter(value, pointer, mask);
  } else if (mask == nullptr) {
    ir_.CreateAlignedStore(value, pointer, kUnaligned);
  } else if (HasMaskedAccess(type)) {
    // LLVM 22 folds a truncation into the store. If it then finds that only one lane is set, it
    // stores that element untruncated, over its neighbours.
    const bool may_fold = target_.has_mask_registers && type->isIntOrIntVectorTy();
    ir_.CreateMaskedStore(may_fold ? KeepFromFolding(AsVector(ir_, value)) : AsVector(ir_, value),
                          pointer, kUnaligned, OpaqueMask(mask, type));
  } else if (llvm::Type* words = AsWords(type)) {
    const SplitMask split = Split(mask, type, words);
    Store(ir_.CreateBitCast(value, words), pointer, split.words);
    StoreLanes(value, pointer, split.rest);
  } else {
    StoreLanes(value, pointer, mask);
  }
}

bool MemoryAccess::HasMaskedAccess(llvm::Type* type) const {
  return !type->isVectorTy() || target_.has_mask_registers ||
         (target_.has_masked_words && type->getScalarSizeInBits() >= kWordBits);
}

bool MemoryAccess::HasMaskedGather(llvm::Type* type) const {
  return target_.has_mask_registers && type->getScalarSizeInBits() >= kWordBits;
}

// LLVM 22 folds a masked load into a user with the same mask, and may later unfold it without the
// mask. Nothing folds through a fence, but that takes only floats.
llvm::Value* MemoryAccess::KeepFromFolding(llvm::Value* loaded) {
  const unsigned lanes = LaneCount(loaded->getType());
  const unsigned bits = loaded->getType()->getScalarSizeInBits();
  const auto padded_lanes =
      static_cast<unsigned>(llvm::PowerOf2Ceil(std::max(lanes, kShortestVectorBits / bits)));
  llvm::SmallVector<int> picks = llvm::createSequentialMask(0, lanes, 0);
  picks.resize(padded_lanes, static_cast<int>(lanes));
  llvm::Value* padded =
      ir_.CreateShuffleVector(loaded, llvm::Constant::getNullValue(loaded->getType()), picks);
  llvm::Type* floats =
      llvm::FixedVectorType::get(ir_.getFloatTy(), padded_lanes * bits / kWordBits);
  llvm::Value* fenced = ir_.CreateArithmeticFence(ir_.CreateBitCast(padded, floats), floats);
  return ir_.CreateShuffleVector(ir_.CreateBitCast(fenced, padded->getType()),
                                 llvm::createSequentialMask(0, lanes, 0));
}

// Without mask registers only a mask's sign bits count. Where LLVM 22 finds that those of one
// register are all clear, it may take them for set, and load the whole register.
llvm::Value* MemoryAccess::OpaqueMask(llvm::Value* mask, llvm::Type* type) {
  if (target_.has_mask_registers || !type->isVectorTy() || llvm::isa<llvm::Constant>(mask))
    return AsVector(ir_, mask);
  llvm::Type* integers = llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(type));
  return ir_.CreateIsNeg(KeepFromFolding(ir_.CreateSExt(mask, integers)));
}

llvm::Value* MemoryAccess::Gather(llvm::Type* type, llvm::Value* pointers, llvm::Value* mask) {
  llvm::Value* zero = llvm::Constant::getNullValue(type);
  if (mask == nullptr || llvm::isa<llvm::Constant>(mask) || HasMaskedGather(type)) {
    return ir_.CreateMaskedGather(type, pointers, kUnaligned, mask, zero);
  }
  return ir_.CreateSelect(mask, Gather(type, Divert(pointers, mask), nullptr), zero);
}

void MemoryAccess::Scatter(llvm::Value* value, llvm::Value* pointers, llvm::Value* mask) {
  if (mask == nullptr || llvm::isa<llvm::Constant>(mask) || HasMaskedGather(value->getType())) {
    ir_.CreateMaskedScatter(value, pointers, kUnaligned, mask);
  } else {
    Scatter(value, Divert(pointers, mask), nullptr);
  }
}

// Points the masked lanes at a stack slot, where an access does no harm.
llvm::Value* MemoryAccess::Divert(llvm::Value* pointers, llvm::Value* mask) {
  llvm::Value* slot = entry_.CreateAlloca(ir_.getInt64Ty());
  return ir_.CreateSelect(mask, pointers, ir_.CreateVectorSplat(LaneCount(mask->getType()), slot));
}

llvm::Type* MemoryAccess::AsWords(llvm::Type* type) const {
  const unsigned bits = LaneCount(type) * type->getScalarSizeInBits();
  if (!target_.has_masked_words || bits % kWordBits != 0) return nullptr;
  return llvm::FixedVectorType::get(ir_.getInt32Ty(), bits / kWordBits);
}

MemoryAccess::SplitMask MemoryAccess::Split(llvm::Value* mask, llvm::Type* type,
                                            llvm::Type* words) {
  const unsigned lanes = LaneCount(type);
  // Folding with the data layout keeps a constant mask constant across the change of lanes.
  const auto recast = [&](llvm::Value* bools, llvm::Type* from, llvm::Type* to) {
    llvm::Value* bits = ir_.CreateBitCast(ir_.CreateSExt(bools, from), to);
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(bits)) {
      bits = llvm::ConstantFoldConstant(constant, ir_.GetInsertBlock()->getDataLayout());
    }
    return ir_.CreateICmpEQ(bits, llvm::Constant::getAllOnesValue(to));
  };
  llvm::Type* narrow =
      llvm::FixedVectorType::get(ir_.getIntNTy(type->getScalarSizeInBits()), lanes);
  llvm::Value* whole = recast(mask, narrow, words);
  return {.words = whole, .rest = ir_.CreateXor(mask, recast(whole, words, narrow))};
}

llvm::Value* MemoryAccess::LoadLanes(llvm::Value* pointer, llvm::Value* mask, llvm::Value* others) {
  llvm::Type* type = others->getType();
  if (llvm::isa<llvm::Constant>(mask)) {
    return ir_.CreateMaskedLoad(type, pointer, kUnaligned, mask, others);
  }
  const unsigned lanes = LaneCount(type);
  llvm::Type* element = type->getScalarType();
  // A blend keeps the vector in registers, where an insertion would go through the stack.
  llvm::Type* number = ir_.getIntNTy(std::max<unsigned>(
      type->getScalarSizeInBits(), llvm::PowerOf2Ceil(llvm::Log2_32_Ceil(lanes))));
  return ForEachLane(mask, others, [&](llvm::Value* lane, llvm::Value* so_far) {
    llvm::Value* loaded =
        ir_.CreateAlignedLoad(element, ir_.CreateGEP(element, pointer, lane), kUnaligned);
    llvm::Value* here = ir_.CreateICmpEQ(
        LaneNumbers(number, lanes), ir_.CreateVectorSplat(lanes, ir_.CreateTrunc(lane, number)));
    return ir_.CreateSelect(here, ir_.CreateVectorSplat(lanes, loaded), so_far);
  });
}

void MemoryAccess::StoreLanes(llvm::Value* value, llvm::Value* pointer, llvm::Value* mask) {
  if (llvm::isa<llvm::Constant>(mask)) {
    ir_.CreateMaskedStore(value, pointer, kUnaligned, mask);
    return;
  }
  llvm::Type* element = value->getType()->getScalarType();
  ForEachLane(mask, value, [&](llvm::Value* lane, llvm::Value* /*carried*/) {
    ir_.CreateAlignedStore(ir_.CreateExtractElement(value, lane),
                           ir_.CreateGEP(element, pointer, lane), kUnaligned);
    return value;
  });
}

llvm::Value* MemoryAccess::ForEachLane(llvm::Value* mask, llvm::Value* initial, LaneBody body) {
  llvm::BasicBlock* before = ir_.GetInsertBlock();
  auto* loop = llvm::BasicBlock::Create(ir_.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(ir_.getContext(), "", before->getParent());
  llvm::Value* bits = ir_.CreateBitCast(mask, ir_.getIntNTy(LaneCount(mask->getType())));
  ir_.CreateCondBr(ir_.CreateIsNotNull(bits), loop, after);

  ir_.SetInsertPoint(loop);
  llvm::PHINode* pending = ir_.CreatePHI(bits->getType(), 2);
  llvm::PHINode* carried = ir_.CreatePHI(initial->getType(), 2);
  llvm::Value* lane = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, pending, ir_.getTrue());
  llvm::Value* next = body(ir_.CreateZExtOrTrunc(lane, ir_.getInt64Ty()), carried);
  llvm::Value* left =
      ir_.CreateAnd(pending, ir_.CreateSub(pending, llvm::ConstantInt::get(bits->getType(), 1)));
  ir_.CreateCondBr(ir_.CreateIsNotNull(left), loop, after);

  ir_.SetInsertPoint(after);
  llvm::PHINode* result = ir_.CreatePHI(initial->getType(), 2);
  pending->addIncoming(bits, before);
  pending->addIncoming(left, loop);
  for (llvm::PHINode* phi : {carried, result}) {
    phi->addIncoming(initial, before);
    phi->addIncoming(next, loop);
  }
  return result;
}

}  // namespace smelt
