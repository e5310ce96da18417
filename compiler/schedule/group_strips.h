// Transpositions that move groups whole, such as the pixels of an image that is rotated. The
// groups' axis lies flat, the lanes go along the result, and each strip of the input goes through
// scratch.
//
//   for w, h, c: y[w,h,c] = x[h,w,c]   =>   for h, c in lanes: for w in a strip: the same

#ifndef SMELT_COMPILER_SCHEDULE_GROUP_STRIPS_H_
#define SMELT_COMPILER_SCHEDULE_GROUP_STRIPS_H_

#include <optional>
#include <vector>

#include "compiler/schedule/choices.h"

namespace smelt {

struct GroupAxes {
  // Within a group.
  AxisId flat;
  AxisId lanes;
  // The one that goes through scratch.
  AxisId strip;
};

struct GroupTransposition {
  GroupAxes axes;
  // It pays if all are positive. There are none for fixed sizes.
  std::vector<Dim> conditions;
};

// For a kernel of one stage whose store has groups along one axis, and a load along another.
std::optional<GroupTransposition> FindGroupTransposition(const Kernel& kernel,
                                                         const SizeGuess& guess,
                                                         const Thresholds& thresholds);

// Whether a load's groups lie close together along the strip, but far apart along the lanes.
bool CrossesGroups(const Kernel& kernel, const Affine& position, DType dtype, const GroupAxes& axes,
                   const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_GROUP_STRIPS_H_
