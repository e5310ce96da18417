#include "frontends/report/page/charts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "frontends/report/page/markup.h"
#include "frontends/text/words.h"

namespace smelt::report {
namespace {

constexpr double kChartWidth = 1000;
constexpr double kLeft = 70;
constexpr double kRight = kChartWidth - 30;

std::string Svg(double height, absl::string_view title, absl::string_view body) {
  return absl::StrFormat(
      R"(<svg class="chart" viewBox="0 0 %g %g" role="img" aria-label="%s">%s</svg>)", kChartWidth,
      height, title, body);
}

std::string SvgText(double x, double y, absl::string_view anchor, absl::string_view text,
                    absl::string_view kind = "") {
  return absl::StrFormat(R"(<text x="%.1f" y="%.1f" text-anchor="%s" class="%s">%s</text>)", x, y,
                         anchor, kind, Escaped(text));
}

std::string SvgLine(double x1, double y1, double x2, double y2, absl::string_view kind) {
  return absl::StrFormat(R"(<path d="M%.1f %.1fL%.1f %.1f" class="%s"/>)", x1, y1, x2, y2, kind);
}

std::string KernelLink(const PlanReport& plan, int kernel, absl::string_view detail,
                       absl::string_view shapes) {
  constexpr size_t kTipLength = 120;
  const int first = plan.kernels[kernel].first_alike;
  return absl::StrFormat(
      "<a href=\"#kernel%d\" fill=\"%s\"><title>kernel %d (%s): %s</title>%s</a>\n", first,
      KernelColour(first), kernel, detail,
      Escaped(NamesText(plan.kernels[kernel].nodes, kTipLength)), shapes);
}

// 1, 2 or 5 times a power of ten, for 4 to 10 steps.
double TickStep(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 4)));
  const double multiple = range / 4 / power;
  if (multiple >= 5) return 5 * power;
  return multiple >= 2 ? 2 * power : power;
}

// Maps whole decades onto a range of pixels.
struct LogAxis {
  static LogAxis Around(const std::vector<double>& values, double from, double to) {
    const auto [least, most] = std::ranges::minmax(values);
    return {static_cast<int>(std::floor(std::log10(least / 1.3))),
            static_cast<int>(std::ceil(std::log10(most * 1.3))), from, to};
  }
  double operator()(double value) const {
    return from + ((std::log10(value) - first) / (last - first) * (to - from));
  }

  int first;
  int last;
  double from;
  double to;
};

struct RooflinePoint {
  int kernel;
  double share;
  double per_byte;
  // Both in operations per nanosecond.
  double reached;
  double ceiling;
};

}  // namespace

std::string TimelineSvg(const Profile& profile) {
  constexpr double kLane = 30;
  constexpr double kRoomForLabel = 26;
  std::vector<TracedRun> runs = profile.traces;
  std::ranges::sort(runs, {}, [](const TracedRun& run) { return run.end - run.begin; });
  const TracedRun& run = runs[runs.size() / 2];
  const PlanReport& plan = profile.main.plan;
  const double length = run.end - run.begin;
  const auto x_of = [&](double time) { return kLeft + (time / length * (kRight - kLeft)); };
  const double bottom = kLane * plan.threads;

  std::string body;
  const double step = TickStep(length);
  for (int tick = 0; tick * step <= length; ++tick) {
    const double x = x_of(tick * step);
    absl::StrAppend(&body, SvgLine(x, 0, x, bottom + 4, "grid"),
                    SvgText(x, bottom + 18, "middle", tick == 0 ? "0" : TimeText(tick * step)));
  }
  for (int thread = 0; thread < plan.threads; ++thread)
    body += SvgText(kLeft - 8, (thread * kLane) + 19, "end", LaneName(plan, thread));
  for (const TaskSpan& task : run.tasks) {
    const double x = x_of(task.begin - run.begin);
    const double width = x_of(task.end - run.begin) - x;
    const double top = task.thread * kLane;
    std::string shapes = absl::StrFormat(R"(<rect x="%.2f" y="%g" width="%.2f" height="%g"/>)", x,
                                         top + 3, std::max(width - 0.5, 0.4), kLane - 6);
    if (width >= kRoomForLabel)
      shapes += SvgText(x + (width / 2), top + 19, "middle", absl::StrCat(task.kernel), "inside");
    body += KernelLink(plan, task.kernel, TimeText(task.end - task.begin), shapes);
  }
  return Svg(bottom + 26, "Timeline", body);
}

std::string RooflineSvg(const Measurement& measurement) {
  constexpr double kBottom = 340;
  // Many labels could not be read.
  constexpr double kLabelledShare = 0.08;
  const double peak = std::max(measurement.operations_per_us / 1e3, measurement.peak_gigaflops);
  std::vector<RooflinePoint> points;
  // The sloping roof is that for the kernel which moves most.
  double most_bytes = 0;
  double bandwidth = 1;
  for (const LikeKernels& group : measurement.GroupsByTime()) {
    const int i = group.front();
    const KernelTime& time = measurement.kernels[i];
    const auto bytes = static_cast<double>(measurement.plan.kernels[i].bytes_moved.value_or(0));
    if (bytes == 0) continue;
    // A copy counts as one operation for each f32.
    const auto counted = static_cast<double>(measurement.plan.kernels[i].operations.value_or(0));
    const double operations = counted > 0 ? counted : bytes / 8;
    points.push_back({i, measurement.TimeOf(group).median / measurement.run_us.median,
                      operations / bytes, operations / time.median / 1e3,
                      std::min(peak, operations / time.moving / 1e3)});
    if (bytes > most_bytes) bandwidth = GigabytesPerSecond(most_bytes = bytes, time.moving);
  }
  const double ridge = peak / bandwidth;
  std::vector<double> xs = {ridge};
  std::vector<double> ys = {peak};
  for (const RooflinePoint& point : points) {
    xs.push_back(point.per_byte);
    ys.insert(ys.end(), {point.reached, point.ceiling});
  }
  const LogAxis x_of = LogAxis::Around(xs, kLeft, kRight);
  const LogAxis y_of = LogAxis::Around(ys, kBottom, 14);

  std::string body = SvgText(kChartWidth / 2, kBottom + 38, "middle", "operations per byte");
  absl::StrAppend(&body, R"svg(<g transform="rotate(-90)">)svg",
                  SvgText(-kBottom / 2, 18, "middle", "operations per ns"), "</g>");
  for (int decade = x_of.first; decade <= x_of.last; ++decade) {
    const double value = std::pow(10, decade);
    absl::StrAppend(&body, SvgLine(x_of(value), y_of.to, x_of(value), kBottom, "grid"),
                    SvgText(x_of(value), kBottom + 18, "middle", absl::StrCat(value)));
  }
  for (int decade = y_of.first; decade <= y_of.last; ++decade) {
    const double value = std::pow(10, decade);
    absl::StrAppend(&body, SvgLine(kLeft, y_of(value), kRight, y_of(value), "grid"),
                    SvgText(kLeft - 8, y_of(value) + 4, "end", absl::StrCat(value)));
  }
  const double foot = std::max(std::pow(10, x_of.first), std::pow(10, y_of.first) / bandwidth);
  absl::StrAppend(&body,
                  SvgLine(x_of(foot), y_of(foot * bandwidth), x_of(ridge), y_of(peak), "roof"),
                  SvgLine(x_of(ridge), y_of(peak), kRight, y_of(peak), "roof"),
                  SvgText(kRight - 4, y_of(peak) - 6, "end",
                          absl::StrFormat("%.1f GB/s at %s; %.0f operations per ns", bandwidth,
                                          BytesText(most_bytes), peak)));
  // The slowest go on top.
  for (size_t rank = points.size(); rank-- > 0;) {
    const RooflinePoint& point = points[rank];
    const double share = point.share;
    const double radius = 3 + (9 * std::sqrt(std::min(share, 1.0)));
    const double x = x_of(point.per_byte);
    const double y = y_of(point.reached);
    std::string shapes = absl::StrFormat(R"(<circle cx="%.1f" cy="%.1f" r="%.1f"/>)", x, y, radius);
    if (share >= kLabelledShare)
      shapes = absl::StrCat(SvgLine(x, y, x, y_of(point.ceiling), "room"), shapes,
                            SvgText(x + radius + 3, y + 4, "start", absl::StrCat(point.kernel)));
    body += KernelLink(measurement.plan, point.kernel, PercentText(share), shapes);
  }
  return Svg(kBottom + 46, "Roofline plot", body);
}

}  // namespace smelt::report
