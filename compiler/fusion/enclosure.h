#ifndef SMELT_COMPILER_FUSION_ENCLOSURE_H_
#define SMELT_COMPILER_FUSION_ENCLOSURE_H_

#include <map>
#include <vector>

#include "absl/types/span.h"
#include "compiler/fusion/group.h"

namespace smelt {

// A reduction that runs within the innermost stage of its only reader, which takes each of its
// results once. So stages nest as deep as a chain of reductions is long.
//
//   for i, j: (a[i,j] = sum over k); for i: (min over j of a[i,j])   =>   for i: for j: for k
struct Enclosed {
  const Member* member;
  // The reader's axis for each kept axis of the member. The other entries mean nothing.
  std::vector<AxisId> reader_axes;
};

// By the reader's position in the list of nests. No stage gets more than `most_depth` around it.
using Enclosures = std::map<int, std::vector<Enclosed>>;
Enclosures FindEnclosures(absl::Span<const Nest> nests, const Group& group, int most_depth);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_ENCLOSURE_H_
