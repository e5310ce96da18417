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
    const int64_t terms = schedule.kernel.extents[product.terms].constant().value_or(INT64_MAX);
    is_one_block_ = terms <= cuts.block;
    holds_one_band_ = cuts.is_one_bundle && terms <= cuts.sheet;
    // An odd cache line keeps the rows from falling into the same sets of the cache.
    row_length_ = RoundUp(MostPoints(schedule, columns_), cuts.panel);
    if (row_length_ % (2 * kWidestSquare) == 0) row_length_ += kWidestSquare;
  }

  void Run() && {
    Node& at_point = NodeOf(schedule_, sum_);
    block_ = at_point.As<Accumulate>()->accumulator;
    bundle_ = AddArray(Level::kBlock);
    schedule_.accumulators[block_].length = cuts_.patch_rows;
    const int result = cuts_.is_one_bundle ? bundle_ : AddArray(Level::kTotal);
    at_point = Node(at_point.body.back());
    *SlotsOf(at_point).back() = AtPoint(result);

    Body users = std::exchange(columns_.body, {});
    if (cuts_.is_one_bundle) {
      columns_.body = {Sheets({{AtEnd{product_.terms, /*is_last=*/true}, sum_, std::move(users)}})};
      return;
    }
    Node bundles = Over(Pieces{Cut::kBundle, product_.terms, cuts_.bundle}, Sheets({}));
    bundles.body.front().body.push_back(AtEachPoint(Merge{AtPoint(result), AtPoint(bundle_)}));
    const std::vector<AxisId>& axes = schedule_.kernel.stages[sum_].axes;
    for (size_t outer = axes.size() - 1; outer-- > 0;) Wrap(bundles, Steps{axes[outer]});
    users.insert(users.begin(), {AtEachPoint(Clear{AtPoint(result)}), std::move(bundles)});
    columns_.body = {{Accumulate{result}, sum_, std::move(users)}};
  }

 private:
  static Node Over(Action action, Node within) {
    Wrap(within, std::move(action));
    return within;
  }
  Node Over(Action action, Action within) const {
    return Over(std::move(action), Node{std::move(within), sum_});
  }

  int AddArray(Level level) {
    const int64_t tile = MostPoints(schedule_, tile_);
    const int64_t rows = holds_one_band_ ? std::min(tile, cuts_.band) : tile;
    return schedule_.Add({.stage = sum_,
                          .reductions = schedule_.accumulators[block_].reductions,
                          .level = level,
                          .place = Accumulator::Place::kScratch,
                          .length = RoundUp(rows, cuts_.patch_rows) * row_length_});
  }

  Affine Index(AxisId row, AxisId column) const {
    return (holds_one_band_ ? Within(row, band_start_) : Within(row, tile_)) * row_length_ +
           Within(column, columns_);
  }
  Slot AtPoint(int array) const { return {array, Index(product_.rows, product_.columns)}; }
  Slot InPatch() const {
    return {bundle_, Index(patch_start_, panel_start_) + Affine::OfAxis(patch_row_, row_length_) +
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

  Node Panels() const {
    const Slot block{block_, Affine::OfAxis(patch_row_)};
    Node patch = Over(Accumulate{block_}, Over(Steps{product_.terms}, AtEachRow(Update{block})));
    const bool is_all = cuts_.is_one_bundle && is_one_block_;
    patch.body.push_back(
        AtEachRow(is_all ? Action(Move{InPatch(), block}) : Merge{InPatch(), block}));
    Node panels = Over(
        Steps{.axis = product_.columns,
              .width = cuts_.panel,
              .tail_width = cuts_.panel,
              .numbers_lanes = true,
              .start = panel_start_},
        Over(Pieces{Cut::kBlock, product_.terms, cuts_.block}, ForEachPatch(std::move(patch))));
    if (!is_all)
      panels.body.insert(panels.body.begin(), Over(AtEnd{product_.terms, /*is_last=*/false},
                                                   ForEachPatch(AtEachRow(Clear{InPatch()}))));
    return panels;
  }

  // Each band of each sheet ends with `after`.
  Node Sheets(Body after) const {
    after.insert(after.begin(), Panels());
    if (holds_one_band_) Wrap(after, Accumulate{bundle_}, sum_);
    Node sheets = Over(
        Pieces{Cut::kSheet, product_.terms, cuts_.sheet, schedule_.AddAxis(1)},
        Node{Pieces{Cut::kBand, product_.rows, cuts_.band, band_start_}, sum_, std::move(after)});
    return holds_one_band_ ? sheets : Over(Accumulate{bundle_}, std::move(sheets));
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
  bool is_one_block_;
  // Whether the users take each band's sums before the next band starts.
  bool holds_one_band_;
  // Of the arrays.
  int64_t row_length_;
  int block_ = 0;
  int bundle_ = 0;
};

// The panels, without the clearing of their sums, run only if a test holds.
void SkipPanels(Schedule& schedule, const Product& product, std::vector<IfAny::Test> tests) {
  Node& panels = PanelsOf(schedule, product);
  Body& holder = HolderOf(schedule.phases.front().body, panels);
  const auto place = holder.begin() + (&panels - holder.data());
  std::optional<Node> clearing;
  if (panels.body.front().As<AtEnd>() != nullptr) {
    clearing = std::move(panels.body.front());
    panels.body.erase(panels.body.begin());
    Wrap(clearing->body, panels.action, product.sum);
  } else if (const std::vector<Node*> moves = AllOf<Move>(panels.body); !moves.empty()) {
    clearing = PiecesOf(schedule, product.sum, Cut::kPatch);
    clearing->body = {std::move(clearing->body.front().body.back())};
    clearing->body.front().body.front().action = Clear{moves.front()->As<Move>()->into};
    Wrap(*clearing, panels.action);
    const Move move = *moves.front()->As<Move>();
    moves.front()->action = Merge{move.into, move.from};
  }
  Wrap(panels, IfAny{std::move(tests)});
  if (clearing) holder.insert(place, *std::move(clearing));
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
  SkipPanels(schedule, product, {{is_used, product.rows, {product.columns, lanes, lanes}}});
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
  SkipPanels(
      schedule, product,
      {{is_not_zero(product.left(kernel)), product.rows, {product.terms, lanes, lanes}},
       {is_not_zero(product_with_zero), product.terms, *PanelsOf(schedule, product).As<Steps>()}});
}

}  // namespace smelt::tree
