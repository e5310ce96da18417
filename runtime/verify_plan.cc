#include "runtime/verify_plan.h"

#include <algorithm>

#include "ir/types/status.h"
#include "runtime/sort/sort_lines.h"

namespace smelt {
namespace {

absl::Status CheckPosition(absl::string_view what, int64_t position, size_t count) {
  if (position >= 0 && position < count) return absl::OkStatus();
  return Bug("the plan names ", what, " ", position, ", and expected one below ", count);
}

absl::Status VerifyBuffer(const Plan& plan, const Buffer& buffer) {
  switch (buffer.kind) {
    case Buffer::Kind::kInput:
      return CheckPosition("input", buffer.index, plan.signature.inputs.size());
    case Buffer::Kind::kOutput:
      return CheckPosition("output", buffer.index, plan.signature.outputs.size());
    case Buffer::Kind::kConstant:
      return CheckPosition("constant", buffer.index, plan.constants.size());
    case Buffer::Kind::kTemporary:
      return CheckPosition("arena slot", buffer.index, plan.buffers.size());
  }
  return Bug("the plan has a buffer of no known kind");
}

absl::Status VerifyLaunch(const Plan& plan, const Phase& phase) {
  const auto name_end = std::find(plan.code.begin() + phase.entry, plan.code.end(), std::byte{0});
  if (plan.code.back() != std::byte{0} || name_end + 1 == plan.code.end())
    return Bug("the plan has PTX that does not end");
  if (phase.block_threads > 0 && phase.scratch_bytes.is_constant()) return absl::OkStatus();
  return Bug("the plan has a thread block of no fixed size");
}

absl::Status VerifyCall(const Plan& plan, size_t position) {
  const Call& call = plan.calls[position];
  for (const int earlier : call.dependencies) {
    SMELT_RETURN_IF_ERROR(CheckPosition("dependency", earlier, position));
  }
  if (call.variants.empty()) return Bug("the plan's call ", position, " has no variant");
  if (!call.variants.back().views.empty())
    return Bug("the plan's call ", position, " takes only views");
  for (const Variant& variant : call.variants) {
    for (const int input : variant.views)
      SMELT_RETURN_IF_ERROR(CheckPosition("input", input, plan.signature.inputs.size()));
    for (const Phase& phase : variant.phases) {
      const bool is_sort = phase.entry == kSortRoutine && plan.device == Device::kCpu &&
                           phase.sizes.size() == kSortSizeCount &&
                           phase.buffers.size() == kSortBufferCount;
      if (!is_sort)
        SMELT_RETURN_IF_ERROR(CheckPosition("code offset", phase.entry, plan.code.size()));
      if (plan.device == Device::kCuda) SMELT_RETURN_IF_ERROR(VerifyLaunch(plan, phase));
      for (const int buffer : phase.buffers) {
        SMELT_RETURN_IF_ERROR(CheckPosition("buffer", buffer, plan.buffers.size()));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status VerifySignature(const Signature& signature) {
  for (const Port& input : signature.inputs) {
    if (input.alias) return Bug("the plan has an input with an alias");
  }
  for (const Port& output : signature.outputs) {
    if (output.layout == Layout::kStrided) return Bug("the plan has a strided output");
    if (!output.alias) continue;
    SMELT_RETURN_IF_ERROR(CheckPosition("aliased input", *output.alias, signature.inputs.size()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifyPlan(const Plan& plan) {
  SMELT_RETURN_IF_ERROR(VerifySignature(plan.signature));
  for (const Tensor& constant : plan.constants) {
    if (!constant.HasLayout(Layout::kRowMajor)) return Bug("a plan's constant is not row-major");
  }
  for (const Buffer& buffer : plan.buffers) SMELT_RETURN_IF_ERROR(VerifyBuffer(plan, buffer));
  for (size_t call = 0; call < plan.calls.size(); ++call) {
    SMELT_RETURN_IF_ERROR(VerifyCall(plan, call));
  }
  return absl::OkStatus();
}

}  // namespace smelt
