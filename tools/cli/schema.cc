// The graph format as a JSON Schema, from the same tables as its reader. It accepts all that the
// reader does; names, types and shapes are for `smelt check`.

#include <algorithm>
#include <limits>
#include <ostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/json/format.h"
#include "frontends/json/node_reader.h"
#include "frontends/text/json_output.h"
#include "ir/shapes/border.h"
#include "tools/cli/commands.h"

namespace smelt::cli {
namespace {

// What does not come from a table. Null stands for an option left out.
constexpr const char* kFixedDefinitions = R"({
  "name": {"type": "string", "minLength": 1},
  "boolean": {"enum": [true, false, 0, 1]},
  "integer": {"type": "integer"},
  "scalar": {"type": ["number", "boolean", "string", "object"]},
  "dim": {"type": ["integer", "string"]},
  "axes": {"type": ["array", "integer", "string"], "items": {"type": "integer"}},
  "string": {"type": "string"},
  "tensor": {},
  "input": {
    "type": "object",
    "required": ["name", "dtype", "shape"],
    "additionalProperties": false,
    "properties": {
      "name": {"$ref": "#/definitions/name"},
      "dtype": {"$ref": "#/definitions/dtype"},
      "shape": {"$ref": "#/definitions/shape"},
      "layout": {},
      "metadata": {}}},
  "graph": {
    "type": "object",
    "required": ["outputs"],
    "additionalProperties": false,
    "properties": {
      "smelt": {"description": "The format's version"},
      "name": {"type": ["string", "null"]},
      "metadata": {"description": "Any JSON of your own"},
      "$schema": {},
      "inputs": {"type": ["array", "null"], "items": {"$ref": "#/definitions/input"}},
      "typical_sizes": {"description": "From a symbol to the size that the code is tuned for",
                        "type": ["object", "null"],
                        "additionalProperties": {"type": "integer", "minimum": 1}},
      "nodes": {"type": ["array", "null"], "items": {"$ref": "#/definitions/node"}},
      "outputs": {"type": "array", "minItems": 1, "uniqueItems": true,
                  "items": {"$ref": "#/definitions/name"}},
      "output_layouts": {"type": ["object", "null"],
                         "additionalProperties": {"enum": ["row_major", "column_major"]}},
      "aliases": {"description": "From an output's name to the input that it may overwrite",
                  "type": ["object", "null"],
                  "additionalProperties": {"$ref": "#/definitions/name"}}}}
})";

JsonValue Ref(absl::string_view definition) {
  return {{"$ref", absl::StrCat("#/definitions/", definition)}};
}

JsonValue EitherOf(JsonValue a, JsonValue b) {
  return {{"anyOf", JsonValue::array({std::move(a), std::move(b)})}};
}

// Editors offer the words. The pattern lets any letter case pass, as the reader does.
JsonValue WordsInAnyCase(const std::vector<std::string>& words) {
  const std::string choices =
      absl::StrJoin(words, "|", [](std::string* out, const std::string& word) {
        for (const char c : word)
          *out += absl::ascii_isalpha(c) ? std::string{'[', c, absl::ascii_toupper(c), ']'}
                                         : std::string{c};
      });
  return EitherOf({{"enum", words}},
                  {{"type", "string"}, {"pattern", absl::StrCat("^(", choices, ")$")}});
}

JsonValue DTypeSchema() {
  std::vector<std::string> names;
  for (const DTypeInfo& info : kDTypes) names.emplace_back(info.name);
  for (const DTypeInfo& info : kDTypes) {
    if (info.numpy_name != info.name) names.emplace_back(info.numpy_name);
  }
  return WordsInAnyCase(names);
}

JsonValue ValueSchema(Attr attr) {
  // In the order of AttrKind.
  constexpr auto kDefinitions = std::to_array({"boolean", "integer", "scalar", "dtype", "dim",
                                               "axes", "shape", "string", "tensor", "graph"});
  if (attr == Attr::kAccumulate) return EitherOf(WordsInAnyCase({"native"}), Ref("dtype"));
  if (attr == Attr::kApproximate) return {{"enum", {"none", "tanh"}}};
  if (attr == Attr::kMode)
    return {{"enum", std::vector<std::string>(kBorderNames.begin(), kBorderNames.end())}};
  if (attr == Attr::kReduction) return {{"enum", {"set", "sum", "min", "max", "mean"}}};
  if (attr != Attr::kOf) return Ref(kDefinitions[static_cast<int>(KindOf(attr))]);
  JsonValue names;
  for (const ReduceKind kind : kDifferentiableReductions)
    names.push_back(std::string(ShortName(kind)));
  return {{"enum", names}};
}

// Also adds the definitions of the op's attributes.
JsonValue OpSchema(const OpInfo& info, JsonValue& definitions) {
  JsonValue properties;
  for (const absl::string_view key : KeysOf(info)) properties[std::string(key)] = true;
  for (const Attr attr : info.attributes) {
    const std::string definition = absl::StrCat("attribute_", Name(attr));
    definitions[definition] = EitherOf(ValueSchema(attr), {{"type", "null"}});
    definitions[definition]["description"] = std::string(Summary(attr));
    properties[std::string(Name(attr))] = Ref(definition);
  }
  properties["op"] = {{"description", std::string(info.summary)}};
  properties["inputs"] = {{"minItems", info.min_operands}};
  if (info.max_operands < std::numeric_limits<int>::max())
    properties["inputs"]["maxItems"] = info.max_operands;
  JsonValue then = {{"additionalProperties", false}, {"properties", properties}};
  if (info.min_operands > 0) then["required"] = {"inputs"};
  const JsonValue is_op = {{"required", {"op"}},
                           {"properties", {{"op", {{"const", std::string(info.name)}}}}}};
  return {{"if", is_op}, {"then", then}};
}

JsonValue NodeSchema(JsonValue& definitions) {
  JsonValue names;
  JsonValue rules;
  for (const OpInfo& info : OpTable()) {
    if (!FindOp(info.name)) continue;
    names.push_back(std::string(info.name));
    rules.push_back(OpSchema(info, definitions));
  }
  const JsonValue operands = {{"description", "Names of inputs and nodes, numbers or tensors"},
                              {"type", {"array", "null"}}};
  return {{"type", "object"},
          {"required", {"name", "op"}},
          {"properties", {{"name", Ref("name")}, {"op", {{"enum", names}}}, {"inputs", operands}}},
          {"allOf", rules}};
}

}  // namespace

absl::Status SchemaCommand(const Options& /*options*/, Console& console) {
  JsonValue definitions = JsonValue::parse(kFixedDefinitions);
  definitions["graph"]["properties"]["smelt"]["enum"] = {kGraphFormatVersion, nullptr};
  JsonValue& layouts = definitions["input"]["properties"]["layout"]["enum"];
  for (const absl::string_view name : kLayoutNames) layouts.push_back(std::string(name));
  layouts.push_back(nullptr);
  definitions["dtype"] = DTypeSchema();
  definitions["shape"] = {{"type", "array"}, {"maxItems", kMaxRank}, {"items", Ref("dim")}};
  JsonValue node = NodeSchema(definitions);
  definitions["node"] = std::move(node);

  console.out() << JsonText({{"$schema", "http://json-schema.org/draft-07/schema#"},
                             {"title", "smelt graph"},
                             {"required", {"smelt"}},
                             {"allOf", JsonValue::array({Ref("graph")})},
                             {"definitions", definitions}});
  return absl::OkStatus();
}

}  // namespace smelt::cli
