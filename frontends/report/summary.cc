#include "frontends/report/summary.h"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frontends/report/baseline.h"
#include "frontends/text/words.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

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

Cell Figure(std::string text, double value, Style style = Style::kPlain) {
  return {std::move(text), style, value};
}

Cell TimeCell(double microseconds) { return Figure(TimeText(microseconds), microseconds); }

Cell ShareCell(double share, Style style = Style::kPlain) {
  return Figure(PercentText(share), share, style);
}

Cell RateCell(double bytes, double microseconds) {
  const double rate = GigabytesPerSecond(bytes, microseconds);
  return Figure(absl::StrFormat("%.1f", rate), rate);
}

Cell EarlierCell(std::optional<double> before) {
  return before ? TimeCell(*before) : Figure("-", 0);
}

Style StyleOf(Bound bound) {
  if (bound == Bound::kMemory) return Style::kGood;
  return bound == Bound::kNeither ? Style::kBad : Style::kPlain;
}

double LeastTime(const Measurement& measurement) {
  double total = 0;
  for (const KernelTime& kernel : measurement.kernels) total += kernel.of_limit() * kernel.median;
  return total;
}

std::string RunText(const Times& us) {
  return absl::StrCat("median ", TimeText(us.median), ", min ", TimeText(us.min),
                      us.runs >= kEnoughRunsForP99 ? ", p99 " + TimeText(us.p99) : "", ", over ",
                      CountText(us.runs, "run"));
}

// Makes the table of kernels. A column is left out if no row could fill it.
class KernelRows {
 public:
  explicit KernelRows(const Profile& profile) : main_(profile.main), baseline_(profile.baseline) {
    if (baseline_) earlier_ = EarlierKernelTimes(*baseline_, main_.plan);
  }

  Table Make(Detail detail) const {
    Table table;
    for (const Cell& heading : Shown({{"kernel"},
                                      {"count"},
                                      {"time"},
                                      {"before"},
                                      {"share"},
                                      {"moved"},
                                      {"GB/s"},
                                      {"GFLOP/s"},
                                      {"of limit"},
                                      {"bound by"},
                                      {"nodes"}}))
      table.headings.push_back(heading.text);
    table.figure_columns = table.headings.size() - 2;
    const std::vector<LikeKernels> groups = main_.GroupsByTime();
    LikeKernels rest;
    for (const LikeKernels& group : groups) {
      if (groups.size() > detail.rows && table.rows.size() + 1 == detail.rows) {
        rest.insert(rest.end(), group.begin(), group.end());
        continue;
      }
      Row row = Figures(group, main_.TimeOf(group).median);
      const Bound bound = main_.TimeOf(group).bound();
      row.kernel = Figure(absl::StrCat(group.front()), group.front());
      row.of_limit = ShareCell(main_.TimeOf(group).of_limit(), StyleOf(bound));
      row.bound = {std::string(Name(bound)), StyleOf(bound)};
      // A sum of squares is a product too, but its rate tells nothing.
      if (!main_.TimeOf(group).is_mostly_products()) row.gigaflops = Figure("", 0);
      row.nodes = NodesCell(group, main_.plan, detail.names_length);
      table.rows.push_back(Shown(row));
      table.kernels.push_back(group.front());
    }
    if (!rest.empty()) {
      Row row = Figures(rest, main_.TimeOf(rest).median);
      row.kernel = {"others"};
      table.totals.push_back(Shown(row));
    }
    table.totals.push_back(Shown(Overhead()));
    table.totals.push_back(Shown(Whole()));
    return table;
  }

 private:
  struct Row {
    Cell kernel, count, time, before, share, moved, bandwidth, gigaflops, of_limit, bound, nodes;
  };

  std::vector<Cell> Shown(const Row& row) const {
    std::vector<Cell> cells = {row.kernel, row.count, row.time};
    if (baseline_) cells.push_back(row.before);
    cells.insert(cells.end(), {row.share, row.moved, row.bandwidth});
    if (main_.peak_gigaflops > 0) cells.push_back(row.gigaflops);
    cells.insert(cells.end(), {row.of_limit, row.bound, row.nodes});
    return cells;
  }

  std::optional<double> EarlierTimeOf(const LikeKernels& kernels) const {
    double sum = 0;
    for (const int i : kernels) {
      const std::optional<double> time = earlier_.empty() ? std::nullopt : earlier_[i];
      if (!time) return std::nullopt;
      sum += *time;
    }
    return sum;
  }

  Row Figures(const LikeKernels& kernels, double time) const {
    double bytes = 0;
    for (const int i : kernels)
      bytes += static_cast<double>(main_.plan.kernels[i].bytes_moved.value_or(0));
    const double gigaflops = main_.Gigaflops(kernels) * main_.TimeOf(kernels).median / time;
    return {
        .count = Figure(absl::StrCat(kernels.size()), static_cast<double>(kernels.size())),
        .time = TimeCell(time),
        .before = EarlierCell(EarlierTimeOf(kernels)),
        .share = ShareCell(time / main_.run_us.median),
        .moved = Figure(BytesText(bytes), bytes),
        .bandwidth = RateCell(bytes, time),
        .gigaflops = Figure(gigaflops > 0 ? absl::StrFormat("%.0f", gigaflops) : "", gigaflops)};
  }

  Row Overhead() const {
    const double overhead = main_.overhead_us();
    const char* const saving = main_.plan.device == Device::kCuda
                                   ? "(less what timing kernels adds)"
                                   : "(less what overlap saves)";
    return {.kernel = {"overhead"},
            .time = TimeCell(overhead),
            .share = ShareCell(overhead / main_.run_us.median),
            .nodes = {overhead >= 0 ? "(checks and scheduling)" : saving}};
  }

  Row Whole() const {
    LikeKernels all(main_.kernels.size());
    std::iota(all.begin(), all.end(), 0);
    Row row = Figures(all, main_.run_us.median);
    row.kernel = {"run", Style::kHeading};
    row.time.style = Style::kHeading;
    if (baseline_) row.before = TimeCell(baseline_->median_us);
    row.of_limit = ShareCell(LeastTime(main_) / main_.run_us.median);
    return row;
  }

  const Measurement& main_;
  const std::optional<Baseline>& baseline_;
  std::vector<std::optional<double>> earlier_;
};

}  // namespace

std::vector<std::pair<std::string, std::string>> Headlines(const Profile& profile) {
  const Measurement& main = profile.main;

  std::vector<std::pair<std::string, std::string>> lines = {
      {"graph", absl::StrCat(Printable(profile.file), " at ",
                             SettingText(main.sizes, main.plan.threads, main.plan.device))},
      {"run", RunText(main.run_us)}};
  if (main.peak_gigaflops > 0)
    lines.emplace_back("peak", absl::StrFormat("%.0f GFLOP/s in f32", main.peak_gigaflops));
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

Table KernelTable(const Profile& profile, Detail detail) {
  return KernelRows(profile).Make(detail);
}

Table SweepTable(const Profile& profile) {
  Table table = {
      {Printable(profile.swept), "time", "of first", "GB/s", "of limit", "slowest kernel"}, 5};
  for (const auto& [value, point] : profile.sweep) {
    const double time = point.run_us.median;
    const std::vector<LikeKernels> groups = point.GroupsByTime();
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {{absl::StrCat(value)},
           TimeCell(time),
           {absl::StrFormat("%.2fx", time / profile.sweep.front().measurement.run_us.median)},
           RateCell(point.bytes_moved(), time),
           ShareCell(LeastTime(point) / time),
           {groups.empty() ? ""
                           : absl::StrCat(groups[0].front(), ": ",
                                          NameOf(groups[0], point.plan, Detail().names_length))}};
    if (profile.baseline)
      row.insert(row.begin() + 2,
                 EarlierCell(EarlierTime(*profile.baseline, profile.swept, value)));
  }
  if (profile.baseline) {
    table.headings.insert(table.headings.begin() + 2, "before");
    ++table.figure_columns;
  }
  return table;
}

std::string ProfileText(const Profile& profile, Detail detail, Colour colour) {
  std::ostringstream out;
  if (!profile.sweep.empty()) out << TableText(SweepTable(profile), colour) << '\n';
  for (const auto& [label, text] : Headlines(profile))
    out << Styled(colour, Style::kHeading, label + ":") << ' ' << text << '\n';
  if (!profile.main.kernels.empty()) out << '\n' << TableText(KernelTable(profile, detail), colour);
  if (!profile.advice.empty()) out << '\n';
  for (const std::string& advice : profile.advice) out << "* " << advice << '\n';
  return out.str();
}

}  // namespace smelt::report
