#include "tools/cli/tensor_text.h"

#include <algorithm>
#include <ostream>
#include <string>

namespace smelt::cli {
namespace {

// NumPy's defaults.
constexpr int64_t kMostShownInFull = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 75;

class Printer {
 public:
  Printer(const TensorView& tensor, std::ostream& out) : tensor_(tensor), out_(out) {}

  void Print() {
    Measure(0, tensor_.data);
    PrintAxis(0, tensor_.data);
  }

 private:
  bool GapFollows(int axis, int64_t index) const {
    return index == kEdgeItems - 1 && tensor_.shape[axis] > 2 * kEdgeItems &&
           tensor_.size() > kMostShownInFull;
  }

  int64_t NextShown(int axis, int64_t index) const {
    return GapFollows(axis, index) ? tensor_.shape[axis] - kEdgeItems : index + 1;
  }

  std::string Text(const std::byte* element) const {
    return ToString(LoadScalar(tensor_.dtype, element), tensor_.dtype);
  }

  void Measure(int axis, const std::byte* start) {
    if (axis == tensor_.rank()) {
      width_ = std::max(width_, Text(start).size());
      return;
    }
    for (int64_t i = 0; i < tensor_.shape[axis]; i = NextShown(axis, i)) {
      Measure(axis + 1, start + (i * tensor_.strides[axis]));
    }
  }

  // What comes between two items of an axis. On the last axis, the next is `next_width` wide.
  void Separate(int axis, size_t next_width) {
    const bool is_last = axis == tensor_.rank() - 1;
    if (is_last && column_ + 1 + next_width + tensor_.rank() <= kLineWidth) {
      Write(" ");
      return;
    }
    out_ << std::string(is_last ? 1 : tensor_.rank() - 1 - axis, '\n');
    column_ = 0;
    Write(std::string(axis + 1, ' '));
  }

  void PrintAxis(int axis, const std::byte* start) {
    if (axis == tensor_.rank()) {
      const std::string text = Text(start);
      Write(std::string(width_ - text.size(), ' ') + text);
      return;
    }
    Write("[");
    for (int64_t i = 0; i < tensor_.shape[axis] && out_; i = NextShown(axis, i)) {
      if (i > 0) Separate(axis, width_);
      PrintAxis(axis + 1, start + (i * tensor_.strides[axis]));
      if (GapFollows(axis, i)) {
        const std::string gap = "...";
        Separate(axis, gap.size());
        Write(gap);
      }
    }
    Write("]");
  }

  void Write(const std::string& text) {
    out_ << text;
    column_ += text.size();
  }

  const TensorView& tensor_;
  std::ostream& out_;
  size_t width_ = 0;
  size_t column_ = 0;
};

}  // namespace

void PrintTensor(const TensorView& tensor, std::ostream& out) {
  if (tensor.size() == 0) {
    out << "[]";
  } else {
    Printer(tensor, out).Print();
  }
}

}  // namespace smelt::cli
