#include "compiler/schedule/lookup_hints.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "ir/types/tensor.h"

namespace smelt {
namespace {

// A load whose position has one index, which is itself simply loaded.
struct Lookup {
  const Expr& load;
  const Expr& index;
  // The index lies below this, and moves the position by so many bytes.
  Dim bound;
  Dim stride;
};

Affine WithoutIndices(const Affine& position) { return {position.offset, position.axes}; }

std::optional<Lookup> AsLookup(const Kernel& kernel, const Expr& load) {
  if (load.kind != Expr::Kind::kLoad || !load.operands.empty() || load.position.loaded.size() != 1)
    return std::nullopt;
  const auto& [variable, stride] = load.position.loaded.front();
  const Expr& check = kernel.exprs[variable];
  if (check.kind != Expr::Kind::kCheckedIndex) return std::nullopt;
  const Expr& index = kernel.exprs[check.operands.front()];
  if (index.kind != Expr::Kind::kLoad || !index.is_plain_load()) return std::nullopt;
  return Lookup{load, index, check.position.offset, stride};
}

class LookupHinter {
 public:
  LookupHinter(const Choices& choices, tree::Schedule& schedule)
      : choices_(choices), schedule_(schedule), kernel_(choices.kernel), guess_(choices.guess) {}

  void Run() {
    std::set<ExprId> seen;
    for (StageId leaf = 0; leaf < std::ssize(kernel_.stages); ++leaf) {
      if (!kernel_.stages[leaf].children.empty()) continue;
      for (const ExprId id : choices_.work.stages[leaf].exprs) {
        const std::optional<Lookup> lookup = AsLookup(kernel_, kernel_.exprs[id]);
        if (!lookup || !seen.insert(id).second) continue;
        if (const auto later = LaterLookups(*lookup, leaf))
          PrefetchLaterLookups(schedule_, leaf, *later);
      }
    }
  }

 private:
  struct Loop {
    AxisId axis;
    double length;
    // Of its stage.
    int lanes;
  };

  // From the leaf's innermost one outwards.
  std::vector<Loop> LoopsAround(StageId leaf) const {
    std::vector<StageId> stages = StagesAround(kernel_, leaf);
    stages.insert(stages.begin(), leaf);
    std::vector<Loop> loops;
    for (const StageId id : stages) {
      for (const AxisId axis : kernel_.stages[id].axes | std::views::reverse)
        loops.push_back(
            {axis, std::max(1.0, guess_(kernel_.extents[axis])), choices_.stages[id].lanes.width});
    }
    return loops;
  }

  // Nothing if the table stays in cache, or the index is the same throughout.
  std::optional<tree::PrefetchLookups> LaterLookups(const Lookup& lookup, StageId leaf) const {
    const Dim is_large = (lookup.bound * Max(lookup.stride, 0 - lookup.stride)) -
                         choices_.machine.thresholds.cached_bytes;
    if (is_large.constant().value_or(1) <= 0 || lookup.index.position.axes.empty())
      return std::nullopt;
    const int bytes = ByteSize(lookup.load.dtype);
    tree::PrefetchLookups later{.index = SiteOf(lookup.index),
                                .index_dtype = lookup.index.dtype,
                                .row = {lookup.load.target, WithoutIndices(lookup.load.position)},
                                .row_stride = lookup.stride,
                                .element_bytes = bytes,
                                .condition = is_large};
    std::vector<Loop> loops = LoopsAround(leaf);
    // Cache lines, for one point of the loop at hand.
    double lines = 1;
    const auto row = std::ranges::find_if(loops, [&](const Loop& loop) {
      return guess_(later.row.position.Stride(loop.axis)) == bytes &&
             !later.index.position.Uses(loop.axis);
    });
    if (row != loops.end()) {
      later.along_row = row->axis;
      lines = std::ceil(row->length * bytes / kCacheLine);
      loops.erase(row);
    }
    for (const Loop& loop : loops) {
      if (later.index.position.Uses(loop.axis)) {
        later.axis = loop.axis;
        later.ahead = std::max<int64_t>(std::ceil(tuning::kLookedUpLinesAhead / lines),
                                        loop.length > loop.lanes ? loop.lanes : 1);
        if (loop.length > tuning::kLookaheadsInAxis * static_cast<double>(later.ahead)) break;
      }
      lines *= loop.length;
    }
    return later;
  }

  const Choices& choices_;
  tree::Schedule& schedule_;
  const Kernel& kernel_;
  const SizeGuess& guess_;
};

}  // namespace

Affine AsSweep(const Kernel& kernel, const Expr& load, AxisId axis, const SizeGuess& guess) {
  const std::optional<Lookup> lookup = AsLookup(kernel, load);
  const int bytes = ByteSize(load.dtype);
  if (!lookup || !lookup->index.position.Uses(axis) || load.position.axes.empty() ||
      guess(lookup->stride) != bytes || guess(lookup->bound) * bytes > tuning::kMaxKeptBytes)
    return load.position;
  const double share = guess(lookup->bound) / std::max(1.0, guess(kernel.extents[axis]));
  return WithoutIndices(load.position) +
         Affine::OfAxis(axis, static_cast<int64_t>(std::ceil(share)) * bytes);
}

void AddLookupHints(const Choices& choices, tree::Schedule& schedule) {
  LookupHinter(choices, schedule).Run();
}

}  // namespace smelt
