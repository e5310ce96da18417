#include "tests/support/graph_text.h"

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

using Words = std::vector<absl::string_view>;

std::pair<absl::string_view, absl::string_view> Cut(absl::string_view text, absl::string_view at) {
  return absl::StrSplit(text, absl::MaxSplits(at, 1));
}

Words ListItems(absl::string_view list) {
  return absl::StrSplit(list, absl::ByAnyChar("[]{},"), absl::SkipEmpty());
}

Scalar ParseNumber(absl::string_view text) {
  if (int64_t whole = 0; text != "-0" && absl::SimpleAtoi(text, &whole)) return whole;
  return std::stod(std::string(text));
}

Shape ParseShape(absl::string_view text) {
  Shape shape;
  for (const absl::string_view item : ListItems(text)) shape.push_back(Dim::Parse(item).value());
  return shape;
}

DType ParseDTypeName(absl::string_view text) { return ParseDType(text).value(); }

TensorType ParseType(absl::string_view text) {
  const auto [dtype, shape] = Cut(text, "[");
  return {ParseDTypeName(dtype), ParseShape(shape)};
}

ElementOp ParseElementOp(absl::string_view text) { return FindOp(text).value().element_op(); }

AttrValue ParseValue(AttrKind kind, absl::string_view text, DType data) {
  switch (kind) {
    case AttrKind::kBool:
      return text == "true";
    case AttrKind::kInteger:
      return std::get<int64_t>(ParseNumber(text));
    case AttrKind::kScalar:
      return ParseNumber(text);
    case AttrKind::kDType:
      return ParseDTypeName(text);
    case AttrKind::kDim:
      return Dim::Parse(text).value();
    case AttrKind::kAxes: {
      const Extents axes = SymbolValues().Evaluate(ParseShape(text)).value();
      return Axes(axes.begin(), axes.end());
    }
    case AttrKind::kShape:
      return ParseShape(text);
    case AttrKind::kTensor:
      return ParseTensor(text);
    case AttrKind::kSubgraph:
      return CombineWith(ParseElementOp(text), data);
    case AttrKind::kString:
      break;
  }
  return std::string(text);
}

absl::StatusOr<Attributes> ParseAttributes(absl::string_view text, DType data) {
  Attributes attributes;
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const auto [name, value] = Cut(word, "=");
    auto attr = Attr::kAxes;
    for (; Name(attr) != name; attr = static_cast<Attr>(static_cast<int>(attr) + 1)) {
      if (attr == Attr::kEquation) return Bug("no attribute is called ", name);
    }
    attributes.Set(attr, ParseValue(KindOf(attr), value, data));
  }
  return attributes;
}

class Parser {
 public:
  absl::StatusOr<Graph> Parse(absl::string_view text) && {
    Words outputs;
    for (absl::string_view line :
         absl::StrSplit(text, absl::ByAnyChar(";\n"), absl::SkipWhitespace())) {
      line = absl::StripAsciiWhitespace(line);
      if (absl::ConsumePrefix(&line, "return ")) {
        outputs = absl::StrSplit(line, ' ');
        continue;
      }
      const auto [name, definition] = Cut(line, " = ");
      SMELT_ASSIGN_OR_RETURN(nodes_[name], Define({std::string(name)}, definition));
      outputs = {name};
    }
    for (const absl::string_view name : outputs) {
      SMELT_RETURN_IF_ERROR(builder_.AddOutput({std::string(name), nodes_.at(name)}));
    }
    return std::move(builder_).Finish();
  }

 private:
  absl::StatusOr<NodeId> Define(Origin origin, absl::string_view definition) {
    if (!absl::StrContains(definition, '(')) {
      return builder_.AddInput(std::move(origin), ParseType(definition));
    }
    const auto [name, call] = Cut(definition, "(");
    const auto [arguments, rest] = Cut(call, ")");
    const std::optional<Op> op = FindOp(name);
    if (!op) return Bug("no op is called ", name);
    const std::vector<NodeId> operands =
        Operands(*op, absl::StrSplit(arguments, ", ", absl::SkipEmpty()));
    const DType data = operands.empty() ? DType::kF32 : builder_.graph()[operands[0]].type.dtype;
    SMELT_ASSIGN_OR_RETURN(Attributes attributes, ParseAttributes(rest, data));
    return builder_.Add(*op, operands, std::move(attributes), std::move(origin));
  }

  std::vector<NodeId> Operands(Op op, const Words& words) {
    std::vector<NodeId> operands(words.size());
    std::vector<std::optional<DType>> dtypes(words.size());
    for (int i = 0; i < words.size(); ++i) {
      const bool is_tensor = absl::StrContains(words[i], '{');
      if (!is_tensor && !nodes_.contains(words[i])) continue;
      operands[i] = is_tensor ? Constant(ParseTensor(words[i])) : nodes_.at(words[i]);
      dtypes[i] = builder_.graph()[operands[i]].type.dtype;
    }
    for (int i = 0; i < words.size(); ++i) {
      if (dtypes[i]) continue;
      operands[i] =
          Constant(Tensor::Filled(LiteralDType(op, i, dtypes), {}, ParseNumber(words[i])));
    }
    return operands;
  }

  NodeId Constant(const Tensor& value) {
    return builder_.Add(OpKind::kConstant, {}, {{Attr::kValue, value}}, {}).value();
  }

  GraphBuilder builder_;
  std::map<absl::string_view, NodeId> nodes_;
};

std::string Formula(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op == OpKind::kInput) return node.origin.name;
  const std::string attributes = absl::StrReplaceAll(
      ToString(node.attributes), {{" keep_dims=false", ""}, {" last=false", ""}, {" value=", ""}});
  if (node.op == OpKind::kConstant) return absl::StrCat(attributes);
  std::vector<std::string> operands;
  for (const NodeId operand : node.operands) operands.push_back(Formula(graph, operand));
  return absl::StrCat(Name(node.op), "(", absl::StrJoin(operands, ", "), attributes, ")");
}

}  // namespace

absl::StatusOr<Graph> ParseGraph(absl::string_view text) { return Parser().Parse(text); }

Tensor ParseTensor(absl::string_view text) {
  const auto [head, list] = Cut(text, "{");
  const TensorType type = ParseType(head);
  const Extents shape = SymbolValues().Evaluate(type.shape).value();
  const Words items = ListItems(list);
  if (items.size() == 1) return Tensor::Filled(type.dtype, shape, ParseNumber(items[0]));
  Tensor tensor = Tensor::Allocate(type.dtype, shape).value();
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, ParseNumber(items.at(i)));
  return tensor;
}

std::string TensorText(const TensorView& tensor) {
  std::vector<std::string> items;
  for (int64_t i = 0; i < tensor.size(); ++i)
    items.push_back(ToString(tensor.Get(i), tensor.dtype));
  return absl::StrCat(ToString(tensor.type()), "{", absl::StrJoin(items, ","), "}");
}

std::string OutputFormulae(const Graph& graph) {
  std::vector<std::string> formulae;
  for (const GraphOutput& output : graph.outputs) formulae.push_back(Formula(graph, output.node));
  return absl::StrJoin(formulae, "; ");
}

Subgraph CombineWith(ElementOp op, DType dtype) {
  GraphBuilder builder;
  const NodeId a = builder.AddInput({"a"}, {dtype}).value();
  const NodeId b = builder.AddInput({"b"}, {dtype}).value();
  builder.AddOutput({"c", builder.Add(op, {a, b}, {}, {"c"}).value()}).IgnoreError();
  return std::make_shared<const Graph>(std::move(builder).Finish());
}

GraphBuilder Reopen(const Graph& graph) {
  GraphBuilder builder;
  auto input = graph.inputs.begin();
  for (const Node& node : graph.nodes) {
    (node.op == OpKind::kInput ? builder.AddInput(node.origin, node.type, input++->layout)
                               : builder.Add(node.op, node.operands, node.attributes, node.origin))
        .value();
  }
  return builder;
}

}  // namespace smelt
