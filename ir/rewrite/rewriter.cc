#include "ir/rewrite/rewriter.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "ir/shapes/inference.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

constexpr NodeId kNone = -1;
// No composite, and no first gradient, needs more for each node. Only what goes beyond counts as
// added, so a large graph may be differentiated and a small one cannot explode.
constexpr int64_t kGrowthPerNode = 32;
// Of the limit on nodes.
constexpr int64_t kMostGrowth = 16;

bool IsComputed(const Node& node) {
  return node.op != OpKind::kInput && node.op != OpKind::kConstant;
}

// The type of a node that was refused. The rest of the rule may look at any axis that it expects.
TensorType StandIn(TensorType type, const Node& refused, const NodeRefs& operands) {
  int rank = type.rank();
  for (const NodeRef operand : operands) rank = std::max(rank, operand.rank());
  if (const Shape* shape = refused.attributes.Find<Shape>(Attr::kShape))
    rank = std::max(rank, static_cast<int>(shape->size()));
  type.shape.resize(rank, 1);
  return type;
}

}  // namespace

absl::StatusOr<Graph> Rewriter::Run(Rule rule) {
  graph_ = {source_.name,         source_.source,  source_.metadata, {},
            source_.inputs,       source_.outputs, source_.guards,   source_.limits,
            source_.typical_sizes};
  graph_.nodes.reserve(source_.nodes.size());
  images_.assign(source_.size(), kNone);
  const std::vector<bool> wanted = LiveNodes(source_);
  for (current_ = 0; current_ < source_.size(); ++current_) {
    if (!wanted[current_]) continue;
    earned_ += kGrowthPerNode * Weight(source_[current_]);
    NodeRefs operands;
    for (const NodeId operand : source_[current_].operands) operands.push_back(Image(operand));
    images_[current_] = rule(current_, operands).id();
    SMELT_RETURN_IF_ERROR(status_);
  }
  RenumberPorts(images_, graph_);
  const std::vector<bool> live = LiveNodes(graph_);
  HandDownNames(live);
  KeepOnly(live, graph_);
  return std::move(graph_);
}

NodeRef Rewriter::Add(Op op, const NodeRefs& operands, Attributes attributes) {
  Node node{op, {}, std::move(attributes)};
  for (const NodeRef operand : operands) node.operands.push_back(operand.id());
  const absl::Status inferred = InferType(graph_, node, nullptr);
  Fail(inferred.ok() ? CheckSizes(node.type) : inferred);
  if (!inferred.ok()) return AddInput(StandIn(source_[current_].type, node, operands));
  if (equal_nodes_ == EqualNodes::kShare) return FindOrAppend(std::move(node));
  return Append(std::move(node));
}

NodeRef Rewriter::AddInput(TensorType type) {
  Fail(CheckSizes(type));
  return Append({OpKind::kInput, {}, {}, std::move(type)});
}

NodeRef Rewriter::Copy(const NodeRefs& operands) {
  const Node& node = source_[current_];
  return node.op == OpKind::kInput ? AddInput(node.type) : Add(node.op, operands, node.attributes);
}

NodeRef Rewriter::Distinct(NodeRef result) {
  if (result.id() == graph_.size() - 1 && makers_.back() == current_) return result;
  return Add(OpKind::kBroadcastTo, {result}, {{Attr::kShape, result.shape()}});
}

void Rewriter::Fail(const absl::Status& status) {
  if (status.ok()) return;
  status_.Update(WithContext(Describe(source_.source, source_[current_].origin), status));
}

void Rewriter::Spend(int64_t nodes) {
  if (has_failed()) return;
  spent_ += nodes;
  const Limits& limits = source_.limits;
  Fail(CheckLimit(limits, &Limits::added_nodes, spent_ - earned_, "expanding the graph"));
  Fail(CheckLimit(limits, &Limits::nodes, (spent_ - limits.added_nodes) / kMostGrowth,
                  "expanding the graph"));
}

NodeRef Rewriter::Append(Node node) {
  const Origin& origin = source_[current_].origin;
  node.origin = {origin.name, origin.line, origin.op};
  Spend(Weight(node));
  graph_.nodes.push_back(std::move(node));
  makers_.push_back(current_);
  return {*this, graph_.size() - 1};
}

NodeRef Rewriter::FindOrAppend(Node node) {
  const size_t hash = absl::HashOf(node.op, node.operands, node.attributes.Hash());
  for (auto [entry, end] = shareable_.equal_range(hash); entry != end; ++entry) {
    const Node& other = graph_[entry->second];
    if (other.op == node.op && other.operands == node.operands &&
        other.attributes == node.attributes) {
      return {*this, entry->second};
    }
  }
  shareable_.emplace(hash, graph_.size());
  return Append(std::move(node));
}

// A node's heir is the last live node made for it, or else the node that stands for it, or else the
// heir of a user, into which it must have been folded.
void Rewriter::HandDownNames(const std::vector<bool>& live) {
  std::vector<NodeId> heirs(source_.size(), kNone);
  // A name stands in one place only, however many of its nodes vanished.
  HashSet<absl::string_view> placed = {""};
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (!live[id] || !IsComputed(graph_[id])) continue;
    heirs[makers_[id]] = id;
    placed.insert(graph_[id].origin.name);
  }
  for (NodeId id = source_.size() - 1; id >= 0; --id) {
    const Node& node = source_[id];
    const NodeId image = images_[id];
    if (image == kNone || !IsComputed(node)) continue;
    const bool survives = heirs[id] != kNone && makers_[heirs[id]] == id;
    if (!survives && live[image] && IsComputed(graph_[image])) heirs[id] = image;
    if (heirs[id] == kNone) continue;
    Origin& heir = graph_.nodes[heirs[id]].origin;
    if (placed.insert(node.origin.name).second) heir.absorbed.push_back(node.origin.name);
    heir.absorbed.insert(heir.absorbed.end(), node.origin.absorbed.begin(),
                         node.origin.absorbed.end());
    // These can do without their operands' values, which then are not computed at all.
    if (node.op == OpKind::kGrad || node.op == OpKind::kReduceGrad || node.op == OpKind::kDim) {
      continue;
    }
    for (const NodeId operand : node.operands) {
      if (heirs[operand] == kNone) heirs[operand] = heirs[id];
    }
  }
}

}  // namespace smelt
