#include "compiler/codegen/byte_shuffles.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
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

// Every hang seen so far had bytes that change their place within a quarter of a whole register. A
// splat and a concat have instructions of their own.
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
  Permuter(llvm::ShuffleVectorInst& shuffle, bool has_vbmi)
      : shuffle_(shuffle),
        ir_(&shuffle),
        source_lanes_(SourceLanes(shuffle)),
        has_vbmi_(has_vbmi) {}

  llvm::Value* Run() {
    const llvm::ArrayRef<int> picks = shuffle_.getShuffleMask();
    std::vector<llvm::Value*> registers;
    for (size_t first = 0; first < picks.size(); first += kRegisterBytes) {
      Places places(kRegisterBytes);
      for (size_t lane = 0; lane < kRegisterBytes && first + lane < picks.size(); ++lane)
        places[lane] = PlaceOf(picks[first + lane]);
      registers.push_back(has_vbmi_ ? Collect(places) : CollectByWords(places));
    }
    llvm::Value* bytes = ir_.CreateShuffleVector(
        registers.size() > 1 ? llvm::concatenateVectors(ir_, registers) : registers.front(),
        llvm::createSequentialMask(0, picks.size(), 0));
    return bytes->getType() == shuffle_.getType() ? bytes : ir_.CreateIsNeg(bytes);
  }

 private:
  // An operand's number, and the first of its lanes in a register.
  using Source = std::pair<int, int>;
  // A byte of a source, or a word of two bytes.
  struct Place {
    Source source;
    int index;

    friend bool operator==(const Place&, const Place&) = default;
  };
  // For each byte or word of a register, unless any value will do.
  using Places = std::vector<std::optional<Place>>;

  std::optional<Place> PlaceOf(int pick) const {
    if (pick < 0) return std::nullopt;
    const int lane = pick % source_lanes_;
    return Place{{pick / source_lanes_, lane - (lane % kRegisterBytes)}, lane % kRegisterBytes};
  }

  llvm::FixedVectorType* Bytes(int lanes) {
    return llvm::FixedVectorType::get(ir_.getInt8Ty(), lanes);
  }

  llvm::Value* Register(const Source& source, llvm::Type* type) {
    const auto [operand, first] = source;
    const int used = std::min(kRegisterBytes, source_lanes_ - first);
    return ir_.CreateBitCast(
        ir_.CreateShuffleVector(ir_.CreateSExt(shuffle_.getOperand(operand), Bytes(source_lanes_)),
                                llvm::createSequentialMask(first, used, kRegisterBytes - used)),
        type);
  }

  static llvm::Constant* Indices(llvm::Type* element, const std::vector<int>& indices) {
    std::vector<llvm::Constant*> constants;
    constants.reserve(indices.size());
    for (const int index : indices) constants.push_back(llvm::ConstantInt::get(element, index));
    return llvm::ConstantVector::get(constants);
  }

  // One register of bytes or of words. It takes in one source after another.
  llvm::Value* Collect(const Places& places) {
    namespace intrinsic = llvm::Intrinsic;
    const auto lanes = static_cast<int>(places.size());
    const bool is_bytes = lanes == kRegisterBytes;
    llvm::Type* element = ir_.getIntNTy(8 * kRegisterBytes / lanes);
    llvm::Type* type = llvm::FixedVectorType::get(element, lanes);
    std::map<Source, std::vector<int>> served_by;
    for (int lane = 0; lane < lanes; ++lane) {
      if (places[lane]) served_by[places[lane]->source].push_back(lane);
    }
    if (served_by.empty()) return llvm::Constant::getNullValue(type);
    llvm::Value* so_far = nullptr;
    // Where each lane that has been served lies in `so_far`, or in the source beside it.
    std::vector<int> indices(lanes);
    for (const auto& [source, served] : served_by) {
      for (const int lane : served)
        indices[lane] = places[lane]->index + (so_far != nullptr ? lanes : 0);
      if (so_far == nullptr) {
        so_far = Register(source, type);
        continue;
      }
      so_far = ir_.CreateIntrinsic(is_bytes ? intrinsic::x86_avx512_vpermi2var_qi_512
                                            : intrinsic::x86_avx512_vpermi2var_hi_512,
                                   {}, {so_far, Indices(element, indices), Register(source, type)});
      std::iota(indices.begin(), indices.end(), 0);
    }
    if (served_by.size() > 1) return so_far;
    return ir_.CreateIntrinsic(
        is_bytes ? intrinsic::x86_avx512_permvar_qi_512 : intrinsic::x86_avx512_permvar_hi_512, {},
        {so_far, Indices(element, indices)});
  }

  // Without VBMI, bytes move only within a quarter. So a round first brings each quarter 8 of the
  // words that hold its bytes, and two rounds are always enough.
  llvm::Value* CollectByWords(Places places) {
    constexpr int kWordsInQuarter = kQuarterBytes / 2;
    constexpr int kZeroByte = 0x80;
    llvm::Value* all = llvm::Constant::getNullValue(Bytes(kRegisterBytes));
    while (std::ranges::any_of(places, &std::optional<Place>::has_value)) {
      Places words(kRegisterBytes / 2);
      std::vector<int> bytes(kRegisterBytes, kZeroByte);
      for (int lane = 0; lane < kRegisterBytes; ++lane) {
        if (!places[lane]) continue;
        const Place word = {places[lane]->source, places[lane]->index / 2};
        const auto quarter = words.begin() + (ptrdiff_t{lane / kQuarterBytes} * kWordsInQuarter);
        const auto room = std::find_if(quarter, quarter + kWordsInQuarter,
                                       [&](const auto& held) { return !held || held == word; });
        if (room == quarter + kWordsInQuarter) continue;
        *room = word;
        bytes[lane] = (2 * static_cast<int>(room - quarter)) + (places[lane]->index % 2);
        places[lane].reset();
      }
      llvm::Value* picked = ir_.CreateIntrinsic(
          llvm::Intrinsic::x86_avx512_pshuf_b_512, {},
          {ir_.CreateBitCast(Collect(words), all->getType()), Indices(ir_.getInt8Ty(), bytes)});
      all = ir_.CreateOr(picked, all);
    }
    return all;
  }

  llvm::ShuffleVectorInst& shuffle_;
  llvm::IRBuilder<> ir_;
  int source_lanes_;
  bool has_vbmi_;
};

}  // namespace

void ChooseByteShuffles(const Target& target, llvm::Module& module) {
  if (!target.HasFeature("avx512bw")) return;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
      if (shuffle == nullptr || !NeedsPermutation(*shuffle)) continue;
      shuffle->replaceAllUsesWith(Permuter(*shuffle, target.HasFeature("avx512vbmi")).Run());
      shuffle->eraseFromParent();
    }
  }
}

}  // namespace smelt
