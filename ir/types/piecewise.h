#ifndef SMELT_IR_TYPES_PIECEWISE_H_
#define SMELT_IR_TYPES_PIECEWISE_H_

#include <cstdint>
#include <map>
#include <optional>

#include "absl/functional/function_ref.h"

namespace smelt {

// A piecewise linear function of a whole number u from 0 up: `start`, plus bend * max(u - knot, 0)
// for each knot. Equal functions have equal members.
struct Piecewise {
  // Within these, no arithmetic on a function overflows.
  static constexpr int64_t kSteepest = 1 << 12;
  static constexpr int64_t kFarthest = int64_t{1} << 32;
  static constexpr size_t kMostKnots = 64;

  int64_t start = 0;
  std::map<int64_t, int64_t> bends;

  static Piecewise Line(int64_t start, int64_t slope);
  // Equal to `f` up to `last`, and constant from there on.
  static Piecewise Sampled(int64_t last, absl::FunctionRef<int64_t(int64_t)> f);

  int64_t operator()(int64_t u) const;
  int64_t last_knot() const { return bends.empty() ? 0 : bends.rbegin()->first; }
  bool IsInBounds() const;

  void Add(const Piecewise& other, int64_t factor);
  // max(f, 0). Nothing if it bends too far out.
  std::optional<Piecewise> PositivePart() const;
};

}  // namespace smelt

#endif  // SMELT_IR_TYPES_PIECEWISE_H_
