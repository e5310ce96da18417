// The transformations that add buffers, and the copies that fill and drain them.

#include <algorithm>
#include <map>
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

Transposition ThroughScratch(Schedule& schedule, StageId owner, const Site& in_memory, DType dtype,
                             AxisId axis, bool is_store) {
  Affine along = Affine::OfAxis(axis);
  Dim length = schedule.kernel.extents[axis];
  for (const Node* node : AllOf<Piece>(schedule.phases.front().body)) {
    const Piece& strip = *node->As<Piece>();
    if (strip.axis != axis) continue;
    along = along + Affine::OfAxis(strip.number, 0 - strip.length);
    length = strip.length;
  }
  const int lanes = LanesOf(schedule, owner);
  const Site in_scratch{AddRowBuffer(schedule, owner, dtype, (length + kWidestSquare) * lanes),
                        (along * lanes + Affine::OfAxis(schedule.lane_axis)) * ByteSize(dtype),
                        /*in_row_buffer=*/true};
  std::vector<AxisId> loops = schedule.kernel.stages[owner].axes;
  const Steps& across = *LoopsOf(schedule, owner).back()->As<Steps>();
  Transposition copy{in_memory, in_scratch, across.axis, axis, dtype, is_store};
  if (across.axis != loops.back()) {
    copy.flat = loops.back();
    loops.pop_back();
  }
  const int group_bytes = lanes / across.width * ByteSize(dtype);
  const Affine& at = in_memory.position;
  copy.is_dense =
      at.Stride(across.axis) == Min(length, schedule.kernel.extents[axis]) * group_bytes &&
      (!copy.flat || at.Stride(*copy.flat) == ByteSize(dtype));
  copy.distance =
      copy.is_dense ? tuning::kDistanceTransposed : at.Stride(across.axis) * across.width;
  const bool has_strips = length != schedule.kernel.extents[axis];
  if (copy.is_dense || (loops.size() == 1 && !has_strips)) return copy;

  // Nothing would fetch the first of a few rows, so each asks for its place in the next round.
  const Dim next_round = loops.size() > 1 ? at.Stride(loops.end()[-2]) : at.Stride(axis) * length;
  const Dim& rows = schedule.kernel.extents[across.axis];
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

void TransposeRows(Schedule& schedule, StageId owner, TransposedAxisOf axis_of) {
  Kernel& kernel = schedule.kernel;
  Body fills;
  Body drains;
  const auto redirect = [&](const Site& site, DType dtype, bool is_store) -> std::optional<Site> {
    const std::optional<AxisId> axis = axis_of(site.position, dtype, is_store);
    if (!axis) return std::nullopt;
    const Transposition copy = ThroughScratch(schedule, owner, site, dtype, *axis, is_store);
    (is_store ? drains : fills).push_back({copy, owner});
    return copy.in_scratch;
  };
  LoadFromScratch(kernel, owner, [&](ExprId id) {
    const Expr& load = kernel.exprs[id];
    return load.kind == Expr::Kind::kLoad && ReadsWholeRows(kernel, load, owner)
               ? redirect({load.target, load.position}, load.dtype, /*is_store=*/false)
               : std::nullopt;
  });
  for (StageId child : kernel.stages[owner].children) {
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
