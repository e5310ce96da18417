#include "compiler/fusion/grouping.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "compiler/fusion/merging_dag.h"
#include "compiler/fusion/product_joins.h"
#include "compiler/fusion/profitability.h"
#include "compiler/kernel/line_form.h"
#include "compiler/kernel/products.h"
#include "compiler/machine.h"
#include "compiler/schedule/estimate.h"

namespace smelt {
namespace {

// A product joins a group only if that then holds all the users of what passes between them, so
// the others go first. Giving up a reduction's row axes is final, and may shut out a better
// partner. So it comes last.
enum class Round : uint8_t { kKeepingRows, kProducts, kAny };

// Nothing if the join went ahead.
using Verdict = std::optional<Refusal>;

class Grouper {
 public:
  Grouper(absl::Span<const Nest> nests, absl::Span<const Buffer> buffers, const SizeGuess& guess,
          const Target& target)
      : nests_(nests),
        buffers_(buffers),
        guess_(guess),
        target_(target),
        dag_(static_cast<int>(nests.size())),
        writers_(buffers.size()),
        readers_(buffers.size()),
        buffers_read_(nests.size()),
        refusals_(buffers.size(), refusals::kSwitchedOff) {
    for (int nest = 0; nest < std::ssize(nests); ++nest) {
      groups_.push_back(SingleGroup(nests, nest));
      line_forms_.push_back(LineFormOf(Trial(groups_.back()), target));
      is_product_.push_back(IsLargeProduct(nests[nest], guess, target.machine.thresholds));
      for (const Expr& expr : nests[nest].exprs) {
        if (!expr.is_load() || !buffers_read_[nest].insert(expr.target).second) continue;
        readers_[expr.target].push_back(nest);
        if (!writers_[expr.target].empty()) dag_.AddEdge(writers_[expr.target].back(), nest);
      }
      // The parts of a concat form a chain, which spares each reader an edge from all of them.
      std::vector<int>& writers = writers_[nests[nest].site.buffer];
      if (!writers.empty()) dag_.AddEdge(writers.back(), nest);
      writers.push_back(nest);
    }
  }

  void JoinAll(const Interrupter& interrupter) {
    for (Round round : {Round::kKeepingRows, Round::kProducts, Round::kAny}) {
      for (int nest = 0; nest < std::ssize(nests_); ++nest) {
        if (!interrupter.Check().ok()) return;
        JoinWriters(nest, round);
      }
      for (const std::vector<int>& readers : readers_) {
        if (!interrupter.Check().ok()) return;
        JoinSiblings(readers, round);
      }
    }
  }

  Grouping Finish() && {
    Grouping grouping;
    for (int buffer = 0; buffer < std::ssize(writers_); ++buffer) {
      if (Crosses(buffer)) grouping.crossings[buffer] = refusals_[buffer];
    }
    for (int group : dag_.Sorted()) grouping.groups.push_back(std::move(groups_[group]));
    return grouping;
  }

 private:
  bool Crosses(int buffer) {
    return !writers_[buffer].empty() && std::ranges::any_of(readers_[buffer], [&](int reader) {
      return dag_.Find(reader) != dag_.Find(writers_[buffer].front());
    });
  }

  // The latest writer goes first: a path from an earlier one may lead through it.
  void JoinWriters(int reader, Round round) {
    std::vector<int> writers;
    for (int buffer : buffers_read_[reader]) {
      if (!writers_[buffer].empty()) writers.push_back(writers_[buffer].back());
    }
    std::ranges::sort(writers, std::greater<>());
    for (int writer : writers) {
      if (round == Round::kKeepingRows && WaitsForRows(writer)) continue;
      if (const Verdict refusal = TryJoin(writer, reader, round, /*are_siblings=*/false)) {
        refusals_[nests_[writer].site.buffer] = *refusal;
      }
    }
  }

  // A lone reduction over the leading axes may yet share a sweep over rows, which saves more than
  // taking its users along.
  bool WaitsForRows(int writer) {
    const Nest& nest = nests_[writer];
    return nest.reduction && !nest.kept.empty() && nest.reduced.back() < nest.kept.front() &&
           groups_[dag_.Find(writer)].size() == 1;
  }

  void JoinSiblings(const std::vector<int>& readers, Round round) {
    for (int later = 1; later < std::ssize(readers); ++later) {
      for (int earlier = later - 1; earlier >= std::max(0, later - tuning::kSiblingsTried);
           --earlier) {
        TryJoin(readers[earlier], readers[later], round, /*are_siblings=*/true);
      }
    }
  }

  // Many pairs of nests lead to the same two groups, and a group changes only by growing.
  Verdict TryJoin(int earlier_nest, int later_nest, Round round, bool are_siblings) {
    const int a = dag_.Find(earlier_nest);
    const int b = dag_.Find(later_nest);
    if (a == b) return std::nullopt;
    if (round == Round::kProducts &&
        (are_siblings || Products(groups_[a]) + Products(groups_[b]) == 0))
      return refusals::kProduct;
    const auto [attempt, is_new] =
        attempts_.try_emplace({a, groups_[a].size(), b, groups_[b].size(), round, are_siblings});
    if (is_new) attempt->second = TryJoinGroups(a, b, round, are_siblings);
    return attempt->second;
  }

  Verdict TryJoinGroups(int a, int b, Round round, bool are_siblings) {
    if (const Verdict refusal = ReasonAgainstAnyJoin(a, b)) return refusal;
    const auto attempt = [&](const Group& of_a, const Group& of_b) -> Verdict {
      std::optional<Group> joined = Join(nests_, of_a, of_b);
      if (!joined)
        return !are_siblings && HasTotal(of_a) ? refusals::kTotal : refusals::kAcrossRows;
      if (const Verdict refusal = ReasonAgainstJoin(of_a, of_b, *joined, round, are_siblings))
        return refusal;
      dag_.Merge(a, b);
      groups_[a] = std::move(*joined);
      return std::nullopt;
    };
    const Verdict refusal = attempt(groups_[a], groups_[b]);
    if (!refusal) return std::nullopt;
    if (const auto columns = AsColumns(groups_[b], round);
        columns && !attempt(groups_[a], *columns))
      return std::nullopt;
    if (const auto columns = AsColumns(groups_[a], round);
        columns && !attempt(*columns, groups_[b]))
      return std::nullopt;
    return refusal;
  }

  Verdict ReasonAgainstAnyJoin(int a, int b) const {
    for (int group : {a, b}) {
      const Nest& nest = nests_[groups_[group].front().nest];
      const std::optional<LineForm> form = FormOf(groups_[group]);
      if (form == LineForm::kScan || form == LineForm::kSort) return refusals::kLine;
      if (writers_[nest.site.buffer].size() > 1) return refusals::kManyParts;
      if (nest.looks_up_shared_table) return refusals::kSharedTable;
    }
    if (groups_[a].size() + groups_[b].size() > tuning::kMaxMembers) return refusals::kTooLarge;
    if (!dag_.CanMerge(a, b)) return refusals::kKernelBetween;
    return std::nullopt;
  }

  Verdict ReasonAgainstJoin(const Group& a, const Group& b, const Group& joined, Round round,
                            bool are_siblings) {
    if (FormOf(joined)) return KeepsLineForm(joined) ? std::nullopt : Verdict(refusals::kLine);
    const size_t rows = joined.front().rows.size();
    const auto loses_rows = [&](const Group& group) {
      return group.front().rows.size() > rows && Reduces(group);
    };
    if (round == Round::kKeepingRows && (rows == 0 || loses_rows(a) || loses_rows(b)))
      return refusals::kLosesRows;
    const Kernel kernel = Trial(joined);
    if (Products(joined) > 0 && !IsOneReductionPerRow(kernel) &&
        !IsSmall(kernel, guess_, target_.machine.thresholds)) {
      if (round == Round::kKeepingRows) return refusals::kProduct;
      if (IsTooLarge(kernel)) return refusals::kTooLarge;
      return ReasonAgainstProducts(kernel, Products(joined), Spared(a, b, joined), guess_, target_);
    }
    if (round == Round::kProducts) return refusals::kProduct;
    if (are_siblings) {
      const double of_a = LoadedElements(Trial(a));
      const double of_b = LoadedElements(Trial(b));
      const double saved = of_a + of_b - LoadedElements(kernel);
      if (saved < tuning::kMinShareSaved * std::min(of_a, of_b)) return refusals::kSharesTooLittle;
    }
    if (const Verdict refusal = ReasonAgainst(kernel, guess_, target_)) return refusal;
    if (target_.device != Device::kCpu) return std::nullopt;
    const double apart = FewestCycles(a) + FewestCycles(b);
    const double together = Cycles(joined, guess_);
    if (together > tuning::kMostSlowdown * apart) return refusals::kSlower;
    if (RisksMoreThanItGains(a, b, joined, kernel, apart / together)) return refusals::kRisky;
    // The join now goes ahead, and takes the vertex of `a`.
    cycles_[{dag_.Find(a.front().nest), joined.size()}] = std::min(apart, together);
    return std::nullopt;
  }

  // The others grow, or the run would be too short to show what is lost.
  SizeGuess WithOneSmall(const Dim& small, const std::vector<Dim>& symbols) const {
    SizeGuess guess = guess_.With(small, tuning::kSmallSize);
    for (const Dim& other : symbols) {
      if (other == small) continue;
      const double factor =
          std::pow(tuning::kGrowthOfOthers, 1.0 / static_cast<double>(symbols.size() - 1));
      guess = guess.With(other, std::llround(guess_(other) * factor));
    }
    return guess.Assuming(small, tuning::kSmallSize, tuning::kLongestShortRow);
  }

  // A symbol that has no typical size may turn out small.
  bool RisksMoreThanItGains(const Group& a, const Group& b, const Group& joined,
                            const Kernel& kernel, double gain) {
    const std::vector<Dim> symbols = guess_.GuessedSymbols(kernel.extents);
    const bool is_poor = gain < 1 && LacksVariantsForGuesses(kernel, guess_);
    const double most_loss =
        std::min(tuning::kMostSlowdown * std::max(gain, 1.0), tuning::kMostRiskedSlowdown);
    return std::ranges::any_of(symbols, [&](const Dim& symbol) {
      const SizeGuess small = WithOneSmall(symbol, symbols);
      const double together = Cycles(joined, small);
      // With no other symbol, such a run is short whatever is lost.
      if (symbols.size() == 1 && together < tuning::kCyclesToShare) return false;
      return is_poor || together > most_loss * (Cycles(Alone(a), small) + Cycles(Alone(b), small));
    });
  }

  std::optional<LineForm> FormOf(const Group& group) const {
    for (const Member& member : group) {
      if (line_forms_[member.nest]) return line_forms_[member.nest];
    }
    return std::nullopt;
  }

  // Scatters join only each other. Other lines may take elementwise work on their results along.
  bool KeepsLineForm(const Group& joined) const {
    const std::optional<LineForm> form = FormOf(joined);
    const bool fits = std::ranges::all_of(joined, [&](const Member& member) {
      const Nest& nest = nests_[member.nest];
      return !member.reduces_rows && member.rows.size() == nest.kept.size() &&
             (line_forms_[member.nest] == form ||
              (form != LineForm::kScatter && nest.reduced.empty()));
    });
    if (!fits) return false;
    const Kernel kernel = Trial(joined);
    return LineFormOf(kernel, target_) == form && !IsTooLarge(kernel);
  }

  double Cycles(const Group& group, const SizeGuess& guess) const {
    const auto must_store = [&](int buffer) { return !IsKeptWithin(group, buffer); };
    return CyclesOfBestSchedule(Arrange(nests_, group, target_.device, must_store), buffers_, guess,
                                target_.machine.thresholds);
  }

  // As it runs if it joins no other, which is never as a column reduction.
  const Group& Alone(const Group& group) { return groups_[dag_.Find(group.front().nest)]; }

  // Alone, or as its parts ran if that was quicker. So the slowdowns of several joins do not
  // multiply.
  double FewestCycles(const Group& group) {
    const int vertex = dag_.Find(group.front().nest);
    const auto [known, is_new] = cycles_.try_emplace({vertex, groups_[vertex].size()});
    if (is_new) known->second = Cycles(Alone(group), guess_);
    return known->second;
  }

  // A lone reduction, seen as reducing over the rows of another group.
  std::optional<Group> AsColumns(const Group& group, Round round) const {
    const Nest& nest = nests_[group.front().nest];
    if (group.size() > 1 || !nest.reduction || IsArgReduction(nest.reduction->kind))
      return std::nullopt;
    // A reduction to one value may yet enclose the other group, and take its own users along.
    if (nest.kept.empty() && round == Round::kKeepingRows) return std::nullopt;
    return SingleGroup(nests_, group.front().nest, /*reduces_rows=*/true);
  }

  bool Reduces(const Group& group) const {
    return std::ranges::any_of(
        group, [&](const Member& member) { return nests_[member.nest].reduction.has_value(); });
  }

  static bool HasTotal(const Group& group) {
    return std::ranges::any_of(group, [](const Member& member) { return member.reduces_rows; });
  }

  int Products(const Group& group) const {
    return static_cast<int>(std::ranges::count_if(
        group, [&](const Member& member) -> bool { return is_product_[member.nest]; }));
  }

  bool IsKeptWithin(const Group& group, int buffer) const {
    return buffers_[buffer].kind != Buffer::Kind::kOutput &&
           std::ranges::all_of(readers_[buffer], [&](int reader) {
             return std::ranges::count(group, reader, &Member::nest) > 0;
           });
  }

  // The elements of the largest value that the join keeps out of memory.
  Dim Spared(const Group& a, const Group& b, const Group& joined) const {
    Dim most = 0;
    for (const Group* own : {&a, &b}) {
      for (const Member& member : *own) {
        const Nest& nest = nests_[member.nest];
        const Dim elements = buffers_[nest.site.buffer].bytes / ByteSize(nest.dtype);
        if (IsKeptWithin(joined, nest.site.buffer) && !IsKeptWithin(*own, nest.site.buffer) &&
            guess_(elements) > guess_(most))
          most = elements;
      }
    }
    return most;
  }

  Kernel Trial(const Group& group) const {
    return Arrange(nests_, group, target_.device, [](int) { return true; });
  }

  double LoadedElements(const Kernel& kernel) const {
    double total = 0;
    for (const Expr& expr : kernel.exprs) {
      if (expr.kind == Expr::Kind::kLoad) total += guess_(kernel.PointCount(expr.position));
    }
    return total;
  }

  absl::Span<const Nest> nests_;
  absl::Span<const Buffer> buffers_;
  const SizeGuess& guess_;
  const Target& target_;
  MergingDag dag_;
  // By the vertex that stands for them.
  std::vector<Group> groups_;
  // The nests of each buffer, and the buffers of each nest.
  std::vector<std::vector<int>> writers_;
  std::vector<std::vector<int>> readers_;
  std::vector<std::set<int>> buffers_read_;
  // For each nest, whether it is a large product.
  std::vector<bool> is_product_;
  std::vector<std::optional<LineForm>> line_forms_;
  std::vector<Refusal> refusals_;
  std::map<std::tuple<int, size_t, int, size_t, Round, bool>, Verdict> attempts_;
  // By a group's vertex and size.
  std::map<std::pair<int, size_t>, double> cycles_;
};

}  // namespace

Grouping GroupNests(absl::Span<const Nest> nests, absl::Span<const Buffer> buffers,
                    const SizeGuess& guess, Fusing fusing, const Target& target,
                    const Interrupter& interrupter) {
  Grouper grouper(nests, buffers, guess, target);
  if (fusing == Fusing::kOn) grouper.JoinAll(interrupter);
  return std::move(grouper).Finish();
}

}  // namespace smelt
