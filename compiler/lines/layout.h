#ifndef SMELT_COMPILER_LINES_LAYOUT_H_
#define SMELT_COMPILER_LINES_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"

namespace smelt::lines {

// How a kernel's lines are dealt to units and lanes. A unit has a piece of one line, or of a tile
// of neighbouring lines.
struct LineLayout {
  // Lanes go across the lines if those lie closer together than their own elements do. The choice
  // is the same for every CPU.
  static LineLayout For(const Kernel& kernel, AxisId along, const Target& target,
                        const SizeGuess& guess);

  AxisId along;
  // The root's other axes, without `across`.
  std::vector<AxisId> outer;
  std::optional<AxisId> across;
  // The lines of a tile, and of a step within it.
  int64_t tile = 1;
  int step = 1;

  // Puts lanes across the lines after all, if there are enough and each starts about where the last
  // one ends.
  bool StackAdjoiningLines(const Kernel& kernel, const Target& target, const SizeGuess& guess);

  bool has_lanes_across() const { return tile > 1; }
  Dim Tiles(const Kernel& kernel) const {
    return across ? CeilDiv(kernel.extents[*across], tile) : 1;
  }
  // The units for one piece of each line. A symbolic size counts as 1, since it must not decide how
  // lines are cut.
  int64_t FixedUnits(const Kernel& kernel) const;
  // Such as "[n] in tiles of 256 lines".
  std::string Summary(const Kernel& kernel) const;
};

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_LAYOUT_H_
