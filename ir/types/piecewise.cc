#include "ir/types/piecewise.h"

#include <algorithm>
#include <set>

#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// `f` must be straight between the knots.
Piecewise ThroughKnots(const std::set<int64_t>& knots, absl::FunctionRef<int64_t(int64_t)> f) {
  Piecewise result = {f(0)};
  for (const int64_t knot : knots)
    result.Add({0, {{knot, f(knot + 1) - (2 * f(knot)) + f(std::max<int64_t>(knot - 1, 0))}}}, 1);
  return result;
}

}  // namespace

Piecewise Piecewise::Line(int64_t start, int64_t slope) {
  return ThroughKnots({0}, [&](int64_t u) { return start + (slope * u); });
}

Piecewise Piecewise::Sampled(int64_t last, absl::FunctionRef<int64_t(int64_t)> f) {
  std::set<int64_t> knots;
  for (int64_t u = 0; u <= last; ++u) knots.insert(u);
  return ThroughKnots(knots, [&](int64_t u) { return f(std::min(u, last)); });
}

int64_t Piecewise::operator()(int64_t u) const {
  int64_t value = start;
  for (const auto& [knot, bend] : bends) value += bend * std::max<int64_t>(u - knot, 0);
  return value;
}

bool Piecewise::IsInBounds() const {
  return Magnitude(start) <= kFarthest && bends.size() <= kMostKnots && last_knot() <= kFarthest &&
         std::ranges::all_of(
             bends, [](const auto& entry) { return Magnitude(entry.second) <= kSteepest; });
}

void Piecewise::Add(const Piecewise& other, int64_t factor) {
  start += factor * other.start;
  for (const auto& [knot, bend] : other.bends) {
    bends[knot] += factor * bend;
    if (bends[knot] == 0) bends.erase(knot);
  }
}

// It bends only where this does, and on both sides of where this crosses zero.
std::optional<Piecewise> Piecewise::PositivePart() const {
  const Piecewise& f = *this;
  std::set<int64_t> knots;
  for (const auto& [knot, bend] : bends) {
    knots.insert(knot);
    const int64_t slope = f(knot + 1) - f(knot);
    const int64_t steps = slope == 0 ? -1 : -f(knot) / slope;
    if (steps > kFarthest) return std::nullopt;
    if (steps >= 0) knots.insert({knot + steps, knot + steps + 1});
  }
  return ThroughKnots(knots, [&](int64_t u) { return std::max<int64_t>(f(u), 0); });
}

}  // namespace smelt
