#include "ir/types/signature.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// A stride symbol's name, made without allocating. No identifier has a dot.
class StrideName {
 public:
  StrideName(int input, int axis) {
    absl::SNPrintF(text_.data(), text_.size(), "stride.%d.%d", input, axis);
  }
  absl::string_view text() const { return text_.data(); }

 private:
  std::array<char, 32> text_{};
};

absl::Status Mismatch(const Port& port, const TensorView& view, absl::string_view detail = "") {
  return UserError("input ", Quoted(port.name), ": expected ", ToString(port.type), ", found ",
                   ToString(view.type()), detail);
}

absl::Status CheckInput(const Port& port, const TensorView& view) {
  if (view.dtype != port.type.dtype || view.rank() != port.type.rank()) return Mismatch(port, view);
  const absl::Status status = CheckView(view);
  return status.ok() ? status : WithContext(absl::StrCat("input ", Quoted(port.name)), status);
}

absl::StatusOr<Tensor> AllocateOutput(const Port& port, const SymbolValues& symbols) {
  SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(port.type.shape));
  return Tensor::Allocate(port.type.dtype, shape, port.layout);
}

}  // namespace

std::set<std::string> SymbolsOf(const Signature& signature) {
  std::set<std::string> symbols;
  for (const Port& port : signature.inputs) {
    for (const Dim& dim : port.type.shape) {
      if (const auto symbol = dim.symbol()) symbols.emplace(*symbol);
    }
  }
  return symbols;
}

absl::Status WithSource(const Signature& signature, const absl::Status& status) {
  return status.ok() ? status : WithContext(Printable(signature.source), status);
}

Dim StrideSymbol(int input, int axis) { return Dim::Symbol(StrideName(input, axis).text()); }

bool IsStrideSymbol(const Dim& dim) {
  return absl::StartsWith(dim.symbol().value_or(""), "stride.");
}

SymbolValues::Entry& SymbolValues::FindOrAdd(absl::string_view name) {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : values_[std::string(name)];
}

void SymbolValues::Set(absl::string_view name, int64_t value) { FindOrAdd(name).value = value; }

std::optional<int64_t> SymbolValues::Find(absl::string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  return found->second.value;
}

absl::Status SymbolValues::Bind(const Signature& signature, absl::Span<const TensorView> inputs) {
  SMELT_RETURN_IF_ERROR(WithSource(signature, BindInputs(signature.inputs, inputs)));
  for (const Guard& guard : signature.guards) SMELT_RETURN_IF_ERROR(Check(guard));
  return absl::OkStatus();
}

absl::Status SymbolValues::BindInputs(absl::Span<const Port> ports,
                                      absl::Span<const TensorView> inputs) {
  if (inputs.size() != ports.size()) {
    return UserError("expected ", ports.size(), " inputs, found ", inputs.size());
  }
  for (auto& [name, entry] : values_) entry.input.reset();
  for (int input = 0; input < ports.size(); ++input) {
    SMELT_RETURN_IF_ERROR(CheckInput(ports[input], inputs[input]));
    SMELT_RETURN_IF_ERROR(BindSymbols(ports, input, inputs[input]));
  }
  for (int input = 0; input < ports.size(); ++input) {
    if (!Matches(ports[input].type.shape, inputs[input].shape)) {
      return Mismatch(ports[input], inputs[input]);
    }
  }
  return absl::OkStatus();
}

absl::Status SymbolValues::BindSymbols(absl::Span<const Port> ports, int input,
                                       const TensorView& view) {
  const Port& port = ports[input];
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (port.layout == Layout::kStrided) Set(StrideName(input, axis).text(), view.strides[axis]);
    const std::optional<absl::string_view> name = port.type.shape[axis].symbol();
    if (!name) continue;
    Entry& entry = FindOrAdd(*name);
    if (!entry.input) {
      entry = {view.shape[axis], input};
    } else if (entry.value != view.shape[axis]) {
      return Mismatch(port, view,
                      absl::StrCat(": ", Quoted(*name), " is ", view.shape[axis], " here but ",
                                   entry.value, " in input ", Quoted(ports[*entry.input].name)));
    }
  }
  return absl::OkStatus();
}

absl::Status SymbolValues::Check(const Guard& guard) const {
  const absl::StatusOr<int64_t> left = Evaluate(guard.left);
  const absl::StatusOr<int64_t> right = Evaluate(guard.right);
  if (!left.ok()) return WithContext(guard.message, left.status());
  if (!right.ok()) return WithContext(guard.message, right.status());
  if (guard.kind == Guard::Kind::kEqual ? *left == *right : *left <= *right) {
    return absl::OkStatus();
  }
  return UserError(guard.message, ": found ", *left, " against ", *right,
                   Describe({guard.left, guard.right}));
}

std::string SymbolValues::Describe(absl::Span<const Dim> dims) const {
  std::map<std::string, std::string> described;
  for (const Dim& dim : dims) {
    for (const std::string& name : dim.Symbols()) {
      const std::optional<int64_t> value = Find(name);
      described[Printable(name)] = value ? absl::StrCat("= ", *value) : "has no value";
    }
  }
  if (described.empty()) return "";
  return absl::StrCat(", where ", absl::StrJoin(described, ", ", absl::PairFormatter(" ")));
}

absl::StatusOr<int64_t> SymbolValues::Evaluate(const Dim& dim) const {
  if (const auto value = dim.Evaluate([this](absl::string_view name) { return Find(name); })) {
    return *value;
  }
  const bool all_known = std::ranges::all_of(
      dim.Symbols(), [this](const std::string& name) { return Find(name).has_value(); });
  return UserError("the size ", Printable(dim.ToString()),
                   all_known ? " is too large or divides by zero" : " is unknown", Describe({dim}));
}

bool SymbolValues::Matches(const Shape& shape, const Extents& extents) const {
  return std::ranges::equal(shape, extents, [this](const Dim& dim, int64_t extent) {
    return dim.Evaluate([this](absl::string_view name) { return Find(name); }) == extent;
  });
}

absl::StatusOr<Extents> SymbolValues::Evaluate(const Shape& shape) const {
  Extents extents;
  for (const Dim& dim : shape) {
    SMELT_ASSIGN_OR_RETURN(const int64_t extent, Evaluate(dim));
    extents.push_back(extent);
  }
  return extents;
}

absl::StatusOr<std::vector<Tensor>> AllocateOutputs(const Signature& signature,
                                                    absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(signature, inputs));
  std::vector<Tensor> outputs;
  for (const Port& port : signature.outputs) {
    absl::StatusOr<Tensor> output = AllocateOutput(port, symbols);
    if (!output.ok()) {
      return WithSource(signature, WithContext("output " + Quoted(port.name), output.status()));
    }
    outputs.push_back(*std::move(output));
  }
  return outputs;
}

}  // namespace smelt
