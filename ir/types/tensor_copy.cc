// Copies between any two layouts. It goes by boxes that hold long runs of memory in both.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/types/span.h"
#include "ir/types/checked_math.h"
#include "ir/types/copy_loops.h"
#include "ir/types/tensor.h"

namespace smelt {
namespace {

// A run should have so many bytes, unless that takes more than so many elements.
constexpr int64_t kRunBytes = 1024;
constexpr int64_t kMostRunElements = 128;
// A smaller box would leave the time to the loops around it.
constexpr int64_t kLeastBoxBytes = 32 << 10;
// As an inner loop, the destination's fastest axis beats a longer one from this length on.
constexpr int64_t kLeastInnerLoop = 8;
// A smaller source is likely to be in a near cache.
constexpr int64_t kLeastPrefetchedBytes = 2 << 20;

// An element count that fits in 64 bits has fewer axes than this that are longer than 1.
constexpr int kMostCopyAxes = 64;
template <typename T>
using PerAxis = std::array<T, kMostCopyAxes>;

// Calls `visit` with the offsets of each point of the axes, of which the first changes fastest.
template <typename Visit>
void AtEachPoint(absl::Span<const CopyAxis> axes, int64_t from, int64_t to, const Visit& visit) {
  while (!axes.empty() && axes.back().extent == 1) axes.remove_suffix(1);
  if (axes.empty()) return visit(from, to);
  const CopyAxis outer = axes.back();
  axes.remove_suffix(1);
  for (int64_t i = 0; i < outer.extent; ++i)
    AtEachPoint(axes, from + (i * outer.from_stride), to + (i * outer.to_stride), visit);
}

class BoxCopier {
 public:
  BoxCopier(const TensorView& from, const TensorView& to)
      : from_(from.data),
        to_(to.data),
        bytes_(ByteSize(from.dtype)),
        prefetches_(from.size() >= kLeastPrefetchedBytes / bytes_) {
    for (int axis = 0; axis < from.rank(); ++axis) {
      if (from.shape[axis] == 1) continue;
      axes_[count_++] = {from.shape[axis], from.strides[axis], to.strides[axis], 1};
      if (to.strides[axis] < 0) Flip(axes_[count_ - 1]);
    }
    std::sort(axes_.begin(), axes_.begin() + count_,
              [](const Axis& a, const Axis& b) { return a.to_stride < b.to_stride; });
    JoinAxes();
    ChooseBox();
  }

  void Copy(int64_t part, int64_t parts) const {
    int64_t boxes = 1;
    for (int k = 0; k < count_; ++k) boxes *= Pieces(axes_[k]);
    const int64_t share = (boxes + parts - 1) / parts;
    for (int64_t box = part * share; box < std::min(boxes, (part + 1) * share); ++box) CopyBox(box);
  }

 private:
  struct Axis {
    int64_t extent;
    int64_t from_stride;
    int64_t to_stride;
    // Its length in a box.
    int64_t piece;
  };

  // One view's fastest axes, as far as they lie in a box.
  struct Run {
    // The arrays are not cleared, which would take longer than a small copy.
    explicit Run(int64_t Axis::* stride) : stride(stride) {}

    int64_t Axis::* stride;
    PerAxis<uint8_t> order;
    int count = 0;
    int64_t elements = 1;
    bool has_ended = false;
    // So many of its first axes leave no gaps, and are not in the other view's run.
    int dense = 0;
    // Where the elements of those lie in the other view.
    std::array<int64_t, 2 * kMostRunElements> offsets;
  };

  static int64_t Pieces(const Axis& axis) { return (axis.extent + axis.piece - 1) / axis.piece; }

  void Flip(Axis& axis) {
    from_ += (axis.extent - 1) * std::exchange(axis.from_stride, -axis.from_stride);
    to_ += (axis.extent - 1) * std::exchange(axis.to_stride, -axis.to_stride);
  }

  // Joins each axis to the one before where both views allow it. A short one that is contiguous in
  // both becomes an element.
  void JoinAxes() {
    const int all = std::exchange(count_, 0);
    for (const Axis axis : absl::MakeSpan(axes_.data(), all)) {
      Axis* inner = count_ > 0 ? &axes_[count_ - 1] : nullptr;
      if (inner != nullptr &&
          CheckedMultiply(inner->from_stride, inner->extent) == axis.from_stride &&
          CheckedMultiply(inner->to_stride, inner->extent) == axis.to_stride) {
        inner->extent *= axis.extent;
      } else {
        axes_[count_++] = axis;
      }
    }
    if (count_ == 0 || axes_[0].from_stride != bytes_ || axes_[0].to_stride != bytes_ ||
        axes_[0].extent * bytes_ > kRunBytes)
      return;
    bytes_ *= axes_[0].extent;
    std::copy_n(&axes_[1], --count_, axes_.begin());
  }

  // Takes the run's next axis into the box, unless the run is long enough.
  bool Extend(Run& run) {
    const int64_t wanted = std::min(kRunBytes / bytes_, kMostRunElements);
    if (run.has_ended || run.count == count_ || run.elements >= wanted) return false;
    Axis& axis = axes_[run.order[run.count]];
    if (axis.piece == 1) {
      axis.piece = std::min(axis.extent, (wanted + run.elements - 1) / run.elements);
      if (axis.*run.stride < 0) Flip(axis);
      if (run.dense == run.count && axis.*run.stride == run.elements * bytes_) ++run.dense;
    }
    ++run.count;
    run.elements *= axis.piece;
    run.has_ended = axis.piece < axis.extent;
    return true;
  }

  // Fills the run's `offsets`, and returns their number.
  int64_t ListOffsets(Run& run, int64_t Axis::* other) const {
    int64_t listed = 1;
    run.offsets[0] = 0;
    for (int k = 0; k < run.dense; ++k) {
      const Axis& axis = axes_[run.order[k]];
      for (int64_t i = listed; i < listed * axis.piece; ++i)
        run.offsets[i] = run.offsets[i - listed] + axis.*other;
      listed *= axis.piece;
    }
    return listed;
  }

  void ChooseBox() {
    for (Run* run : {&written_, &read_})
      std::iota(run->order.begin(), run->order.begin() + count_, 0);
    // An axis that repeats its elements needs no run. Its stride of 0 wraps around, and goes last.
    std::sort(read_.order.begin(), read_.order.begin() + count_, [&](int a, int b) {
      return std::pair(Magnitude(axes_[a].from_stride) - 1, a) <
             std::pair(Magnitude(axes_[b].from_stride) - 1, b);
    });
    for (bool has_grown = true; has_grown;) {
      has_grown = read_.elements < written_.elements ? Extend(read_) || Extend(written_)
                                                     : Extend(written_) || Extend(read_);
    }
    if (read_.dense > 0) {
      const int64_t written = ListOffsets(written_, &Axis::from_stride);
      const int64_t read = ListOffsets(read_, &Axis::to_stride);
      transposes_ = std::min(written, read) >= LeastTransposedSide(bytes_);
    }
    if (transposes_) return;
    int64_t bytes = bytes_;
    for (int k = 0; k < count_; ++k) bytes *= axes_[k].piece;
    for (Axis& axis : absl::MakeSpan(axes_.data(), count_)) {
      bytes /= axis.piece;
      axis.piece = std::clamp(kLeastBoxBytes / bytes, axis.piece, axis.extent);
      bytes *= axis.piece;
    }
  }

  void CopyBox(int64_t number) const {
    const std::byte* from = from_;
    std::byte* to = to_;
    PerAxis<CopyAxis> box;
    for (int k = 0; k < count_; ++k) {
      const Axis& axis = axes_[k];
      const int64_t first = number % Pieces(axis) * axis.piece;
      number /= Pieces(axis);
      from += first * axis.from_stride;
      to += first * axis.to_stride;
      box[k] = {std::min(axis.piece, axis.extent - first), axis.from_stride, axis.to_stride};
    }
    const absl::Span<CopyAxis> axes(box.data(), count_);
    if (prefetches_) Prefetch(axes, from);
    if (!transposes_ || !Transpose(axes, from, to)) CopyOneByOne(axes, from, to);
  }

  // The hardware foresees only a single run that is read forwards.
  void Prefetch(absl::Span<const CopyAxis> box, const std::byte* first) const {
    PerAxis<CopyAxis> runs;
    size_t count = 0;
    int64_t length = bytes_;
    bool goes_back = false;
    for (int k = 0; k < count_; ++k) {
      const CopyAxis& axis = box[read_.order[k]];
      if (axis.extent == 1) continue;
      if (std::abs(axis.from_stride) > length + kCacheLine) {
        runs[count++] = axis;
        continue;
      }
      const int64_t reach = (axis.extent - 1) * axis.from_stride;
      length += std::abs(reach);
      first += std::min<int64_t>(reach, 0);
      goes_back |= reach < -kCacheLine;
    }
    if (count == 0 && !goes_back) return;
    AtEachPoint({runs.data(), count}, 0, 0,
                [&](int64_t run, int64_t /*target*/) { PrefetchRun(first + run, length); });
  }

  // Fails if the box is a thin one at an edge.
  bool Transpose(absl::Span<CopyAxis> box, const std::byte* from, std::byte* to) const {
    const auto offsets = [&](const Run& run) {
      size_t count = 1;
      for (int k = 0; k < run.dense; ++k) count *= box[run.order[k]].extent;
      return absl::MakeConstSpan(run.offsets.data(), count);
    };
    const absl::Span<const int64_t> sources = offsets(written_);
    const absl::Span<const int64_t> targets = offsets(read_);
    if (std::min(std::ssize(sources), std::ssize(targets)) < LeastTransposedSide(bytes_))
      return false;
    for (const Run* run : {&written_, &read_}) {
      for (int k = 0; k < run->dense; ++k) box[run->order[k]].extent = 1;
    }
    AtEachPoint(box, 0, 0, [&](int64_t source, int64_t target) {
      TransposeRectangle(sources, targets, bytes_, from + source, to + target);
    });
    return true;
  }

  void CopyOneByOne(absl::Span<CopyAxis> box, const std::byte* from, std::byte* to) const {
    const auto take_next = [&] {
      if (box.empty()) return CopyAxis{1, 0, 0};
      return std::exchange(
          *std::ranges::max_element(
              box, {}, [](const CopyAxis& axis) { return std::min(axis.extent, kLeastInnerLoop); }),
          {1, 0, 0});
    };
    const CopyAxis inner = take_next();
    const CopyAxis outer = take_next();
    AtEachPoint(box, 0, 0, [&](int64_t source, int64_t target) {
      CopyRectangle(inner, outer, bytes_, from + source, to + target);
    });
  }

  const std::byte* from_;
  std::byte* to_;
  // Of an element.
  int64_t bytes_;
  bool prefetches_;
  // In the destination's order, fastest first.
  PerAxis<Axis> axes_;
  int count_ = 0;
  Run written_{&Axis::to_stride};
  Run read_{&Axis::from_stride};
  bool transposes_ = false;
};

}  // namespace

void CopyElements(const TensorView& from, const TensorView& to, int64_t part, int64_t parts) {
  if (from.size() > 0) BoxCopier(from, to).Copy(part, parts);
}

}  // namespace smelt
