#include "compiler/packer.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "compiler/kernel/small_integers.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

Extents PackedShape(const Packing& packing) {
  Extents shape = packing.shape;
  shape.front() = (shape.front() + packing.width - 1) / packing.width;
  shape.push_back(packing.width);
  shape.push_back(packing.quad_stride != 0 ? kQuadBytes : 1);
  return shape;
}

absl::StatusOr<Tensor> InPanels(const PackingJob& job, int threads) {
  constexpr int64_t kElementsPerThread = 1 << 17;
  SMELT_ASSIGN_OR_RETURN(Tensor packed,
                         Tensor::Allocate(job.constant.dtype, PackedShape(job.packing)));
  const int64_t panels = packed.shape.front();
  const int64_t shares =
      std::min({int64_t{threads}, panels, 1 + (packed.size() / kElementsPerThread)});
  const auto copy_share = [&](int64_t share) {
    for (int64_t panel = panels * share / shares; panel < panels * (share + 1) / shares; ++panel) {
      const auto [plain, in_panel] = ViewsOfPanel(job.constant, job.packing, packed, panel);
      CopyElements(plain, in_panel);
    }
  };
  std::vector<std::future<void>> others;
  others.reserve(shares);
  for (int64_t share = 1; share < shares; ++share) others.push_back(std::async(copy_share, share));
  copy_share(0);
  for (std::future<void>& other : others) other.get();
  return packed;
}

}  // namespace

TensorView PackedPart(const TensorView& constant, const Packing& packing) {
  TensorView part = {constant.dtype, packing.shape, packing.strides,
                     constant.data + packing.offset};
  part.shape.push_back(PackedShape(packing).back());
  part.strides.push_back(packing.quad_stride);
  return part;
}

std::pair<TensorView, TensorView> ViewsOfPanel(const TensorView& constant, const Packing& packing,
                                               const TensorView& packed, int64_t panel) {
  TensorView plain = PackedPart(constant, packing);
  plain.data += panel * packing.width * packing.strides.front();
  plain.shape.front() = std::min(packing.width, packing.shape.front() - (panel * packing.width));
  TensorView in_panel = {packed.dtype, plain.shape, packed.strides,
                         packed.data + (panel * packed.strides.front())};
  in_panel.strides.front() = in_panel.strides.end()[-2];
  in_panel.strides.erase(in_panel.strides.end() - 2);
  return {plain, in_panel};
}

absl::Status PackConstants(std::vector<PackingJob> jobs, int threads, Plan& plan,
                           PackedGraph& graph) {
  std::set<const std::byte*> read_unpacked;
  for (const Tensor& constant : plan.constants) read_unpacked.insert(constant.data);
  for (PackingJob& job : jobs) {
    SMELT_ASSIGN_OR_RETURN(plan.constants[job.index], InPanels(job, threads));
    if (!read_unpacked.contains(job.constant.data))
      graph.Replace(job.constant, job.packing, plan.constants[job.index]);
    job.constant = {};
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Packer::Pack(const Packing& packing) {
  const auto [entry, is_new] = packed_.try_emplace(packing, std::ssize(plan_.buffers));
  if (!is_new) return entry->second;
  const Tensor& whole = plan_.constants[plan_.buffers[packing.buffer].index];
  const TensorView source = PackedPart(whole, packing);
  SMELT_RETURN_IF_ERROR(
      WithSource(plan_.signature,
                 allowance_.Spend(source.size() * ByteSize(source.dtype), "the packed constants")));
  const auto index = static_cast<int>(plan_.constants.size());
  jobs_.push_back({whole, packing, index});
  plan_.buffers.push_back({Buffer::Kind::kConstant, index,
                           ByteSize(TensorView{whole.dtype, PackedShape(packing)}.type())});
  plan_.constants.emplace_back();
  return entry->second;
}

absl::StatusOr<std::vector<PackingJob>> Packer::Finish() && {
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
  return std::move(jobs_);
}

}  // namespace smelt
