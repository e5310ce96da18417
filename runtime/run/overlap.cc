#include "runtime/run/overlap.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// Slices, transpositions and reversals of one array need a few steps for each axis.
constexpr int kSearchSteps = 1 << 16;

// Stands for stride*i, with any i from 0 to `last`.
struct Term {
  int64_t stride;
  int64_t last;
};
using Terms = absl::InlinedVector<Term, 2 * size_t{kMaxRank}>;

void AddTerms(const TensorView& view, Terms& terms) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    terms.push_back({static_cast<int64_t>(Magnitude(view.strides[axis])), view.shape[axis] - 1});
  }
}

void SortByFallingStride(Terms& terms) { std::ranges::sort(terms, std::greater(), &Term::stride); }

int64_t LargestSum(absl::Span<const Term> terms) {
  int64_t sum = 0;
  for (const Term& term : terms) sum += term.stride * term.last;
  return sum;
}

// Looks for a sum of terms that lies between target - slack and target.
class SumSearch {
 public:
  explicit SumSearch(int64_t slack) : slack_(slack) {}

  // The strides are positive, and fall.
  bool Finds(absl::Span<const Term> terms, int64_t target) {
    if (target < 0) return false;
    if (terms.empty()) return target <= slack_;
    if (--steps_left_ < 0) return true;
    int64_t divisor = 0;
    for (const Term& term : terms) divisor = std::gcd(divisor, term.stride);
    if (target % divisor > slack_) return false;

    const Term first = terms.front();
    terms.remove_prefix(1);
    const int64_t rest = LargestSum(terms) + slack_;
    for (int64_t i = std::min(first.last, target / first.stride); i >= 0; --i) {
      const int64_t left = target - (i * first.stride);
      if (left > rest) return false;
      if (Finds(terms, left)) return true;
    }
    return false;
  }

 private:
  int64_t slack_;
  int steps_left_ = kSearchSteps;
};

}  // namespace

// Counting from a's first byte up and from b's last byte down, a shared byte is a sum of both
// views' strides that covers the distance between those two.
bool Overlap(const TensorView& a, const TensorView& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const ByteRange reach_a = Reach(a).value_or(ByteRange());
  const ByteRange reach_b = Reach(b).value_or(ByteRange());
  const auto distance = static_cast<int64_t>(reinterpret_cast<uintptr_t>(b.data) + reach_b.end - 1 -
                                             (reinterpret_cast<uintptr_t>(a.data) + reach_a.begin));
  Terms terms;
  AddTerms(a, terms);
  AddTerms(b, terms);
  SortByFallingStride(terms);

  Terms merged;
  for (const Term& term : terms) {
    if (!merged.empty() && merged.back().stride == term.stride) {
      merged.back().last += term.last;
    } else if (term.stride != 0) {
      merged.push_back(term);
    }
  }
  return SumSearch(ByteSize(a.dtype) + ByteSize(b.dtype) - 2).Finds(merged, distance);
}

// Two elements differ first on some axis, by 1 or more, and on the later axes by any amount either
// way. They share a byte if those steps add up to less than an element's size.
bool OverlapsItself(const TensorView& view) {
  if (view.size() == 0) return false;
  Terms axes;
  AddTerms(view, axes);
  SortByFallingStride(axes);
  const int bytes = ByteSize(view.dtype);
  if (!axes.empty() && axes.back().stride < bytes) return true;

  SumSearch search(2 * int64_t{bytes - 1});
  for (absl::Span<const Term> rest = axes; !rest.empty(); rest.remove_prefix(1)) {
    Terms terms = {{rest[0].stride, rest[0].last - 1}};
    for (const Term& later : rest.subspan(1)) terms.push_back({later.stride, 2 * later.last});
    if (search.Finds(terms, LargestSum(rest.subspan(1)) - rest[0].stride + bytes - 1)) return true;
  }
  return false;
}

bool SameElements(const TensorView& a, const TensorView& b) {
  if (a.data != b.data || a.dtype != b.dtype || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

}  // namespace smelt
