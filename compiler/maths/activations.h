// The S-shaped functions of f32 and f64, and the activations built on them.

#ifndef SMELT_COMPILER_MATHS_ACTIVATIONS_H_
#define SMELT_COMPILER_MATHS_ACTIVATIONS_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// Within 4 ulp.
loops::Value Tanh(loops::Value x);
loops::Value Erf(loops::Value x);
loops::Value Sigmoid(loops::Value x);
loops::Value Softplus(loops::Value x);

// Within 4 ulp plus epsilon * |x|.
loops::Value Gelu(loops::Value x);
loops::Value GeluByTanh(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_ACTIVATIONS_H_
