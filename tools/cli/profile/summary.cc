#include "tools/cli/profile/summary.h"

#include <algorithm>
#include <ostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "ir/types/text.h"
#include "tools/cli/profile/baseline.h"
#include "tools/cli/words.h"

namespace smelt::cli {
namespace {

constexpr size_t kTerminalNamesLength = 48;

std::string SettingText(const std::map<std::string, int64_t>& sizes, std::optional<int64_t> threads,
                        Device device) {
  std::vector<std::string> parts;
  for (const auto& [symbol, size] : sizes)
    parts.push_back(absl::StrCat(Printable(symbol), "=", size));
  if (device == Device::kCuda) {
    parts.emplace_back("GPU 0");
  } else if (threads) {
    parts.push_back(CountText(*threads, "thread"));
  }
  return absl::StrJoin(parts, ", ");
}

std::string RatioText(double now, double before) {
  return now <= before ? absl::StrFormat("%.2fx as fast", before / now)
                       : absl::StrFormat("%.2fx as slow", now / before);
}

std::string BaselineText(const Measurement& now, const Baseline& baseline) {
  std::string text = absl::StrCat(RatioText(now.run_us.median, baseline.median_us), " as the ",
                                  TimeText(baseline.median_us), " in ", Printable(baseline.file));
  if (IsUnlike(baseline, now))
    absl::StrAppend(&text, ", which had ",
                    SettingText(baseline.sizes, baseline.threads, baseline.device));
  return text;
}

Cell RateCell(double bytes, double microseconds) {
  return {absl::StrFormat("%.1f", GigabytesPerSecond(bytes, microseconds))};
}

Cell EarlierCell(std::optional<double> before) { return {before ? TimeText(*before) : "-"}; }

Style StyleOf(Bound bound) {
  if (bound == Bound::kMemory) return Style::kGood;
  return bound == Bound::kNeither ? Style::kBad : Style::kPlain;
}

double MovingTime(const Measurement& measurement) {
  double total = 0;
  for (const KernelTime& kernel : measurement.kernels) total += kernel.moving;
  return total;
}

// After the first two, which are a row's name and its time.
void InsertEarlierColumn(const std::vector<std::optional<double>>& times, Table& table) {
  table.headings.insert(table.headings.begin() + 2, "before");
  ++table.figure_columns;
  for (size_t i = 0; i < times.size(); ++i)
    table.rows[i].insert(table.rows[i].begin() + 2, EarlierCell(times[i]));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> Headlines(const Profile& profile) {
  const Measurement& main = profile.main;
  const Times& us = main.run_us;
  std::vector<std::pair<std::string, std::string>> lines = {
      {"graph", absl::StrCat(Printable(profile.file), " at ",
                             SettingText(main.sizes, main.plan.threads, main.plan.device))},
      {"run", absl::StrCat("median ", TimeText(us.median), ", min ", TimeText(us.min), ", p99 ",
                           TimeText(us.p99), ", over ", CountText(us.runs, "run"))}};
  if (main.plan.temp_bytes) {
    lines.emplace_back("compile", CompileTimeText(main.plan));
    lines.emplace_back("temporary memory", BytesText(static_cast<double>(*main.plan.temp_bytes)));
  }
  if (const std::optional<Unfused>& unfused = profile.unfused) {
    lines.emplace_back(
        "with fusion off",
        absl::StrCat(RatioText(unfused->slowdown, 1), ", in ",
                     CountText(static_cast<int64_t>(unfused->kernels), "kernel"), " with ",
                     BytesText(static_cast<double>(unfused->temp_bytes.value_or(0))),
                     " of temporary memory"));
  }
  if (profile.baseline) lines.emplace_back("baseline", BaselineText(main, *profile.baseline));
  return lines;
}

Table KernelTable(const Profile& profile, size_t names_length) {
  const Measurement& main = profile.main;
  const double whole = main.run_us.median;
  Table table = {{"kernel", "time", "share", "moved", "GB/s", "of best", "bound by", "nodes"}, 6};
  for (size_t i = 0; i < main.kernels.size(); ++i) {
    const KernelTime& time = main.kernels[i];
    const auto bytes = static_cast<double>(main.plan.kernels[i].bytes_moved.value_or(0));
    const Style style = StyleOf(time.bound());
    table.rows.push_back({{absl::StrCat(i)},
                          {TimeText(time.median)},
                          {PercentText(time.median / whole)},
                          {BytesText(bytes)},
                          RateCell(bytes, time.median),
                          {PercentText(time.of_bandwidth()), style},
                          {std::string(Name(time.bound())), style},
                          {NamesText(main.plan.kernels[i].nodes, names_length)}});
  }
  const double overhead = main.overhead_us();
  const char* const saving = main.plan.device == Device::kCuda ? "(less what timing kernels adds)"
                                                               : "(less what overlap saves)";
  table.rows.push_back({{"overhead"},
                        {TimeText(overhead)},
                        {PercentText(overhead / whole)},
                        {},
                        {},
                        {},
                        {},
                        {overhead >= 0 ? "(checks and scheduling)" : saving}});
  table.rows.push_back({{"run", Style::kHeading},
                        {TimeText(whole), Style::kHeading},
                        {PercentText(1)},
                        {BytesText(main.bytes_moved())},
                        RateCell(main.bytes_moved(), whole),
                        {PercentText(MovingTime(main) / whole)},
                        {},
                        {}});
  if (profile.baseline) {
    std::vector<std::optional<double>> times = EarlierKernelTimes(*profile.baseline, main.plan);
    times.insert(times.end(), {std::nullopt, profile.baseline->median_us});
    InsertEarlierColumn(times, table);
  }
  return table;
}

Table SweepTable(const Profile& profile) {
  Table table = {
      {Printable(profile.swept), "time", "of first", "GB/s", "of best", "slowest kernel"}, 5};
  std::vector<std::optional<double>> earlier;
  for (const auto& [value, point] : profile.sweep) {
    const double time = point.run_us.median;
    const std::vector<int> order = point.KernelsByTime();
    table.rows.push_back(
        {{absl::StrCat(value)},
         {TimeText(time)},
         {absl::StrFormat("%.2fx", time / profile.sweep.front().measurement.run_us.median)},
         RateCell(point.bytes_moved(), time),
         {PercentText(MovingTime(point) / time)},
         {order.empty() ? ""
                        : absl::StrCat(order[0], ": ",
                                       NamesText(point.plan.kernels[order[0]].nodes,
                                                 kTerminalNamesLength))}});
    if (profile.baseline) earlier.push_back(EarlierTime(*profile.baseline, profile.swept, value));
  }
  if (profile.baseline) InsertEarlierColumn(earlier, table);
  return table;
}

void Print(const Profile& profile, Console& console) {
  std::ostream& out = console.out();
  if (!profile.sweep.empty()) {
    Print(SweepTable(profile), console);
    out << '\n';
  }
  for (const auto& [label, text] : Headlines(profile))
    out << console.Styled(Style::kHeading, label + ":") << ' ' << text << '\n';
  if (!profile.main.kernels.empty()) {
    out << '\n';
    Print(KernelTable(profile, kTerminalNamesLength), console);
  }
  if (!profile.advice.empty()) out << '\n';
  for (const std::string& advice : profile.advice) out << "* " << advice << '\n';
}

}  // namespace smelt::cli
