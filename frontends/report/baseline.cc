#include "frontends/report/baseline.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "frontends/json/place.h"
#include "frontends/text/words.h"
#include "ir/types/text.h"
#include "runtime/files/input_file.h"

namespace smelt::report {
namespace {

std::string PointName(const std::string& swept, int64_t value) {
  return absl::StrCat(swept, "=", value);
}

absl::StatusOr<double> ReadTime(const Json& object, absl::string_view key, const Place& place) {
  SMELT_ASSIGN_OR_RETURN(const Json* json, place.Require(object, key));
  SMELT_ASSIGN_OR_RETURN(const Scalar time, place.AtKey(key).ReadElement(*json, DType::kF64));
  if (ToDouble(time) > 0) return ToDouble(time);
  return place.AtKey(key).Expected("a time above 0", *json);
}

absl::StatusOr<double> ReadRunMedian(const Json& result, const Place& place) {
  const Json* times = result.Find("run_us");
  if (times == nullptr)
    return place.Error(result,
                       R"(expected what "smelt profile --json" prints, but there is no "run_us")");
  return ReadTime(*times, "median", place);
}

absl::Status ReadKernels(const Json& result, const Place& place, Baseline& baseline) {
  SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> kernels, place.ReadList(result, "kernels"));
  for (const Json& kernel : kernels) {
    SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> nodes, place.ReadList(kernel, "nodes"));
    std::vector<std::string> names;
    for (const Json& node : nodes) names.push_back(node.text);
    SMELT_ASSIGN_OR_RETURN(baseline.kernels[names].emplace_back(),
                           ReadTime(kernel, "median_us", place));
  }
  return absl::OkStatus();
}

absl::Status ReadSweep(const Json& sweep, const Place& place, Baseline& baseline) {
  SMELT_ASSIGN_OR_RETURN(const Json* name, place.Require(sweep, "name"));
  SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> points, place.ReadList(sweep, "points"));
  for (const Json& point : points) {
    SMELT_ASSIGN_OR_RETURN(const Json* json, place.Require(point, "value"));
    SMELT_ASSIGN_OR_RETURN(const int64_t value, place.ReadInteger(*json));
    SMELT_ASSIGN_OR_RETURN(baseline.sweep[PointName(name->text, value)],
                           ReadRunMedian(point, place));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Baseline> ReadBaseline(const std::string& path) {
  SMELT_ASSIGN_OR_RETURN(const InputFile file,
                         InputFile::Open(path, InputFile::Access::kShareOrRead));
  SMELT_ASSIGN_OR_RETURN(const Json result, ParseJson(file.bytes, path));
  const Place place(path);
  Baseline baseline = {path};
  SMELT_ASSIGN_OR_RETURN(baseline.median_us, ReadRunMedian(result, place));
  SMELT_RETURN_IF_ERROR(ReadKernels(result, place, baseline));
  if (const Json* sweep = result.Find("sweep"))
    SMELT_RETURN_IF_ERROR(ReadSweep(*sweep, place, baseline));
  if (const Json* threads = result.Find("threads")) {
    SMELT_ASSIGN_OR_RETURN(baseline.threads, place.AtKey("threads").ReadInteger(*threads));
  }
  if (const Json* device = result.Find("device"); device != nullptr && device->text == "cuda")
    baseline.device = Device::kCuda;
  const Json* sizes = result.Find("sizes");
  for (size_t i = 0; sizes != nullptr && i < sizes->member_count(); ++i) {
    SMELT_ASSIGN_OR_RETURN(baseline.sizes[sizes->key(i).text],
                           place.AtKey("sizes").ReadInteger(sizes->value(i)));
  }
  return baseline;
}

std::vector<std::optional<double>> EarlierKernelTimes(const Baseline& baseline,
                                                      const PlanReport& plan) {
  std::map<std::vector<std::string>, size_t> used;
  std::vector<std::optional<double>> times(plan.kernels.size());
  for (size_t i = 0; i < times.size(); ++i) {
    const auto same = baseline.kernels.find(plan.kernels[i].nodes);
    if (same == baseline.kernels.end()) continue;
    if (const size_t next = used[same->first]++; next < same->second.size())
      times[i] = same->second[next];
  }
  return times;
}

std::optional<double> EarlierTime(const Baseline& baseline, const std::string& swept,
                                  int64_t value) {
  const auto found = baseline.sweep.find(PointName(swept, value));
  return found != baseline.sweep.end() ? std::optional(found->second) : std::nullopt;
}

bool IsUnlike(const Baseline& baseline, const Measurement& now) {
  return baseline.device != now.plan.device ||
         baseline.threads.value_or(now.plan.threads) != now.plan.threads ||
         std::ranges::any_of(baseline.sizes, [&](const auto& before) {
           const auto same = now.sizes.find(before.first);
           return same != now.sizes.end() && same->second != before.second;
         });
}

absl::Status CheckSlowdown(const Profile& profile, const Baseline& baseline, double most) {
  const auto check = [&](absl::string_view what, double now, double before) {
    if (now <= before * (1 + most)) return absl::OkStatus();
    return UserError(absl::StrFormat(
        "%s: %s takes %s, which is %.1f%% more than the %s in %s; the limit is %g%%",
        Printable(profile.file), what, TimeText(now), 100 * ((now / before) - 1), TimeText(before),
        Printable(baseline.file), 100 * most));
  };
  bool has_compared = false;
  for (const auto& [value, measurement] : profile.sweep) {
    const std::optional<double> before = EarlierTime(baseline, profile.swept, value);
    if (!before) continue;
    has_compared = true;
    SMELT_RETURN_IF_ERROR(check("a run at " + Printable(PointName(profile.swept, value)),
                                measurement.run_us.median, *before));
  }
  if (has_compared) return absl::OkStatus();
  if (IsUnlike(baseline, profile.main))
    return UserError(
        Printable(baseline.file),
        ": it is for other sizes or threads, or another device, so it cannot tell a slowdown");
  return check("a run", profile.main.run_us.median, baseline.median_us);
}

}  // namespace smelt::report
