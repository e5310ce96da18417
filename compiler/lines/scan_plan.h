// Scans that do not depend on each other make up a *tier*, and the kernel's own reductions come
// after the last. A few long lines are cut into chunks. Then each tier first has a phase that
// finds the chunks' totals, and one that adds up what comes before each chunk.

#ifndef SMELT_COMPILER_LINES_SCAN_PLAN_H_
#define SMELT_COMPILER_LINES_SCAN_PLAN_H_

#include <vector>

#include "compiler/lines/layout.h"

namespace smelt::lines {

struct Tier {
  std::vector<ExprId> scans;
  std::vector<int> reductions;
};

struct ScanPlan {
  Kernel kernel;
  LineLayout layout;
  std::vector<Tier> tiers;
  bool reverse;
  // Along a line.
  int lanes = 1;
  // Whether the lines of a step are swept to the end before the next step's start.
  bool finishes_each_step = true;
  Dim chunk_length;
  Dim chunks = 1;
  // It applies if this is positive.
  Dim condition = 1;

  const Dim& length() const { return kernel.extents[layout.along]; }
  Dim lines() const { return kernel.PointCount(kernel.root().axes); }
  size_t last_tier() const { return tiers.size() - 1; }
};

// A run takes the first that applies. They all give the same bits.
std::vector<ScanPlan> PlanScans(const Kernel& kernel, const Target& target, const SizeGuess& guess);

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_SCAN_PLAN_H_
