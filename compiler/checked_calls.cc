#include "compiler/checked_calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/lowering/access_checks.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// The offsets of its first byte, and of the one after its last.
std::pair<Dim, Dim> BoundsOf(const Plan& plan, const Variant& variant, const Buffer& buffer) {
  if (buffer.kind != Buffer::Kind::kInput ||
      (plan.signature.inputs[buffer.index].layout != Layout::kStrided &&
       std::ranges::count(variant.views, buffer.index) == 0))
    return {0, buffer.bytes};
  const TensorType& type = plan.signature.inputs[buffer.index].type;
  Dim begin = 0;
  Dim span = ByteSize(type.dtype);
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Dim stride = StrideSymbol(buffer.index, axis);
    const Dim reach = stride * (type.shape[axis] - 1);
    // Min and Max would take a stride, like any symbol, not to be negative.
    const Dim is_negative = 0 - (stride / (int64_t{1} << 62));
    begin += is_negative * reach;
    span += (1 - (2 * is_negative)) * reach;
  }
  return {begin, begin + (span * Min(ElementCount(type.shape), 1))};
}

std::string NameOf(const Plan& plan, int position, const std::map<int, std::string>& names) {
  const Buffer& buffer = plan.buffers[position];
  const auto name = names.find(position);
  const bool has_name = name != names.end() && !name->second.empty();
  switch (buffer.kind) {
    case Buffer::Kind::kInput:
      return "input " + Quoted(plan.signature.inputs[buffer.index].name);
    case Buffer::Kind::kOutput:
      return "output " + Quoted(plan.signature.outputs[buffer.index].name);
    case Buffer::Kind::kConstant:
      return has_name ? "constant " + Quoted(name->second) : "a constant";
    case Buffer::Kind::kTemporary:
      break;
  }
  return has_name ? "the stored value of " + Quoted(name->second) : "a temporary";
}

}  // namespace

void BindAccessChecks(const Plan& plan, const std::vector<int>& in_plan,
                      const std::map<int, std::string>& names, absl::string_view subject,
                      Call& call) {
  std::map<int, std::string> memories = {{loops::kScratch, "its part of the scratch memory"}};
  for (Variant& variant : call.variants) {
    for (Phase& phase : variant.phases) {
      for (const int buffer : phase.buffers) {
        const auto [begin, end] = BoundsOf(plan, variant, plan.buffers[in_plan[buffer]]);
        std::ranges::replace(phase.sizes, BufferBeginSymbol(buffer), begin);
        std::ranges::replace(phase.sizes, BufferEndSymbol(buffer), end);
        memories[buffer] = NameOf(plan, in_plan[buffer], names);
      }
    }
  }
  call.failures.resize(call.failures.size() -
                       StrayStatus(memories.rbegin()->first, AccessKind::kStore));
  for (const auto& [buffer, memory] : memories) {
    call.failures.end()[StrayStatus(buffer, AccessKind::kLoad)] =
        absl::StrCat(subject, " tried to load from outside ", memory);
    call.failures.end()[StrayStatus(buffer, AccessKind::kStore)] =
        absl::StrCat(subject, " tried to store outside ", memory);
  }
}

}  // namespace smelt
