#include "compiler/precompute.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/machine.h"
#include "ir/rewrite/rewriter.h"
#include "runtime/context.h"
#include "runtime/equal_constants.h"
#include "runtime/program.h"

namespace smelt {
namespace {

// Of a node that depends only on constants.
struct Fixed {
  // Of the constants below it. One on two paths counts twice.
  double source_bytes = 0;
  bool is_costly = false;
  bool is_worth_keeping = false;
};

bool MergesAxes(const Graph& graph, const Node& node) {
  const auto long_axes = [](const Node& own) {
    return own.type.rank() - std::ranges::count(own.type.shape, Dim(1));
  };
  const Node& operand = graph[node.operands.front()];
  return node.op == OpKind::kReshape && operand.op != OpKind::kConstant &&
         long_axes(node) < long_axes(operand);
}

bool HasFixedSizes(const Node& node) {
  const auto is_fixed = [](const Attributes::Entry& entry) {
    if (const auto* shape = std::get_if<Shape>(&entry.second))
      return std::ranges::all_of(*shape, &Dim::is_constant);
    const auto* dim = std::get_if<Dim>(&entry.second);
    return dim == nullptr || dim->is_constant();
  };
  return node.op != OpKind::kInput && ByteSize(node.type).is_constant() &&
         std::ranges::all_of(node.attributes.entries(), is_fixed);
}

std::vector<std::optional<Fixed>> FindFixed(const Graph& graph) {
  std::vector<std::optional<Fixed>> all(graph.size());
  double elements_left = tuning::kPrecomputedElements;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!HasFixedSizes(node) ||
        !std::ranges::all_of(node.operands, [&](NodeId own) { return all[own].has_value(); }))
      continue;
    const auto bytes = static_cast<double>(*ByteSize(node.type).constant());
    const double elements = bytes / ByteSize(node.type.dtype);
    if (node.op == OpKind::kConstant) {
      all[id] = {bytes};
      elements_left += elements * tuning::kPrecomputedPerConstant;
      continue;
    }
    const bool combines = Is(node.op, kCombining) || node.op.kind() == OpKind::kScan;
    Fixed own{.is_costly = Is(node.op, kApproximated) || combines};
    for (NodeId operand : node.operands) {
      own.source_bytes += all[operand]->source_bytes;
      own.is_costly |= all[operand]->is_costly;
    }
    const bool computes =
        !node.operands.empty() &&
        ((node.op != OpKind::kSlice && !IsView(node.op)) || MergesAxes(graph, node));
    own.is_worth_keeping =
        computes && bytes > 0 &&
        bytes <= (own.is_costly ? std::max(2 * own.source_bytes, tuning::kMostTableBytes)
                                : own.source_bytes);
    // A reduction that ran both now and later could have two orders.
    if (elements > elements_left || (combines && !own.is_worth_keeping)) continue;
    elements_left -= elements;
    all[id] = own;
  }
  return all;
}

// Those that are worth keeping, and that a run would otherwise need.
std::vector<NodeId> ChooseNodes(const Graph& graph) {
  const std::vector<std::optional<Fixed>> fixed = FindFixed(graph);
  std::vector<bool> is_needed(graph.size());
  for (const GraphOutput& output : graph.outputs) is_needed[output.node] = true;
  std::vector<NodeId> chosen;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    if (fixed[id] && fixed[id]->is_worth_keeping) {
      chosen.push_back(id);
      continue;
    }
    for (NodeId operand : graph[id].operands) is_needed[operand] = true;
  }
  return chosen;
}

// If only reshapes and transposes lie between the node and a constant. It has no result yet.
std::optional<Reordering> AsReordering(const Graph& graph, NodeId id) {
  std::vector<Panels> steps;
  for (; graph[id].op != OpKind::kConstant; id = graph[id].operands.front()) {
    if (graph[id].op == OpKind::kReshape) continue;
    if (graph[id].op != OpKind::kTranspose) return std::nullopt;
    const TensorType& type = graph[graph[id].operands.front()].type;
    if (type.rank() == 0) continue;
    const Extents shape = SymbolValues().Evaluate(type.shape).value();
    const Extents strides = DenseStrides(type.dtype, shape);
    Panels& step = *steps.emplace(steps.begin());
    for (const int64_t axis : graph[id].attributes.Get<Axes>(Attr::kPerm)) {
      step.shape.push_back(shape[axis]);
      step.strides.push_back(strides[axis]);
    }
  }
  return Reordering{graph[id].attributes.Get<Tensor>(Attr::kValue), std::move(steps)};
}

Graph WithOutputs(Graph graph, const std::vector<NodeId>& nodes) {
  graph.inputs.clear();
  graph.guards.clear();
  graph.outputs.clear();
  for (NodeId id : nodes) graph.outputs.push_back({absl::StrCat(id), id});
  KeepOnly(LiveNodes(graph), graph);
  return graph;
}

// That needs no compiled code.
absl::StatusOr<Tensor> Reordered(const Reordering& reordering, const TensorType& type,
                                 int threads) {
  Tensor value = reordering.source;
  for (const Panels& step : reordering.steps) {
    SMELT_ASSIGN_OR_RETURN(value, Pack(value, step, threads));
  }
  SMELT_ASSIGN_OR_RETURN(value.shape, SymbolValues().Evaluate(type.shape));
  SetDenseStrides(Layout::kRowMajor, value);
  return value;
}

// No tensors if they are better left to the run.
absl::StatusOr<std::vector<Tensor>> ComputeOutputs(Plan plan, Allowance& allowance,
                                                   const Interrupter& interrupter) {
  SMELT_ASSIGN_OR_RETURN(const int64_t temporary_bytes, TempBytes(plan, {}, 1));
  SMELT_ASSIGN_OR_RETURN(const std::shared_ptr<const Program> program,
                         Program::Load(std::move(plan)));
  if (!allowance.Spend(temporary_bytes, "").ok() || !program->CheckCpu().ok())
    return std::vector<Tensor>();
  SMELT_ASSIGN_OR_RETURN(const std::unique_ptr<Context> context,
                         Context::Create(program, {.threads = 1}));
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> values, program->AllocateOutputs({}));
  RunOptions options;
  options.interruption = {
      .is_cancelled =
          [](void* own) { return static_cast<Interrupter*>(own)->Check().ok() ? 0 : 1; },
      .cancel_state = const_cast<Interrupter*>(&interrupter)};
  const absl::Status status =
      context->Run({}, std::vector<TensorView>(values.begin(), values.end()), options);
  SMELT_RETURN_IF_ERROR(interrupter.Check());
  // A bad index is for the run to report.
  if (absl::IsInvalidArgument(status)) return std::vector<Tensor>();
  SMELT_RETURN_IF_ERROR(status);
  return values;
}

}  // namespace

absl::StatusOr<Precomputed> Precompute(Graph graph,
                                       absl::FunctionRef<absl::StatusOr<Plan>(Graph)> compile,
                                       int threads, const Interrupter& interrupter) {
  const std::vector<NodeId> nodes = ChooseNodes(graph);
  Allowance allowance(graph.limits, &Limits::constant_bytes);
  for (NodeId id : nodes) {
    if (!allowance.Spend(*ByteSize(graph[id].type).constant(), "").ok())
      return Precomputed{std::move(graph)};
  }

  Precomputed result;
  std::map<NodeId, Tensor> known;
  std::vector<NodeId> to_compute;
  for (const NodeId id : nodes) {
    std::optional<Reordering> reordering = AsReordering(graph, id);
    if (!reordering) {
      to_compute.push_back(id);
      continue;
    }
    SMELT_ASSIGN_OR_RETURN(const Tensor value, Reordered(*reordering, graph[id].type, threads));
    reordering->result = known[id] = ShareIfEqual(value);
    result.reorderings.push_back(*std::move(reordering));
  }
  if (!to_compute.empty()) {
    SMELT_ASSIGN_OR_RETURN(Plan plan, compile(WithOutputs(graph, to_compute)));
    SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                           ComputeOutputs(std::move(plan), allowance, interrupter));
    for (size_t i = 0; i < values.size(); ++i) known[to_compute[i]] = ShareIfEqual(values[i]);
  }
  if (known.empty()) return Precomputed{std::move(graph)};

  Rewriter rewriter(graph);
  const auto replace = [&](NodeId id, const NodeRefs& operands) {
    const auto value = known.find(id);
    return value == known.end()
               ? rewriter.Copy(operands)
               : rewriter.Add(OpKind::kConstant, {}, {{Attr::kValue, value->second}});
  };
  SMELT_ASSIGN_OR_RETURN(result.graph, rewriter.Run(replace));
  return result;
}

}  // namespace smelt
