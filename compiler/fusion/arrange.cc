#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "compiler/fusion/enclosure.h"
#include "compiler/fusion/group.h"
#include "compiler/fusion/share_reductions.h"
#include "ir/types/hash_tables.h"

namespace smelt {
namespace {

// The kernel's axis for each of a nest's.
using AxisMap = std::vector<AxisId>;
constexpr AxisId kUnplaced = -1;

// A member's result, as later members find it.
struct Result {
  // The root or one of its children, unless the member is enclosed.
  StageId stage;
  // How many of that stage's children must have run.
  int children_needed;
  ExprId value;
  // Its home's address, in the kernel's axes.
  Affine position;
  DType dtype;
  std::optional<int> row_buffer;
};

std::vector<AxisId> Except(std::vector<AxisId> axes, const std::vector<AxisId>& unwanted) {
  std::erase_if(axes, [&](AxisId axis) { return std::ranges::count(unwanted, axis) > 0; });
  return axes;
}

class Arranger {
 public:
  Arranger(absl::Span<const Nest> nests, const Group& group, int most_depth,
           absl::FunctionRef<bool(int)> must_store)
      : nests_(nests),
        group_(group),
        enclosures_(FindEnclosures(nests, group, most_depth)),
        must_store_(must_store) {}

  Kernel Run() && {
    kernel_.stages[kRoot].axes = NewAxes(nests_[group_.front().nest], group_.front().rows);
    for (const Member& member : group_) {
      if (!IsEnclosed(member)) Add(member);
    }
    kernel_.exprs = std::move(exprs_).Finish();
    ShareReductions(kernel_);
    RemoveUnusedExprs(kernel_);
    return std::move(kernel_);
  }

 private:
  bool IsEnclosed(const Member& member) const {
    return std::ranges::any_of(enclosures_, [&](const auto& entry) {
      return std::ranges::count(entry.second, &member, &Enclosed::member) > 0;
    });
  }

  absl::Span<const Enclosed> EnclosedBy(const Nest& nest) const {
    const auto found = enclosures_.find(static_cast<int>(&nest - nests_.data()));
    return found == enclosures_.end() ? absl::Span<const Enclosed>() : found->second;
  }

  void Add(const Member& member) {
    const Nest& nest = nests_[member.nest];
    AxisMap axes(nest.extents.size(), kUnplaced);
    Assign(member.rows, kernel_.root().axes, axes);
    if (const auto* sort = std::get_if<Nest::Sort>(&nest.delivery))
      return AddSort(nest, *sort, axes);
    const std::vector<AxisId> kept = Except(nest.kept, member.rows);
    AddWithin(kept.empty() ? kRoot : FindStage(nest, kRoot, kept, axes), member, axes);
  }

  // `owner` has the last of the member's kept axes.
  void AddWithin(StageId owner, const Member& member, AxisMap& axes) {
    const Nest& nest = nests_[member.nest];
    const std::vector<AxisId> reduced = Except(nest.reduced, member.rows);
    const StageId stage = reduced.empty() ? owner : FindStage(nest, owner, reduced, axes);
    for (const auto& [writer, reader_axes] : EnclosedBy(nest)) {
      AxisMap own(reader_axes.size(), kUnplaced);
      for (AxisId axis : nests_[writer->nest].kept) own[axis] = axes[reader_axes[axis]];
      AddWithin(stage, *writer, own);
    }

    const std::vector<ExprId> ids = Import(nest, axes, stage, owner);
    const Site site{nest.site.buffer, Renumbered(nest.site.position.Renamed(axes), ids)};
    const ExprId value = nest.reduction ? AddReduction(nest, stage, axes, ids) : ids[nest.value];
    if (const auto* scatter = std::get_if<Nest::Scatter>(&nest.delivery))
      return kernel_.stages[stage].stores.push_back({site, value, scatter->kind});
    if (const auto* ranks = std::get_if<Nest::Ranks>(&nest.delivery))
      return StoreRanks(*ranks, exprs_[value], site, owner);
    if (member.reduces_rows) {
      kernel_.reductions.back().column = site;
      return;
    }
    const int children_needed =
        stage == owner ? ChildrenNeeded(nest, owner) : IndexIn(owner, stage) + 1;
    results_[site.buffer] = {owner, children_needed, value, site.position, nest.dtype};
    if (must_store_(site.buffer)) kernel_.stages[owner].stores.push_back({site, value});
  }

  static void Assign(const std::vector<AxisId>& own, const std::vector<AxisId>& of_kernel,
                     AxisMap& axes) {
    for (size_t i = 0; i < own.size(); ++i) axes[own[i]] = of_kernel[i];
  }

  std::vector<AxisId> NewAxes(const Nest& nest, const std::vector<AxisId>& own) {
    std::vector<AxisId> axes;
    for (AxisId axis : own) {
      axes.push_back(static_cast<AxisId>(kernel_.extents.size()));
      kernel_.extents.push_back(nest.extents[axis]);
    }
    return axes;
  }

  int IndexIn(StageId parent, StageId child) const {
    const std::vector<StageId>& children = kernel_.stages[parent].children;
    return static_cast<int>(std::ranges::find(children, child) - children.begin());
  }

  // The loads of earlier members' results, by the nest and by those that it encloses.
  std::vector<std::pair<const Expr*, const Result*>> Reads(const Nest& nest) const {
    std::vector<std::pair<const Expr*, const Result*>> reads;
    for (const Expr& expr : nest.exprs) {
      const auto result = expr.is_load() ? results_.find(expr.target) : results_.end();
      if (result != results_.end()) reads.emplace_back(&expr, &result->second);
    }
    for (const Enclosed& enclosed : EnclosedBy(nest))
      std::ranges::copy(Reads(nests_[enclosed.member->nest]), std::back_inserter(reads));
    return reads;
  }

  // How many children of `parent` must have ended before the nest can run there.
  int ChildrenNeeded(const Nest& nest, StageId parent) const {
    int needed = 0;
    for (const auto& [load, result] : Reads(nest)) {
      if (result->stage == parent) {
        needed = std::max(needed, result->children_needed);
      } else if (parent == kRoot) {
        needed = std::max(needed, IndexIn(kRoot, result->stage) + 1);
      }
    }
    return needed;
  }

  bool HaveEqualExtents(const Nest& nest, const std::vector<AxisId>& own, StageId stage) const {
    return std::ranges::equal(own, kernel_.stages[stage].axes, [&](AxisId a, AxisId b) {
      return nest.extents[a] == kernel_.extents[b];
    });
  }

  // Whether the nest can sweep `own` as part of `stage`, the last that it waits for, because it
  // reads that stage's results only at the point where they are made.
  bool FollowsStage(const Nest& nest, std::vector<AxisId> own, StageId stage, AxisMap& axes) const {
    const std::vector<AxisId>& stage_axes = kernel_.stages[stage].axes;
    if (own.size() != stage_axes.size()) return false;
    bool is_aligned = false;
    for (const auto& [load, result] : Reads(nest)) {
      if (result->stage == kRoot && result->children_needed > IndexIn(kRoot, stage)) return false;
      if (result->stage != stage) continue;
      for (size_t i = 0; i < own.size() && !is_aligned; ++i) {
        const auto match = std::find_if(own.begin() + i, own.end(), [&](AxisId axis) {
          return load->position.Stride(axis) == result->position.Stride(stage_axes[i]);
        });
        if (match == own.end()) return false;
        std::swap(own[i], *match);
      }
      is_aligned = true;
      Assign(own, stage_axes, axes);
      if (!HaveEqualExtents(nest, own, stage) || load->position.Renamed(axes) != result->position) {
        return false;
      }
    }
    return is_aligned;
  }

  // The first child of `parent` in which the nest can sweep `own`, or else a new one.
  StageId FindStage(const Nest& nest, StageId parent, const std::vector<AxisId>& own,
                    AxisMap& axes) {
    const std::vector<StageId> children = kernel_.stages[parent].children;
    const int first = ChildrenNeeded(nest, parent);
    if (parent == kRoot && first > 0 && FollowsStage(nest, own, children[first - 1], axes))
      return children[first - 1];
    const auto fits = [&](StageId stage) { return HaveEqualExtents(nest, own, stage); };
    const auto found = std::find_if(children.begin() + first, children.end(), fits);
    // Sharing an earlier stage's axes lets the two share expressions.
    const auto alike = std::ranges::find_if(children, fits);
    const StageId stage =
        found != children.end()
            ? *found
            : kernel_.AddStage(parent, alike != children.end() ? kernel_.stages[*alike].axes
                                                               : NewAxes(nest, own));
    Assign(own, kernel_.stages[stage].axes, axes);
    return stage;
  }

  void StoreRanks(const Nest::Ranks& ranks, Expr result, Site site, StageId owner) {
    const int64_t count = *kernel_.reductions.back().attributes.Get<Dim>(Attr::kK).constant();
    for (result.result = ranks.result; result.result < 2 * count; result.result += 2) {
      kernel_.stages[owner].stores.push_back({site, exprs_.Add(result)});
      site.position.offset += ranks.stride;
    }
  }

  void AddSort(const Nest& nest, const Nest::Sort& sort, AxisMap& axes) {
    const std::vector<AxisId> elements = NewAxes(nest, nest.reduced);
    const std::vector<AxisId> places = NewAxes(nest, {sort.places});
    Assign(nest.reduced, elements, axes);
    Assign({sort.places}, places, axes);
    const StageId reading = kernel_.AddStage(kRoot, elements);
    const StageId writing = kernel_.AddStage(kRoot, places);

    const DType dtype = nest.exprs[nest.value].dtype;
    Expr place = sort.place;
    place.position = place.position.Renamed(axes);
    place.target = kernel_.Add(RowBuffer{dtype, kernel_.PointCount(elements)});
    kernel_.stages[reading].stores = {
        {{place.target, Affine::OfAxis(elements.front(), ByteSize(dtype)), true},
         Import(nest, axes, reading, kRoot)[nest.value]}};
    kernel_.stages[writing].stores = {
        {{nest.site.buffer, nest.site.position.Renamed(axes)}, exprs_.Add(std::move(place))}};
  }

  // An address in a result's home becomes one in a buffer that holds a single row.
  Affine WithinRow(Affine position, const Result& result) const {
    for (AxisId row : kernel_.root().axes) position = position.Without(row);
    for (Affine::Terms* terms : {&position.axes, &position.loaded}) {
      for (Affine::Term& term : *terms) {
        const Dim stride = term.stride;
        for (AxisId row : kernel_.root().axes) {
          const Dim period = result.position.Stride(row) * kernel_.extents[row];
          if (stride / period * period == stride) term.stride = term.stride / kernel_.extents[row];
        }
      }
    }
    return position;
  }

  int RowBufferOf(Result& result) {
    if (!result.row_buffer) {
      Stage& stage = kernel_.stages[result.stage];
      result.row_buffer = static_cast<int>(kernel_.row_buffers.size());
      kernel_.row_buffers.push_back({result.dtype, kernel_.PointCount(stage.axes)});
      stage.stores.push_back(
          {{*result.row_buffer, WithinRow(result.position, result), true}, result.value});
    }
    return *result.row_buffer;
  }

  std::vector<ExprId> Import(const Nest& nest, const AxisMap& axes, StageId stage, StageId owner) {
    std::vector<ExprId> ids;
    for (const Expr& own : nest.exprs) {
      Expr expr = Renumbered(own, ids);
      expr.position = expr.position.Renamed(axes);
      if (expr.kind == Expr::Kind::kCheckedIndex)
        expr.target = FailureFor(nest.failures[expr.target]);
      const auto found = expr.is_load() ? results_.find(expr.target) : results_.end();
      if (found != results_.end()) {
        Result& result = found->second;
        if (result.stage == kRoot || result.stage == stage || result.stage == owner) {
          ids.push_back(result.value);
          continue;
        }
        expr.kind = Expr::Kind::kLoadRow;
        expr.target = RowBufferOf(result);
        expr.position = WithinRow(expr.position, result);
      }
      ids.push_back(exprs_.Add(std::move(expr)));
    }
    return ids;
  }

  int FailureFor(const std::string& message) {
    const auto position = std::ranges::find(kernel_.failures, message) - kernel_.failures.begin();
    if (position == std::ssize(kernel_.failures)) kernel_.failures.push_back(message);
    return static_cast<int>(position);
  }

  ExprId AddReduction(const Nest& nest, StageId stage, const AxisMap& axes,
                      const std::vector<ExprId>& ids) {
    const int id = static_cast<int>(kernel_.reductions.size());
    Reduction& reduction = kernel_.reductions.emplace_back(*nest.reduction);
    RenumberUses(reduction, ids);
    reduction.index = reduction.index.Renamed(axes);
    kernel_.stages[stage].reductions.push_back(id);
    return exprs_.Add({.kind = Expr::Kind::kResult, .dtype = nest.dtype, .target = id});
  }

  absl::Span<const Nest> nests_;
  const Group& group_;
  Enclosures enclosures_;
  absl::FunctionRef<bool(int)> must_store_;
  Kernel kernel_;
  ExprList exprs_;
  // By the buffer of their home.
  std::map<int, Result> results_;
};

}  // namespace

Kernel Arrange(absl::Span<const Nest> nests, const Group& group, Device device,
               absl::FunctionRef<bool(int)> must_store) {
  // A GPU has a team of threads for each of three levels.
  const int most_depth = device == Device::kCuda ? 2 : std::numeric_limits<int>::max();
  return Arranger(nests, group, most_depth, must_store).Run();
}

}  // namespace smelt
