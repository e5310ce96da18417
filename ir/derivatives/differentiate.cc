#include "ir/derivatives/differentiate.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/derivatives/merge_windows.h"
#include "ir/derivatives/reduce_grad.h"
#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/types/status.h"

namespace smelt {
namespace formula {
namespace {

using NodeSet = std::set<NodeId>;
using Adjoints = std::map<NodeId, NodeRef>;

bool PassesGradient(const Node& node) {
  return (IsFloat(node.type.dtype) || IsComplex(node.type.dtype)) &&
         node.op != OpKind::kStopGradient && node.op != OpKind::kDim;
}

bool IsPlainMean(NodeRef x) { return x.op() == ReduceKind::kMean && x.operands().size() == 1; }

// One backward pass, from the last node to the first.
class BackwardPass {
 public:
  // `targets` are the variables of this pass; `variables` those of every pass.
  BackwardPass(Rewriter& rewriter, NodeSet targets, const NodeSet& variables)
      : rewriter_(rewriter),
        targets_(std::move(targets)),
        variables_(variables),
        active_(targets_),
        first_of_pass_(rewriter.graph().size()) {}

  // The adjoints of the targets that y depends on.
  Adjoints Run(NodeRef y, NodeRef dy) {
    Adjoints found;
    if (targets_.empty()) return found;
    FindActiveNodes(y);
    if (active_.contains(y.id())) Accumulate(y, dy);
    while (!pending_.empty() && !rewriter_.has_failed()) {
      const auto [id, adjoint] = *pending_.rbegin();
      pending_.erase(id);
      if (targets_.contains(id)) found.emplace(id, adjoint);
      Propagate({rewriter_, id}, adjoint);
    }
    return found;
  }

 private:
  bool FeedsOnActive(const Node& node) const {
    return PassesGradient(node) &&
           std::ranges::any_of(node.operands, [&](NodeId id) { return active_.contains(id); });
  }

  // Marks the nodes that lie between a target and y. It visits no more than y's ancestors.
  void FindActiveNodes(NodeRef y) {
    const Graph& graph = rewriter_.graph();
    NodeSet ancestors = {y.id()};
    for (std::vector<NodeId> stack = {y.id()}; !stack.empty();) {
      const Node& node = graph[stack.back()];
      stack.pop_back();
      if (!PassesGradient(node)) continue;
      for (const NodeId id : node.operands) {
        if (id > *targets_.begin() && ancestors.insert(id).second) stack.push_back(id);
      }
    }
    // Many gradients may search a large graph each, and add nothing to it.
    constexpr int64_t kVisitsPerNode = 16;
    rewriter_.Spend(std::ssize(ancestors) / kVisitsPerNode);
    for (const NodeId id : ancestors) {
      if (FeedsOnActive(graph[id])) active_.insert(id);
    }
  }

  void Accumulate(NodeRef node, NodeRef gradient) {
    const auto [entry, is_first] = pending_.emplace(node.id(), gradient);
    if (!is_first) entry->second = entry->second + gradient;
  }

  void Propagate(NodeRef node, NodeRef adjoint) {
    if (!FeedsOnActive(node.node())) return;
    const NodeId first_of_formula = rewriter_.graph().size();
    if (const std::optional<NodeRef> formula = FormulaFor(node))
      return PropagateThroughFormula(*formula, first_of_formula, adjoint);
    if (node.op() == OpKind::kConcat) return PropagateToParts(node, adjoint);
    if (PropagateAsVariance(node, adjoint)) return;
    const NodeRefs operands = node.operands();
    // x * x is common enough to spare it the second product and the sum.
    const bool is_square = node.op() == ElementOp::kMul && operands[0] == operands[1];
    if (is_square) adjoint = adjoint * 2;
    for (int position = is_square ? 1 : 0; position < operands.size(); ++position) {
      if (!active_.contains(operands[position].id())) continue;
      if (const auto gradient = Through({node, adjoint, position, first_of_pass_})) {
        Accumulate(operands[position], *gradient);
      }
    }
  }

  // New nodes that give the same value, where the pass goes through those in its place.
  std::optional<NodeRef> FormulaFor(NodeRef node) const {
    if (node.op() != OpKind::kReduceGrad)
      return node.id() < first_of_pass_ ? AsOneWindow(node, variables_) : std::nullopt;
    const Attributes attributes = node.node().attributes;
    return ReduceGradient(node.operands(), attributes);
  }

  // The formula's nodes are the last of the graph, from `first` on, so the pass goes through them
  // next.
  void PropagateThroughFormula(NodeRef result, NodeId first, NodeRef adjoint) {
    for (NodeId id = first; id < rewriter_.graph().size(); ++id) {
      if (FeedsOnActive(rewriter_.graph()[id])) active_.insert(id);
    }
    if (active_.contains(result.id())) Accumulate(result, adjoint);
  }

  void PropagateToParts(NodeRef concat, NodeRef adjoint) {
    const auto axis = concat.attribute<int64_t>(Attr::kAxis);
    const NodeRef whole = BroadcastTo(adjoint, concat.shape());
    Dim start = 0;
    for (const NodeRef part : concat.operands()) {
      const Dim length = part.shape()[axis];
      if (active_.contains(part.id())) Accumulate(part, Slice(whole, axis, start, length));
      start += length;
    }
  }

  // mean((x - mean(x))^2) has no slope by the inner mean, since centred values sum to zero. Going
  // straight to x saves a reduction that would have to wait for all the others of its row.
  bool PropagateAsVariance(NodeRef node, NodeRef adjoint) {
    if (!IsPlainMean(node) || IsComplex(node.dtype())) return false;
    const NodeRef square = node.operand(0);
    if (square.op() != ElementOp::kMul || square.operand(0) != square.operand(1)) return false;
    const NodeRef centred = square.operand(0);
    if (centred.op() != ElementOp::kSub) return false;
    const NodeRef x = centred.operand(0);
    const NodeRef mean = centred.operand(1);
    if (!IsPlainMean(mean) || mean.operand(0) != x || !mean.attribute<bool>(Attr::kKeepDims) ||
        mean.attribute<Axes>(Attr::kAxes) != node.attribute<Axes>(Attr::kAxes)) {
      return false;
    }
    for (const NodeRef skipped : {square, centred, mean}) {
      if (variables_.contains(skipped.id())) return false;
    }
    const NodeRef slope = ThroughReduction({node, adjoint, 0, first_of_pass_}) * 2;
    Accumulate(x, slope * Widen(centred));
    return true;
  }

  std::optional<NodeRef> Through(const Edge& edge) {
    switch (edge.node.op().kind()) {
      case OpKind::kElementwise:
        return ThroughElementwise(edge);
      case OpKind::kReduce:
        if (edge.node.op() != ReduceKind::kCustom) return ThroughReduction(edge);
        rewriter_.Fail(UserError("y depends on x through ", Describe("", edge.node.node().origin),
                                 ", which has no gradient; put \"stop_gradient\" after it"));
        break;
      case OpKind::kReshape:
        return ThroughReshape(edge);
      case OpKind::kTranspose:
        return ThroughTranspose(edge);
      case OpKind::kBroadcastTo:
        return SumToOperand(edge, edge.adjoint, edge.node.shape());
      case OpKind::kSlice:
        return ThroughSlice(edge);
      case OpKind::kGather:
        return ThroughGather(edge);
      case OpKind::kTakeAlongAxis:
        return ThroughTakeAlongAxis(edge);
      case OpKind::kScatter:
        return ThroughScatter(edge);
      case OpKind::kPad:
        return ThroughPad(edge);
      case OpKind::kWindow:
        return ThroughWindow(edge);
      case OpKind::kShear:
        return ThroughShear(edge);
      case OpKind::kScan:
        return ThroughScan(edge);
      case OpKind::kSort:
        return ThroughSort(edge);
      case OpKind::kInput:
      case OpKind::kConstant:
      case OpKind::kIota:
      case OpKind::kDim:
      case OpKind::kComposite:
      case OpKind::kConcat:
      case OpKind::kGrad:
      case OpKind::kReduceGrad:
      case OpKind::kStopGradient:
        rewriter_.Fail(Bug("no derivative rule for ", Name(edge.node.op())));
    }
    return std::nullopt;
  }

  Rewriter& rewriter_;
  const NodeSet targets_;
  const NodeSet& variables_;
  NodeSet active_;
  const NodeId first_of_pass_;
  Adjoints pending_;
};

class Differentiator {
 public:
  explicit Differentiator(const Graph& graph) : graph_(graph), rewriter_(graph) {
    for (const Node& node : graph.nodes) {
      if (node.op != OpKind::kGrad) continue;
      passes_[KeyOf(node)].targets.push_back(node.operands[1]);
      source_variables_.insert(node.operands[1]);
    }
  }

  absl::StatusOr<Graph> Run() {
    return rewriter_.Run([&](NodeId id, const NodeRefs& operands) {
      const Node& node = graph_[id];
      const NodeRef image =
          node.op == OpKind::kGrad ? Gradient(node, operands) : rewriter_.Copy(operands);
      if (source_variables_.contains(id)) variables_.insert(image.id());
      return image;
    });
  }

 private:
  struct Pass {
    // Nodes of the source.
    std::vector<NodeId> targets;
    std::optional<Adjoints> adjoints;
  };

  static std::pair<NodeId, NodeId> KeyOf(const Node& grad) {
    return {grad.operands[0], grad.operands.size() > 2 ? grad.operands[2] : -1};
  }

  NodeRef Gradient(const Node& node, const NodeRefs& operands) {
    Pass& pass = passes_[KeyOf(node)];
    const NodeRef y = operands[0];
    const NodeRef x = operands[1];
    if (!pass.adjoints) {
      // y cannot depend on a target that is dead or still to come.
      NodeSet targets;
      for (const NodeId target : pass.targets) {
        if (rewriter_.HasImage(target)) targets.insert(rewriter_.Image(target).id());
      }
      const NodeRef dy = operands.size() > 2 ? operands[2] : Number(y, 1);
      pass.adjoints = BackwardPass(rewriter_, std::move(targets), variables_).Run(y, Widen(dy));
    }
    const auto found = pass.adjoints->find(x.id());
    const NodeRef gradient =
        found == pass.adjoints->end() ? Number(x, 0) : CastTo(found->second, x.dtype());
    // Always a new node: the adjoint may serve other gradients, and this one may be a variable.
    return rewriter_.Add(OpKind::kBroadcastTo, {gradient}, {{Attr::kShape, x.shape()}});
  }

  const Graph& graph_;
  Rewriter rewriter_;
  std::map<std::pair<NodeId, NodeId>, Pass> passes_;
  NodeSet source_variables_;
  NodeSet variables_;
};

}  // namespace
}  // namespace formula

absl::StatusOr<Graph> Differentiate(const Graph& graph) {
  return formula::Differentiator(graph).Run();
}

}  // namespace smelt
