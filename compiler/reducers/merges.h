// The merges that a kernel's reducers have in common with the states between a stream's chunks. T
// is a value of the loops, or a node of a graph.

#ifndef SMELT_COMPILER_REDUCERS_MERGES_H_
#define SMELT_COMPILER_REDUCERS_MERGES_H_

#include "compiler/loops/value.h"
#include "ir/rewrite/formula.h"

namespace smelt::merges {

// The loops' words, for nodes.
using formula::operator+;
using formula::operator-;
using formula::operator*;
using formula::operator/;
inline NodeRef Select(NodeRef condition, NodeRef a, NodeRef b) {
  return formula::Where(condition, a, b);
}
inline NodeRef Abs(NodeRef x) { return formula::Apply(ElementOp::kAbs, x); }
template <typename Other>
NodeRef Max(NodeRef a, Other b) {
  return formula::Apply(ElementOp::kMaximum, a, b);
}
inline NodeRef Eq(NodeRef a, NodeRef b) { return formula::Apply(ElementOp::kEq, a, b); }
inline NodeRef IsAtMost(NodeRef a, NodeRef b) { return formula::Apply(ElementOp::kLe, a, b); }
inline loops::Value IsAtMost(loops::Value a, loops::Value b) { return a <= b; }
inline NodeRef operator~(NodeRef x) { return formula::Apply(ElementOp::kNot, x); }
inline NodeRef operator&(NodeRef a, NodeRef b) { return formula::Apply(ElementOp::kAnd, a, b); }

// A sum, and what rounding has taken from it. So its error does not grow with the number of terms.
template <typename T>
struct ExactSum {
  T sum;
  T lost;

  // Knuth's two-sum.
  ExactSum Plus(T term) const {
    const T total = sum + term;
    const T from_term = total - sum;
    return {total, lost + ((sum - (total - from_term)) + (term - from_term))};
  }
  ExactSum Plus(const ExactSum& other) const {
    return ExactSum{sum, lost + other.lost}.Plus(other.sum);
  }
};

// A group's size, its mean, and the sum of the squares of the offsets from that.
template <typename T>
struct Spread {
  T count;
  ExactSum<T> mean;
  ExactSum<T> squares;
};

// As in Chan, Golub and LeVeque (1979).
template <typename T>
Spread<T> Merge(const Spread<T>& a, const Spread<T>& b) {
  const T count = a.count + b.count;
  const T gap = (b.mean.sum - a.mean.sum) + (b.mean.lost - a.mean.lost);
  // Starting from the mean of the larger group makes the step, and so its rounding, the smaller.
  const T from_a = IsAtMost(b.count, a.count);
  const ExactSum<T> start = {Select(from_a, a.mean.sum, b.mean.sum),
                             Select(from_a, a.mean.lost, b.mean.lost)};
  const T step = gap * (Select(from_a, b.count, -a.count) / Max(count, 1.0));
  const T between = Abs(gap * step) * Max(a.count, b.count);
  return {count, start.Plus(step),
          a.squares.Plus(ExactSum<T>{b.squares.sum + between, b.squares.lost})};
}

// For an argmax, or else an argmin. NaN beats every number.
template <typename T>
T Beats(T a, T b, bool is_argmax) {
  return ~(is_argmax ? IsAtMost(a, b) : IsAtMost(b, a)) & Eq(b, b);
}

}  // namespace smelt::merges

#endif  // SMELT_COMPILER_REDUCERS_MERGES_H_
