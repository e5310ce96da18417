#ifndef SMELT_COMPILER_LINES_LINE_PHASE_H_
#define SMELT_COMPILER_LINES_LINE_PHASE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/lines/layout.h"
#include "compiler/lowering/evaluator.h"
#include "compiler/lowering/frame.h"
#include "compiler/lowering/point.h"

namespace smelt::lines {

// What a unit works on.
struct Unit {
  // It binds the outer axes, and `across` if that has no lanes.
  Point point;
  loops::Value piece;
  // The lines of its tile.
  Range tile;
  // Among all units of the phase.
  loops::Value number;
};

// One phase in the making. On a GPU each thread has a unit.
class LinePhase {
 public:
  // The first two must outlive it.
  LinePhase(const Kernel& kernel, const LineLayout& layout, const Target& target)
      : kernel_(kernel), layout_(layout), frame_(target), evaluator_(frame_, kernel) {}

  Frame& frame() { return frame_; }
  loops::Builder& builder() { return frame_.builder(); }
  const Evaluator& evaluator() const { return evaluator_; }
  loops::Value Size(const Dim& size) { return frame_.Size(size); }

  // Each line has so many pieces. What is `needed` is computed as far out as it can be.
  void ForEachUnit(const Dim& pieces, const std::vector<bool>& needed,
                   absl::FunctionRef<void(const Unit&)> body);

  // Where no lanes go across, it runs once with `point` as it is.
  void ForEachStepAcross(const Unit& unit, const Point& point, absl::FunctionRef<void(Point)> body);

  // Steps of `width` that count from the start of the range. Unless the range `is_whole`, that is a
  // power of two, and the step at its end may be masked.
  struct Steps {
    AxisId axis;
    Range range;
    int width = 1;
    bool is_whole = false;
    bool reverse = false;
  };
  loops::Values Sweep(const Point& point, const Steps& steps, const loops::Values& initial,
                      StepBody body);

  // Asks for what the step's contiguous accesses will need so many indices further along a line.
  void Prefetch(const Point& point, int64_t ahead);

  // Computes and stores what the root makes of the point's results.
  void Conclude(Point point);

  // `cycles` is for all units together.
  LoweredPhase Finish(const Dim& cycles) &&;

 private:
  const Kernel& kernel_;
  const LineLayout& layout_;
  Frame frame_;
  Evaluator evaluator_;
  Dim units_;
};

// Roughly those of computing the expressions at so many points, with so many more instructions.
Dim CyclesAt(const Dim& points, const Kernel& kernel, int more_cost);

// The rounds of a bisection among so many elements.
loops::Value BitWidth(Frame& frame, const Dim& size);

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_LINE_PHASE_H_
