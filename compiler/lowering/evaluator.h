#ifndef SMELT_COMPILER_LOWERING_EVALUATOR_H_
#define SMELT_COMPILER_LOWERING_EVALUATOR_H_

#include <vector>

#include "compiler/lowering/access.h"
#include "compiler/lowering/point.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// Emits a kernel's expressions and stores, and owns its row buffers.
class Evaluator {
 public:
  Evaluator(Frame& frame, const Kernel& kernel);

  // Computes whatever is needed within the stage, and can be computed at this point already.
  // Calling it after each axis is bound puts every expression in the outermost loop that it can be
  // in.
  void Advance(StageId stage, Point& point) const;

  // The stage's stores. Their values must have been computed.
  void Store(StageId stage, const Point& point, const std::vector<Streaming>& streamings) const;

  Location Find(const Site& site, const Point& point) const;

 private:
  bool IsReady(const Expr& expr, const Point& point) const;
  Element Compute(const Expr& expr, const Point& point) const;
  bool IsAtMostZero(ExprId id) const;
  loops::Value CheckIndex(const Expr& expr, const Point& point) const;

  Frame& frame_;
  const Kernel& kernel_;
  std::vector<std::vector<bool>> needed_within_;
  std::vector<Dim> row_offsets_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_EVALUATOR_H_
