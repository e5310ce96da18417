#ifndef SMELT_IR_SHAPES_ORDERING_H_
#define SMELT_IR_SHAPES_ORDERING_H_

#include <cstdint>
#include <limits>

#include "ir/graph.h"

namespace smelt {

// The order that a sort puts elements in. The two zeros of a float are equal, and so are all NaNs.
struct Ordering {
  bool descending = false;
  bool nan_first = false;
  // Whether, of two equal elements, the one with the higher index comes first.
  bool last_first = false;

  static Ordering Of(const Attributes& sort) {
    const bool descending = sort.Holds(Attr::kDescending);
    return {descending, sort.Has(Attr::kNanFirst) ? sort.Holds(Attr::kNanFirst) : descending,
            sort.Holds(Attr::kLast)};
  }

  // Those of a sort that gives `length` places from `start` on.
  Attributes Part(int64_t axis, const Dim& start, const Dim& length) const {
    return {{Attr::kAxis, axis},          {Attr::kDescending, descending},
            {Attr::kNanFirst, nan_first}, {Attr::kLast, last_first},
            {Attr::kStart, start},        {Attr::kLength, length}};
  }

  Ordering Opposite() const { return {!descending, !nan_first, !last_first}; }

  // No element of the dtype comes after it.
  Scalar Worst(DType dtype) const {
    using Limits = std::numeric_limits<double>;
    if (dtype == DType::kBool) return int64_t{descending ? 0 : 1};
    if (IsFloat(dtype) && !nan_first) return Limits::quiet_NaN();
    return Cast(descending ? -Limits::infinity() : Limits::infinity(), dtype);
  }

  friend bool operator==(const Ordering&, const Ordering&) = default;
};

// So many places from the first on are found by a reducer, which keeps them in registers.
inline constexpr int64_t kMostRanks = 16;

inline Dim FirstPlace(const Attributes& sort) {
  return sort.Has(Attr::kStart) ? sort.Get<Dim>(Attr::kStart) : 0;
}

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_ORDERING_H_
