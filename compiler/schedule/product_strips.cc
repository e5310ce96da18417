#include "compiler/schedule/product_strips.h"

#include "compiler/machine.h"

namespace smelt {

Dim StripCount(const Dim& extent, const Dim& length) { return Max(1, CeilDiv(extent, length)); }

Dim StripLength(const StripAxis& axis, const Dim& others) {
  const Dim wanted = CeilDiv(tuning::kWantedTiles, Max(1, others));
  Dim count = Max(StripCount(axis.extent, axis.most), Min(wanted, axis.extent / axis.least));
  // An even number is shared better, unless there are so many that it does not matter.
  count += Min(Min(count - 1, wanted - 1), count - (count / 2 * 2));
  const Dim length = Max(1, CeilDiv(axis.extent, count * axis.granule)) * axis.granule;
  return CeilDiv(axis.extent, length).valid() ? length : axis.granule * tuning::kBandRows;
}

}  // namespace smelt
