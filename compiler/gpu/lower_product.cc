#include <utility>

#include "compiler/gpu/tiled_product.h"
#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/evaluator.h"

namespace smelt::gpu {
namespace {

using loops::Value;

constexpr int kProductThreads = kThreadsOnSide * kThreadsOnSide;

// Past the end of an axis, a thread repeats the last point, and stores nothing.
class TileEmitter {
 public:
  TileEmitter(const TiledProduct& product, const Target& target)
      : product_(product),
        kernel_(product.kernel),
        frame_(target),
        evaluator_(frame_, kernel_),
        accumulators_(frame_, kernel_, kernel_.root().children.front(), {0}),
        origin_(kernel_) {}

  LoweredKernel Run() && {
    const Value thread = frame_.builder().Thread();
    Value unit = frame_.builder().FirstUnit();
    Dim units = kernel_.PointCount(product_.batch);
    for (const int side : {1, 0}) {
      const TiledProduct::Side& own = product_.sides[side];
      const Value tiles = frame_.Size(Max(product_.TileCount(own), 1));
      const Value outer = unit / tiles;
      const Value member = side == 0 ? thread / kThreadsOnSide : thread & (kThreadsOnSide - 1);
      sheets_.insert(sheets_.begin(), {own, (unit - (outer * tiles)) * own.tile_length(), member});
      unit = outer;
      units *= product_.TileCount(own);
    }
    BindAxes(frame_, kernel_, product_.batch, unit, origin_);
    StorePatch(SumAllTerms());
    return {{std::move(frame_).FinishForGpu(units, kProductThreads)}};
  }

 private:
  // Some terms of one side, in shared memory.
  struct Sheet {
    // One more than the tile's length, so that neighbouring terms lie in different banks.
    int pitch() const { return side.tile_length() + 1; }

    TiledProduct::Side side;
    // Where the tile starts along the side's axes, and the thread's place in the square.
    Value first;
    Value member;
    // For each part of an element.
    std::vector<std::pair<DType, Region>> parts;
  };

  int patch_size() const { return sheets_[0].side.patch_length * sheets_[1].side.patch_length; }

  // The states of the patch's results lie end to end, row by row.
  State ForPatch(absl::FunctionRef<State(int result)> make) const {
    State all;
    for (int result = 0; result < patch_size(); ++result) {
      const State one = make(result);
      all.insert(all.end(), one.begin(), one.end());
    }
    return all;
  }
  State OfResult(const State& all, int result) const {
    const auto parts = std::ssize(all) / patch_size();
    return {all.begin() + (result * parts), all.begin() + ((result + 1) * parts)};
  }
  State EmptyBlocks() const {
    return ForPatch([&](int) { return accumulators_.EmptyBlock(1); });
  }

  // Calls `body` for each piece of `length` terms.
  State InPieces(const Range& terms, int64_t length, const State& initial,
                 absl::FunctionRef<State(const Range&, const State&)> body) {
    return frame_.builder().For(terms.begin, terms.end, frame_.Size(length), initial,
                                [&](Value begin, const State& before) {
                                  return body({begin, Min(begin + length, terms.end)}, before);
                                });
  }

  // In the order of a CPU's products: blocks, bundles of blocks, and a wide total.
  State SumAllTerms() {
    const Value zero = frame_.Size(0);
    return InPieces({zero, frame_.Size(kernel_.PointCount(product_.sum().axes))},
                    kAccurateBlockSteps * tuning::kBlocksPerBundle,
                    ForPatch([&](int) { return accumulators_.EmptyTotal(1); }),
                    [&](const Range& terms, const State& totals) {
                      const State bundles = SumBundle(terms);
                      return ForPatch([&](int i) {
                        return accumulators_.Merge(
                            OfResult(totals, i),
                            accumulators_.Close(OfResult(bundles, i), zero, 1));
                      });
                    });
  }

  State SumBundle(const Range& terms) {
    return InPieces(
        terms, kAccurateBlockSteps, EmptyBlocks(), [&](const Range& block, const State& bundles) {
          const State blocks = InPieces(
              block, kSheetTerms, EmptyBlocks(),
              [&](const Range& sheet, const State& before) { return AddSheet(sheet, before); });
          return ForPatch([&](int i) {
            return accumulators_.Merge(OfResult(bundles, i), OfResult(blocks, i),
                                       Accumulators::Level::kBlock);
          });
        });
  }

  State AddSheet(const Range& terms, const State& blocks) {
    // Some threads may still be reading the sheets before these.
    frame_.builder().Barrier();
    for (Sheet& sheet : sheets_) Fill(sheet, terms);
    frame_.builder().Barrier();
    const Value zero = frame_.Size(0);
    // A count that is known lets the driver unroll the loop.
    const Value count = IsMultiple(kernel_.PointCount(product_.sum().axes), kSheetTerms)
                            ? frame_.Size(kSheetTerms)
                            : terms.end - terms.begin;
    return frame_.builder().For(
        zero, count, frame_.Size(1), blocks, [&](Value term, const State& before) {
          const std::vector<Element> rows = Read(sheets_[0], term);
          const std::vector<Element> columns = Read(sheets_[1], term);
          return ForPatch([&](int i) {
            Point point(kernel_);
            point.values[sheets_[0].side.value] = rows[i / columns.size()];
            point.values[sheets_[1].side.value] = columns[i % columns.size()];
            return accumulators_.Update(OfResult(before, i), point, zero);
          });
        });
  }

  // Neighbouring threads take elements that are neighbours in memory.
  void Fill(Sheet& sheet, const Range& terms) {
    const TiledProduct::Side& side = sheet.side;
    const std::vector<bool> needed = NeededFor(kernel_.exprs, {side.value});
    std::vector<std::pair<Value, Element>> elements;
    for (int first = 0; first < side.tile_length() * kSheetTerms; first += kProductThreads) {
      const Value number = frame_.builder().Thread() + first;
      const int inner = side.lies_along_terms ? kSheetTerms : side.tile_length();
      const Value term = side.lies_along_terms ? number & (inner - 1) : number / inner;
      const Value place = side.lies_along_terms ? number / inner : number & (inner - 1);
      Point point = origin_;
      BindAxes(frame_, kernel_, product_.sum().axes, Min(terms.begin + term, terms.end - 1), point);
      BindAxes(frame_, kernel_, side.axes,
               Min(sheet.first + place, frame_.Size(kernel_.PointCount(side.axes) - 1)), point);
      evaluator_.Advance(needed, point);
      elements.emplace_back((term * sheet.pitch()) + place, *point.values[side.value]);
    }
    sheet.parts.clear();
    for (const Value part : elements.front().second.parts) {
      sheet.parts.emplace_back(part.dtype(), frame_.ReserveScratch(kSheetTerms * sheet.pitch() *
                                                                   ByteSize(part.dtype())));
    }
    // The loads are in flight together only if no store lies between them.
    for (const auto& [index, element] : elements) {
      for (size_t part = 0; part < sheet.parts.size(); ++part) {
        const auto& [dtype, region] = sheet.parts[part];
        frame_.Store(region, index * ByteSize(dtype), element.parts[part]);
      }
    }
  }

  // The thread's own elements of one term. They are a square's side apart.
  std::vector<Element> Read(const Sheet& sheet, Value term) {
    std::vector<Element> elements;
    for (int i = 0; i < sheet.side.patch_length; ++i) {
      const Value index = (term * sheet.pitch()) + sheet.member + (i * kThreadsOnSide);
      Element& element = elements.emplace_back(Element{kernel_.exprs[sheet.side.value].dtype});
      for (const auto& [dtype, region] : sheet.parts)
        element.parts.push_back(frame_.Load({dtype}, region, index * ByteSize(dtype)));
    }
    return elements;
  }

  void StorePatch(const State& totals) {
    const std::vector<bool> needed = NeededWithin(kernel_, kRoot);
    const int columns = sheets_[1].side.patch_length;
    for (int i = 0; i < patch_size(); ++i) {
      const Value row = sheets_[0].first + sheets_[0].member + (i / columns * kThreadsOnSide);
      const Value column = sheets_[1].first + sheets_[1].member + (i % columns * kThreadsOnSide);
      const Value is_live = (row < frame_.Size(kernel_.PointCount(sheets_[0].side.axes))) &
                            (column < frame_.Size(kernel_.PointCount(sheets_[1].side.axes)));
      frame_.builder().If(is_live, [&] {
        Point point = origin_;
        BindAxes(frame_, kernel_, sheets_[0].side.axes, row, point);
        BindAxes(frame_, kernel_, sheets_[1].side.axes, column, point);
        accumulators_.Finish(OfResult(totals, i), point);
        evaluator_.Advance(needed, point);
        for (const Store& store : kernel_.root().stores) evaluator_.Store(store, point);
      });
    }
  }

  const TiledProduct& product_;
  const Kernel& kernel_;
  Frame frame_;
  Evaluator evaluator_;
  Accumulators accumulators_;
  // With the batch's axes bound.
  Point origin_;
  // As the product's sides.
  std::vector<Sheet> sheets_;
};

}  // namespace

LoweredKernel Lower(const TiledProduct& product, const Target& target, int /*partials*/) {
  return TileEmitter(product, target).Run();
}

}  // namespace smelt::gpu
