#ifndef SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_
#define SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ir/types/tensor.h"

namespace smelt {

// The elements of a constant that `shape` and `strides` reach from `offset`. Their first axis is
// cut into panels of `width`, and within a panel it is the innermost. The last panel is padded.
struct Packing {
  int buffer;
  int64_t offset;
  Extents shape;
  Extents strides;
  int64_t width;
  // If it is not 0, each element comes with the three that follow it this far apart.
  int64_t quad_stride = 0;

  friend bool operator==(const Packing&, const Packing&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Packing& packing) {
    return H::combine(std::move(state), packing.buffer, packing.offset, packing.shape,
                      packing.strides, packing.width, packing.quad_stride);
  }
};

// A pattern's buffers, and after them those that its schedules ask for.
class PatternBuffers {
 public:
  // A packed constant, or the bytes of a temporary.
  using Request = std::variant<Packing, Dim>;

  explicit PatternBuffers(std::vector<bool> is_constant) : is_constant_(std::move(is_constant)) {}

  bool IsConstant(int buffer) const { return is_constant_[buffer]; }
  int size() const { return static_cast<int>(is_constant_.size() + requests_.size()); }

  int Add(Request request) {
    requests_.push_back(std::move(request));
    return size() - 1;
  }
  // For a buffer that Add gave.
  const Request& request(int buffer) const { return requests_[buffer - is_constant_.size()]; }

 private:
  std::vector<bool> is_constant_;
  std::vector<Request> requests_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_
