#ifndef SMELT_IR_TYPES_TENSOR_TYPE_H_
#define SMELT_IR_TYPES_TENSOR_TYPE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "ir/types/dim.h"
#include "ir/types/dtype.h"

namespace smelt {

// Shape inference refuses more, so a set of axes fits in one machine word.
inline constexpr int kMaxRank = 32;

using Shape = std::vector<Dim>;

enum class Layout : uint8_t { kRowMajor, kColumnMajor, kStrided };

struct TensorType {
  DType dtype = DType::kF32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  friend bool operator==(const TensorType&, const TensorType&) = default;
};

Dim ElementCount(const Shape& shape);
Dim ByteSize(const TensorType& type);

// Such as "f32[batch,17]".
std::string ToString(const TensorType& type);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_TENSOR_TYPE_H_
