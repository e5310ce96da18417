#ifndef SMELT_COMPILER_REDUCERS_INDEXED_ELEMENT_H_
#define SMELT_COMPILER_REDUCERS_INDEXED_ELEMENT_H_

#include "compiler/loops/value.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"
#include "ir/shapes/ordering.h"

namespace smelt {

// An element with its index, which settles ties.
struct IndexedElement {
  loops::Value element;
  loops::Value index;

  loops::Value ComesBefore(const IndexedElement& other, const Ordering& order) const {
    const auto beats = [&](loops::Value a, loops::Value b) {
      return order.nan_first ? merges::Beats(a, b, order.descending)
                             : merges::Beats(b, a, !order.descending);
    };
    return beats(element, other.element) |
           (WinsTie(index, other.index, order.last_first) & ~beats(other.element, element));
  }
};

}  // namespace smelt

#endif  // SMELT_COMPILER_REDUCERS_INDEXED_ELEMENT_H_
