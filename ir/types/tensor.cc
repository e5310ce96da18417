#include "ir/types/tensor.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;
// More than any address space, yet sums of a few such offsets do not overflow.
constexpr int64_t kMaxReach = int64_t{1} << 60;

// The sizes of an empty tensor may have any product, and its strides reach nothing.
int64_t WrappingMultiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

// The axis that is `step` steps from the fastest.
int AxisFromFastest(int step, int rank, Layout layout) {
  return layout == Layout::kColumnMajor ? step : rank - 1 - step;
}

std::byte* ElementAddress(const TensorView& view, int64_t index) {
  int64_t offset = 0;
  for (int axis = view.rank() - 1; axis >= 0 && index != 0; --axis) {
    offset += index % view.shape[axis] * view.strides[axis];
    index /= view.shape[axis];
  }
  return view.data + offset;
}

absl::Status BadSize(const TensorView& view) {
  const bool negative = std::ranges::any_of(view.shape, [](int64_t extent) { return extent < 0; });
  return UserError("a tensor of type ", ToString(view.type()),
                   negative ? " has a negative size" : " is too large");
}

std::shared_ptr<void> AllocateSmall(int64_t bytes) {
  const size_t length = ((bytes / kCacheLine) + 1) * kCacheLine;
  void* memory = std::aligned_alloc(kCacheLine, length);
  if (memory == nullptr) return nullptr;
  return {std::memset(memory, 0, length), std::free};
}

std::shared_ptr<void> AllocateLarge(int64_t bytes) {
  // The spare page is never touched. It lets the memory start where a huge page does.
  const size_t length = static_cast<size_t>(bytes) + kHugePage;
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  void* memory = pages;
  size_t space = length;
  std::align(kHugePage, bytes, memory, space);
  madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint, so a refusal is no failure.
  return {memory, [pages, length](void*) { munmap(pages, length); }};
}

}  // namespace

int64_t TensorView::size() const {
  int64_t count = 1;
  for (const int64_t extent : shape) count = WrappingMultiply(count, extent);
  return count;
}

TensorType TensorView::type() const { return {dtype, Shape(shape.begin(), shape.end())}; }

bool TensorView::HasLayout(Layout layout) const {
  if (layout == Layout::kStrided || size() == 0) return true;
  int64_t dense = ByteSize(dtype);
  for (int step = 0; step < rank(); ++step) {
    const int axis = AxisFromFastest(step, rank(), layout);
    if (shape[axis] != 1 && strides[axis] != dense) return false;
    dense = WrappingMultiply(dense, shape[axis]);
  }
  return true;
}

Scalar TensorView::Get(int64_t index) const {
  return LoadScalar(dtype, ElementAddress(*this, index));
}

void TensorView::Set(int64_t index, const Scalar& value) const {
  StoreScalar(value, dtype, ElementAddress(*this, index));
}

std::optional<int64_t> DenseBytes(DType dtype, const Extents& shape) {
  CheckedInt bytes = ByteSize(dtype);
  for (const int64_t extent : shape) {
    if (extent < 0) return std::nullopt;
    bytes = extent == 0 ? 0 : CheckedMultiply(bytes, extent);
  }
  return bytes;
}

absl::Status CheckView(const TensorView& view) {
  if (view.strides.size() != view.shape.size()) {
    return UserError("expected ", view.shape.size(), " strides, found ", view.strides.size());
  }
  if (!DenseBytes(view.dtype, view.shape)) return BadSize(view);
  if (!Reach(view)) return UserError("the strides reach beyond any memory");
  return absl::OkStatus();
}

std::optional<ByteRange> Reach(const TensorView& view) {
  if (view.size() == 0) return ByteRange();
  CheckedInt begin = 0;
  CheckedInt end = ByteSize(view.dtype);
  for (int axis = 0; axis < view.rank(); ++axis) {
    CheckedInt& side = view.strides[axis] < 0 ? begin : end;
    side = CheckedAdd(side, CheckedMultiply(view.strides[axis], view.shape[axis] - 1));
  }
  if (!begin || !end || *begin < -kMaxReach || *end > kMaxReach) return std::nullopt;
  return ByteRange{*begin, *end};
}

void SetDenseStrides(Layout layout, TensorView& view) {
  view.strides.resize(view.rank());
  int64_t dense = ByteSize(view.dtype);
  for (int step = 0; step < view.rank(); ++step) {
    const int axis = AxisFromFastest(step, view.rank(), layout);
    view.strides[axis] = dense;
    dense = WrappingMultiply(dense, view.shape[axis]);
  }
}

Extents DenseStrides(DType dtype, const Extents& shape, Layout layout) {
  TensorView view = {dtype, shape};
  SetDenseStrides(layout, view);
  return view.strides;
}

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, const Extents& shape, Layout layout) {
  Tensor tensor = {{dtype, shape}};
  const CheckedInt bytes = DenseBytes(dtype, shape);
  if (!bytes) return BadSize(tensor);
  SMELT_ASSIGN_OR_RETURN(tensor.owner, AllocateBytes(*bytes));
  tensor.data = static_cast<std::byte*>(tensor.owner.get());
  SetDenseStrides(layout, tensor);
  return tensor;
}

Tensor Tensor::Filled(DType dtype, const Extents& shape, const Scalar& value) {
  auto element = std::make_shared<std::array<std::byte, ByteSize(DType::kC128)>>();
  StoreScalar(value, dtype, element->data());
  return {{dtype, shape, Extents(shape.size(), 0), element->data()}, element};
}

absl::StatusOr<Tensor> Tensor::CopyOf(const TensorView& view, Layout layout) {
  SMELT_ASSIGN_OR_RETURN(Tensor copy, Allocate(view.dtype, view.shape, layout));
  CopyElements(view, copy);
  return copy;
}

absl::StatusOr<Tensor> Tensor::WithLayout(const Tensor& tensor, Layout layout) {
  return tensor.HasLayout(layout) ? tensor : CopyOf(tensor, layout);
}

absl::StatusOr<std::shared_ptr<void>> AllocateBytes(int64_t bytes) {
  if (bytes < 0) return Bug("an allocation of ", bytes, " bytes");
  std::shared_ptr<void> memory = bytes < kHugePage ? AllocateSmall(bytes) : AllocateLarge(bytes);
  if (memory == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory: cannot allocate ", bytes, " bytes"));
  }
  return memory;
}

}  // namespace smelt
