#ifndef SMELT_RUNTIME_SORT_SORT_KEYS_H_
#define SMELT_RUNTIME_SORT_SORT_KEYS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ir/types/dtype.h"
#include "runtime/sort/sort_lines.h"

namespace smelt {

// The memory may have any alignment.
template <typename T>
T LoadAt(const std::byte* memory, int64_t index) {
  T value;
  std::memcpy(&value, memory + (index * sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void StoreAt(std::byte* memory, int64_t index, T value) {
  std::memcpy(memory + (index * sizeof(T)), &value, sizeof(T));
}

// Turns the bits of elements into unsigned *keys* that rise in the wanted order.
template <typename Bits>
class KeyCode {
 public:
  KeyCode(DType dtype, int64_t flags)
      : sign_(IsFloat(dtype) || IsSigned(dtype) ? kTop : 0),
        flip_((flags & kDescending) != 0 ? ~Bits{0} : 0) {
    if (!IsFloat(dtype)) return;
    magnitude_ = kTop - 1;
    const int exponent_bits = dtype == DType::kF16 ? 5 : dtype == DType::kF64 ? 11 : 8;
    const Bits nans = magnitude_ >> exponent_bits;
    infinity_ = magnitude_ - nans;
    // The NaNs of one sign lie at each end. Wrapping around brings those of one end to the other.
    const bool nan_is_least = ((flags & kNanFirst) != 0) != ((flags & kDescending) != 0);
    turn_ = nan_is_least ? nans : -nans;
  }

  // No two bit patterns have one key.
  Bits KeyOf(Bits element) const {
    return static_cast<Bits>((Unfolded(element) ^ sign_) + turn_) ^ flip_;
  }
  Bits ElementOf(Bits key) const {
    return Unfolded(static_cast<Bits>((key ^ flip_) - turn_) ^ sign_);
  }

  // The key that elements share if they count as equal: the two zeros, and all NaNs.
  Bits RankOf(Bits element) const {
    const Bits magnitude = element & magnitude_;
    const Bits number = magnitude == 0 && magnitude_ != 0 ? 0 : element;
    return KeyOf(magnitude > infinity_ ? magnitude_ : number);
  }

 private:
  static constexpr int kWidth = 8 * sizeof(Bits);
  static constexpr Bits kTop = Bits{1} << (kWidth - 1);

  // A negative float's bits count downwards. It is its own inverse.
  Bits Unfolded(Bits bits) const {
    return bits ^ ((static_cast<std::make_signed_t<Bits>>(bits) >> (kWidth - 1)) & magnitude_);
  }

  Bits sign_;
  Bits flip_;
  // These are 0 for integers.
  Bits magnitude_ = 0;
  Bits infinity_ = 0;
  Bits turn_ = 0;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_SORT_SORT_KEYS_H_
