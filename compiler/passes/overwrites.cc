#include "compiler/passes/overwrites.h"

#include <string>

#include "compiler/machine.h"
#include "ir/rewrite/slices.h"

namespace smelt {

bool IsBetterAsOverwrite(const Node& composite, const NodeRefs& operands) {
  if (composite.op != Composite::kScatter ||
      composite.attributes.Get<std::string>(Attr::kReduction) != "set")
    return false;
  const auto axis = composite.attributes.Get<int64_t>(Attr::kAxis);
  const Shape& shape = composite.type.shape;
  const Shape of_indices = operands[1].shape();
  // These are written out as selects.
  if (of_indices[axis].constant().value_or(2) < 2 ||
      formula::AsPlaces(operands[1], axis, shape[axis]))
    return false;
  Dim sharing_lines = 1;
  for (int64_t other = 0; other < std::ssize(shape); ++other) {
    if (other != axis && of_indices[other] == 1) sharing_lines *= shape[other];
  }
  return sharing_lines.constant().value_or(INT64_MAX) <= tuning::kMostOverwrittenLines;
}

}  // namespace smelt
