#ifndef SMELT_COMPILER_GPU_SURVEY_H_
#define SMELT_COMPILER_GPU_SURVEY_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/schedule/stage_work.h"

namespace smelt::gpu {

// What the choice of a schedule needs to know of a kernel whose axes are in order.
struct Survey {
  Survey(const Kernel& kernel, SizeGuess guess);

  const Stage& stage(StageId id) const { return kernel.stages[id]; }
  // A guess, at least 1.
  double Elements(StageId id) const;
  // The bytes between neighbours along the stage's innermost axis, or infinity if it has none.
  double Distance(StageId id) const;
  // Of one element, in the loads that vary along the stage's axes.
  int BytesLoaded(StageId id) const;
  bool HasColumnReductions(StageId id) const;

  const Kernel& kernel;
  SizeGuess guess;
  KernelWork work;
  std::vector<double> distances;
  std::vector<StageId> parents;
  std::vector<int> depths;
  // From the root down to the stage that has the most points in all.
  std::vector<StageId> main_path;
};

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_SURVEY_H_
