// The transformation that keeps memory busy while a product computes.

#include <algorithm>
#include <array>
#include <numeric>

#include "compiler/tree/editing.h"
#include "compiler/tree/products.h"
#include "compiler/tree/search.h"

namespace smelt::tree {
namespace {

int64_t Count(int64_t points, int64_t step) { return RoundUp(points, step) / step; }

// A piece of an axis: the present one, or one that lies `ahead`.
struct Stretch {
  AxisId axis;
  AxisId start;
  int64_t length;
  int64_t ahead = 0;

  Stretch Next() const { return {axis, start, length, length}; }
};

Stretch StretchOf(Schedule& schedule, StageId stage, Cut cut) {
  const Node& node = PiecesOf(schedule, stage, cut);
  return {node.As<Pieces>()->axis, *node.As<Pieces>()->start, MostPoints(schedule, node)};
}

// Counts the patches of some loops, in order.
struct Patches {
  int64_t scale;
  Affine progress;
  int64_t count = 1;

  // With a loop around them, over the pieces of a stretch.
  Patches Repeated(const Stretch& piece, const Stretch& over) const {
    return {scale, progress + Within(piece.start, over.start) * (scale / piece.length * count),
            count * Count(over.length, piece.length)};
  }
};

std::optional<PrefetchShare> Share(const Site& site, int bytes, std::array<Stretch, 2> box,
                                   const Patches& patches, const SizeGuess& guess) {
  const auto stride = [&](const Stretch& own) { return site.position.Stride(own.axis); };
  std::ranges::sort(box, {}, [&](const Stretch& own) { return guess(stride(own)); });
  const auto& [inner, outer] = box;
  if (guess(stride(inner)) != bytes) return std::nullopt;
  PrefetchShare share{.buffer = site.buffer,
                      .corner = site.position,
                      .row_stride = stride(outer),
                      .rows = outer.length,
                      .progress = patches.progress,
                      .scale = patches.scale};
  for (const Stretch& own : box)
    share.corner = share.corner.Without(own.axis) + Affine::OfAxis(own.start, stride(own)) +
                   Affine{stride(own) * own.ahead};
  // A row seldom starts on a line.
  int64_t lines = Count(inner.length * bytes, kCacheLine) + 1;
  if (stride(outer) == inner.length * bytes) {
    lines = Count(inner.length * outer.length * bytes, kCacheLine);
    share.rows = 1;
  }
  share.lines_in_share = Count(lines, std::clamp<int64_t>(patches.count / share.rows, 1, lines));
  share.shares_in_row = Count(lines, share.lines_in_share);
  share.rows_in_share = Count(share.rows, patches.count);
  return share;
}

}  // namespace

void PrefetchInPatches(Schedule& schedule, const Product& product, const Site& site, DType dtype,
                       Ahead ahead, const SizeGuess& guess) {
  const std::vector<StageId> around = StagesAround(schedule.kernel, product.sum);
  const Stretch tile = StretchOf(schedule, around[1], Cut::kTile);
  const Stretch columns = StretchOf(schedule, around[0], Cut::kBlock);
  const Stretch bundle = StretchOf(schedule, product.sum, Cut::kBundle);
  const Stretch band = StretchOf(schedule, product.sum, Cut::kBand);
  const Stretch block = StretchOf(schedule, product.sum, Cut::kBlock);
  const Stretch patch = StretchOf(schedule, product.sum, Cut::kPatch);
  const Steps& steps = *PanelsOf(schedule, product).As<Steps>();
  const Stretch panel{steps.axis, *steps.start, steps.width};
  Body& in_block = PiecesOf(schedule, product.sum, Cut::kBlock).body;
  const bool goes_across = in_block.back().As<Steps>() != nullptr;

  const int64_t scale =
      std::lcm(std::lcm(patch.length, band.length), std::lcm(block.length, panel.length));
  const auto share_among = [&](const Patches& in_panel) {
    const Patches across = in_panel.Repeated(panel, columns);
    const Patches in_band = goes_across ? across.Repeated(block, bundle)
                                        : in_panel.Repeated(block, bundle).Repeated(panel, columns);
    const auto share = [&](const Stretch& a, const Stretch& b, const Patches& patches) {
      return Share(site, ByteSize(dtype), {a, b}, patches, guess);
    };
    switch (ahead) {
      case Ahead::kNextBlock:
        return share(site.position.Uses(product.rows) ? band : columns, block.Next(), across);
      case Ahead::kNextBand:
        return share(band.Next(), bundle, in_band);
      case Ahead::kNextColumns:
        return share(columns.Next(), bundle, in_band.Repeated(band, tile));
      case Ahead::kThisBand:
        break;
    }
    return share(band, columns, in_band);
  };
  const auto add = [&](const std::optional<PrefetchShare>& share, int64_t most_lines, Body& body) {
    const bool fits = share && share->lines_in_share * share->rows_in_share <= most_lines;
    if (fits) body.insert(body.begin(), {*share, product.sum});
    return fits;
  };
  if (!add(share_among({scale}), tuning::kMostLinesPerBlock,
           goes_across ? PanelsOf(schedule, product).body : in_block))
    add(share_among(Patches{scale}.Repeated(patch, band)), tuning::kMostLinesPerPatch,
        AllOf<Pieces>(in_block).back()->body);
}

void PrefetchPanels(Schedule& schedule, const Product& product, int64_t patches) {
  const Expr& load = schedule.kernel.exprs[product.right(schedule.kernel)];
  if (!load.is_plain_load()) return;
  const Stretch band = StretchOf(schedule, product.sum, Cut::kBand);
  const Stretch block = StretchOf(schedule, product.sum, Cut::kBlock);
  const Stretch patch = StretchOf(schedule, product.sum, Cut::kPatch);
  const int64_t term_bytes = *load.position.Stride(product.terms).constant();
  const int64_t lines = Count(Count(term_bytes, kCacheLine), patches);
  const Affine corner = load.position.Without(schedule.lane_axis) +
                        Affine{block.length * term_bytes} +
                        Within(patch.start, band.start) * Count(lines * kCacheLine, patch.length);
  for (Node* steps : AllOf<Steps>(PiecesOf(schedule, product.sum, Cut::kBlock).body)) {
    if (steps->As<Steps>()->axis != product.terms) continue;
    steps->body.push_back({PrefetchShare{.buffer = load.target,
                                         .corner = corner,
                                         .rows = 1,
                                         .lines_in_share = lines,
                                         .rows_in_share = 1,
                                         .shares_in_row = 1,
                                         .scale = 1},
                           product.sum});
  }
}

}  // namespace smelt::tree
