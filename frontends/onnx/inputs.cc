#include "frontends/onnx/inputs.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "frontends/onnx/tensors.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

using Dimension = onnx::TensorShapeProto::Dimension;

constexpr std::array<absl::string_view, 3> kPlaceholders = {"None", "-1", "*"};

std::string AsIdentifier(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return !absl::ascii_isalnum(letter); }, '_');
  return text.empty() || absl::ascii_isdigit(text.front()) ? "_" + text : text;
}

// A `dim_param` may be any text, and a symbol is an identifier.
class SymbolNames {
 public:
  explicit SymbolNames(const onnx::GraphProto& graph) {
    for (const onnx::ValueInfoProto& input : graph.input()) {
      for (const Dimension& dim : input.type().tensor_type().shape().dim()) {
        if (dim.dim_param() != AsIdentifier(dim.dim_param())) continue;
        used_.insert(dim.dim_param());
        by_param_[dim.dim_param()] = dim.dim_param();
      }
    }
  }

  Dim SizeOf(const Dimension& dim, const std::string& input, int axis) {
    // Some exporters write -1 or "?" for a size that they leave open.
    if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
    if (dim.dim_param().empty() || dim.dim_param() == "?")
      return Dim::Symbol(Unused(absl::StrCat(input, "_", axis)));
    // These name no size either. The first axis that has one takes it as its own name.
    if (std::ranges::count(kPlaceholders, dim.dim_param()) > 0 &&
        !placeholders_.insert(dim.dim_param()).second)
      return Dim::Symbol(Unused(absl::StrCat(input, "_", axis)));
    std::string& name = by_param_[dim.dim_param()];
    if (name.empty()) name = Unused(dim.dim_param());
    return Dim::Symbol(name);
  }

 private:
  std::string Unused(const std::string& wish) {
    std::string name = AsIdentifier(wish);
    for (int number = 2; !used_.insert(name).second; ++number)
      name = absl::StrCat(AsIdentifier(wish), "_", number);
    return name;
  }

  std::set<std::string> used_;
  std::set<std::string> placeholders_;
  std::map<std::string, std::string> by_param_;
};

absl::StatusOr<TensorType> ReadType(const onnx::ValueInfoProto& input, SymbolNames& symbols) {
  if (input.name().empty()) return UserError("it needs a name");
  if (!input.type().has_tensor_type())
    return absl::UnimplementedError("only tensors are supported");
  const onnx::TypeProto::Tensor& declared = input.type().tensor_type();
  if (!declared.has_shape())
    return UserError("the model gives it no shape, so its rank is unknown");
  TensorType type;
  SMELT_ASSIGN_OR_RETURN(type.dtype, DTypeOf(declared.elem_type()));
  for (const Dimension& dim : declared.shape().dim())
    type.shape.push_back(symbols.SizeOf(dim, input.name(), type.rank()));
  return type;
}

}  // namespace

absl::StatusOr<std::vector<Port>> ReadInputs(
    const onnx::GraphProto& graph, absl::FunctionRef<bool(const std::string&)> is_wanted) {
  SymbolNames symbols(graph);
  std::vector<Port> ports;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    const absl::StatusOr<TensorType> type = ReadType(input, symbols);
    if (!is_wanted(input.name())) continue;
    if (!type.ok()) return WithContext("input " + Quoted(input.name()), type.status());
    ports.push_back({input.name(), *type});
  }
  return ports;
}

}  // namespace smelt::onnx_import
