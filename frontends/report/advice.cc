#include "frontends/report/advice.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frontends/text/words.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

constexpr size_t kMostAdvised = 3;
// Of the time or of the bytes moved. What has less is not worth a change.
constexpr double kNotableShare = 0.1;
constexpr double kLargeOverhead = 0.4;
constexpr size_t kAdvisedNamesLength = 40;

bool ComputesAny(const PlanReport& plan, int kernel, absl::Span<const absl::string_view> ops) {
  return std::ranges::any_of(plan.flow, [&](const FlowVertex& vertex) {
    return vertex.kernel == kernel && std::ranges::count(ops, vertex.op) > 0;
  });
}

std::string OnArithmetic(const PlanReport& plan, const KernelReport& kernel) {
  std::string text = "is bound by arithmetic";
  if (!kernel.costliest || !kernel.operations) return text + ".";
  const FlowVertex& vertex = plan.flow[*kernel.costliest];
  const double share =
      static_cast<double>(kernel.costliest_operations) / static_cast<double>(*kernel.operations);
  absl::StrAppend(&text, ", of which ", Quoted(vertex.name), " (", Printable(vertex.op),
                  ") is about ", PercentText(share), ".");
  if (vertex.op == "pow" || vertex.op == "Pow")
    text +=
        " A constant exponent from -2 to 4 that is whole, or 0.5, needs only a few instructions.";
  if (vertex.type.dtype == DType::kF64) text += " It is in f64; f32 takes half the time or less.";
  return text;
}

std::string OnProduct(const Measurement& measurement, const LikeKernels& group) {
  constexpr double kNearPeak = 0.6;
  const KernelTime time = measurement.TimeOf(group);
  const std::string text =
      absl::StrFormat("multiplies matrices at %.0f GFLOP/s, %s of the peak.",
                      measurement.Gigaflops(group), PercentText(time.multiplying / time.median));
  if (time.multiplying >= kNearPeak * time.median)
    return text + " Only less work helps much: smaller sizes, or int8.";
  const bool is_packed =
      absl::StrContains(measurement.plan.kernels[group.front()].schedule, "constants packed");
  if (is_packed || measurement.plan.device != Device::kCpu)
    return text + " Larger batches come nearer to it.";
  return text + " A matrix that never changes is laid out for speed if it is a constant.";
}

std::string OnKernels(const Measurement& measurement, const LikeKernels& group) {
  const int position = group.front();
  const PlanReport& plan = measurement.plan;
  const KernelReport& kernel = plan.kernels[position];
  const KernelTime time = measurement.TimeOf(group);
  switch (time.bound()) {
    case Bound::kMemory:
      return "runs at the speed of memory, so only fewer bytes help: a narrower dtype, or fewer "
             "outputs.";
    case Bound::kArithmetic:
      return time.is_mostly_products() ? OnProduct(measurement, group) : OnArithmetic(plan, kernel);
    case Bound::kStartUp:
      return "is too short to reach full speed. Only more work in each run would help.";
    case Bound::kNeither:
      break;
  }
  std::string text =
      absl::StrCat("reaches only ", PercentText(time.of_bandwidth()),
                   " of the bandwidth, with the schedule ", Printable(kernel.schedule), ".");
  if (ComputesAny(plan, position, {"gather", "take_along_axis", "Gather", "GatherElements"})) {
    return text + " It loads by index; sorted indices or longer rows would wait less for memory.";
  }
  return text +
         " That points to a short innermost axis, or to tensors that lie in different orders.";
}

// For a graph in which no one kernel matters.
std::string OnSpreadTime(const Measurement& measurement) {
  std::map<Bound, double> times;
  for (const KernelTime& kernel : measurement.kernels) times[kernel.bound()] += kernel.median;
  const auto append = [&](std::string* out, const auto& entry) {
    absl::StrAppend(out, Name(entry.first), " ",
                    PercentText(entry.second / measurement.run_us.median));
  };
  return absl::StrCat("The time is spread over ",
                      CountText(std::ssize(measurement.kernels), "kernel"),
                      ". By what bounds them: ", absl::StrJoin(times, ", ", append), ".");
}

// A stored value is written once and read by each reader.
double TrafficOf(const StoredReport& stored) {
  return static_cast<double>(stored.bytes.value_or(0)) *
         static_cast<double>(1 + stored.value.readers.size());
}

void AdviseOnStored(const Measurement& measurement, std::vector<std::string>& advice) {
  std::vector<StoredReport> stored = measurement.plan.stored;
  std::ranges::stable_sort(stored, std::greater<>(), TrafficOf);
  stored.resize(std::min(stored.size(), kMostAdvised));
  for (const StoredReport& each : stored) {
    if (TrafficOf(each) <= kNotableShare * measurement.bytes_moved()) return;
    const absl::string_view remedy = each.value.remedy;
    advice.push_back(absl::StrCat(
        StoredText(each), ".", remedy.empty() ? "" : absl::StrCat(" To save that, ", remedy, ".")));
  }
}

}  // namespace

std::vector<std::string> Advise(const Measurement& measurement) {
  if (measurement.run_us.runs < kEnoughRuns)
    return {"There were too few runs for advice. More seconds give more."};
  std::vector<std::string> advice;
  const double whole = measurement.run_us.median;
  for (const LikeKernels& group : measurement.GroupsByTime()) {
    const double share = measurement.TimeOf(group).median / whole;
    if (advice.size() == kMostAdvised || (share < kNotableShare && !advice.empty())) break;
    if (share < kNotableShare) advice.push_back(OnSpreadTime(measurement));
    const std::string name = NameOf(group, measurement.plan, kAdvisedNamesLength);
    const std::string subject =
        group.size() == 1 ? absl::StrCat(" (", name, ") takes ")
                          : absl::StrCat(" and ", group.size() - 1, " like it (", name, ") take ");
    advice.push_back(absl::StrCat("Kernel ", group.front(), subject, PercentText(share),
                                  " of the time. ", group.size() == 1 ? "It " : "Each ",
                                  OnKernels(measurement, group)));
  }
  if (const double share = measurement.overhead_us() / whole; share > kLargeOverhead) {
    advice.push_back(absl::StrCat("Checks and scheduling take ", PercentText(share),
                                  " of the time. Larger batches share that cost."));
  }
  AdviseOnStored(measurement, advice);
  return advice;
}

}  // namespace smelt::report
