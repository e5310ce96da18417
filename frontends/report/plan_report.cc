#include "frontends/report/plan_report.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/text/json_output.h"
#include "frontends/text/words.h"
#include "ir/types/checked_math.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

std::optional<int64_t> IfKnown(const absl::StatusOr<int64_t>& value) {
  return value.ok() ? std::optional(*value) : std::nullopt;
}

// The variant that a run takes or, where the sizes do not tell, those that it may take.
std::string ScheduleOf(const Call& call, const SymbolValues& symbols) {
  std::vector<absl::string_view> possible;
  for (const Variant& variant : call.variants) {
    if (!variant.views.empty()) continue;
    const std::optional<int64_t> condition = IfKnown(symbols.Evaluate(variant.condition));
    if (condition.value_or(1) > 0) possible.emplace_back(variant.schedule);
    if (condition.value_or(0) > 0) break;
  }
  return absl::StrJoin(possible, " | ");
}

void AddFacts(const Explanation& explanation, const SymbolValues& symbols, PlanReport& report) {
  for (size_t i = 0; i < explanation.kernels.size(); ++i) {
    report.kernels[i].bytes_written =
        IfKnown(symbols.Evaluate(explanation.kernels[i].bytes_written));
    report.kernels[i].operations = 0;
    report.kernels[i].multiply_adds =
        symbols.Evaluate(explanation.kernels[i].multiply_adds).value_or(0);
    report.kernels[i].multiplies_f64 = explanation.kernels[i].multiplies_f64;
  }
  for (int i = 0; i < std::ssize(explanation.flow); ++i) {
    const FlowVertex& vertex = explanation.flow[i];
    if (!vertex.kernel) continue;
    KernelReport& kernel = report.kernels[*vertex.kernel];
    const std::optional<int64_t> operations = IfKnown(symbols.Evaluate(vertex.operations));
    kernel.operations = CheckedAdd(kernel.operations, operations);
    if (operations.value_or(0) <= kernel.costliest_operations) continue;
    kernel.costliest = i;
    kernel.costliest_operations = operations.value_or(0);
  }
  for (const StoredValue& value : explanation.stored)
    report.stored.push_back({value, IfKnown(symbols.Evaluate(value.bytes))});
}

void FindAlike(PlanReport& report) {
  std::vector<std::string> work;
  for (const KernelReport& kernel : report.kernels)
    work.push_back(absl::StrCat(kernel.schedule, " ", kernel.bytes_moved.value_or(-1), " ",
                                kernel.operations.value_or(-1)));
  for (const FlowVertex& vertex : report.flow) {
    if (vertex.kernel)
      absl::StrAppend(&work[*vertex.kernel], " ", vertex.op, ToString(vertex.type));
  }
  std::map<absl::string_view, int> firsts;
  for (int i = 0; i < std::ssize(work); ++i)
    report.kernels[i].first_alike = firsts.try_emplace(work[i], i).first->second;
}

std::string KernelNumbers(absl::Span<const int> kernels) {
  constexpr size_t kMostListed = 6;
  if (kernels.size() > kMostListed) return CountText(std::ssize(kernels), "kernel");
  return absl::StrCat(kernels.size() == 1 ? "kernel " : "kernels ", absl::StrJoin(kernels, ", "));
}

}  // namespace

PlanReport ReportOn(const Compiled& compiled, int threads, const SymbolValues& symbols) {
  const Plan& plan = compiled.program().plan();
  PlanReport report = {.compile_ms = compiled.milliseconds,
                       .phases = compiled.explanation.phases,
                       .device = plan.device,
                       .threads = plan.device == Device::kCuda ? 1 : threads,
                       .temp_bytes = IfKnown(TempBytes(plan, symbols, threads)),
                       .flow = compiled.explanation.flow};
  for (const Call& call : plan.calls) {
    report.kernels.push_back(
        {call.nodes, ScheduleOf(call, symbols), IfKnown(symbols.Evaluate(call.bytes_moved))});
  }
  AddFacts(compiled.explanation, symbols, report);
  FindAlike(report);
  if (report.phases.empty()) return report;
  double rest = report.compile_ms;
  for (const CompilePhase& phase : report.phases) rest -= phase.milliseconds;
  report.phases.push_back({"loading", rest});
  return report;
}

void Relabel(const std::map<std::string, std::string>& labels, PlanReport& report) {
  const auto relabel = [&](std::string& name) {
    if (const auto label = labels.find(name); label != labels.end()) name = label->second;
  };
  for (KernelReport& kernel : report.kernels) {
    std::ranges::for_each(kernel.nodes, relabel);
    std::set<std::string> seen;
    std::erase_if(kernel.nodes, [&](const std::string& name) { return !seen.insert(name).second; });
  }
  for (FlowVertex& vertex : report.flow) relabel(vertex.name);
  for (StoredReport& stored : report.stored) relabel(stored.value.name);
}

JsonValue ToJson(const PlanReport& report) {
  JsonValue json = {{"compile_ms", report.compile_ms},
                    {"compile_phases_ms", JsonValue::object()},
                    {"device", std::string(Name(report.device))},
                    {"threads", report.threads},
                    {"temp_bytes", OrNull(report.temp_bytes)},
                    {"kernels", JsonValue::array()},
                    {"stored", JsonValue::array()}};
  for (const auto& [name, milliseconds] : report.phases)
    json["compile_phases_ms"][std::string(name)] = milliseconds;
  for (const KernelReport& kernel : report.kernels) {
    json["kernels"].push_back({{"nodes", kernel.nodes},
                               {"schedule", kernel.schedule},
                               {"bytes_moved", OrNull(kernel.bytes_moved)},
                               {"operations", OrNull(kernel.operations)},
                               {"first_alike", kernel.first_alike}});
  }
  for (const auto& [value, bytes] : report.stored) {
    json["stored"].push_back({{"node", value.name},
                              {"bytes", OrNull(bytes)},
                              {"writers", value.writers},
                              {"readers", value.readers},
                              {"reason", std::string(value.reason)}});
  }
  return json;
}

std::string PlanText(const PlanReport& report, Colour colour) {
  std::ostringstream out;
  out << "compile: " << CompileTimeText(report) << "\ntemporary memory: ";
  if (report.temp_bytes) {
    out << BytesText(static_cast<double>(*report.temp_bytes)) << " on "
        << (report.device == Device::kCuda ? "the GPU" : CountText(report.threads, "thread"))
        << '\n';
  } else {
    out << "depends on the sizes, which --dim gives\n";
  }
  for (size_t i = 0; i < report.kernels.size(); ++i) {
    out << Styled(colour, Style::kHeading, absl::StrCat("kernel ", i, ":")) << ' '
        << NamesText(report.kernels[i].nodes)
        << "\n  schedule: " << Printable(report.kernels[i].schedule) << '\n';
  }
  for (const StoredReport& stored : report.stored) out << StoredText(stored) << '\n';
  return out.str();
}

std::string CompileTimeText(const PlanReport& report) {
  if (report.phases.empty()) return "none, as the code was saved";
  const auto append = [](std::string* out, const CompilePhase& phase) {
    absl::StrAppend(out, phase.name, " ", TimeText(phase.milliseconds * 1e3));
  };
  return absl::StrCat(TimeText(report.compile_ms * 1e3), " (",
                      absl::StrJoin(report.phases, ", ", append), ")");
}

std::string StoredText(const StoredReport& stored) {
  const auto& [value, bytes] = stored;
  const std::string size =
      bytes ? BytesText(static_cast<double>(*bytes)) : Printable(value.bytes.ToString()) + " bytes";
  return absl::StrCat(Quoted(value.name), " (", size, ") goes through memory from ",
                      KernelNumbers(value.writers), " to ", KernelNumbers(value.readers), ": ",
                      value.reason);
}

}  // namespace smelt::report
