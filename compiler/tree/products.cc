#include "compiler/tree/products.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"

namespace smelt::tree {
namespace {

using Level = Accumulator::Level;

class Multiplier {
 public:
  Multiplier(Schedule& schedule, const Product& product, const ProductCuts& cuts)
      : schedule_(schedule),
        product_(product),
        cuts_(cuts),
        sum_(product.sum),
        tile_(PiecesOf(schedule, StagesAround(schedule.kernel, sum_)[1], Cut::kTile)),
        columns_(PiecesOf(schedule, StagesAround(schedule.kernel, sum_)[0], Cut::kBlock)),
        band_start_(schedule.AddAxis(1)),
        patch_start_(schedule.AddAxis(1)),
        panel_start_(schedule.AddAxis(1)),
        patch_row_(schedule.AddAxis(cuts.patch_rows)) {
    columns_.As<Pieces>()->start = schedule.AddAxis(1);
    // An odd cache line keeps the rows from falling into the same sets of the cache.
    row_length_ = RoundUp(MostPoints(schedule, columns_), cuts.panel);
    if (row_length_ % (2 * kWidestSquare) == 0) row_length_ += kWidestSquare;
  }

  void Run() && {
    Node& at_point = NodeOf(schedule_, sum_);
    block_ = at_point.As<Accumulate>()->accumulator;
    const int64_t rows = MostPoints(schedule_, tile_);
    bundle_ = AddArray(Level::kBlock, RoundUp(std::min(rows, cuts_.band), cuts_.patch_rows));
    const Slot in_bundle{bundle_, Index(Within(product_.rows, band_start_), product_.columns)};
    const Slot result = cuts_.is_one_bundle
                            ? in_bundle
                            : Slot{AddArray(Level::kTotal, rows),
                                   Index(Within(product_.rows, tile_), product_.columns)};
    schedule_.accumulators[block_].length = cuts_.patch_rows;
    at_point = Node(at_point.body.back());
    *SlotsOf(at_point).back() = result;

    Body users = std::exchange(columns_.body, {});
    if (cuts_.is_one_bundle) {
      columns_.body = {Bundles(std::move(users))};
      return;
    }
    Node bundles = Bundles({AtEachPoint(Merge{result, in_bundle})});
    const std::vector<AxisId>& axes = schedule_.kernel.stages[sum_].axes;
    for (size_t outer = axes.size() - 1; outer-- > 0;) Wrap(bundles, Steps{axes[outer]});
    users.insert(users.begin(), {AtEachPoint(Clear{result}), std::move(bundles)});
    columns_.body = {{Accumulate{result.accumulator}, sum_, std::move(users)}};
  }

 private:
  static Node Over(Action action, Node within) {
    Wrap(within, std::move(action));
    return within;
  }
  Node Over(Action action, Action within) const {
    return Over(std::move(action), Node{std::move(within), sum_});
  }

  int AddArray(Level level, int64_t rows) {
    return schedule_.Add({.stage = sum_,
                          .reductions = schedule_.accumulators[block_].reductions,
                          .level = level,
                          .place = Accumulator::Place::kScratch,
                          .length = rows * row_length_});
  }

  Affine Index(const Affine& row, AxisId column) const {
    return row * row_length_ + Within(column, columns_);
  }
  Slot InPatch() const {
    return {bundle_,
            Index(Within(patch_start_, band_start_) + Affine::OfAxis(patch_row_), panel_start_) +
                Affine::OfAxis(schedule_.lane_axis)};
  }

  Node AtEachPoint(Action action) const {
    const int width = std::min(cuts_.panel, kWidestSquare);
    return Over(Steps{product_.rows},
                Over(Steps{product_.columns, width, width}, std::move(action)));
  }
  Node AtEachRow(Action action) const {
    return Over(Unrolled{product_.rows, cuts_.patch_rows, patch_row_}, std::move(action));
  }
  Node ForEachPatch(Node work) const {
    return Over(Pieces{Cut::kPatch, product_.rows, cuts_.patch_rows, patch_start_},
                std::move(work));
  }

  // Each band of each bundle ends with `after`.
  Node Bundles(Body after) const {
    const Slot block{block_, Affine::OfAxis(patch_row_)};
    const Pieces blocks{Cut::kBlock, product_.terms, cuts_.block, schedule_.AddAxis(1)};
    const Steps panels{.axis = product_.columns,
                       .width = cuts_.panel,
                       .tail_width = cuts_.panel,
                       .numbers_lanes = true,
                       .start = panel_start_};
    const bool is_one_block =
        cuts_.is_one_bundle &&
        schedule_.kernel.extents[product_.terms].constant().value_or(INT64_MAX) <= cuts_.block;
    Node patch = Over(Accumulate{block_}, Over(Steps{product_.terms}, AtEachRow(Update{block})));
    patch.body.push_back(
        AtEachRow(is_one_block ? Action(Move{InPatch(), block}) : Merge{InPatch(), block}));
    Node patches = ForEachPatch(std::move(patch));
    patches.As<Pieces>()->peels_tail = cuts_.peels_last_patch;
    after.insert(after.begin(), cuts_.goes_across ? Over(blocks, Over(panels, patches))
                                                  : Over(panels, Over(blocks, patches)));
    if (!is_one_block) {
      Steps whole = panels;
      whole.tail = Tail::kOverrun;
      after.insert(after.begin(), ForEachPatch(Over(whole, AtEachRow(Clear{InPatch()}))));
    }
    return Over(Pieces{Cut::kBundle, product_.terms, cuts_.bundle, schedule_.AddAxis(1)},
                Over(Pieces{Cut::kBand, product_.rows, cuts_.band, band_start_},
                     Node{Accumulate{bundle_}, sum_, std::move(after)}));
  }

  Schedule& schedule_;
  const Product& product_;
  const ProductCuts& cuts_;
  StageId sum_;
  Node& tile_;
  Node& columns_;
  AxisId band_start_;
  AxisId patch_start_;
  AxisId panel_start_;
  AxisId patch_row_;
  // Of the arrays.
  int64_t row_length_;
  int block_ = 0;
  int bundle_ = 0;
};

// Some patches of a band run only if a test holds. They then add nothing to the band's sums.
void SkipPatches(Schedule& schedule, const Product& product, Node& patches,
                 std::vector<IfAny::Test> tests) {
  Wrap(patches, IfAny{std::move(tests)});
  const std::vector<Node*> moves = AllOf<Move>(patches.body);
  if (moves.empty()) return;
  const Move move = *moves.front()->As<Move>();
  moves.front()->action = Merge{move.into, move.from};
  Node clearing = PiecesOf(schedule, product.sum, Cut::kPatch);
  clearing.body = {Node(clearing.body.back().body.back())};
  clearing.body.front().body.front().action = Clear{move.into};
  Wrap(clearing, PanelsOf(schedule, product).action);
  Body& band = PiecesOf(schedule, product.sum, Cut::kBand).body.back().body;
  band.insert(band.begin(), std::move(clearing));
}

}  // namespace

void MultiplyInPatches(Schedule& schedule, const Product& product, const ProductCuts& cuts) {
  Multiplier(schedule, product, cuts).Run();
}

void SkipHiddenResults(Schedule& schedule, const Product& product, const Visibility& mask,
                       int lanes) {
  const ExprId is_used =
      mask.is_used_if
          ? mask.condition
          : schedule.kernel.Add(Expr::Element(ElementOp::kNot, DType::kBool, {mask.condition}));
  Body& band = PiecesOf(schedule, product.sum, Cut::kBand).body.back().body;
  Node& all = *std::ranges::find_if(
      band, [](const Node& node) { return !AllOf<Update>(node.body).empty(); });
  SkipPatches(schedule, product, all, {{is_used, product.rows, {product.columns, lanes, lanes}}});
}

void SkipZeroTerms(Schedule& schedule, const Product& product, int lanes) {
  Kernel& kernel = schedule.kernel;
  const DType dtype = kernel.exprs[product.left(kernel)].dtype;
  const ExprId zero = kernel.Add(Expr::Constant(dtype, 0.0));
  const auto is_not_zero = [&](ExprId value) {
    return kernel.Add(Expr::Element(ElementOp::kNe, DType::kBool, {value, zero}));
  };
  const ExprId product_with_zero =
      kernel.Add(Expr::Element(ElementOp::kMul, dtype, {product.right(kernel), zero}));
  SkipPatches(
      schedule, product, PanelsOf(schedule, product),
      {{is_not_zero(product.left(kernel)), product.rows, {product.terms, lanes, lanes}},
       {is_not_zero(product_with_zero), product.terms, *PanelsOf(schedule, product).As<Steps>()}});
}

}  // namespace smelt::tree
