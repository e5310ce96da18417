// Ways to find the nodes of a tree, and what they use.

#ifndef SMELT_COMPILER_TREE_SEARCH_H_
#define SMELT_COMPILER_TREE_SEARCH_H_

#include <vector>

#include "compiler/kernel/products.h"
#include "compiler/tree/tree.h"

namespace smelt::tree {

// Each node with a T as its action, before those beneath it.
template <typename T, typename Nodes>
auto AllOf(Nodes& body) -> std::vector<decltype(&body.front())> {
  std::vector<decltype(&body.front())> found;
  for (auto& node : body) {
    if (std::holds_alternative<T>(node.action)) found.push_back(&node);
    for (auto* within : AllOf<T>(node.body)) found.push_back(within);
  }
  return found;
}

// These look at the first phase.
// The node that holds all of a stage other than the root.
Node& NodeOf(Schedule& schedule, StageId stage);
// The first of a stage's Pieces with that cut.
Node& PiecesOf(Schedule& schedule, StageId stage, Cut cut);
// The loop over a product's panels that does its sums.
Node& PanelsOf(Schedule& schedule, const Product& product);
// A stage's loops over its own axes, outermost first. A tile repeats some.
std::vector<Node*> LoopsOf(Schedule& schedule, StageId stage);
// What a stage does at each of its points.
Body& BodyOf(Schedule& schedule, StageId stage);
// In one full step of a stage, without those of the stages around it.
int LanesOf(const Schedule& schedule, StageId stage);
// Those of the stages around it.
int LanesAround(const Schedule& schedule, StageId stage);

// Whether StoreBlocks has made the first phase.
bool StoresBlocks(const Schedule& schedule);

// The slots that the node itself names. One that it writes comes first.
std::vector<Slot*> SlotsOf(Node& node);

// That of the load which reads what it leaves in scratch. Where it is false, nothing is copied.
std::optional<ExprId> GuardOf(const Kernel& kernel, const Transposition& copy);

// The expressions that the node itself names.
std::vector<ExprId> UsesOf(const Schedule& schedule, const Node& node);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_SEARCH_H_
