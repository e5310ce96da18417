#include "frontends/json/graph_writer.h"

#include <array>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "frontends/json/format.h"
#include "frontends/json/json.h"
#include "frontends/json/tensor_writer.h"
#include "ir/shapes/inference.h"
#include "ir/types/hash_tables.h"

namespace smelt {
namespace {

bool IsLiteral(const Node& node) {
  return node.op == OpKind::kConstant && node.origin.name.empty();
}

// The nodes that one ONNX node becomes share its name, and a file needs one for each. Ports keep
// theirs, and then the last of each name does.
std::vector<std::string> UniqueNames(const Graph& graph) {
  std::vector<std::string> names(graph.size());
  HashSet<std::string> used;
  const auto claim = [&](NodeId id, const std::string& name) {
    if (names[id].empty() && used.insert(JsonString(name)).second) names[id] = JsonString(name);
  };
  for (const GraphInput& input : graph.inputs) claim(input.node, graph[input.node].origin.name);
  for (const GraphOutput& output : graph.outputs) claim(output.node, output.name);
  for (NodeId id = graph.size() - 1; id >= 0; --id) claim(id, graph[id].origin.name);
  HashMap<std::string, int> suffixes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const std::string& name = graph[id].origin.name;
    while (names[id].empty()) claim(id, absl::StrCat(name, "#", ++suffixes[name]));
  }
  return names;
}

// Prefers a slice's own bounds while they still hold: resolved ones grow with each round trip.
Attributes AttributesToWrite(const Graph& graph, const Node& node) {
  if (node.op == OpKind::kSlice) {
    Node as_written = {node.op, node.operands, node.origin.slice};
    if (InferType(graph, as_written, /*guards=*/nullptr).ok() &&
        as_written.attributes == node.attributes) {
      return node.origin.slice;
    }
  }
  return FileAttributes(graph, node);
}

std::string LayoutJson(Layout layout) { return JsonString(kLayoutNames[static_cast<int>(layout)]); }

class GraphWriter {
 public:
  GraphWriter(const Graph& graph, std::string margin, std::ostream& out, const ConstantSink& sink)
      : graph_(graph),
        margin_(std::move(margin)),
        out_(out),
        sink_(sink),
        names_(UniqueNames(graph)) {}

  void Write() {
    out_ << "{\n" << margin_ << R"(  "smelt": )" << kGraphFormatVersion;
    if (!graph_.name.empty()) StartMember("name") << JsonString(graph_.name);
    if (!graph_.metadata.empty()) StartMember("metadata") << graph_.metadata;

    StartList("inputs");
    for (const GraphInput& input : graph_.inputs) WriteInput(input);
    EndList();
    WriteTypicalSizes();
    StartList("nodes");
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op != OpKind::kInput && !IsLiteral(graph_[id])) WriteNode(id);
    }
    EndList();
    WriteOutputs();
    out_ << '\n' << margin_ << '}';
  }

 private:
  std::ostream& StartMember(absl::string_view key) {
    return out_ << ",\n" << margin_ << "  \"" << key << "\": ";
  }

  void StartList(absl::string_view key) {
    StartMember(key) << '[';
    list_is_empty_ = true;
  }

  void EndList() { out_ << (list_is_empty_ ? "]" : "\n" + margin_ + "  ]"); }

  void StartItem(NodeId id) {
    out_ << (list_is_empty_ ? "\n" : ",\n") << margin_ << R"(    {"name": )" << names_[id];
    list_is_empty_ = false;
  }

  void EndItem(const Origin& origin) {
    if (!origin.metadata.empty()) out_ << R"(, "metadata": )" << origin.metadata;
    out_ << '}';
  }

  void WriteTypicalSizes() {
    std::vector<std::string> sizes;
    for (const auto& [symbol, size] : graph_.typical_sizes)
      sizes.push_back(absl::StrCat(JsonString(symbol), ": ", size));
    if (!sizes.empty()) StartMember("typical_sizes") << '{' << absl::StrJoin(sizes, ", ") << '}';
  }

  void WriteInput(const GraphInput& input) {
    const Node& node = graph_[input.node];
    StartItem(input.node);
    out_ << ", " << TypeMembersJson(node.type);
    if (input.layout != Layout::kRowMajor) out_ << R"(, "layout": )" << LayoutJson(input.layout);
    EndItem(node.origin);
  }

  void WriteNode(NodeId id) {
    const Node& node = graph_[id];
    StartItem(id);
    out_ << R"(, "op": )" << JsonString(Name(node.op));
    for (size_t i = 0; i < node.operands.size(); ++i) {
      out_ << (i == 0 ? R"(, "inputs": [)" : ", ");
      WriteOperand(node.operands[i]);
    }
    if (!node.operands.empty()) out_ << ']';
    if (node.op == OpKind::kConstant) {
      out_ << ", ";
      WriteConstant(node);
    } else {
      WriteAttributes(AttributesToWrite(graph_, node));
    }
    EndItem(node.origin);
  }

  void WriteAttributes(const Attributes& attributes) {
    for (const auto& [attr, value] : attributes.entries()) {
      out_ << ", \"" << Name(attr) << "\": ";
      std::visit([this](const auto& held) { WriteValue(held); }, value);
    }
  }

  void WriteConstant(const Node& node) {
    const auto& value = node.attributes.Get<Tensor>(Attr::kValue);
    const std::optional<std::string> file = sink_ && value.size() > 1 ? sink_(value) : std::nullopt;
    out_ << TypeMembersJson(node.type);
    if (file) {
      out_ << R"(, "file": )" << JsonString(*file);
    } else {
      out_ << R"(, "value": )";
      WriteValue(value);
    }
  }

  void WriteOperand(NodeId id) {
    const Node& operand = graph_[id];
    if (!IsLiteral(operand)) {
      out_ << names_[id];
      return;
    }
    out_ << '{';
    WriteConstant(operand);
    out_ << '}';
  }

  void WriteValue(bool value) { out_ << (value ? "true" : "false"); }
  void WriteValue(int64_t value) { out_ << absl::StrCat(value); }
  void WriteValue(DType dtype) { out_ << JsonString(Name(dtype)); }
  void WriteValue(const Dim& dim) { out_ << DimJson(dim); }
  void WriteValue(const Axes& axes) { out_ << '[' << absl::StrJoin(axes, ", ") << ']'; }
  void WriteValue(const Shape& shape) { out_ << ShapeJson(shape); }
  void WriteValue(const std::string& text) { out_ << JsonString(text); }
  void WriteValue(const Subgraph& graph) {
    GraphWriter(*graph, margin_ + "    ", out_, sink_).Write();
  }

  void WriteValue(const Scalar& scalar) {
    constexpr std::array kWidest = {DType::kI64, DType::kU64, DType::kF64, DType::kC128};
    out_ << ElementJson(scalar, kWidest[scalar.index()]);
  }

  void WriteValue(const Tensor& tensor) {
    if (tensor.size() == 0) {
      out_ << "[]";
    } else {
      WriteTensorValue(tensor, out_);
    }
  }

  void WriteOutputs() {
    std::vector<std::string> names;
    std::vector<std::string> layouts;
    std::vector<std::string> aliases;
    for (const GraphOutput& output : graph_.outputs) {
      const std::string& name = names.emplace_back(names_[output.node]);
      if (output.layout != Layout::kRowMajor) {
        layouts.push_back(name + ": " + LayoutJson(output.layout));
      }
      if (output.alias) {
        const Node& input = graph_[graph_.inputs[*output.alias].node];
        aliases.push_back(name + ": " + JsonString(input.origin.name));
      }
    }
    StartMember("outputs") << '[' << absl::StrJoin(names, ", ") << ']';
    if (!layouts.empty()) {
      StartMember("output_layouts") << '{' << absl::StrJoin(layouts, ", ") << '}';
    }
    if (!aliases.empty()) StartMember("aliases") << '{' << absl::StrJoin(aliases, ", ") << '}';
  }

  const Graph& graph_;
  const std::string margin_;
  std::ostream& out_;
  const ConstantSink& sink_;
  // As JSON.
  const std::vector<std::string> names_;
  bool list_is_empty_ = true;
};

}  // namespace

void WriteGraph(const Graph& graph, std::ostream& out, const ConstantSink& sink) {
  GraphWriter(graph, "", out, sink).Write();
  out << '\n';
}

}  // namespace smelt
