#include "runtime/run/arguments.h"

#include <algorithm>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/run/overlap.h"

namespace smelt {
namespace {

// Every run does this for every tensor. A plain loop beats a call to memcmp at these lengths.
bool SameGeometry(const TensorView& a, const TensorView& b) {
  const size_t rank = a.shape.size();
  if (a.dtype != b.dtype || a.gpu != b.gpu || b.shape.size() != rank || b.strides.size() != rank)
    return false;
  int64_t difference = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    difference |= (a.shape[axis] ^ b.shape[axis]) | (a.strides[axis] ^ b.strides[axis]);
  }
  return difference == 0;
}

}  // namespace

Arguments::Arguments(const Signature& signature)
    : signature_(signature), input_count_(static_cast<int>(signature.inputs.size())) {
  for (const Port& port : signature.inputs) ports_.push_back({&port});
  for (const Port& port : signature.outputs) ports_.push_back({&port});
  addresses_.resize(ports_.size());
  staged_inputs_.reserve(signature.inputs.size());
  staged_outputs_.reserve(signature.outputs.size());
  intervals_.reserve(ports_.size());
  open_inputs_.reserve(signature.inputs.size());
  open_outputs_.reserve(signature.outputs.size());
}

Arguments::Change Arguments::Update(absl::Span<const TensorView> inputs,
                                    absl::Span<const TensorView> outputs) {
  if (inputs.size() != input_count_ || outputs.size() != signature_.outputs.size()) {
    return Change::kGeometry;
  }
  Change change = Change::kNothing;
  Argument* argument = ports_.data();
  for (const absl::Span<const TensorView> views : {inputs, outputs}) {
    for (const TensorView& view : views) {
      TensorView& known = (argument++)->view;
      if (!SameGeometry(known, view)) return Change::kGeometry;
      if (known.data == view.data) continue;
      known.data = view.data;
      change = Change::kAddresses;
    }
  }
  return change;
}

absl::Status Arguments::SetGeometry(absl::Span<const TensorView> inputs,
                                    absl::Span<const TensorView> outputs, SymbolValues& symbols) {
  SMELT_RETURN_IF_ERROR(symbols.Bind(signature_, inputs));
  if (outputs.size() != signature_.outputs.size()) {
    return WithSource(signature_, UserError("expected ", signature_.outputs.size(),
                                            " outputs, found ", outputs.size()));
  }
  int port = 0;
  for (const TensorView& view : inputs) Take(port++, view);
  for (const TensorView& view : outputs) {
    SMELT_RETURN_IF_ERROR(CheckOutput(port, view, symbols));
    Take(port++, view);
  }
  return absl::OkStatus();
}

absl::Status Arguments::CheckOutput(int port, const TensorView& view,
                                    const SymbolValues& symbols) const {
  const TensorType& type = ports_[port].declared->type;
  if (view.dtype != type.dtype || !symbols.Matches(type.shape, view.shape)) {
    const absl::StatusOr<Extents> shape = symbols.Evaluate(type.shape);
    if (!shape.ok()) return Refuse(port, shape.status().message());
    return Refuse(port, absl::StrCat("expected ", ToString(TensorView{type.dtype, *shape}.type()),
                                     ", found ", ToString(view.type())));
  }
  if (const absl::Status status = CheckView(view); !status.ok()) {
    return Refuse(port, status.message());
  }
  if (OverlapsItself(view)) return Refuse(port, "its strides make its elements overlap");
  return absl::OkStatus();
}

void Arguments::Take(int port, const TensorView& view) {
  Argument& argument = ports_[port];
  argument.view = view;
  argument.reach = Reach(view).value_or(ByteRange());
  argument.suits_code = view.HasLayout(argument.declared->layout);
  argument.copy = view;
  SetDenseStrides(argument.declared->layout, argument.copy);
}

absl::StatusOr<int64_t> Arguments::PlanCopies() {
  staged_inputs_.clear();
  staged_outputs_.clear();
  int64_t bytes = 0;
  for (int port = 0; port < ports_.size(); ++port) {
    Argument& argument = ports_[port];
    addresses_[port] = argument.view.data;
    if (!NeedsCopy(port)) continue;
    (IsOutput(port) ? staged_outputs_ : staged_inputs_).push_back(port);
    argument.copy_offset = bytes;
    const CheckedInt end = CheckedRoundUp(
        CheckedAdd(bytes, DenseBytes(argument.view.dtype, argument.view.shape)), kCacheLine);
    if (!end) return Refuse(port, "it is too large to copy into the declared layout");
    bytes = *end;
  }
  return bytes;
}

bool Arguments::NeedsCopy(int port) const {
  const Argument& argument = ports_[port];
  if (!argument.suits_code) return true;
  if (!argument.declared->alias) return false;
  // The code is right in place only if it addresses both of the pair in the same way.
  const Argument& input = ports_[*argument.declared->alias];
  // Without an address, as when only the workspace's size is asked, it may yet be in place.
  const bool may_share = argument.view.data == nullptr || input.view.data == argument.view.data;
  return may_share && input.suits_code && input.declared->layout != argument.declared->layout;
}

// A sweep in order of address, so that only ports whose intervals meet are compared.
absl::Status Arguments::CheckAddresses() {
  intervals_.clear();
  for (int port = 0; port < ports_.size(); ++port) {
    const Argument& argument = ports_[port];
    if (argument.reach.begin == argument.reach.end) continue;
    if (argument.view.data == nullptr) return Refuse(port, "its data is a null pointer");
    const auto data = reinterpret_cast<uintptr_t>(argument.view.data);
    intervals_.push_back({data + argument.reach.begin, data + argument.reach.end, port});
  }
  std::ranges::sort(intervals_, {}, &Interval::begin);

  open_inputs_.clear();
  open_outputs_.clear();
  for (const Interval& interval : intervals_) {
    SMELT_RETURN_IF_ERROR(CheckAgainst(interval, open_outputs_));
    if (IsOutput(interval.port)) SMELT_RETURN_IF_ERROR(CheckAgainst(interval, open_inputs_));
    (IsOutput(interval.port) ? open_outputs_ : open_inputs_).push_back(interval);
  }
  return absl::OkStatus();
}

absl::Status Arguments::CheckAgainst(const Interval& interval, std::vector<Interval>& open) const {
  std::erase_if(open, [&](const Interval& earlier) { return earlier.end <= interval.begin; });
  for (const Interval& earlier : open) {
    const auto [other, output] = std::minmax(earlier.port, interval.port);
    const bool aliased = ports_[output].declared->alias == other;
    if (aliased && SameElements(ports_[output].view, ports_[other].view)) continue;
    if (!Overlap(ports_[output].view, ports_[other].view)) continue;
    return Refuse(output, absl::StrCat("it overlaps ", Describe(other),
                                       aliased ? ", which it may do only as exactly the same view"
                                               : " in memory"));
  }
  return absl::OkStatus();
}

absl::Status Arguments::CheckApartFrom(absl::Span<std::byte> workspace) const {
  const TensorView bytes = {DType::kU8, {std::ssize(workspace)}, {1}, workspace.data()};
  const auto begin = reinterpret_cast<uintptr_t>(workspace.data());
  for (const Interval& interval : intervals_) {
    if (interval.end <= begin || interval.begin >= begin + workspace.size()) continue;
    if (Overlap(ports_[interval.port].view, bytes))
      return Refuse(interval.port, "it overlaps the workspace");
  }
  return absl::OkStatus();
}

absl::Span<std::byte* const> Arguments::Place(std::byte* staging) {
  for (const std::vector<int>* staged : {&staged_inputs_, &staged_outputs_}) {
    for (const int port : *staged) {
      addresses_[port] = ports_[port].copy.data = staging + ports_[port].copy_offset;
    }
  }
  return addresses_;
}

std::string Arguments::Describe(int port) const {
  return absl::StrCat(IsOutput(port) ? "output " : "input ", Quoted(ports_[port].declared->name));
}

absl::Status Arguments::Refuse(int port, absl::string_view reason) const {
  return WithSource(signature_, UserError(Describe(port), ": ", reason));
}

}  // namespace smelt
