#ifndef SMELT_COMPILER_MATHS_ELEMENT_H_
#define SMELT_COMPILER_MATHS_ELEMENT_H_

#include "compiler/loops/builder.h"
#include "ir/types/dtype.h"
#include "ir/types/scalar.h"

namespace smelt {

// Elements of a graph's dtype, as registers hold them. A complex number is two parts, real first,
// with equal lanes; anything else is one. f16 and bf16 are f32 values that are already rounded.
struct Element {
  DType dtype;
  loops::Values parts;

  loops::Value value() const { return parts.front(); }
};

// The dtype of each part in a register, and in memory: there bool is u8, and f16 and bf16 are u16.
DType RegisterType(DType dtype);
DType MemoryType(DType dtype);

// One part of an element of `dtype`, from MemoryType to RegisterType and back. Both are exact.
loops::Value FromMemory(loops::Value bits, DType dtype);
loops::Value ToMemory(loops::Value part, DType dtype);

Element ConstantElement(loops::Builder& builder, DType dtype, const Scalar& value);

// The `cast` op.
Element CastElement(const Element& element, DType dtype);

}  // namespace smelt

#endif  // SMELT_COMPILER_MATHS_ELEMENT_H_
