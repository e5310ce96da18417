#include "runtime/cuda/strided_copy.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "ir/types/status.h"

namespace smelt::cuda {
namespace {

// The runtime has no compiler, so this one kernel is written out. A thread copies one word of 1, 2
// or 4 bytes at a time, over four axes, the innermost first.
constexpr int kCopiedAxes = 4;
constexpr const char* kCopyPtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry smelt_copy(
  .param .u64 from, .param .u64 to, .param .u64 words, .param .u64 step, .param .u64 width,
  .param .u64 size0, .param .u64 from0, .param .u64 to0,
  .param .u64 size1, .param .u64 from1, .param .u64 to1,
  .param .u64 size2, .param .u64 from2, .param .u64 to2,
  .param .u64 size3, .param .u64 from3, .param .u64 to3)
{
  .reg .pred %p<2>;
  .reg .b32 %r<3>;
  .reg .b64 %rd<8>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.s32 %r0, %r0, %r1, %r2;
  cvt.u64.u32 %rd0, %r0;
NEXT:
  ld.param.u64 %rd1, [words];
  setp.ge.u64 %p0, %rd0, %rd1;
  @%p0 ret;
  ld.param.u64 %rd1, [from];
  ld.param.u64 %rd2, [to];
  mov.b64 %rd3, %rd0;
)"
#define SMELT_ALONG_AXIS(n)                \
  "  ld.param.u64 %rd4, [size" #n          \
  "];\n"                                   \
  "  rem.u64 %rd5, %rd3, %rd4;\n"          \
  "  div.u64 %rd3, %rd3, %rd4;\n"          \
  "  ld.param.u64 %rd6, [from" #n          \
  "];\n"                                   \
  "  ld.param.u64 %rd7, [to" #n            \
  "];\n"                                   \
  "  mad.lo.s64 %rd1, %rd5, %rd6, %rd1;\n" \
  "  mad.lo.s64 %rd2, %rd5, %rd7, %rd2;\n"
    SMELT_ALONG_AXIS(0) SMELT_ALONG_AXIS(1) SMELT_ALONG_AXIS(2) SMELT_ALONG_AXIS(3)
#undef SMELT_ALONG_AXIS
        R"(
  ld.param.u64 %rd4, [width];
  setp.eq.u64 %p1, %rd4, 1;
  @%p1 ld.global.u8 %r0, [%rd1];
  @%p1 st.global.u8 [%rd2], %r0;
  setp.eq.u64 %p1, %rd4, 2;
  @%p1 ld.global.u16 %r0, [%rd1];
  @%p1 st.global.u16 [%rd2], %r0;
  setp.eq.u64 %p1, %rd4, 4;
  @%p1 ld.global.u32 %r0, [%rd1];
  @%p1 st.global.u32 [%rd2], %r0;
  ld.param.u64 %rd4, [step];
  add.s64 %rd0, %rd0, %rd4;
  bra NEXT;
}
)";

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
    const int64_t blocks = std::min(((words - 1) / kCopyThreads) + 1, kMostCopyBlocks);
    std::vector<int64_t> parameters = {from, to, words, blocks * kCopyThreads, width};
    for (size_t i = 0; i < rank; ++i)
      parameters.insert(parameters.end(), {axes[i].size, axes[i].from, axes[i].to});
    return gpu.Launch(function, blocks, kCopyThreads, 0, absl::MakeSpan(parameters), stream);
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
  axes.resize(std::max<size_t>(axes.size(), kCopiedAxes));
  SMELT_ASSIGN_OR_RETURN(Handle function, residence.Function("smelt_copy", kCopyPtx));
  return StridedCopy{residence.gpu(), function, stream, width, axes}.Run(source, destination,
                                                                         axes.size());
}

}  // namespace smelt::cuda
