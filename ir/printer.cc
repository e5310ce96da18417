#include "ir/printer.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/shapes/inference.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::string_view LayoutSuffix(Layout layout) {
  switch (layout) {
    case Layout::kRowMajor:
      break;
    case Layout::kColumnMajor:
      return " column_major";
    case Layout::kStrided:
      return " strided";
  }
  return "";
}

std::string NodeLine(const Node& node, Layout layout) {
  std::string text(Name(node.op));
  if (!node.operands.empty())
    absl::StrAppend(&text, "(%", absl::StrJoin(node.operands, ", %"), ")");
  absl::StrAppend(&text, ToString(node.attributes), " : ", ToString(node.type),
                  LayoutSuffix(layout));
  if (!node.origin.name.empty()) absl::StrAppend(&text, "  // ", Quoted(node.origin.name));
  return text;
}

}  // namespace

std::string ToString(const Graph& graph) {
  std::vector<Layout> layouts(graph.size(), Layout::kRowMajor);
  for (const GraphInput& input : graph.inputs) layouts[input.node] = input.layout;
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    absl::StrAppend(&text, "%", id, " = ", NodeLine(graph[id], layouts[id]), "\n");
  }
  for (const GraphOutput& output : graph.outputs) {
    absl::StrAppend(&text, "output ", Quoted(output.name), " = %", output.node,
                    LayoutSuffix(output.layout));
    if (output.alias) absl::StrAppend(&text, " in place of %", graph.inputs[*output.alias].node);
    text += "\n";
  }
  for (const Guard& guard : graph.guards)
    absl::StrAppend(&text, "guard ", ConditionText(guard), "\n");
  return text;
}

}  // namespace smelt
