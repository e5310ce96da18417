#include "runtime/cuda/transfers.h"

#include <algorithm>
#include <bit>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "runtime/cuda/strided_copy.h"

namespace smelt::cuda {
namespace {

Layout LayoutOfCopy(const Port& port, const TensorView& view) {
  if (port.layout != Layout::kStrided) return port.layout;
  return view.HasLayout(Layout::kColumnMajor) ? Layout::kColumnMajor : Layout::kRowMajor;
}

int64_t BytesOf(const TensorView& dense) { return dense.size() * ByteSize(dense.dtype); }

}  // namespace

bool Transfers::MustCopy(int port) const {
  const TensorView& view = arguments_.view(port);
  if (!view.gpu || arguments_.NeedsCopy(port)) return true;
  // Without an address, as when only the workspace's size is asked, it is taken to be aligned.
  if (std::bit_cast<uintptr_t>(view.data) % kGpuAlignment != 0) return true;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] % ByteSize(RealPart(view.dtype)) != 0)
      return true;
  }
  return false;
}

absl::StatusOr<int64_t> Transfers::Plan(SymbolValues& symbols) {
  int64_t bytes = 0;
  changed_strides_ = false;
  for (int port = 0; port < arguments_.count(); ++port) {
    const TensorView& view = arguments_.view(port);
    const Port& declared = arguments_.declared(port);
    const int own = residence_.gpu().index();
    if (view.gpu.value_or(own) != own) {
      return arguments_.Refuse(
          port, absl::StrCat("it is on GPU ", *view.gpu, ", and the run is on GPU ", own));
    }
    Stand& stand = ports_[port];
    stand.is_copied = MustCopy(port);
    stand.used = view;
    if (stand.is_copied) {
      SetDenseStrides(LayoutOfCopy(declared, view), stand.used);
      stand.offset = bytes;
      const CheckedInt end =
          CheckedRoundUp(CheckedAdd(bytes, DenseBytes(view.dtype, view.shape)), kCacheLine);
      if (!end) return arguments_.Refuse(port, "it is too large to copy to the GPU");
      bytes = *end;
    }
    for (int axis = 0; declared.layout == Layout::kStrided && axis < view.rank(); ++axis) {
      const std::string name = StrideSymbol(port, axis).ToString();
      changed_strides_ = changed_strides_ || symbols.Find(name) != stand.used.strides[axis];
      symbols.Set(name, stand.used.strides[axis]);
    }
  }
  return bytes;
}

bool Transfers::touches_host() const {
  return std::ranges::any_of(ports_, [](const Stand& stand) { return !stand.used.gpu; });
}

absl::StatusOr<absl::Span<std::byte* const>> Transfers::Place(std::byte* staging) {
  for (int port = 0; port < arguments_.count(); ++port) {
    const TensorView& view = arguments_.view(port);
    Stand& stand = ports_[port];
    if (view.gpu && view.size() > 0) {
      if (const absl::Status status = residence_.gpu().CheckOwns(view.data); !status.ok())
        return arguments_.Refuse(port, status.message());
    }
    if (stand.is_copied) stand.used.data = staging + stand.offset;
    addresses_[port] = stand.used.data;
    const Layout layout = LayoutOfCopy(arguments_.declared(port), view);
    stand.repacked = {};
    if (view.gpu || view.HasLayout(layout)) continue;
    SMELT_ASSIGN_OR_RETURN(stand.repacked, Tensor::Allocate(view.dtype, view.shape, layout));
  }
  return addresses_;
}

absl::Status Transfers::CopyIn(Handle stream) {
  for (int port = 0; port < arguments_.count() && !arguments_.IsOutput(port); ++port) {
    const TensorView& view = arguments_.view(port);
    const auto& [is_copied, used, offset, repacked] = ports_[port];
    if (!is_copied) continue;
    if (repacked.owner) CopyElements(view, repacked);
    SMELT_RETURN_IF_ERROR(
        view.gpu ? CopyOnGpu(residence_, view, used, stream)
                 : residence_.gpu().Copy(used.data, repacked.owner ? repacked.data : view.data,
                                         BytesOf(used), stream));
  }
  return absl::OkStatus();
}

absl::Status Transfers::CopyOut(Handle stream) {
  for (int port = 0; port < arguments_.count(); ++port) {
    const TensorView& view = arguments_.view(port);
    const auto& [is_copied, used, offset, repacked] = ports_[port];
    if (!is_copied || !arguments_.IsOutput(port)) continue;
    SMELT_RETURN_IF_ERROR(view.gpu
                              ? CopyOnGpu(residence_, used, view, stream)
                              : residence_.gpu().Copy(repacked.owner ? repacked.data : view.data,
                                                      used.data, BytesOf(used), stream));
  }
  return absl::OkStatus();
}

void Transfers::Finish() const {
  for (int port = 0; port < arguments_.count(); ++port) {
    if (arguments_.IsOutput(port) && ports_[port].repacked.owner)
      CopyElements(ports_[port].repacked, arguments_.view(port));
  }
}

}  // namespace smelt::cuda
