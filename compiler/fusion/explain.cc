#include "compiler/fusion/explain.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/fusion/credits.h"
#include "compiler/fusion/homes.h"
#include "compiler/kernel/traffic.h"

namespace smelt {
namespace {

Dim OperationsOf(const Graph& graph, const Node& node) {
  const TensorType& swept = Is(node.op, kCombining) ? graph[node.operands.front()].type : node.type;
  // The table's costs are for f32. A vector holds half as many f64.
  const int width = std::max(1, ByteSize(swept.dtype) / ByteSize(DType::kF32));
  return ElementCount(swept.shape) * (int64_t{Info(node.op).cost} * width);
}

KernelFacts FactsOf(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  KernelFacts facts = {kernel.nodes, BytesRead(kernel, buffers), BytesWritten(kernel, buffers)};
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    for (const int position : kernel.stages[stage].reductions) {
      const Reduction& reduction = kernel.reductions[position];
      if (!reduction.contraction || !IsFloat(reduction.element_dtype)) continue;
      Dim points = kernel.PointCount(kernel.stages[stage].axes);
      for (const StageId outer : StagesAround(kernel, stage))
        points = points * kernel.PointCount(kernel.stages[outer].axes);
      facts.multiply_adds += points;
      facts.multiplies_f64 = facts.multiplies_f64 || reduction.element_dtype == DType::kF64;
    }
  }
  return facts;
}

// A value that is stored in the form that its reader wants has that reader's name.
std::string NameByWriter(const std::string& name, const Kernel& writer) {
  return writer.nodes.empty() || std::ranges::count(writer.nodes, name) > 0 ? name
                                                                            : writer.nodes.back();
}

class FlowBuilder {
 public:
  explicit FlowBuilder(const Graph& graph) : graph_(graph), latest_(graph.size(), kNowhere) {
    for (const GraphInput& input : graph.inputs) {
      const Node& node = graph[input.node];
      latest_[input.node] = static_cast<int>(flow_.size());
      flow_.push_back({node.origin.name, "input", node.type});
    }
  }

  void AddKernel(int position, const Kernel& kernel) {
    std::map<absl::string_view, int> vertices;
    for (const NodeId id : kernel.computed) {
      const Node& node = graph_[id];
      const auto [entry, is_new] = vertices.try_emplace(node.origin.name, flow_.size());
      if (is_new) flow_.push_back({node.origin.name, node.origin.op, {}, position});
      const int vertex = entry->second;
      flow_[vertex].type = node.type;
      // Each part's kernel has such a concat, and must not go through all the parts.
      if (IsWrittenInParts(node)) {
        concats_.insert(id);
      } else if (node.op != OpKind::kDim) {
        flow_[vertex].operations += OperationsOf(graph_, node);
        for (const NodeId operand : node.operands) Connect(operand, vertex);
      }
      latest_[id] = vertex;
    }
  }

  std::vector<FlowVertex> Finish() && {
    for (const NodeId id : concats_) {
      for (const NodeId part : graph_[id].operands) Connect(part, latest_[id]);
    }
    for (const GraphOutput& output : graph_.outputs) {
      flow_.push_back({output.name, "output", graph_[output.node].type});
      Connect(output.node, static_cast<int>(flow_.size()) - 1);
    }
    for (FlowVertex& vertex : flow_) {
      std::ranges::sort(vertex.operands);
      const auto repeats = std::ranges::unique(vertex.operands);
      vertex.operands.erase(repeats.begin(), repeats.end());
    }
    return std::move(flow_);
  }

 private:
  static constexpr int kNowhere = -1;

  void Connect(NodeId operand, int vertex) {
    while (latest_[operand] == kNowhere && IsView(graph_[operand].op))
      operand = graph_[operand].operands.front();
    const int from = latest_[operand];
    if (from != kNowhere && from != vertex) flow_[vertex].operands.push_back(from);
  }

  const Graph& graph_;
  // For each node, the vertex that computed it last. A kernel that recomputes a node does so before
  // it uses it, so this is also where its value comes from.
  std::vector<int> latest_;
  std::set<NodeId> concats_;
  std::vector<FlowVertex> flow_;
};

}  // namespace

Explanation Explain(const Graph& graph, const FusedGraph& fused) {
  Explanation explanation;
  FlowBuilder flow(graph);
  std::vector<std::vector<int>> writers(fused.buffers.size());
  std::vector<std::vector<int>> readers(fused.buffers.size());
  for (int position = 0; position < std::ssize(fused.kernels); ++position) {
    const Kernel& kernel = fused.kernels[position];
    explanation.kernels.push_back(FactsOf(kernel, fused.buffers));
    flow.AddKernel(position, kernel);
    for (const int buffer : BuffersWritten(kernel)) writers[buffer].push_back(position);
    for (const int buffer : BuffersRead(kernel)) readers[buffer].push_back(position);
  }
  explanation.flow = std::move(flow).Finish();
  for (const auto& [buffer, own_name, refusal] : fused.crossings) {
    if (readers[buffer].empty()) continue;
    const std::string& name = writers[buffer].size() == 1
                                  ? NameByWriter(own_name, fused.kernels[writers[buffer][0]])
                                  : own_name;
    // One of the user's nodes may stand for several values, such as a softmax's maximum and sum.
    if (StoredValue* last = explanation.stored.empty() ? nullptr : &explanation.stored.back();
        last != nullptr && last->name == name && last->writers == writers[buffer] &&
        last->readers == readers[buffer]) {
      last->bytes += fused.buffers[buffer].bytes;
      continue;
    }
    explanation.stored.push_back({name, fused.buffers[buffer].bytes, writers[buffer],
                                  readers[buffer], refusal.reason, refusal.remedy});
  }
  return explanation;
}

}  // namespace smelt
