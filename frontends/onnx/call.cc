#include "frontends/onnx/call.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {

using onnx::AttributeProto;

NodeRef Call::input(int position) const {
  return optional_input(position).value_or(NodeRef(emitter_, 0));
}

std::optional<NodeRef> Call::optional_input(int position) const {
  return position < std::ssize(inputs_) ? inputs_[position] : std::nullopt;
}

NodeRefs Call::inputs() const {
  NodeRefs given;
  for (const std::optional<NodeRef>& input : inputs_) {
    if (input) given.push_back(*input);
  }
  return given;
}

const AttributeProto* Call::Find(const std::string& name, AttributeProto::AttributeType type) {
  read_.insert(name);
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) return nullptr;
  if (found->second->type() == type) return found->second;
  emitter_.Fail(UserError("the attribute ", Quoted(name), " must be of type ",
                          AttributeProto::AttributeType_Name(type), "; found ",
                          AttributeProto::AttributeType_Name(found->second->type())));
  return nullptr;
}

int64_t Call::Integer(const std::string& name, int64_t fallback) {
  const AttributeProto* attribute = Find(name, AttributeProto::INT);
  return attribute != nullptr ? attribute->i() : fallback;
}

absl::StatusOr<int64_t> Call::Integer(const std::string& name) {
  if (const AttributeProto* attribute = Find(name, AttributeProto::INT)) return attribute->i();
  return UserError("the attribute ", Quoted(name), " is missing");
}

double Call::Float(const std::string& name, float fallback) {
  const AttributeProto* attribute = Find(name, AttributeProto::FLOAT);
  return attribute != nullptr ? attribute->f() : fallback;
}

std::optional<Axes> Call::Integers(const std::string& name) {
  const AttributeProto* attribute = Find(name, AttributeProto::INTS);
  if (attribute == nullptr) return std::nullopt;
  return Axes(attribute->ints().begin(), attribute->ints().end());
}

std::vector<double> Call::Floats(const std::string& name) {
  const AttributeProto* attribute = Find(name, AttributeProto::FLOATS);
  if (attribute == nullptr) return {};
  return {attribute->floats().begin(), attribute->floats().end()};
}

std::string Call::Word(const std::string& name, absl::Span<const absl::string_view> words) {
  const AttributeProto* attribute = Find(name, AttributeProto::STRING);
  if (attribute != nullptr && std::ranges::count(words, attribute->s()) > 0) return attribute->s();
  if (attribute != nullptr && !attribute->s().empty())
    emitter_.Fail(UserError(Quoted(name), " must be one of ", absl::StrJoin(words, " "), "; found ",
                            Quoted(attribute->s())));
  return std::string(words.front());
}

bool Call::WantsFrom(int position) const {
  return std::any_of(outputs_.begin() + std::min(position, outputs_.size()), outputs_.end(),
                     [](const std::string& name) { return !name.empty(); });
}

absl::StatusOr<Scalar> Call::Number(NodeRef node) const {
  if (ElementCount(node.shape()) != 1)
    return UserError("expected one element; found ", ToString(node.node().type));
  SMELT_ASSIGN_OR_RETURN(const std::vector<KnownElement> elements, emitter_.Require(node));
  if (const auto* number = std::get_if<Scalar>(&elements.front())) return *number;
  return absl::UnimplementedError(
      absl::StrCat("the value of ", Describe("", node.node().origin),
                   " depends on a size that varies; fix that size in the model"));
}

absl::StatusOr<int64_t> Call::Axis(int64_t fallback) {
  return WrapAxis(Integer("axis", fallback), input(0).rank());
}

absl::StatusOr<Shape> Call::Sizes(NodeRef node) const {
  if (!IsInteger(node.dtype()) || node.rank() > 1)
    return UserError("expected a list of integers; found ", ToString(node.node().type));
  SMELT_ASSIGN_OR_RETURN(const std::vector<KnownElement> elements, emitter_.Require(node));
  Shape sizes;
  for (const KnownElement& element : elements) {
    const std::optional<Dim> size = AsDim(element);
    if (!size) return UserError("a size overflows 64 bits");
    sizes.push_back(*size);
  }
  return sizes;
}

absl::StatusOr<std::optional<Shape>> Call::SizeList(const std::string& name, int position,
                                                    int64_t since) {
  const std::optional<NodeRef> node = optional_input(position);
  if (node && opset_ < since)
    return UserError(Quoted(name), " may be an input only from opset ", since, "; found opset ",
                     opset_);
  if (node) return Sizes(*node);
  const std::optional<Axes> numbers = opset_ < since ? Integers(name) : std::nullopt;
  return numbers ? std::optional(Shape(numbers->begin(), numbers->end())) : std::nullopt;
}

absl::StatusOr<std::optional<Axes>> Call::NumberList(const std::string& name, int position,
                                                     int64_t since) {
  SMELT_ASSIGN_OR_RETURN(const std::optional<Shape> sizes, SizeList(name, position, since));
  if (!sizes) return std::nullopt;
  Axes numbers;
  for (const Dim& size : *sizes) {
    const std::optional<int64_t> number = size.constant();
    if (!number)
      return UserError(Quoted(name), " must not depend on a size that varies; found ",
                       size.ToString());
    numbers.push_back(*number);
  }
  return numbers;
}

absl::Status Call::CheckAllRead() const {
  for (const auto& [name, attribute] : attributes_) {
    if (read_.contains(name)) continue;
    const std::vector<absl::string_view> known(read_.begin(), read_.end());
    return UserError("opset ", opset_, " gives it no attribute ", Quoted(name),
                     Suggestion(name, known));
  }
  return absl::OkStatus();
}

}  // namespace smelt::onnx_import
