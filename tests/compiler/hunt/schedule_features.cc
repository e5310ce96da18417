#include "tests/compiler/hunt/schedule_features.h"

#include <algorithm>
#include <array>

#include "compiler/schedule/schedule.h"

namespace smelt {
namespace {

using enum Feature;

constexpr std::array<absl::string_view, kFeatureCount> kNames = {
    "lanes along",     "lanes across",    "flat axis",       "register tile",    "static tail",
    "masked tail",     "blocks",          "tiles",           "chunks",           "column reduction",
    "strips",          "packed constant", "transposed load", "transposed store", "row buffer",
    "streaming store", "prefetch",        "limited variant", "indexed load",     "guarded load",
    "in place"};

class FeatureFinder {
 public:
  FeatureFinder(const Schedule& schedule, const SymbolValues& symbols)
      : schedule_(schedule), kernel_(schedule.kernel), symbols_(symbols) {}

  Features Find() && {
    if (ValueOf(kernel_.PointCount(kernel_.root().axes)) == 0) return {};
    size_t transpositions = 0;
    for (StageId id = 0; id < std::ssize(kernel_.stages); ++id) {
      LookAtLanes(id);
      LookAtMemory(schedule_.stages[id]);
      transpositions += schedule_.stages[id].transpositions.size();
    }
    const bool is_cut = schedule_.chunks && ValueOf(schedule_.chunks->count) > 1;
    Note(schedule_.strips ? kStrips : kChunks, is_cut);
    Note(kColumnReduction, kernel_.HasColumnReductions());
    Note(kPackedConstant, schedule_.PacksConstants());
    Note(kRowBuffer, kernel_.row_buffers.size() > transpositions);
    Note(kLimitedVariant, schedule_.condition != 1);
    Note(kInPlace, kernel_.updates_in_place);
    for (const Expr& expr : kernel_.exprs) {
      Note(kIndexedLoad, expr.is_load() && !expr.position.loaded.empty());
      Note(kGuardedLoad, expr.is_load() && !expr.operands.empty());
    }
    return features_;
  }

 private:
  int64_t ValueOf(const Dim& dim) const { return symbols_.Evaluate(dim).value(); }
  void Note(Feature feature, bool is_there) {
    if (is_there) features_.set(static_cast<size_t>(feature));
  }

  void LookAtLanes(StageId id) {
    const StageSchedule& own = schedule_.stages[id];
    const bool is_leaf = kernel_.stages[id].children.empty();
    Note(is_leaf ? kLanesAlong : kLanesAcross, own.width > 1);
    Note(kFlatAxis, own.flat);
    Note(kRegisterTile, id != kRoot && !is_leaf && own.width > 1 && schedule_.Lanes(kRoot) > 1);
    const std::vector<AxisId> axes = schedule_.LoopAxes(id);
    if (axes.empty()) return;
    const Dim& extent = kernel_.extents[axes.back()];
    Note(extent.is_constant() ? kStaticTail : kMaskedTail, ValueOf(extent) % own.width != 0);
    Note(kTiles, own.tile > 0 && ValueOf(extent) > own.tile);
    for (size_t level = 0; level < own.block.size(); ++level) {
      const std::optional<Dim>& block = own.block[level];
      Note(kBlocks, block && !kernel_.stages[id].reductions.empty() &&
                        ValueOf(*block) < ValueOf(kernel_.extents[axes[level]]));
    }
  }

  void LookAtMemory(const StageSchedule& stage) {
    for (const Transposition& one : stage.transpositions)
      Note(one.is_store ? kTransposedStore : kTransposedLoad, true);
    for (const Streaming& one : stage.streamings) Note(kStreamingStore, ValueOf(one.condition) > 0);
    Note(kPrefetch, !stage.prefetches.empty());
  }

  const Schedule& schedule_;
  const Kernel& kernel_;
  const SymbolValues& symbols_;
  Features features_;
};

struct Exclusion {
  std::vector<Feature> these;
  std::vector<Feature> those;
};

// The hunt fails if one of these pairs does meet, so the list cannot go stale.
std::vector<Exclusion> Exclusions() {
  return {
      // Strips take the place of chunks and of tiles, in a kernel with one sweep and no columns.
      {{kStrips, kPackedConstant}, {kChunks, kTiles, kColumnReduction, kRowBuffer}},
      // Each of these needs the root to have lanes, so that no leaf within it can.
      {{kPackedConstant, kTransposedStore}, {kLanesAlong, kFlatAxis}},
      // The root has no lanes beside a column reduction, and under its lanes there is no tile.
      {{kRegisterTile, kTransposedStore}, {kColumnReduction, kTiles}},
      // A sweep that the root transposes for is not cut.
      {{kTransposedStore}, {kChunks}},
      // A packed constant has a fixed length.
      {{kPackedConstant}, {kLimitedVariant}},
  };
}

}  // namespace

absl::string_view Name(Feature feature) { return kNames[static_cast<size_t>(feature)]; }

Features FeaturesOf(const std::vector<Schedule>& variants, const SymbolValues& symbols) {
  const auto applies = [&](const Schedule& one) {
    return symbols.Evaluate(one.condition).value() > 0;
  };
  return FeatureFinder(*std::ranges::find_if(variants, applies), symbols).Find();
}

bool CanMeet(Feature a, Feature b) {
  static const std::vector<Exclusion> exclusions = Exclusions();
  return std::ranges::none_of(exclusions, [&](const Exclusion& exclusion) {
    const auto parts = [&](Feature one, Feature other) {
      return std::ranges::count(exclusion.these, one) > 0 &&
             std::ranges::count(exclusion.those, other) > 0;
    };
    return parts(a, b) || parts(b, a);
  });
}

}  // namespace smelt
