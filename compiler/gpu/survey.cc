#include "compiler/gpu/survey.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace smelt::gpu {

Survey::Survey(const Kernel& kernel, SizeGuess guess)
    : kernel(kernel),
      guess(std::move(guess)),
      work(MeasureWork(kernel)),
      distances(MemoryDistances(kernel, this->guess)),
      parents(kernel.stages.size(), kRoot),
      depths(kernel.stages.size()) {
  std::vector<double> points(kernel.stages.size(), 1);
  StageId busiest = kRoot;
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    for (const StageId child : stage(id).children) {
      parents[child] = id;
      depths[child] = depths[id] + 1;
      points[child] = points[id] * Elements(child);
      if (busiest == id || points[child] > points[busiest]) busiest = child;
    }
  }
  for (StageId id = busiest; id != kRoot; id = parents[id]) main_path.push_back(id);
  main_path.push_back(kRoot);
  std::ranges::reverse(main_path);
}

double Survey::Elements(StageId id) const {
  return std::max(1.0, guess(kernel.PointCount(stage(id).axes)));
}

double Survey::Distance(StageId id) const {
  return stage(id).axes.empty() ? std::numeric_limits<double>::infinity()
                                : distances[stage(id).axes.back()];
}

int Survey::BytesLoaded(StageId id) const {
  int bytes = 0;
  for (const ExprId expr : work.stages[id].exprs)
    bytes += kernel.exprs[expr].is_load() ? ByteSize(kernel.exprs[expr].dtype) : 0;
  return bytes;
}

bool Survey::HasColumnReductions(StageId id) const {
  return std::ranges::any_of(stage(id).reductions, [&](int reduction) {
    return kernel.reductions[reduction].column.has_value();
  });
}

}  // namespace smelt::gpu
