#include "compiler/lowering/rows.h"

namespace smelt {

using loops::Value;
using loops::Values;

RowUnits::RowUnits(const Schedule& schedule, const Dim& chunks, int64_t piece)
    : kernel_(schedule.kernel),
      outer_axes_(schedule.LoopAxes(kRoot)),
      digits_{chunks},
      piece_(piece) {
  if (!outer_axes_.empty()) {
    extent_ = kernel_.extents[outer_axes_.back()];
    outer_axes_.pop_back();
  }
  for (AxisId axis : outer_axes_) digits_.push_back(kernel_.extents[axis]);
  pieces_ = CeilDiv(extent_, piece);
}

Dim RowUnits::count() const { return digits_.front() * kernel_.PointCount(outer_axes_) * pieces_; }

void RowUnits::ForEachRun(Frame& frame, const Sweeper& sweeper, const Range& units,
                          Body body) const {
  const Point start = sweeper.Enter(kRoot, Point(kernel_));
  const Value pieces = frame.Size(pieces_);
  const auto run = [&](Value first_unit, const Values& digits) {
    Point point = start;
    for (size_t i = 0; i < outer_axes_.size(); ++i)
      point = sweeper.Bind(kRoot, point, outer_axes_[i], digits[i + 1]);
    Range steps{frame.Size(0), frame.Size(extent_)};
    if (pieces_ != 1)
      steps = {Max(units.begin - first_unit, 0) * piece_,
               Min((units.end - first_unit) * piece_, steps.end)};
    body(digits.front(), point, steps);
  };
  if (outer_axes_.empty() && digits_.front() == 1) return run(frame.Size(0), {frame.Size(0)});

  // Only the first run divides. From there the indices count up like an odometer.
  Values first_digits(digits_.size());
  const Value first_run = units.begin / pieces;
  Value rest = first_run;
  for (size_t i = digits_.size(); i-- > 0;) {
    first_digits[i] = rest % frame.Size(digits_[i]);
    rest = rest / frame.Size(digits_[i]);
  }
  frame.builder().For(first_run * pieces, units.end, pieces, first_digits,
                      [&](Value first_unit, const Values& digits) {
                        run(first_unit, digits);
                        Values next = digits;
                        Value carry = frame.Size(1);
                        for (size_t i = digits_.size(); i-- > 0;) {
                          const Value wraps = Eq(digits[i] + carry, frame.Size(digits_[i]));
                          next[i] = Select(wraps, 0, digits[i] + carry);
                          carry = Convert(wraps, DType::kI64);
                        }
                        return next;
                      });
}

}  // namespace smelt
