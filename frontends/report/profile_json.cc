#include "frontends/report/profile_json.h"

#include "absl/strings/str_cat.h"
#include "frontends/text/json_output.h"
#include "frontends/text/words.h"

namespace smelt::report {
namespace {

JsonValue MeasurementJson(const Measurement& measurement) {
  const Times& us = measurement.run_us;
  JsonValue json = {{"run_us", {{"min", us.min}, {"median", us.median}, {"p99", us.p99}}},
                    {"runs", us.runs},
                    {"overhead_us", measurement.overhead_us()},
                    {"peak_gflop_per_s", measurement.peak_gigaflops},
                    {"sizes", measurement.sizes}};
  json.update(ToJson(measurement.plan));
  for (size_t i = 0; i < measurement.kernels.size(); ++i) {
    const KernelTime& time = measurement.kernels[i];
    const auto bytes = static_cast<double>(measurement.plan.kernels[i].bytes_moved.value_or(0));
    json["kernels"][i].update({{"median_us", time.median},
                               {"share", time.median / us.median},
                               {"gb_per_s", GigabytesPerSecond(bytes, time.median)},
                               {"best_gb_per_s", GigabytesPerSecond(bytes, time.moving)},
                               {"gflop_per_s", measurement.Gigaflops({static_cast<int>(i)})},
                               {"bound_by", std::string(Name(time.bound()))}});
  }
  return json;
}

JsonValue Event(const std::string& phase, const std::string& name, int thread,
                JsonValue arguments) {
  return {
      {"ph", phase}, {"name", name}, {"pid", 1}, {"tid", thread}, {"args", std::move(arguments)}};
}

JsonValue SpanEvent(const std::string& name, int thread, double begin, double end,
                    JsonValue arguments) {
  JsonValue event = Event("X", name, thread, std::move(arguments));
  event.update({{"ts", begin}, {"dur", end - begin}});
  return event;
}

}  // namespace

std::string ProfileJson(const Profile& profile) {
  JsonValue json = MeasurementJson(profile.main);
  json["advice"] = profile.advice;
  if (const std::optional<Unfused>& unfused = profile.unfused) {
    json["unfused"] = {{"slowdown", unfused->slowdown},
                       {"kernel_count", unfused->kernels},
                       {"temp_bytes", OrNull(unfused->temp_bytes)}};
  }
  if (const std::optional<Baseline>& baseline = profile.baseline) {
    json["baseline"] = {{"median_us", baseline->median_us},
                        {"slowdown", profile.main.run_us.median / baseline->median_us}};
  }
  if (!profile.sweep.empty()) json["sweep"]["name"] = profile.swept;
  for (const auto& [value, measurement] : profile.sweep) {
    json["sweep"]["points"]
        .emplace_back(JsonValue{{"value", value}})
        .update(MeasurementJson(measurement));
  }
  return JsonText(json);
}

std::string ChromeTrace(const Profile& profile) {
  constexpr size_t kNamesLength = 80;
  const PlanReport& plan = profile.main.plan;
  JsonValue events = JsonValue::array({Event("M", "process_name", 0, {{"name", profile.file}})});
  for (int thread = 0; thread < plan.threads; ++thread) {
    events.push_back(Event("M", "thread_name", thread, {{"name", LaneName(plan, thread)}}));
  }
  for (const TracedRun& run : profile.traces) {
    events.push_back(SpanEvent("run", 0, run.begin, run.end, JsonValue::object()));
    for (const TaskSpan& task : run.tasks) {
      const KernelReport& kernel = plan.kernels[task.kernel];
      events.push_back(SpanEvent(
          absl::StrCat(task.kernel, ": ", NamesText(kernel.nodes, kNamesLength)), task.thread,
          task.begin, task.end,
          {{"kernel", task.kernel}, {"units", task.units}, {"schedule", kernel.schedule}}));
    }
  }
  return JsonText({{"displayTimeUnit", "ns"}, {"traceEvents", events}}, -1);
}

}  // namespace smelt::report
