// What a CPU's schedules can do, so that the hunt can show that it has tried each thing, alone and
// beside each other.

#ifndef SMELT_TESTS_COMPILER_HUNT_SCHEDULE_FEATURES_H_
#define SMELT_TESTS_COMPILER_HUNT_SCHEDULE_FEATURES_H_

#include <bitset>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "compiler/schedule_hook.h"
#include "ir/types/signature.h"

namespace smelt {

// Those that cut something count only where it has several pieces.
enum class Feature : uint8_t {
  kLanesAlong,
  kLanesAcross,
  kFlatAxis,
  kPatch,
  kStaticTail,
  kMaskedTail,
  kBlocks,
  kTiles,
  kChunks,
  kColumnReduction,
  kStrips,
  kTransposedLoad,
  kTransposedStore,
  kRowBuffer,
  kUncachedStore,
  kPrefetch,
  kLimitedVariant,
  kIndexedLoad,
  kGuardedLoad,
  kInPlace,
  kStrandsInTurn,
  kSheaves,
  // Of kernels with products.
  kPanels,
  kPackedConstant,
  kPackedSide,
  kTransposedSide,
  kBundles,
  kStripsOfProduct,
  kChunksOfProduct,
  kSkippedBand,
};
inline constexpr int kFeatureCount = static_cast<int>(Feature::kSkippedBand) + 1;

using Features = std::bitset<kFeatureCount>;

absl::string_view Name(Feature feature);

// Of the variant that a run with these sizes and strides takes.
Features FeaturesOf(const std::vector<tree::Schedule>& variants, const SymbolValues& symbols);

// Whether one schedule can have both.
bool CanMeet(Feature a, Feature b);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_SCHEDULE_FEATURES_H_
