#include "compiler/codegen/byte_shuffles.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

namespace smelt {
namespace {

constexpr int kRegisterBytes = 64;
constexpr int kQuarterBytes = kRegisterBytes / 4;

int SourceLanes(const llvm::ShuffleVectorInst& shuffle) {
  return static_cast<int>(
      llvm::cast<llvm::FixedVectorType>(shuffle.getOperand(0)->getType())->getNumElements());
}

// A splat is safe, and so is a shuffle that leaves each byte at its place in a register's quarter.
bool NeedsPermutation(const llvm::ShuffleVectorInst& shuffle) {
  const llvm::ArrayRef<int> picks = shuffle.getShuffleMask();
  const int source_lanes = SourceLanes(shuffle);
  if (shuffle.getType()->getScalarSizeInBits() > 8 || llvm::getSplatIndex(picks) >= 0 ||
      std::max<size_t>(picks.size(), source_lanes) <= kRegisterBytes / 2 || shuffle.isConcat())
    return false;
  for (int lane = 0; lane < std::ssize(picks); ++lane) {
    if (picks[lane] >= 0 && picks[lane] % source_lanes % kQuarterBytes != lane % kQuarterBytes)
      return true;
  }
  return false;
}

class Permuter {
 public:
  explicit Permuter(llvm::ShuffleVectorInst& shuffle)
      : shuffle_(shuffle), ir_(&shuffle), source_lanes_(SourceLanes(shuffle)) {}

  llvm::Value* Run() {
    const llvm::ArrayRef<int> picks = shuffle_.getShuffleMask();
    std::vector<llvm::Value*> registers;
    for (size_t first = 0; first < picks.size(); first += kRegisterBytes)
      registers.push_back(Collect(picks.drop_front(first).take_front(kRegisterBytes)));
    llvm::Value* bytes = ir_.CreateShuffleVector(
        registers.size() > 1 ? llvm::concatenateVectors(ir_, registers) : registers.front(),
        llvm::createSequentialMask(0, picks.size(), 0));
    return bytes->getType() == shuffle_.getType() ? bytes : ir_.CreateIsNeg(bytes);
  }

 private:
  // An operand's number, and the first of its lanes in a register.
  using Source = std::pair<int, int>;

  llvm::FixedVectorType* Bytes(int lanes) {
    return llvm::FixedVectorType::get(ir_.getInt8Ty(), lanes);
  }

  llvm::Value* Register(const Source& source) {
    const auto [operand, first] = source;
    const int used = std::min(kRegisterBytes, source_lanes_ - first);
    return ir_.CreateShuffleVector(
        ir_.CreateSExt(shuffle_.getOperand(operand), Bytes(source_lanes_)),
        llvm::createSequentialMask(first, used, kRegisterBytes - used));
  }

  // One register of the result. It takes in one source after another.
  llvm::Value* Collect(llvm::ArrayRef<int> picks) {
    std::map<Source, std::vector<int>> served_by;
    for (int lane = 0; lane < std::ssize(picks); ++lane) {
      if (picks[lane] < 0) continue;
      const int place = picks[lane] % source_lanes_;
      served_by[{picks[lane] / source_lanes_, place - (place % kRegisterBytes)}].push_back(lane);
    }
    if (served_by.empty()) return llvm::PoisonValue::get(Bytes(kRegisterBytes));
    llvm::Value* so_far = nullptr;
    // Where each lane that has been served lies in `so_far`, or in the source beside it.
    std::vector<uint8_t> places(kRegisterBytes);
    const auto indices = [&] { return llvm::ConstantDataVector::get(ir_.getContext(), places); };
    for (const auto& [source, served] : served_by) {
      for (const int lane : served) {
        places[lane] = (picks[lane] % source_lanes_ % kRegisterBytes) +
                       (so_far != nullptr ? kRegisterBytes : 0);
      }
      if (so_far == nullptr) {
        so_far = Register(source);
        continue;
      }
      so_far = ir_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_qi_512, {},
                                   {so_far, indices(), Register(source)});
      std::iota(places.begin(), places.end(), 0);
    }
    if (served_by.size() > 1) return so_far;
    return ir_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_permvar_qi_512, {}, {so_far, indices()});
  }

  llvm::ShuffleVectorInst& shuffle_;
  llvm::IRBuilder<> ir_;
  int source_lanes_;
};

}  // namespace

void PermuteBytesWithVbmi(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
      if (shuffle == nullptr || !NeedsPermutation(*shuffle)) continue;
      shuffle->replaceAllUsesWith(Permuter(*shuffle).Run());
      shuffle->eraseFromParent();
    }
  }
}

}  // namespace smelt
