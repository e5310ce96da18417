#include "compiler/packer.h"

#include <algorithm>
#include <functional>

#include "ir/types/status.h"
#include "runtime/equal_constants.h"

namespace smelt {

absl::Status MakePackedCopies(std::vector<PackingJob> jobs, int threads,
                              const Interrupter& interrupter, Plan& plan, PackedGraph& graph) {
  std::set<const std::byte*> read_unpacked;
  for (const Tensor& constant : plan.constants) read_unpacked.insert(constant.data);
  // Each is in memory twice for a moment. Unread pages of a file take none, so that is best early.
  std::ranges::stable_sort(jobs, std::greater(),
                           [](const PackingJob& job) { return job.constant.size(); });
  for (PackingJob& job : jobs) {
    SMELT_RETURN_IF_ERROR(interrupter.Check());
    Tensor& copy = plan.constants[job.index];
    SMELT_ASSIGN_OR_RETURN(copy, job.panels ? smelt::Pack(job.constant, *job.panels, threads)
                                            : Tensor::CopyOf(job.constant));
    copy = ShareIfEqual(copy);
    if (!read_unpacked.contains(job.constant.data))
      graph.Replace(job.constant, job.panels ? std::vector{*job.panels} : std::vector<Panels>(),
                    copy);
    job.constant = {};
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Packer::Pack(const Packing& packing) {
  const auto [entry, is_new] = packed_.try_emplace(packing, std::ssize(plan_.buffers));
  if (!is_new) return entry->second;
  const Tensor& whole = plan_.constants[plan_.buffers[packing.buffer].index];
  const Panels& panels = packing.panels;
  const int64_t elements =
      TensorView{whole.dtype, panels.shape}.size() * panels.PackedShape().back();
  SMELT_RETURN_IF_ERROR(WithSource(
      plan_.signature, allowance_.Spend(elements * ByteSize(whole.dtype), "the packed constants")));
  if (panels.IsWholeOf(whole)) whole_copies_.try_emplace(packing.buffer, panels, entry->second);
  const auto index = static_cast<int>(plan_.constants.size());
  jobs_.push_back({whole, panels, index});
  plan_.buffers.push_back({Buffer::Kind::kConstant, index,
                           ByteSize(TensorView{whole.dtype, panels.PackedShape()}.type())});
  plan_.constants.emplace_back();
  return entry->second;
}

std::optional<std::pair<Panels, int>> Packer::WholeCopyOf(int buffer) const {
  const auto found = whole_copies_.find(buffer);
  return found != whole_copies_.end() ? std::optional(found->second) : std::nullopt;
}

absl::StatusOr<std::vector<PackingJob>> Packer::Finish(const std::set<int>& swept) && {
  std::vector<bool> is_used(plan_.buffers.size());
  for (const Call& call : plan_.calls) {
    for (const Variant& variant : call.variants) {
      for (const Phase& phase : variant.phases) {
        for (int buffer : phase.buffers) is_used[buffer] = true;
      }
    }
  }
  for (int buffer = 0; buffer < std::ssize(is_used); ++buffer) {
    if (plan_.buffers[buffer].kind != Buffer::Kind::kConstant) continue;
    const int index = plan_.buffers[buffer].index;
    Tensor& constant = plan_.constants[index];
    if (!is_used[buffer]) {
      SMELT_ASSIGN_OR_RETURN(constant, Tensor::Allocate(constant.dtype, {0}));
    } else if (swept.contains(buffer) &&
               reinterpret_cast<uintptr_t>(constant.data) % kCacheLine != 0) {
      jobs_.push_back({std::exchange(constant, {}), std::nullopt, index});
    }
  }
  return std::move(jobs_);
}

}  // namespace smelt
