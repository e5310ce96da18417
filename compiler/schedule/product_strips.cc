#include "compiler/schedule/product_strips.h"

#include "compiler/machine.h"

namespace smelt {

// A run works this out whenever its sizes change, so each size stands in it only a few times.
Dim StripLength(const StripAxis& axis, const Dim& others) {
  const Dim wanted = ((tuning::kWantedTiles - 1) / Max(1, others)) + 1;
  // An even number is shared better.
  const Dim affordable = axis.extent / (2 * axis.least) * 2;
  const Dim count = Max(Max(1, CeilDiv(axis.extent, axis.most)), Min(wanted, affordable));
  const Dim length = (Max(0, (axis.extent - 1) / (count * axis.granule)) + 1) * axis.granule;
  return CeilDiv(axis.extent, length).valid() ? length : axis.most;
}

}  // namespace smelt
