#include "compiler/lowering/effects.h"

#include <algorithm>
#include <utility>

#include "compiler/tree/search.h"

namespace smelt {
namespace {

void Unite(std::vector<int>& all, const std::vector<int>& more) {
  for (int one : more) {
    if (std::ranges::count(all, one) == 0) all.push_back(one);
  }
}

}  // namespace

const Effects& EffectsCache::Of(const tree::Node& node) {
  if (const auto found = known_.find(&node); found != known_.end()) return found->second;
  Effects own{.uses = UsesOf(schedule_, node)};
  if (const auto* update = node.As<tree::Update>())
    own.changed_accumulators = {update->slot.accumulator};
  if (const auto* merge = node.As<tree::Merge>())
    own.changed_accumulators = {merge->into.accumulator};
  if (const auto* move = node.As<tree::Move>()) own.changed_accumulators = {move->into.accumulator};
  if (const auto* fill = node.As<tree::Fill>()) own.filled_rows = {fill->site.buffer};
  if (const auto* copy = node.As<tree::Transposition>())
    own.filled_rows = {copy->in_scratch.buffer};
  if (const auto* write = node.As<tree::Write>()) {
    const Site& site = schedule_.kernel.stages[node.stage].stores[write->store].site;
    if (site.in_row_buffer) own.filled_rows = {site.buffer};
  }
  const bool is_conditional =
      node.As<tree::Guard>() != nullptr || node.As<tree::IfAny>() != nullptr;
  for (const tree::Node& within : node.body) {
    const Effects& more = Of(within);
    if (!is_conditional) Unite(own.uses, more.uses);
    Unite(own.changed_accumulators, more.changed_accumulators);
    Unite(own.filled_rows, more.filled_rows);
  }
  own.needed = NeededFor(schedule_.kernel.exprs, own.uses);
  return known_[&node] = std::move(own);
}

}  // namespace smelt
