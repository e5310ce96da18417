#ifndef SMELT_COMPILER_LOWERING_EVALUATOR_H_
#define SMELT_COMPILER_LOWERING_EVALUATOR_H_

#include <optional>
#include <vector>

#include "compiler/lowering/access.h"
#include "compiler/lowering/point.h"

namespace smelt {

// Emits a kernel's expressions and stores, and owns its row buffers.
class Evaluator {
 public:
  // The row buffers lie in scratch, or else at the start of `row_memory`, a position in
  // Plan::buffers.
  Evaluator(Frame& frame, const Kernel& kernel, std::optional<int> row_memory = std::nullopt);

  // What the row buffers take of `row_memory`.
  Dim row_memory_bytes() const { return row_memory_bytes_; }

  // Computes those of the needed expressions that can be computed at this point already. Calling it
  // after each axis is bound puts every expression in the outermost loop that it can be in.
  void Advance(const std::vector<bool>& needed, Point& point) const;

  // Its value must have been computed. `uncached` is as in Location.
  void Store(const smelt::Store& store, const Point& point,
             const UncachedWriter* uncached = nullptr) const;

  // The lanes of the stores take turns in one run of memory, from where the first starts.
  void StoreWoven(const std::vector<smelt::Store>& stores, const Point& point) const;

  Location Find(const Site& site, const Point& point) const;

 private:
  bool IsReady(const Expr& expr, const Point& point) const;
  Element Compute(const Expr& expr, const Point& point) const;
  std::optional<float> DivisorOfByte(const Expr& expr) const;
  bool IsAtMostZero(ExprId id) const;

  Frame& frame_;
  const Kernel& kernel_;
  Dim row_memory_bytes_;
  std::vector<Region> row_regions_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_EVALUATOR_H_
