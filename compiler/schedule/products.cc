#include "compiler/schedule/products.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "compiler/reducers/reducer.h"
#include "compiler/schedule/product_sides.h"
#include "compiler/schedule/product_strips.h"
#include "compiler/schedule/stages.h"
#include "compiler/tree/products.h"

namespace smelt {
namespace {

// What a variant may assume, and how it finds work for the threads.
struct Regime {
  enum class Chunks : uint8_t { kNone, kOfTerms, kOfColumns };

  std::vector<Dim> conditions;
  Chunks chunks = Chunks::kNone;
  bool has_few_rows = false;
  // Whether each symbolic number of terms is one bundle.
  bool is_shallow = false;

  Regime And(const std::vector<Dim>& more) const {
    Regime narrower = *this;
    std::ranges::copy_if(more, std::back_inserter(narrower.conditions), [](const Dim& condition) {
      return !condition.is_constant() || *condition.constant() <= 0;
    });
    return narrower;
  }
  bool is_possible() const {
    return std::ranges::none_of(conditions,
                                [](const Dim& one) { return one.is_constant() || !one.valid(); });
  }
};

// What was chosen for one product in one variant.
struct ProductChoice {
  tree::ProductCuts cuts;
  Side left;
  Side right;
  bool packs_left;
  bool packs_right;
  bool skips_zeros;
};

class ProductScheduler {
 public:
  ProductScheduler(const ProductKernel& form, const SizeGuess& guess, const Machine& machine,
                   const Machine& common, PatternBuffers& buffers)
      : kernel_(form.kernel),
        products_(form.products),
        rows_(products_.front().rows),
        guess_(guess),
        machine_(machine),
        thresholds_(machine.thresholds),
        buffers_(buffers),
        block_(static_cast<int64_t>(
            std::bit_floor<uint64_t>(std::min(kAccurateBlockSteps, thresholds_.block_steps)))),
        bundle_(block_ * tuning::kBlocksPerBundle),
        order_(FixOrder(common)) {}

  std::vector<tree::Schedule> Run() const {
    std::vector<tree::Schedule> schedules;
    for (const Regime& regime : Regimes()) {
      if (!regime.is_possible()) continue;
      schedules.push_back(Transform(regime));
      if (regime.conditions.empty()) break;
    }
    return schedules;
  }

 private:
  StageId ColumnStage(const Product& product) const {
    return StagesAround(kernel_, product.sum)[0];
  }
  StageId RowStage(const Product& product) const { return StagesAround(kernel_, product.sum)[1]; }
  bool IsAlone() const {
    return kernel_.root().children.size() == 1 && kernel_.row_buffers.empty();
  }
  bool Reduces(const Product& product) const {
    return !kernel_.stages[ColumnStage(product)].reductions.empty();
  }
  int BytesOf(const Product& product) const {
    return ByteSize(product.reduction(kernel_).element_dtype);
  }
  Dim Batch() const { return kernel_.PointCount(kernel_.root().axes); }
  int64_t ColumnsPerTile(const Product& product) const {
    return *order_.stages[ColumnStage(product)]->blocks.front().second.constant();
  }

  Order FixOrder(const Machine& common) const {
    Choices choices(kernel_, Strips{rows_, thresholds_.product_rows}, guess_, common);
    Order order{std::vector<std::optional<StageOrder>>(kernel_.stages.size())};
    order.stages[kRoot].emplace();
    for (StageId stage : kernel_.root().children) order.stages[stage].emplace();
    for (const Product& product : products_) {
      order.stages[product.sum].emplace();
      const int64_t lanes = std::min<int64_t>(
          common.vector_bytes / std::max(4, choices.work.stages[ColumnStage(product)].widest_bytes),
          kernel_.extents[product.columns].constant().value_or(INT64_MAX));
      const auto strands = static_cast<int>(std::bit_floor<uint64_t>(std::max<int64_t>(lanes, 1)));
      const int64_t columns =
          std::min(thresholds_.product_columns,
                   Reduces(product) ? strands * kAccurateBlockSteps
                                    : thresholds_.product_columns * 4 / BytesOf(product));
      order.stages[ColumnStage(product)] = {
          .strands = strands,
          .blocks = {
              {product.columns, CeilDiv(columns, tuning::kWidestPanel) * tuning::kWidestPanel}}};
    }
    return CompleteOrder(std::move(order), choices);
  }

  // The first whose conditions hold applies.
  std::vector<Regime> Regimes() const {
    const Product& first = products_.front();
    const Dim rows = Batch() * kernel_.extents[rows_];
    const Dim& columns = kernel_.extents[first.columns];
    const bool may_chunk_columns = IsAlone() && Reduces(first) &&
                                   columns.constant().value_or(INT64_MAX) > ColumnsPerTile(first);
    std::vector<Regime> regimes;
    if (!kernel_.extents[rows_].is_constant()) {
      regimes.push_back(
          {.conditions = {tuning::kFewRows + 1 - kernel_.extents[rows_]},
           .chunks = may_chunk_columns ? Regime::Chunks::kOfColumns : Regime::Chunks::kNone,
           .has_few_rows = true});
    }
    if (IsAlone() && !Reduces(first) && kernel_.stages[first.sum].axes.size() == 1) {
      regimes.push_back(Regime{.chunks = Regime::Chunks::kOfTerms}.And(
          {kernel_.extents[first.terms], kernel_.extents[first.terms] - bundle_,
           Min(tuning::kMostDeepResults,
               kernel_.extents[first.terms] * tuning::kDeepResultsPerTerm) +
               1 - (rows * columns)}));
    }
    std::vector<Regime> by_chunks = {{}};
    if (may_chunk_columns)
      by_chunks.insert(by_chunks.begin(), Regime{.chunks = Regime::Chunks::kOfColumns}.And(
                                              {tuning::kMostChunkedRows + 1 - rows}));
    for (const Regime& regime : by_chunks) {
      Regime shallow = regime;
      for (const Product& product : products_) {
        const Dim& terms = kernel_.extents[product.terms];
        if (terms.is_constant() || kernel_.stages[product.sum].axes.size() > 1) continue;
        shallow = shallow.And({terms, bundle_ + 1 - terms});
        shallow.is_shallow = true;
      }
      if (shallow.is_shallow) regimes.push_back(shallow);
      regimes.push_back(regime);
    }
    return regimes;
  }

  ProductChoice Choose(const Kernel& kernel, const Product& product, const Regime& regime) const {
    ProductChoice choice{.left = LeftSide(kernel, product, guess_),
                         .right = RightSide(kernel, product, guess_, buffers_)};
    ProductSizes sizes = product.Sizes(kernel, guess_);
    Patch patch = ChoosePatch(kernel, product, sizes, machine_);
    if (regime.has_few_rows) {
      sizes.rows = tuning::kFewRows / 2.0;
      // All variants share one packed copy.
      patch = ChoosePatch(kernel, product, sizes, machine_,
                          choice.right.has_constants ? std::optional(patch.panel) : std::nullopt);
    }
    choice.packs_left = PacksLeft(choice.left, sizes.columns / patch.panel);
    choice.packs_right =
        PacksRight(choice.right, std::min(sizes.rows, static_cast<double>(MostRows())), patch.rows);
    // The weights of an attention, which a mask leaves zero.
    const Expr& left = kernel.exprs[choice.left.value];
    choice.skips_zeros = left.kind == Expr::Kind::kLoadRow && IsFloat(left.dtype);

    const std::optional<int64_t> terms = kernel.extents[product.terms].constant();
    const bool is_one_bundle = kernel.stages[product.sum].axes.size() == 1 &&
                               (terms ? *terms > 0 && *terms <= bundle_ : regime.is_shallow);
    choice.cuts = {
        .block = block_,
        .bundle = bundle_,
        .band = sizes.rows <= 2 * tuning::kBandRows && 2 * tuning::kBandRows % patch.rows == 0
                    ? 2 * tuning::kBandRows
                    : tuning::kBandRows,
        .patch_rows = patch.rows,
        .panel = patch.panel,
        .is_one_bundle = is_one_bundle || regime.chunks == Regime::Chunks::kOfTerms,
        // A side that is read in place is best read in whole rows.
        .goes_across = choice.skips_zeros || (!choice.packs_right && !choice.right.has_constants) ||
                       (!choice.packs_left && choice.left.goes_along_terms != 1)};
    return choice;
  }

  int64_t MostRows() const {
    return IsAlone() ? thresholds_.product_rows
                     : std::min(thresholds_.product_rows, tuning::kMostBufferedRows);
  }

  StripAxis RowsToCut(const std::vector<ProductChoice>& chosen) const {
    StripAxis rows{kernel_.extents[rows_], MostRows(), tuning::kBandRows, 1};
    for (const ProductChoice& choice : chosen) {
      rows.granule = std::lcm(rows.granule, choice.cuts.patch_rows);
      if (choice.packs_left && choice.left.goes_along_terms != 1)
        rows.granule = std::lcm(rows.granule, tree::kWidestSquare);
    }
    double row_bytes = 1;
    for (const RowBuffer& buffer : kernel_.row_buffers)
      row_bytes += guess_(buffer.length / rows.extent) * ByteSize(buffer.dtype);
    const auto bands =
        static_cast<int64_t>(tuning::kStripBufferBytes / (row_bytes * tuning::kBandRows));
    rows.most = std::clamp(bands * tuning::kBandRows, tuning::kBandRows, rows.most);
    // A symbolic row may be far longer than the guess.
    if (std::ranges::any_of(kernel_.row_buffers, [&](const RowBuffer& own) {
          return !(own.length / rows.extent).is_constant();
        }))
      rows.most = std::min(rows.most, tuning::kMostBufferedRows / 2);
    return rows;
  }

  // A cut along one axis makes each strip copy the other side again, if that is packed.
  void CutIntoUnits(const std::vector<ProductChoice>& chosen, const Dim& batch, bool cuts_columns,
                    tree::Schedule& schedule) const {
    const auto cut = [&](AxisId axis, const Dim& length) {
      if (!(length - kernel_.extents[axis]).IsNonNegative())
        CutIntoInnerStrips(schedule, axis, length);
    };
    StripAxis rows = RowsToCut(chosen);
    if (!cuts_columns) return cut(rows_, StripLength(rows, batch));
    const ProductChoice& only = chosen.front();
    const AxisId axis = products_.front().columns;
    StripAxis columns{kernel_.extents[axis], ColumnsPerTile(products_.front()),
                      tuning::kWidestPanel, std::max(only.cuts.panel, tree::kWidestSquare)};
    const int64_t depth =
        std::clamp<int64_t>(kernel_.extents[products_.front().terms].constant().value_or(bundle_),
                            1, bundle_) *
        BytesOf(products_.front());
    if (!only.packs_left)
      columns.most = std::clamp<int64_t>(
          thresholds_.sheet_bytes / depth / tuning::kWidestPanel * tuning::kWidestPanel,
          tuning::kWidestPanel, columns.most);
    const bool rows_are_cheap = only.packs_left && !only.packs_right;
    const StripAxis& cheap = rows_are_cheap ? rows : columns;
    StripAxis& costly = rows_are_cheap ? columns : rows;
    if (only.packs_left || only.packs_right) costly.least = tuning::kLeastCostlySide;
    if (only.packs_left && only.packs_right) columns.least = tuning::kLeastCostlySide / 2;
    // A side that is read in place and stays in cache costs nothing to read again.
    const auto stays_in_cache = [&](const StripAxis& side) {
      return side.extent.constant().value_or(INT64_MAX) <= thresholds_.sheet_bytes / 2 / depth;
    };
    if (!only.packs_left && stays_in_cache(rows)) columns.least = columns.granule;
    if (!only.packs_right && stays_in_cache(columns)) rows.least = 2 * rows.granule;
    const Dim of_cheap = StripLength(cheap, batch * CeilDiv(costly.extent, costly.most));
    const Dim of_costly = StripLength(costly, batch * CeilDiv(cheap.extent, cheap.least));
    cut(axis, rows_are_cheap ? of_costly : of_cheap);
    cut(rows_, rows_are_cheap ? of_cheap : of_costly);
  }

  // Only where there are few multiply-adds for each element of a large operand.
  void AddPrefetches(const Product& product, const ProductChoice& choice,
                     tree::Schedule& schedule) const {
    const Kernel& kernel = schedule.kernel;
    const ProductSizes sizes = product.Sizes(kernel, guess_);
    const auto add = [&](const Site& site, DType dtype, tree::Ahead ahead) {
      const Dim bytes = kernel.PointCount(site.position) * ByteSize(dtype);
      if (!site.in_row_buffer && site.position.loaded.empty() &&
          bytes.constant().value_or(INT64_MAX) > thresholds_.uncached_bytes)
        PrefetchInPatches(schedule, product, site, dtype, ahead, guess_);
    };
    const auto add_side = [&](ExprId side, AxisId kept, bool is_packed, double points,
                              tree::Ahead next) {
      const bool goes_by_blocks =
          !is_packed && choice.cuts.goes_across && sizes.terms > static_cast<double>(block_);
      if (!goes_by_blocks &&
          (!choice.cuts.is_one_bundle ||
           points * sizes.terms * BytesOf(product) > tuning::kMostPrefetchedBytes))
        return;
      const std::vector<bool> needed = NeededFor(kernel.exprs, {side});
      for (ExprId id = 0; id <= side; ++id) {
        const Expr& load = kernel.exprs[id];
        if (needed[id] && load.is_plain_load() && load.position.Uses(kept) &&
            load.position.Uses(product.terms))
          add(SiteOf(load), load.dtype, goes_by_blocks ? tree::Ahead::kNextBlock : next);
      }
    };
    const auto columns = static_cast<double>(ColumnsPerTile(product));
    if (sizes.columns <= columns)
      add_side(product.left(kernel), rows_, choice.packs_left, tuning::kBandRows,
               tree::Ahead::kNextBand);
    if (sizes.rows <= columns && (choice.packs_right || choice.right.is_compact))
      add_side(product.right(kernel), product.columns, choice.packs_right, columns,
               tree::Ahead::kNextColumns);
    for (const Store& store : kernel.stages[ColumnStage(product)].stores) {
      if (choice.cuts.is_one_bundle)
        add(store.site, kernel.exprs[store.value].dtype, tree::Ahead::kThisBand);
    }
  }

  void Multiply(const Product& product, const ProductChoice& choice,
                tree::Schedule& schedule) const {
    const std::optional<Visibility> mask = FindVisibility(schedule.kernel, product);
    const int lanes = std::min(2 * VectorLanes(kernel_, product, machine_), tree::kWidestSquare);
    MultiplyInPatches(schedule, product, choice.cuts);
    if (choice.right.has_constants) PackConstants(schedule, product, buffers_);
    AddPrefetches(product, choice, schedule);
    if (choice.packs_right) PackRight(schedule, product, {choice.right.goes_along_terms, lanes});
    if (choice.packs_left) PackLeft(schedule, product, {choice.left.goes_along_terms, lanes});
    if (mask) SkipHiddenResults(schedule, product, *mask, lanes);
    if (choice.skips_zeros) SkipZeroTerms(schedule, product, lanes);
  }

  tree::Schedule Transform(const Regime& regime) const {
    Choices choices(kernel_, Strips{rows_, MostRows()}, guess_, machine_);
    ChooseStages(choices, order_);
    for (const Product& product : products_) choices.stages[RowStage(product)].tile = MostRows();
    tree::Schedule schedule = tree::PlainLoops(kernel_);
    schedule.conditions = regime.conditions;
    DealToLanes(choices, schedule);

    const Product& first = products_.front();
    Dim chunks = 1;
    if (regime.chunks != Regime::Chunks::kNone) {
      using enum tree::Accumulator::Level;
      const bool of_terms = regime.chunks == Regime::Chunks::kOfTerms;
      const int64_t length = of_terms ? bundle_ : ColumnsPerTile(first);
      MergeInSecondPhase(schedule, of_terms ? first.sum : ColumnStage(first), length,
                         of_terms ? kBlock : kTotal, tuning::kFewRows);
      chunks = CeilDiv(kernel_.extents[of_terms ? first.terms : first.columns], length);
      const Dim steps =
          of_terms ? CeilDiv(kernel_.extents[first.columns], tuning::kColumnsPerStep) : 1;
      schedule.phases.back().cycles =
          Batch() * kernel_.extents[rows_] * steps * chunks * tuning::kCyclesPerMerge;
    }
    CutSweeps(choices, schedule);

    std::vector<ProductChoice> chosen;
    for (const Product& product : products_)
      chosen.push_back(Choose(schedule.kernel, product, regime));
    CutIntoUnits(chosen, Batch() * chunks, IsAlone() && !Reduces(first), schedule);
    for (size_t i = 0; i < chosen.size(); ++i) Multiply(products_[i], chosen[i], schedule);
    for (tree::Phase& phase : schedule.phases) ShareAmongThreads(schedule, phase, 1);
    schedule.phases.front().cycles = EstimateCycles(choices, kRoot);
    return schedule;
  }

  const Kernel& kernel_;
  const std::vector<Product>& products_;
  AxisId rows_;
  const SizeGuess& guess_;
  const Machine& machine_;
  const Thresholds& thresholds_;
  PatternBuffers& buffers_;
  // In terms.
  int64_t block_;
  int64_t bundle_;
  Order order_;
};

}  // namespace

std::vector<tree::Schedule> ScheduleProducts(const ProductKernel& form, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             PatternBuffers& buffers) {
  return ProductScheduler(form, guess, machine, common, buffers).Run();
}

}  // namespace smelt
