#include "compiler/tree/search.h"

#include <algorithm>
#include <map>

namespace smelt::tree {
namespace {

Node* FirstOfStage(Body& body, StageId stage) {
  for (Node& node : body) {
    if (node.stage == stage) return &node;
    if (Node* within = FirstOfStage(node.body, stage)) return within;
  }
  return nullptr;
}

bool IsLoopOf(const Schedule& schedule, StageId stage, const Node& steps) {
  return steps.stage == stage &&
         std::ranges::count(schedule.kernel.stages[stage].axes, steps.As<Steps>()->axis) > 0;
}

}  // namespace

Node& NodeOf(Schedule& schedule, StageId stage) {
  return *FirstOfStage(schedule.phases.front().body, stage);
}

Node& PiecesOf(Schedule& schedule, StageId stage, Cut cut) {
  const std::vector<Node*> all = AllOf<Pieces>(schedule.phases.front().body);
  return **std::ranges::find_if(all, [&](const Node* node) {
    return node->stage == stage && node->As<Pieces>()->cut == cut;
  });
}

Node& PanelsOf(Schedule& schedule, const Product& product) {
  const std::vector<Node*> all = AllOf<Steps>(PiecesOf(schedule, product.sum, Cut::kBand).body);
  return **std::ranges::find_if(all, [&](const Node* node) {
    return node->As<Steps>()->axis == product.columns && !AllOf<Update>(node->body).empty();
  });
}

std::vector<Node*> LoopsOf(Schedule& schedule, StageId stage) {
  std::vector<Node*> loops = AllOf<Steps>(schedule.phases.front().body);
  std::erase_if(loops, [&](const Node* node) { return !IsLoopOf(schedule, stage, *node); });
  return loops;
}

Body& BodyOf(Schedule& schedule, StageId stage) {
  const std::vector<Node*> loops = LoopsOf(schedule, stage);
  return loops.empty() ? schedule.phases.front().body : loops.back()->body;
}

int LanesOf(const Schedule& schedule, StageId stage) {
  std::map<AxisId, int> widths;
  for (const Node* node : AllOf<Steps>(schedule.phases.front().body)) {
    if (IsLoopOf(schedule, stage, *node))
      widths[node->As<Steps>()->axis] = node->As<Steps>()->width;
  }
  int lanes = 1;
  for (const auto& [axis, width] : widths) lanes *= width;
  return lanes;
}

int LanesAround(const Schedule& schedule, StageId stage) {
  int lanes = 1;
  for (StageId outer : StagesAround(schedule.kernel, stage)) lanes *= LanesOf(schedule, outer);
  return lanes;
}

bool StoresBlocks(const Schedule& schedule) {
  return std::ranges::any_of(AllOf<Clear>(schedule.phases.front().body), [&](const Node* node) {
    const Accumulator& cleared = schedule.accumulators[node->As<Clear>()->slot.accumulator];
    return cleared.place == Accumulator::Place::kPartials &&
           cleared.level == Accumulator::Level::kBlock;
  });
}

std::vector<Slot*> SlotsOf(Node& node) {
  if (auto* clear = node.As<Clear>()) return {&clear->slot};
  if (auto* update = node.As<Update>()) return {&update->slot};
  if (auto* merge = node.As<Merge>()) return {&merge->into, &merge->from};
  if (auto* move = node.As<Move>()) return {&move->into, &move->from};
  if (auto* finish = node.As<Finish>()) return {&finish->slot};
  return {};
}

std::optional<ExprId> GuardOf(const Kernel& kernel, const Transposition& copy) {
  for (const Expr& load : kernel.exprs) {
    if (!copy.is_store && load.kind == Expr::Kind::kLoadRow &&
        load.target == copy.in_scratch.buffer && !load.operands.empty())
      return load.operands.front();
  }
  return std::nullopt;
}

std::vector<ExprId> UsesOf(const Schedule& schedule, const Node& node) {
  std::vector<ExprId> uses;
  if (const auto* update = node.As<Update>()) {
    for (int id : schedule.accumulators[update->slot.accumulator].reductions)
      AddUses(schedule.kernel.reductions[id], uses);
  }
  if (const auto* write = node.As<Write>())
    AddUses(schedule.kernel.stages[node.stage].stores[write->store], uses);
  if (const auto* fill = node.As<Fill>()) uses.push_back(fill->value);
  if (const auto* copy = node.As<Transposition>()) {
    if (const std::optional<ExprId> guard = GuardOf(schedule.kernel, *copy)) uses.push_back(*guard);
  }
  return uses;
}

}  // namespace smelt::tree
