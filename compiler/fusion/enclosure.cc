#include "compiler/fusion/enclosure.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

namespace smelt {
namespace {

struct Reading {
  const Member* reader;
  const Expr* load;
};

std::optional<Reading> OnlyReading(absl::Span<const Nest> nests, const Group& group, int buffer) {
  std::optional<Reading> only;
  for (const Member& member : group) {
    for (const Expr& expr : nests[member.nest].exprs) {
      if (!expr.is_load() || expr.target != buffer) continue;
      if (only) return std::nullopt;
      only = {&member, &expr};
    }
  }
  return only;
}

// The reader's axes, if each of its points loads a result of its own, and in its own row.
std::optional<std::vector<AxisId>> MatchAxes(absl::Span<const Nest> nests, const Member& writer,
                                             const Reading& reading) {
  const Nest& written = nests[writer.nest];
  const Nest& read = nests[reading.reader->nest];
  const Affine& position = reading.load->position;
  if (!reading.load->operands.empty() || position.axes.size() != read.extents.size() ||
      written.kept.size() != read.extents.size())
    return std::nullopt;
  std::vector<AxisId> axes(written.extents.size());
  for (AxisId axis : written.kept) {
    const auto match = std::ranges::find_if(position.axes, [&](const Affine::Term& term) {
      return term.stride == written.site.position.Stride(axis) &&
             read.extents[term.variable] == written.extents[axis];
    });
    if (match == position.axes.end()) return std::nullopt;
    axes[axis] = match->variable;
  }
  const bool keeps_rows = std::ranges::equal(writer.rows, reading.reader->rows, {},
                                             [&](AxisId row) { return axes[row]; });
  return keeps_rows && written.site.position.Renamed(axes) == position ? std::optional(axes)
                                                                       : std::nullopt;
}

// Of its innermost stage, where it is not enclosed.
int OwnDepth(const Nest& nest, const Member& member) {
  if (member.reduces_rows) return nest.kept.empty() ? 0 : 1;
  return (nest.kept.size() > member.rows.size() ? 1 : 0) + (nest.reduced.empty() ? 0 : 1);
}

class EnclosureFinder {
 public:
  EnclosureFinder(absl::Span<const Nest> nests, const Group& group, int most_depth)
      : nests_(nests), group_(group), most_depth_(most_depth) {}

  Enclosures Find() && {
    for (const Member& member : group_ | std::views::reverse) {
      if (!enclosed_.contains(member.nest))
        EncloseWriters(member, OwnDepth(nests_[member.nest], member));
    }
    return std::move(found_);
  }

 private:
  // Nothing if the writer is not the reader's to enclose.
  std::optional<std::vector<AxisId>> AxesWithin(const Member& reader, const Member& writer) const {
    const Nest& nest = nests_[writer.nest];
    if (!nest.reduction || writer.reduces_rows) return std::nullopt;
    const std::optional<Reading> reading = OnlyReading(nests_, group_, nest.site.buffer);
    if (!reading || reading->reader != &reader) return std::nullopt;
    return MatchAxes(nests_, writer, *reading);
  }

  // Whether all that it needs of the group is one value a row, or comes from those it encloses.
  bool IsSelfContained(const Member& member, int depth) const {
    return depth <= most_depth_ && std::ranges::all_of(group_, [&](const Member& writer) {
             const Nest& written = nests_[writer.nest];
             const bool is_read =
                 std::ranges::any_of(nests_[member.nest].exprs, [&](const Expr& expr) {
                   return expr.is_load() && expr.target == written.site.buffer;
                 });
             return !is_read || written.kept.size() == writer.rows.size() ||
                    (AxesWithin(member, writer) && IsSelfContained(writer, depth + 1));
           });
  }

  // Above a depth of 2, members find each other's stages by themselves.
  void EncloseWriters(const Member& reader, int depth) {
    if (depth < 2) return;
    for (const Member& writer : group_) {
      std::optional<std::vector<AxisId>> axes = AxesWithin(reader, writer);
      if (!axes || !IsSelfContained(writer, depth + 1)) continue;
      enclosed_.insert(writer.nest);
      found_[reader.nest].push_back({&writer, std::move(*axes)});
      EncloseWriters(writer, depth + 1);
    }
  }

  absl::Span<const Nest> nests_;
  const Group& group_;
  int most_depth_;
  std::set<int> enclosed_;
  Enclosures found_;
};

}  // namespace

Enclosures FindEnclosures(absl::Span<const Nest> nests, const Group& group, int most_depth) {
  return EnclosureFinder(nests, group, most_depth).Find();
}

}  // namespace smelt
