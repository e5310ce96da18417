#include "tests/compiler/hunt/schedule_features.h"

#include <algorithm>
#include <array>

#include "compiler/tree/search.h"

namespace smelt {
namespace {

using enum Feature;

constexpr std::array<absl::string_view, kFeatureCount> kNames = {
    "lanes along",      "lanes across",     "flat axis",      "patch",
    "static tail",      "masked tail",      "blocks",         "tiles",
    "chunks",           "column reduction", "strips",         "transposed load",
    "transposed store", "row buffer",       "uncached store", "prefetch",
    "limited variant",  "indexed load",     "guarded load",   "in place",
    "strands in turn",  "sheaves",          "panels",         "packed constant",
    "packed side",      "transposed side",  "bundles",        "product strips",
    "product chunks",   "skipped band"};

// Products have loops of their own, and other features of their kernels are not counted.
constexpr std::array kBesideProducts = {kStaticTail,     kMaskedTail,  kRowBuffer,   kPrefetch,
                                        kLimitedVariant, kIndexedLoad, kGuardedLoad, kInPlace};

bool CountsWithProducts(Feature feature) {
  return feature >= kPanels || std::ranges::count(kBesideProducts, feature) > 0;
}

class FeatureFinder {
 public:
  FeatureFinder(const tree::Schedule& schedule, const SymbolValues& symbols)
      : schedule_(schedule), kernel_(schedule.kernel), symbols_(symbols) {}

  Features Find() && {
    if (ValueOf(kernel_.PointCount(kernel_.root().axes)) == 0) return {};
    // They go with none of these features, and have a random test of their own.
    if (StoresBlocks(schedule_)) return {};
    const tree::Body& body = schedule_.phases.front().body;
    for (const tree::Node* node : tree::AllOf<tree::Pieces>(body))
      has_products_ |= node->As<tree::Pieces>()->cut == tree::Cut::kBundle;
    LookAt(body);
    Note(kPanels, true);
    Note(kColumnReduction, kernel_.HasColumnReductions());
    Note(kRowBuffer, has_products_ ? schedule_.given_row_buffers > 0
                                   : kernel_.row_buffers.size() >
                                         tree::AllOf<tree::Transposition>(body).size());
    Note(kLimitedVariant, !schedule_.conditions.empty());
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
    if (is_there && (has_products_ ? CountsWithProducts(feature) : feature < kPanels))
      features_.set(static_cast<size_t>(feature));
  }

  void LookAt(const tree::Body& body) {
    for (const tree::Node& node : body) {
      if (const auto* steps = node.As<tree::Steps>()) LookAtLanes(*steps, node.stage);
      if (const auto* pieces = node.As<tree::Pieces>()) LookAtPieces(*pieces, node.stage);
      if (const auto* piece = node.As<tree::Piece>()) {
        const bool is_cut = ValueOf(kernel_.extents[piece->number]) > 1;
        Note(piece->cut == tree::Cut::kStrip ? kStrips : kChunks, is_cut);
        Note(piece->cut == tree::Cut::kStrip ? kStripsOfProduct : kChunksOfProduct, is_cut);
      }
      Note(kPackedSide, node.As<tree::Fill>() != nullptr);
      Note(kTransposedSide, node.As<tree::Transposition>() != nullptr);
      Note(kSkippedBand, node.As<tree::IfAny>() != nullptr);
      if (const auto* copy = node.As<tree::Transposition>())
        Note(copy->is_store ? kTransposedStore : kTransposedLoad, true);
      if (const auto* write = node.As<tree::Write>())
        Note(kUncachedStore, write->uncached && ValueOf(write->uncached->condition) > 0);
      Note(kPrefetch,
           node.As<tree::Prefetch>() != nullptr || node.As<tree::PrefetchShare>() != nullptr);
      Note(kPackedConstant, node.As<tree::Packed>() != nullptr);
      LookAt(node.body);
    }
  }

  void LookAtLanes(const tree::Steps& steps, StageId stage) {
    if (steps.axis >= schedule_.given_axes || steps.width == 1) return;
    const bool is_leaf = kernel_.stages[stage].children.empty();
    const bool is_patch = !is_leaf && LanesAround(schedule_, stage) > 1;
    const Dim& extent = kernel_.extents[steps.axis];
    const bool is_flat = !is_patch && steps.tail_width == 1 && extent == steps.width &&
                         steps.axis == kernel_.stages[stage].axes.back();
    Note(kFlatAxis, is_flat);
    Note(is_leaf ? kLanesAlong : kLanesAcross, !is_flat);
    Note(kPatch, is_patch);
    Note(extent.is_constant() ? kStaticTail : kMaskedTail, ValueOf(extent) % steps.width != 0);
  }

  void LookAtPieces(const tree::Pieces& pieces, StageId stage) {
    Note(kStrandsInTurn, pieces.cut == tree::Cut::kRound);
    if (pieces.axis >= schedule_.given_axes ||
        ValueOf(pieces.length) >= ValueOf(kernel_.extents[pieces.axis]))
      return;
    Note(kBundles, pieces.cut == tree::Cut::kBundle);
    Note(kTiles, pieces.cut == tree::Cut::kTile);
    Note(kSheaves, pieces.cut == tree::Cut::kSheaf);
    Note(kBlocks, pieces.cut == tree::Cut::kBlock && !kernel_.stages[stage].reductions.empty());
  }

  const tree::Schedule& schedule_;
  const Kernel& kernel_;
  const SymbolValues& symbols_;
  bool has_products_ = false;
  Features features_;
};

struct Exclusion {
  std::vector<Feature> these;
  std::vector<Feature> those;
};

// The hunt fails if one of these pairs does meet, so the list cannot go stale.
std::vector<Exclusion> Exclusions() {
  return {
      // Strips take the place of chunks and of tiles, in a kernel with no columns.
      {{kStrips}, {kChunks, kTiles, kSheaves, kColumnReduction}},
      // Under the root's lanes there is no tile, and beside a column reduction no patch.
      {{kPatch, kTransposedStore}, {kTiles, kSheaves}},
      {{kPatch}, {kColumnReduction}},
      // Rows that are short enough to run in turn get no tile.
      {{kStrandsInTurn}, {kTiles, kSheaves}},
      // Only a product that is alone in its kernel has chunks.
      {{kChunksOfProduct}, {kRowBuffer}},
  };
}

}  // namespace

absl::string_view Name(Feature feature) { return kNames[static_cast<size_t>(feature)]; }

Features FeaturesOf(const std::vector<tree::Schedule>& variants, const SymbolValues& symbols) {
  const auto applies = [&](const tree::Schedule& one) {
    return symbols.Evaluate(one.condition()).value() > 0;
  };
  return FeatureFinder(*std::ranges::find_if(variants, applies), symbols).Find();
}

bool CanMeet(Feature a, Feature b) {
  if (std::max(a, b) >= kPanels && !CountsWithProducts(std::min(a, b))) return false;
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
