#ifndef SMELT_COMPILER_LOWERING_EFFECTS_H_
#define SMELT_COMPILER_LOWERING_EFFECTS_H_

#include <map>
#include <vector>

#include "compiler/tree/tree.h"

namespace smelt {

// What a node of a schedule and those beneath it use and change.
struct Effects {
  std::vector<ExprId> uses;
  std::vector<bool> needed;
  std::vector<int> changed_accumulators;
  std::vector<int> filled_rows;
};

class EffectsCache {
 public:
  explicit EffectsCache(const tree::Schedule& schedule) : schedule_(schedule) {}

  const Effects& Of(const tree::Node& node);

 private:
  const tree::Schedule& schedule_;
  std::map<const tree::Node*, Effects> known_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_EFFECTS_H_
