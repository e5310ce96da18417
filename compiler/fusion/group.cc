#include "compiler/fusion/group.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace smelt {
namespace {

// For each row axis of one group, the other group's row axis that goes with it.
using Pairing = std::vector<std::optional<int>>;

// Whether the rest of `load` can never carry it into another step of `axis`.
bool StaysInStep(const Nest& reader, const Affine& load, AxisId axis, int element_bytes) {
  const Dim step = load.Stride(axis);
  const Dim period = step * reader.extents[axis];
  Dim lowest = load.offset;
  Dim highest = load.offset;
  const auto add_reach = [&](const Dim& stride, const Dim& extent) {
    if (stride / period * period == stride) return true;
    (stride.IsNonNegative() ? highest : lowest) += stride * (extent - 1);
    return stride.IsNonNegative() || (0 - stride).IsNonNegative();
  };
  for (const auto& [other, stride] : load.axes) {
    if (other != axis && !add_reach(stride, reader.extents[other])) return false;
  }
  for (const auto& [index, stride] : load.loaded) {
    if (!add_reach(stride, reader.exprs[index].position.offset)) return false;
  }
  return lowest.IsNonNegative() && (step - element_bytes - highest).IsNonNegative();
}

// The row axes along which two accesses to one buffer move together.
Pairing MoveTogether(absl::Span<const Nest> nests, const Member& a, const Affine& of_a,
                     const Member& b, const Affine& of_b) {
  Pairing pairing(a.rows.size());
  std::vector<bool> taken(b.rows.size());
  for (size_t i = 0; i < a.rows.size(); ++i) {
    const Dim stride = of_a.Stride(a.rows[i]);
    for (int j = 0; j < std::ssize(b.rows) && stride != 0 && !pairing[i]; ++j) {
      if (taken[j] || of_b.Stride(b.rows[j]) != stride) continue;
      if (nests[a.nest].extents[a.rows[i]] != nests[b.nest].extents[b.rows[j]]) continue;
      pairing[i] = j;
      taken[j] = true;
    }
  }
  return pairing;
}

Pairing Reversed(const Pairing& pairing, size_t other_size) {
  Pairing reversed(other_size);
  for (int i = 0; i < std::ssize(pairing); ++i) {
    if (pairing[i]) reversed[*pairing[i]] = i;
  }
  return reversed;
}

int PairCount(const Pairing& pairing) {
  return static_cast<int>(pairing.size() - std::ranges::count(pairing, std::optional<int>()));
}

// For each load by `readers` of a result of `writers`, the rows that it stays within, from the
// writers' side. Nothing if a result is not ready until the kernel ends.
std::optional<std::vector<Pairing>> PairByResults(absl::Span<const Nest> nests,
                                                  const Group& writers, const Group& readers) {
  std::vector<Pairing> pairings;
  for (const Member& reader : readers) {
    const Nest& nest = nests[reader.nest];
    for (const Expr& load : nest.exprs) {
      if (!load.is_load()) continue;
      const auto writer = std::ranges::find(writers, load.target, [&](const Member& member) {
        return nests[member.nest].site.buffer;
      });
      if (writer == writers.end()) continue;
      if (writer->reduces_rows ||
          !std::holds_alternative<std::monostate>(nests[writer->nest].delivery))
        return std::nullopt;
      Pairing& pairing = pairings.emplace_back(
          MoveTogether(nests, *writer, nests[writer->nest].site.position, reader, load.position));
      for (std::optional<int>& row : pairing) {
        if (row && !StaysInStep(nest, load.position, reader.rows[*row], ByteSize(load.dtype)))
          row.reset();
      }
      // A result with no axes but the rows is kept in a register, which has no neighbours.
      const bool is_per_row = PairCount(pairing) == std::ssize(nests[writer->nest].kept);
      if (is_per_row &&
          (load.position.axes.size() + load.position.loaded.size() != PairCount(pairing)))
        return std::nullopt;
    }
  }
  return pairings;
}

// The most rows that any two loads of one buffer share.
Pairing PairBySharedLoads(absl::Span<const Nest> nests, const Group& a, const Group& b) {
  Pairing best(a.front().rows.size());
  for (const Member& of_a : a) {
    for (const Expr& load : nests[of_a.nest].exprs) {
      if (!load.is_load()) continue;
      for (const Member& of_b : b) {
        for (const Expr& other : nests[of_b.nest].exprs) {
          if (!other.is_load() || other.target != load.target) continue;
          Pairing pairing = MoveTogether(nests, of_a, load.position, of_b, other.position);
          if (PairCount(pairing) > PairCount(best)) best = std::move(pairing);
        }
      }
    }
  }
  return best;
}

std::optional<Pairing> PairRows(absl::Span<const Nest> nests, const Group& a, const Group& b) {
  std::optional<std::vector<Pairing>> pairings = PairByResults(nests, a, b);
  const std::optional<std::vector<Pairing>> backwards = PairByResults(nests, b, a);
  if (!pairings || !backwards) return std::nullopt;
  for (const Pairing& pairing : *backwards)
    pairings->push_back(Reversed(pairing, a.front().rows.size()));
  if (pairings->empty()) return PairBySharedLoads(nests, a, b);
  Pairing common = pairings->front();
  for (const Pairing& pairing : *pairings) {
    for (size_t i = 0; i < common.size(); ++i) {
      if (pairing[i] != common[i]) common[i].reset();
    }
  }
  return common;
}

}  // namespace

Group SingleGroup(absl::Span<const Nest> nests, int nest, bool reduces_rows) {
  std::vector<AxisId> rows = reduces_rows ? nests[nest].reduced : nests[nest].kept;
  for (const Expr& expr : nests[nest].exprs) {
    if (expr.kind == Expr::Kind::kScan) std::erase(rows, expr.position.axes.front().variable);
  }
  return {{nest, std::move(rows), reduces_rows}};
}

std::optional<Group> Join(absl::Span<const Nest> nests, const Group& a, const Group& b) {
  const std::optional<Pairing> pairing = PairRows(nests, a, b);
  if (!pairing) return std::nullopt;
  Group joined;
  for (const Group* side : {&a, &b}) {
    for (const Member& member : *side) {
      Member& narrowed = joined.emplace_back(Member{member.nest, {}, member.reduces_rows});
      for (int i = 0; i < std::ssize(*pairing); ++i) {
        if (const std::optional<int> j = (*pairing)[i])
          narrowed.rows.push_back(member.rows[side == &a ? i : *j]);
      }
      if (member.reduces_rows && narrowed.rows.size() != member.rows.size()) return std::nullopt;
    }
  }
  std::ranges::sort(joined, {}, &Member::nest);
  return joined;
}

}  // namespace smelt
