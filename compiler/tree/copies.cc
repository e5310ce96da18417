// The transformations that add buffers, and the copies that fill and drain them.

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "compiler/kernel/variation.h"
#include "compiler/machine.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

// It lives for one point of `owner`.
int AddRowBuffer(Schedule& schedule, StageId owner, DType dtype, const Dim& length) {
  const int id = schedule.kernel.Add(RowBuffer{dtype, length});
  Body& body = BodyOf(schedule, owner);
  body.insert(std::ranges::find(body, nullptr, [](const Node& node) { return node.As<Scratch>(); }),
              {Scratch{id}, owner});
  return id;
}

Dim IfAtMost(const Dim& size, int64_t most, const Dim& then, const Dim& otherwise) {
  const Dim holds = OneIfPositive(most + 1 - size);
  return (holds * then) + ((1 - holds) * otherwise);
}

// The points that one step of a transposing stage sweeps, numbered in the order of some axes.
struct Numbering {
  Affine index;
  Dim points = 1;
};

Numbering NumberingOf(const Schedule& schedule, const std::vector<AxisId>& axes) {
  Numbering all;
  for (const AxisId axis : axes) {
    Numbering side{Affine::OfAxis(axis), schedule.kernel.extents[axis]};
    for (const Node* node : AllOf<Piece>(schedule.phases.front().body)) {
      const Piece& strip = *node->As<Piece>();
      if (strip.axis == axis)
        side = {side.index + Affine::OfAxis(strip.number, 0 - strip.length), strip.length};
    }
    all = {all.index * side.points + side.index, all.points * side.points};
  }
  return all;
}

// It lives for one point of `owner`.
Site AddTransposedBuffer(Schedule& schedule, StageId owner, DType dtype,
                         const TransposedAxes& axes) {
  const Numbering planes = NumberingOf(schedule, axes.planes);
  const Numbering row = NumberingOf(schedule, axes.row);
  // Only a masked square runs past the end of a row.
  const Dim plane =
      row.points + (schedule.kernel.PointCount(axes.row).is_constant() ? 0 : kWidestSquare);
  const Dim points = ((planes.points - 1) * plane) + row.points + kWidestSquare;
  const int lanes = LanesOf(schedule, owner);
  return {AddRowBuffer(schedule, owner, dtype, points * lanes),
          ((planes.index * plane + row.index) * lanes + Affine::OfAxis(schedule.lane_axis)) *
              ByteSize(dtype),
          /*in_row_buffer=*/true};
}

// It takes its sites at each point of `row`.
Transposition TranspositionOf(Schedule& schedule, StageId owner, Transposition copy,
                              const std::vector<AxisId>& row) {
  const Kernel& kernel = schedule.kernel;
  std::vector<AxisId> loops = kernel.stages[owner].axes;
  const Steps& across = *LoopsOf(schedule, owner).back()->As<Steps>();
  copy.across = across.axis;
  if (across.axis != loops.back()) {
    copy.flat = loops.back();
    loops.pop_back();
  }
  copy.axis = row.front();
  for (const AxisId inner : row | std::views::drop(1)) {
    copy.elements_per_index *= *kernel.extents[inner].constant();
    for (Site* site : {&copy.in_memory, &copy.in_scratch})
      site->position = site->position.Without(inner);
  }

  const Dim length = NumberingOf(schedule, {copy.axis}).points;
  const int64_t group_bytes =
      LanesOf(schedule, owner) / across.width * ByteSize(copy.dtype) * copy.elements_per_index;
  const Affine& at = copy.in_memory.position;
  copy.is_dense = at.Stride(across.axis) == Min(length, kernel.extents[copy.axis]) * group_bytes &&
                  (!copy.flat || at.Stride(*copy.flat) == ByteSize(copy.dtype));
  copy.distance =
      copy.is_dense ? tuning::kDistanceTransposed : at.Stride(across.axis) * across.width;
  const bool has_strips = length != kernel.extents[copy.axis];
  if (copy.is_dense || (loops.size() == 1 && !has_strips)) return copy;

  // Nothing would fetch the first of a few rows, so each asks for its place in the next round.
  const Dim next_round =
      loops.size() > 1 ? at.Stride(loops.end()[-2]) : at.Stride(copy.axis) * length;
  const Dim& rows = kernel.extents[across.axis];
  copy.distance = has_strips
                      ? IfAtMost(rows * length * group_bytes, tuning::kMostPrefetchedStripBytes,
                                 next_round, copy.distance)
                      : IfAtMost(rows, tuning::kFewTransposedRows, next_round, copy.distance);
  return copy;
}

}  // namespace

void KeepValues(Schedule& schedule, const std::vector<KeptValue>& values) {
  Kernel& kernel = schedule.kernel;
  std::map<ExprId, std::pair<StageId, Site>> places;
  std::map<StageId, std::set<ExprId>> wanted;
  for (const auto& [value, maker, user] : values) {
    wanted[user].insert(value);
    if (places.contains(value)) continue;
    const std::vector<AxisId>& axes = kernel.stages[maker].axes;
    const DType dtype = kernel.exprs[value].dtype;
    places[value] = {maker,
                     {AddRowBuffer(schedule, StagesAround(kernel, maker).front(), dtype,
                                   kernel.PointCount(axes)),
                      kernel.FlatIndex(axes) * ByteSize(dtype), /*in_row_buffer=*/true}};
  }
  for (const auto& [user, own] : wanted) {
    LoadFromScratch(kernel, user, [&, &own = own](ExprId id) {
      return own.contains(id) ? std::optional(places.at(id).second) : std::nullopt;
    });
  }
  for (const auto& [value, kept] : places) {
    const auto& [maker, site] = kept;
    std::vector<Store>& stores = kernel.stages[maker].stores;
    BodyOf(schedule, maker).push_back({Write{static_cast<int>(stores.size())}, maker});
    stores.push_back({site, value});
  }
  RemoveUnusedExprs(kernel);
}

void TransposeRows(Schedule& schedule, StageId owner, TransposedAxesOf axes_of) {
  Kernel& kernel = schedule.kernel;
  Body fills;
  Body drains;
  const auto redirect = [&](const Site& site, DType dtype, bool is_store) -> std::optional<Site> {
    const std::optional<TransposedAxes> axes = axes_of(site.position, dtype, is_store);
    if (!axes) return std::nullopt;
    Site in_scratch = AddTransposedBuffer(schedule, owner, dtype, *axes);
    const Transposition copy{
        .in_memory = site, .in_scratch = in_scratch, .dtype = dtype, .is_store = is_store};
    Node node{TranspositionOf(schedule, owner, copy, axes->row), owner};
    for (const AxisId plane : axes->planes | std::views::reverse) Wrap(node, Steps{plane});
    (is_store ? drains : fills).push_back(std::move(node));
    return in_scratch;
  };
  LoadFromScratch(kernel, owner, [&](ExprId id) {
    const Expr& load = kernel.exprs[id];
    return load.kind == Expr::Kind::kLoad && ReadsWholeRows(kernel, load, owner)
               ? redirect({load.target, load.position}, load.dtype, /*is_store=*/false)
               : std::nullopt;
  });
  for (StageId child : StagesWithin(kernel, owner)) {
    for (Store& store : kernel.stages[child].stores) {
      if (store.site.in_row_buffer) continue;
      store.site = redirect(store.site, kernel.exprs[store.value].dtype, /*is_store=*/true)
                       .value_or(store.site);
    }
  }
  RemoveUnusedExprs(kernel);

  Body& body = BodyOf(schedule, owner);
  const auto is_child = [&](const Node& node) { return node.stage != owner; };
  body.insert(std::ranges::find_if(body, is_child), fills.begin(), fills.end());
  body.insert(std::find_if(body.rbegin(), body.rend(), is_child).base(), drains.begin(),
              drains.end());
}

void StorePastCaches(Schedule& schedule, StageId stage, int store, const Uncached& when) {
  for (Node& node : BodyOf(schedule, stage)) {
    auto* write = node.As<Write>();
    if (write != nullptr && write->store == store) write->uncached = when;
  }
}

void AddPrefetches(Schedule& schedule, StageId leaf, const std::vector<Prefetch>& prefetches) {
  Body& body = BodyOf(schedule, leaf);
  for (size_t i = prefetches.size(); i-- > 0;) body.insert(body.begin(), {prefetches[i], leaf});
}

void PrefetchLaterLookups(Schedule& schedule, StageId leaf, const PrefetchLookups& later) {
  Body& body = BodyOf(schedule, leaf);
  body.insert(body.begin(), {later, leaf});
}

}  // namespace smelt::tree
