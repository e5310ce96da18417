#include "runtime/cuda/strided_copy.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "ir/types/status.h"

namespace smelt::cuda {
namespace {

constexpr const char* kCopyPtx =
#include "strided_copy.ptx.inc"
    ;
constexpr int kCopiedAxes = 4;
constexpr int kCopyThreads = 256;
constexpr int64_t kMostCopyBlocks = 1 << 16;

struct CopiedAxis {
  int64_t size = 1;
  int64_t from = 0;
  int64_t to = 0;
};

struct StridedCopy {
  // The host goes through the axes that the kernel has no room for.
  absl::Status Run(int64_t from, int64_t to, size_t rank) const {
    if (rank > kCopiedAxes) {
      const CopiedAxis& outer = axes[rank - 1];
      for (int64_t i = 0; i < outer.size; ++i)
        SMELT_RETURN_IF_ERROR(Run(from + (i * outer.from), to + (i * outer.to), rank - 1));
      return absl::OkStatus();
    }
    int64_t words = 1;
    for (size_t i = 0; i < rank; ++i) words *= axes[i].size;
    const int64_t thread_blocks = std::min(((words - 1) / kCopyThreads) + 1, kMostCopyBlocks);
    std::vector<int64_t> parameters = {from, to, words, thread_blocks * kCopyThreads, width};
    for (size_t i = 0; i < rank; ++i)
      parameters.insert(parameters.end(), {axes[i].size, axes[i].from, axes[i].to});
    return gpu.Launch(function, thread_blocks, kCopyThreads, 0, absl::MakeSpan(parameters), stream);
  }

  const Gpu& gpu;
  Handle function;
  Handle stream;
  int64_t width;
  std::vector<CopiedAxis> axes;
};

}  // namespace

absl::Status CopyOnGpu(Residence& residence, const TensorView& from, const TensorView& to,
                       Handle stream) {
  const int element = ByteSize(from.dtype);
  for (const Layout layout : {Layout::kRowMajor, Layout::kColumnMajor}) {
    if (from.size() == 0 || (from.HasLayout(layout) && to.HasLayout(layout)))
      return residence.gpu().Copy(to.data, from.data, from.size() * element, stream);
  }
  const auto source = std::bit_cast<int64_t>(from.data);
  const auto destination = std::bit_cast<int64_t>(to.data);
  int64_t bits = source | destination | element | 4;
  std::vector<CopiedAxis> axes;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape[axis] == 1) continue;
    axes.push_back({from.shape[axis], from.strides[axis], to.strides[axis]});
    bits |= from.strides[axis] | to.strides[axis];
  }
  const int64_t width = bits & -bits;
  if (width < element) axes.push_back({element / width, width, width});
  std::ranges::sort(axes, {}, [](const CopiedAxis& axis) { return std::abs(axis.to); });
  // The host goes through the last, so those are the shortest.
  if (axes.size() > kCopiedAxes)
    std::ranges::sort(axes.begin() + 1, axes.end(), std::greater<>(), &CopiedAxis::size);
  axes.resize(std::max<size_t>(axes.size(), kCopiedAxes));
  SMELT_ASSIGN_OR_RETURN(Handle function, residence.Function("smelt_copy", kCopyPtx));
  return StridedCopy{residence.gpu(), function, stream, width, axes}.Run(source, destination,
                                                                         axes.size());
}

}  // namespace smelt::cuda
