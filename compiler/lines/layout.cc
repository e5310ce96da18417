#include "compiler/lines/layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace smelt::lines {

LineLayout LineLayout::For(const Kernel& kernel, AxisId along, const Target& target,
                           const SizeGuess& guess) {
  LineLayout layout{along, kernel.root().axes};
  std::erase(layout.outer, along);
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  if (layout.outer.empty() || distances[layout.outer.back()] >= distances[along]) return layout;

  layout.across = layout.outer.back();
  layout.outer.pop_back();
  if (target.device == Device::kCuda) return layout;
  layout.step = target.machine.vector_bytes / 4;
  layout.tile = tuning::kSymbolicLineTile;
  if (const std::optional<int64_t> lines = kernel.extents[*layout.across].constant()) {
    const int64_t least = target.machine.thresholds.least_tile_lanes / 2;
    const int64_t tiles =
        std::max({int64_t{1}, std::min(tuning::kFewestUnits, *lines / std::max<int64_t>(least, 1)),
                  *CeilDiv(*lines, tuning::kMostLineTile).constant()});
    layout.tile =
        std::max<int64_t>(*CeilDiv(*lines, tiles * tuning::kLeastLineTile).constant(), 1) *
        tuning::kLeastLineTile;
  }
  return layout;
}

bool LineLayout::StackAdjoiningLines(const Kernel& kernel, const Target& target,
                                     const SizeGuess& guess) {
  if (target.device == Device::kCuda || outer.empty()) return false;
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  if (distances[outer.back()] > distances[along] * (guess(kernel.extents[along]) + 1) ||
      guess(kernel.extents[outer.back()]) < tuning::kLeastLineTile)
    return false;
  across = outer.back();
  outer.pop_back();
  step = target.machine.vector_bytes / 4;
  tile = tuning::kSymbolicLineTile;
  return true;
}

int64_t LineLayout::FixedUnits(const Kernel& kernel) const {
  int64_t units = Tiles(kernel).constant().value_or(1);
  for (const AxisId axis : outer) units *= kernel.extents[axis].constant().value_or(1);
  return std::max<int64_t>(units, 1);
}

std::string LineLayout::Summary(const Kernel& kernel) const {
  return absl::StrCat("[", kernel.extents[along].ToString(), "]",
                      has_lanes_across() ? absl::StrCat(" in tiles of ", tile, " lines") : "");
}

}  // namespace smelt::lines
