// Takes whole quarter turns off an angle, without losing the digits of what is left.

#ifndef SMELT_COMPILER_MATHS_ANGLE_H_
#define SMELT_COMPILER_MATHS_ANGLE_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// quadrant * pi/2 + rest. The rest is at most about pi/4 in magnitude, and right to its last place.
struct Angle {
  // An unsigned integer of the float's size. Only its two lowest bits count.
  loops::Value quadrant;
  loops::Value rest;
};

// For any f32 or f64 that is not negative. The rest of an infinity is NaN.
Angle ReduceAngle(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_ANGLE_H_
