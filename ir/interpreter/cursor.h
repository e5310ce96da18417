#ifndef SMELT_IR_INTERPRETER_CURSOR_H_
#define SMELT_IR_INTERPRETER_CURSOR_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "ir/attributes.h"
#include "ir/types/tensor.h"

namespace smelt {

// Walks a view's elements in row-major order. After the last it is at the first again.
class ElementCursor {
 public:
  explicit ElementCursor(TensorView view) : view_(std::move(view)), index_(view_.rank(), 0) {}

  // The current element's address. Moves on.
  std::byte* Next() {
    std::byte* const address = view_.data + offset_;
    for (int axis = view_.rank() - 1; axis >= 0; --axis) {
      if (++index_[axis] < view_.shape[axis]) {
        offset_ += view_.strides[axis];
        break;
      }
      offset_ -= (index_[axis] - 1) * view_.strides[axis];
      index_[axis] = 0;
    }
    return address;
  }

  Scalar Read() { return LoadScalar(view_.dtype, Next()); }
  void Write(const Scalar& value) { StoreScalar(value, view_.dtype, Next()); }

 private:
  TensorView view_;
  Extents index_;
  int64_t offset_ = 0;
};

// Such as "[2,0]", for a position in row-major order.
std::string IndexText(const Extents& shape, int64_t position);

// The same elements, seen with another shape or order of axes.
Tensor BroadcastView(const Tensor& tensor, const Extents& shape);
Tensor TransposedView(const Tensor& tensor, const Axes& perm);
Tensor SlicedView(const Tensor& tensor, int64_t axis, int64_t start, int64_t length, int64_t step);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_CURSOR_H_
