#include "compiler/schedule/products.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/reducers/reducer.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/product_hints.h"
#include "compiler/schedule/product_strips.h"
#include "compiler/schedule/product_variants.h"
#include "compiler/schedule/small_products.h"
#include "compiler/schedule/stages.h"

namespace smelt {
namespace {

using Chunks = ProductVariant::Chunks;

class ProductScheduler {
 public:
  ProductScheduler(const ProductKernel& form, const SizeGuess& guess, const Machine& machine,
                   const Machine& common, PatternBuffers& buffers)
      : form_(form),
        kernel_(form.kernel),
        first_(form.products.front()),
        guess_(guess),
        machine_(machine),
        thresholds_(machine.thresholds),
        buffers_(buffers),
        block_(static_cast<int64_t>(std::bit_floor<uint64_t>(StepsInBlock(thresholds_)))),
        bundle_(block_ * tuning::kBlocksPerBundle),
        most_rows_(std::min(thresholds_.product_rows,
                            form.IsAlone() ? INT64_MAX : tuning::kMostBufferedRows)),
        order_(FixOrder(common)) {}

  const Order& order() const { return order_; }
  int64_t block() const { return block_; }

  std::vector<ProductVariant> Variants() const {
    return ChooseVariants(form_, bundle_, MostColumns(first_),
                          RightSide(kernel_, first_, guess_, buffers_).has_constants);
  }

  std::optional<ProductVariant> ForFewResults() const {
    return VariantForFewResults(form_, bundle_);
  }

  tree::Schedule Transform(const ProductVariant& variant) const {
    Choices choices(kernel_, Strips{form_.rows(), most_rows_}, guess_, machine_);
    ChooseStages(choices, order_);
    for (const Product& product : form_.products)
      choices.stages[form_.RowStage(product)].tile = most_rows_;

    tree::Schedule schedule = tree::PlainLoops(kernel_);
    schedule.conditions = variant.conditions;
    DealToLanes(choices, schedule);
    const Dim chunks = CutIntoChunks(variant.chunks, schedule);
    CutSweeps(choices, schedule);
    std::vector<ProductChoice> chosen;
    for (const Product& product : form_.products)
      chosen.push_back(Choose(schedule.kernel, product, variant));
    CutProductsIntoStrips(form_, chosen, form_.BatchSize() * chunks, guess_, thresholds_, schedule);
    for (const ProductChoice& choice : chosen) Multiply(choice, schedule);
    for (tree::Phase& phase : schedule.phases) ShareAmongThreads(schedule, phase, 1);
    schedule.phases.front().cycles = EstimateCycles(choices, kRoot);
    return schedule;
  }

 private:
  int BytesOf(const Product& product) const {
    return ByteSize(product.reduction(kernel_).element_dtype);
  }
  int64_t MostColumns(const Product& product) const {
    return *order_.stages[form_.ColumnStage(product)]->blocks.front().second.constant();
  }

  StageOrder OrderOfColumns(const Product& product, const Choices& on_common) const {
    // A sum of small integers counts as i64, but what follows it is mostly narrower.
    const bool is_small =
        product.reduction(kernel_).contraction->terms >= Contraction::Terms::kSmall &&
        !form_.Reduces(product);
    const int widest =
        is_small ? 4 : std::max(4, on_common.work.stages[form_.ColumnStage(product)].widest_bytes);
    const auto lanes = static_cast<unsigned>(
        std::clamp<int64_t>(kernel_.extents[product.columns].constant().value_or(INT64_MAX), 1,
                            on_common.machine.vector_bytes / widest));
    // Results that fit one vector take one narrow step, and not two.
    const auto strands =
        static_cast<int>(form_.Reduces(product) ? std::bit_floor(lanes) : std::bit_ceil(lanes));
    const int64_t columns =
        std::min(thresholds_.product_columns,
                 form_.Reduces(product) ? strands * kAccurateBlockSteps
                                        : thresholds_.product_columns * 4 / BytesOf(product));
    return {.strands = strands,
            .blocks = {
                {product.columns, CeilDiv(columns, tuning::kWidestPanel) * tuning::kWidestPanel}}};
  }

  // Only the columns, and the stages beside the products, get lanes.
  Order FixOrder(const Machine& common) const {
    Choices choices(kernel_, Strips{form_.rows(), most_rows_}, guess_, common);
    Order order = Order::FreeFor(kernel_);
    order.stages[kRoot].emplace();
    for (StageId stage : kernel_.root().children) order.stages[stage].emplace();
    for (const Product& product : form_.products) {
      order.stages[product.sum].emplace();
      order.stages[form_.ColumnStage(product)] = OrderOfColumns(product, choices);
    }
    return CompleteOrder(std::move(order), choices);
  }

  // `kernel` is as the earlier transformations have left it.
  ProductChoice Choose(const Kernel& kernel, const Product& product,
                       const ProductVariant& variant) const {
    ProductChoice choice{.product = product,
                         .bytes = BytesOf(product),
                         .most_rows = most_rows_,
                         .most_columns = MostColumns(product),
                         .left = LeftSide(kernel, product, guess_),
                         .right = RightSide(kernel, product, guess_, buffers_)};
    ProductSizes sizes = product.Sizes(kernel, guess_);
    if (variant.columns && !kernel.extents[product.columns].is_constant())
      sizes.columns = static_cast<double>(*variant.columns);
    std::optional<int> common_panel;
    if (machine_.has_common_panels && choice.right.has_constants)
      common_panel = VectorLanes(kernel, product, machine_) * kCacheLine / machine_.vector_bytes;
    Patch patch = ChoosePatch(kernel, product, sizes, machine_, common_panel);
    if (variant.rows) {
      sizes.rows = static_cast<double>(*variant.rows);
      // All variants share one packed copy.
      patch = ChoosePatch(kernel, product, sizes, machine_,
                          choice.right.has_constants ? std::optional(patch.panel) : std::nullopt);
    }
    choice.patches = static_cast<int64_t>(
        std::ceil(std::min<double>(sizes.rows, tuning::kBandRows) / patch.rows));
    choice.packs_left = PacksLeft(choice.left, sizes.columns / patch.panel);
    choice.packs_right =
        PacksRight(choice.right, std::min(sizes.rows, static_cast<double>(most_rows_)), patch.rows);
    // So few rows read a sheet once, so it is kept small.
    if ((sizes.rows <= tuning::kFewRows || variant.columns) && choice.packs_right)
      choice.most_columns = std::max(patch.panel, tree::kWidestSquare);
    // The weights of an attention, which a mask leaves zero.
    const Expr& left = kernel.exprs[choice.left.value];
    choice.skips_zeros = left.kind == Expr::Kind::kLoadRow && IsFloat(left.dtype);

    const std::optional<int64_t> terms = kernel.extents[product.terms].constant();
    const bool is_one_bundle = kernel.stages[product.sum].axes.size() == 1 &&
                               (terms ? *terms > 0 && *terms <= bundle_ : variant.is_shallow);
    constexpr int64_t kTwoBands = 2 * tuning::kBandRows;
    // A side that is read in place is best read in whole rows of memory.
    const bool reads_across = (!choice.packs_right && !choice.right.has_constants) ||
                              (!choice.packs_left && choice.left.goes_along_terms != 1);
    choice.cuts = {.block = block_,
                   .bundle = bundle_,
                   .band = sizes.rows <= kTwoBands && kTwoBands % patch.rows == 0
                               ? kTwoBands
                               : tuning::kBandRows,
                   .patch_rows = patch.rows,
                   .panel = patch.panel,
                   .is_one_bundle = is_one_bundle || variant.chunks == Chunks::kOfTerms,
                   .peels_last_patch = sizes.rows > 2 * patch.rows &&
                                       !IsMultiple(kernel.extents[product.rows], patch.rows),
                   .goes_across = reads_across || choice.skips_zeros};
    return choice;
  }

  void Multiply(const ProductChoice& choice, tree::Schedule& schedule) const {
    const Product& product = choice.product;
    const std::optional<Visibility> mask = FindVisibility(schedule.kernel, product);
    const int lanes = std::min(2 * VectorLanes(kernel_, product, machine_), tree::kWidestSquare);
    MultiplyInPatches(schedule, product, choice.cuts);
    if (choice.right.has_constants) PackConstants(schedule, product, buffers_);
    AddProductPrefetches(choice, guess_, thresholds_, schedule);
    if (choice.right.has_constants && !choice.packs_right)
      PrefetchPanels(schedule, product, choice.patches);
    if (choice.packs_right) PackRight(schedule, product, {choice.right.goes_along_terms, lanes});
    if (choice.packs_left) PackLeft(schedule, product, {choice.left.goes_along_terms, lanes});
    if (mask) SkipHiddenResults(schedule, product, *mask, lanes);
    if (choice.skips_zeros)
      SkipZeroTerms(schedule, product, static_cast<int>(std::min<int64_t>(lanes, block_)));
  }

  // Gives their number.
  Dim CutIntoChunks(Chunks chunks, tree::Schedule& schedule) const {
    using enum tree::Accumulator::Level;
    if (chunks == Chunks::kNone) return 1;
    const bool of_terms = chunks == Chunks::kOfTerms;
    const int64_t length = of_terms ? bundle_ : MostColumns(first_);
    MergeInSecondPhase(schedule, of_terms ? first_.sum : form_.ColumnStage(first_), length,
                       of_terms ? kBlock : kTotal, tuning::kFewRows);
    const Dim count = CeilDiv(kernel_.extents[of_terms ? first_.terms : first_.columns], length);
    const Dim steps =
        of_terms ? CeilDiv(kernel_.extents[first_.columns], tuning::kColumnsPerStep) : 1;
    schedule.phases.back().cycles =
        form_.BatchSize() * kernel_.extents[form_.rows()] * steps * count * tuning::kCyclesPerMerge;
    return count;
  }

  const ProductKernel& form_;
  const Kernel& kernel_;
  const Product& first_;
  const SizeGuess& guess_;
  const Machine& machine_;
  const Thresholds& thresholds_;
  PatternBuffers& buffers_;
  // In terms.
  int64_t block_;
  int64_t bundle_;
  // Of a tile.
  int64_t most_rows_;
  Order order_;
};

}  // namespace

std::vector<tree::Schedule> ScheduleProducts(const ProductForms& forms, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             PatternBuffers& buffers) {
  std::vector<tree::Schedule> schedules;
  const ProductScheduler scheduler(forms.usual, guess, machine, common, buffers);
  if (const std::optional<ProductVariant> variant = scheduler.ForFewResults())
    schedules.push_back(scheduler.Transform(*variant));
  if (auto schedule =
          ScheduleSmallProducts(forms, scheduler.order(), scheduler.block(), guess, machine))
    schedules.push_back(*std::move(schedule));
  if (const auto variant = forms.mirrored ? VariantOfMirror(*forms.mirrored) : std::nullopt)
    schedules.push_back(
        ProductScheduler(*forms.mirrored, guess, machine, common, buffers).Transform(*variant));
  for (const ProductVariant& variant : scheduler.Variants())
    schedules.push_back(scheduler.Transform(variant));
  return schedules;
}

}  // namespace smelt
