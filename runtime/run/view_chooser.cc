#include "runtime/run/view_chooser.h"

#include <algorithm>
#include <set>

#include "runtime/run/sized_plan.h"

namespace smelt {
namespace {

bool Reads(const Plan& plan, const Call& call, int input) {
  const auto is_input = [&](int position) {
    const Buffer& buffer = plan.buffers[position];
    return buffer.kind == Buffer::Kind::kInput && buffer.index == input;
  };
  return std::ranges::any_of(call.variants, [&](const Variant& variant) {
    return std::ranges::any_of(variant.phases, [&](const Phase& phase) {
      return std::ranges::any_of(phase.buffers, is_input);
    });
  });
}

}  // namespace

ViewChooser::ViewChooser(const Plan& plan, SymbolValues& symbols) {
  std::set<int> inputs;
  for (const Call& call : plan.calls) {
    for (const Variant& variant : call.variants)
      inputs.insert(variant.views.begin(), variant.views.end());
  }
  for (const int input : inputs) {
    Candidate& candidate = candidates_.emplace_back(Candidate{input});
    for (const Call& call : plan.calls) {
      if (Reads(plan, call, input)) candidate.readers.push_back(&call);
    }
    for (int axis = 0; axis < plan.signature.inputs[input].type.rank(); ++axis)
      symbols.Set(candidate.stride_symbols.emplace_back(StrideSymbol(input, axis).ToString()), 0);
  }
  views_.reserve(candidates_.size());
}

absl::Span<const int> ViewChooser::Choose(Arguments& arguments, SymbolValues& symbols) {
  views_.clear();
  for (const Candidate& candidate : candidates_) {
    if (arguments.NeedsCopy(candidate.input)) views_.push_back(candidate.input);
  }
  if (views_.empty()) return views_;
  for (const Candidate& candidate : candidates_) {
    const int input = candidate.input;
    candidate.SetStrides(
        arguments.NeedsCopy(input) ? arguments.view(input).strides : arguments.dense_strides(input),
        symbols);
  }
  // Once one is copied, the others' kernels may take other variants.
  while (true) {
    const auto copied = std::ranges::find_if(
        candidates_, [&](const Candidate& candidate) { return IsLeftOut(candidate, symbols); });
    if (copied == candidates_.end()) break;
    std::erase(views_, copied->input);
    copied->SetStrides(arguments.dense_strides(copied->input), symbols);
  }
  for (const int input : views_) arguments.SpareCopy(input);
  return views_;
}

void ViewChooser::Candidate::SetStrides(const Extents& strides, SymbolValues& symbols) const {
  for (size_t axis = 0; axis < strides.size(); ++axis)
    symbols.Set(stride_symbols[axis], strides[axis]);
}

// Whether it counts as a view, but a call would read it as if it were dense.
bool ViewChooser::IsLeftOut(const Candidate& candidate, const SymbolValues& symbols) const {
  return std::ranges::count(views_, candidate.input) > 0 &&
         std::ranges::any_of(candidate.readers, [&](const Call* call) {
           const absl::StatusOr<const Variant*> taken = ChooseVariant(*call, symbols, views_);
           return !taken.ok() || std::ranges::count((*taken)->views, candidate.input) == 0;
         });
}

}  // namespace smelt
