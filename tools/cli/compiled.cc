#include "tools/cli/compiled.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frontends/json/json.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "tools/cli/timing.h"

namespace smelt::cli {
namespace {

std::optional<int64_t> IfKnown(const absl::StatusOr<int64_t>& value) {
  return value.ok() ? std::optional(*value) : std::nullopt;
}

// The variant that a run takes or, where the sizes do not tell, those that it may take.
std::string ScheduleOf(const Call& call, const SymbolValues& symbols) {
  std::vector<absl::string_view> possible;
  for (const Variant& variant : call.variants) {
    const std::optional<int64_t> condition = IfKnown(symbols.Evaluate(variant.condition));
    if (condition.value_or(1) > 0) possible.emplace_back(variant.schedule);
    if (condition.value_or(0) > 0) break;
  }
  return absl::StrJoin(possible, " | ");
}

std::string JoinNames(const std::vector<std::string>& names,
                      std::string (*spell)(absl::string_view)) {
  return absl::StrJoin(names, ", ",
                       [spell](std::string* out, const std::string& name) { *out += spell(name); });
}

std::string OptionalJson(std::optional<int64_t> value) {
  return value ? absl::StrCat(*value) : "null";
}

void AppendKernelJson(std::string* out, const KernelReport& kernel) {
  absl::StrAppend(out, "\n  ", R"({"nodes": [)", JoinNames(kernel.nodes, JsonString),
                  R"(], "schedule": )", JsonString(kernel.schedule), R"(, "bytes_moved": )",
                  OptionalJson(kernel.bytes_moved));
  if (kernel.median_us) absl::StrAppendFormat(out, R"(, "median_us": %.4f)", *kernel.median_us);
  *out += '}';
}

std::string KernelText(const KernelReport& kernel) {
  std::string text = absl::StrCat(JoinNames(kernel.nodes, Printable), "\n");
  if (!kernel.schedule.empty()) absl::StrAppend(&text, "  ", Printable(kernel.schedule), "\n");
  if (kernel.median_us && kernel.bytes_moved && *kernel.median_us > 0) {
    absl::StrAppendFormat(&text, "  %.2f us, %d bytes moved, %.1f GB/s\n", *kernel.median_us,
                          *kernel.bytes_moved,
                          static_cast<double>(*kernel.bytes_moved) / *kernel.median_us / 1e3);
  }
  return text;
}

}  // namespace

absl::StatusOr<Compiled> CompileJob(Job& job, const Options& options) {
  if (job.saved) return Compiled{std::move(job.saved)};
  SMELT_ASSIGN_OR_RETURN(const CompileOptions wanted, CompileOptionsFor(job, options));
  const std::set<std::string> symbols = SymbolsOf(job.signature);
  std::vector<smelt_dim> sizes;
  for (const std::string& symbol : symbols) {
    if (const auto size = wanted.fixed_symbols.Find(symbol))
      sizes.push_back({*size, symbol.c_str()});
  }
  const smelt_compile_options all = {sizeof(all), wanted.cpu.c_str(), wanted.threads, sizes.data(),
                                     sizes.size()};
  const Stopwatch stopwatch;
  SMELT_ASSIGN_OR_RETURN(Handle<smelt_program> program,
                         Create<smelt_program>(smelt_compile, job.graph_handle.get(), &all));
  return Compiled{std::move(program), stopwatch.microseconds() / 1e3};
}

absl::StatusOr<Handle<smelt_context>> CreateContext(const Compiled& compiled,
                                                    const Options& options) {
  const smelt_context_options all = {sizeof(all), options.threads};
  return Create<smelt_context>(smelt_context_create, compiled.handle.get(), &all);
}

PlanReport ReportOn(const Plan& plan, double compile_ms, int threads, const SymbolValues& symbols) {
  PlanReport report = {compile_ms, threads, IfKnown(TempBytes(plan, symbols, threads))};
  for (const Call& call : plan.calls) {
    report.kernels.push_back(
        {call.nodes, ScheduleOf(call, symbols), IfKnown(symbols.Evaluate(call.bytes_moved))});
  }
  return report;
}

std::string ReportMembersJson(const PlanReport& report) {
  return absl::StrFormat(R"("compile_ms": %.3f, "threads": %d, "temp_bytes": %s, "kernels": [%s])",
                         report.compile_ms, report.threads, OptionalJson(report.temp_bytes),
                         absl::StrJoin(report.kernels, ",", AppendKernelJson));
}

std::string ReportText(const PlanReport& report) {
  std::string text = absl::StrFormat("compile: %.1f ms\n", report.compile_ms);
  if (report.temp_bytes) {
    absl::StrAppendFormat(&text, "temporary memory: %d bytes on %d thread%s\n", *report.temp_bytes,
                          report.threads, report.threads == 1 ? "" : "s");
  } else {
    text += "temporary memory: depends on the sizes, which --dim gives\n";
  }
  for (size_t i = 0; i < report.kernels.size(); ++i) {
    absl::StrAppend(&text, "kernel ", i, ": ", KernelText(report.kernels[i]));
  }
  return text;
}

}  // namespace smelt::cli
