#include "compiler/packer.h"

#include <algorithm>
#include <utility>

#include "ir/types/status.h"

namespace smelt {
namespace {

absl::StatusOr<Tensor> InPanels(const TensorView& source, int64_t width) {
  Extents shape = source.shape;
  shape.front() = (shape.front() + width - 1) / width;
  shape.push_back(width);
  SMELT_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(source.dtype, shape));
  TensorView from = source;
  TensorView to = packed;
  to.strides.front() = to.strides.back();
  to.strides.pop_back();
  for (int64_t panel = 0; panel < shape.front(); ++panel) {
    from.shape.front() = std::min(width, source.shape.front() - (panel * width));
    to.shape = from.shape;
    from.data = source.data + (panel * width * source.strides.front());
    to.data = packed.data + (panel * packed.strides.front());
    CopyElements(from, to);
  }
  return packed;
}

}  // namespace

absl::StatusOr<int> Packer::Pack(const Packing& packing) {
  const auto [entry, is_new] = packed_.try_emplace(packing, std::ssize(plan_.buffers));
  if (!is_new) return entry->second;
  const Tensor& whole = plan_.constants[plan_.buffers[packing.buffer].index];
  const TensorView source = {whole.dtype, packing.shape, packing.strides,
                             whole.data + packing.offset};
  SMELT_RETURN_IF_ERROR(
      WithSource(plan_.signature,
                 allowance_.Spend(source.size() * ByteSize(source.dtype), "the packed constants")));
  SMELT_ASSIGN_OR_RETURN(Tensor packed, InPanels(source, packing.width));
  plan_.buffers.push_back(
      {Buffer::Kind::kConstant, static_cast<int>(plan_.constants.size()), ByteSize(packed.type())});
  plan_.constants.push_back(std::move(packed));
  return entry->second;
}

absl::Status Packer::Finish() && {
  std::vector<bool> is_used(plan_.buffers.size());
  for (const Call& call : plan_.calls) {
    for (const Variant& variant : call.variants) {
      for (const Phase& phase : variant.phases) {
        for (int buffer : phase.buffers) is_used[buffer] = true;
      }
    }
  }
  for (int buffer = 0; buffer < std::ssize(is_used); ++buffer) {
    if (is_used[buffer] || plan_.buffers[buffer].kind != Buffer::Kind::kConstant) continue;
    Tensor& constant = plan_.constants[plan_.buffers[buffer].index];
    SMELT_ASSIGN_OR_RETURN(constant, Tensor::Allocate(constant.dtype, {0}));
  }
  return absl::OkStatus();
}

}  // namespace smelt
