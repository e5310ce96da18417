#include "frontends/report/like_kernels.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/text/words.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

// Runs of letters, runs of digits, and the single characters between them.
std::vector<std::string> PartsOf(const std::string& name) {
  const auto continues = [](unsigned char before, unsigned char next) {
    const auto is_letter = [](unsigned char c) { return absl::ascii_isalpha(c) || c >= 0x80; };
    return (is_letter(before) && is_letter(next)) ||
           (absl::ascii_isdigit(before) && absl::ascii_isdigit(next));
  };
  std::vector<std::string> parts;
  for (const char c : name) {
    if (parts.empty() || !continues(parts.back().back(), c)) parts.emplace_back();
    parts.back() += c;
  }
  return parts;
}

// A name of another form is left out.
std::string CommonPattern(const std::vector<std::string>& names) {
  std::vector<std::string> pattern = PartsOf(names.back());
  for (const std::string& name : names) {
    const std::vector<std::string> parts = PartsOf(name);
    for (size_t i = 0; i < parts.size() && parts.size() == pattern.size(); ++i) {
      if (parts[i] != pattern[i]) pattern[i] = "*";
    }
  }
  return absl::StrJoin(pattern, "");
}

size_t ListLength(const std::vector<std::string>& names) {
  size_t length = 0;
  for (const std::string& name : names) length += name.size() + 2;
  return length;
}

}  // namespace

std::vector<LikeKernels> GroupLikeKernels(const PlanReport& plan) {
  std::vector<LikeKernels> groups(plan.kernels.size());
  for (int i = 0; i < std::ssize(groups); ++i) groups[plan.kernels[i].first_alike].push_back(i);
  std::erase_if(groups, [](const LikeKernels& group) { return group.empty(); });
  return groups;
}

std::string NameOf(const LikeKernels& kernels, const PlanReport& plan, size_t most) {
  const std::vector<std::string>& nodes = plan.kernels[kernels.front()].nodes;
  const bool has_same_nodes =
      std::ranges::all_of(kernels, [&](int i) { return plan.kernels[i].nodes == nodes; });
  if (nodes.empty() || (has_same_nodes && ListLength(nodes) <= most)) return NamesText(nodes, most);
  std::vector<std::string> names;
  for (const int i : kernels) {
    const KernelReport& kernel = plan.kernels[i];
    if (kernel.nodes.empty()) continue;
    const std::string& name =
        kernel.costliest ? plan.flow[*kernel.costliest].name : kernel.nodes.back();
    if (ListLength(names) <= most && std::ranges::count(names, name) > 0) continue;
    names.push_back(name);
  }
  const std::string name =
      ListLength(names) <= most ? NamesText(names) : ShortText(CommonPattern(names), most);
  return nodes.size() > 1 ? absl::StrCat(name, " +", nodes.size() - 1) : name;
}

Cell NodesCell(const LikeKernels& kernels, const PlanReport& plan, size_t most) {
  const KernelReport& first = plan.kernels[kernels.front()];
  Cell cell = {
      .text = NameOf(kernels, plan, most),
      .details = {"nodes: " + NamesText(first.nodes), "schedule: " + Printable(first.schedule)}};
  if (kernels.size() > 1) cell.details.push_back("kernels: " + absl::StrJoin(kernels, ", "));
  return cell;
}

Table PlanTable(const PlanReport& plan) {
  constexpr size_t kNamesLength = 80;
  Table table = {{"kernel", "count", "moved", "nodes"}, 3};
  for (const LikeKernels& group : GroupLikeKernels(plan)) {
    const std::optional<int64_t> bytes = plan.kernels[group.front()].bytes_moved;
    table.rows.push_back(
        {{absl::StrCat(group.front())},
         {absl::StrCat(group.size())},
         {bytes ? BytesText(static_cast<double>(*bytes) * static_cast<double>(group.size())) : ""},
         NodesCell(group, plan, kNamesLength)});
  }
  return table;
}

std::vector<std::string> StoredLines(const PlanReport& plan) {
  std::map<std::tuple<int, int, absl::string_view>, size_t> positions;
  std::vector<std::string> lines;
  std::vector<int64_t> others;
  for (const StoredReport& stored : plan.stored) {
    const StoredValue& value = stored.value;
    const auto [entry, is_new] =
        positions.try_emplace({plan.kernels[value.writers.back()].first_alike,
                               plan.kernels[value.readers.front()].first_alike, value.reason},
                              lines.size());
    if (is_new) {
      lines.push_back(StoredText(stored));
      others.push_back(-1);
    }
    ++others[entry->second];
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    if (others[i] > 0) absl::StrAppend(&lines[i], " (and ", others[i], " more like it)");
  }
  return lines;
}

}  // namespace smelt::report
