#include <algorithm>
#include <limits>
#include <ostream>
#include <set>

#include "absl/strings/str_split.h"
#include "frontends/npy/npy.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/output_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/request.h"

namespace smelt::cli {
namespace {

absl::Status CheckSweepOfThreads(const Job& job, const Options& options) {
  if (job.device == Device::kCuda)
    return UsageError("--sweep threads: a GPU's runs do not depend on them");
  for (const int64_t value : options.sweep_values) {
    if (value >= 1 && value <= SMELT_MAX_THREADS) continue;
    return UsageError(
        absl::StrCat("--sweep threads: expected 1 to ", SMELT_MAX_THREADS, ", found ", value));
  }
  return absl::OkStatus();
}

// At the first point of a sweep, if there is one.
absl::StatusOr<SymbolValues> FirstSizes(const Job& job, const Options& options) {
  const std::string& name = options.swept;
  const std::set<std::string> symbols = SymbolsOf(job.signature);
  SymbolValues sizes = job.sizes;
  if (symbols.contains(name) && !job.fixed_by_saved.Find(name)) {
    for (size_t i = 0; i < job.given.size(); ++i) {
      const Port& port = job.signature.inputs[i];
      if (!job.given[i] || std::ranges::count(port.type.shape, Dim::Symbol(name)) == 0) continue;
      return UsageError(
          absl::StrCat("--sweep: the data for input ", Quoted(port.name), " fixes ", Quoted(name)));
    }
    sizes.Set(name, options.sweep_values.front());
  } else if (symbols.contains(name)) {
    return UsageError(absl::StrCat("--sweep: the compiled file fixes ", Quoted(name)));
  } else if (name == "threads") {
    SMELT_RETURN_IF_ERROR(CheckSweepOfThreads(job, options));
  } else if (!name.empty()) {
    std::vector<absl::string_view> known(symbols.begin(), symbols.end());
    known.emplace_back("threads");
    return UsageError(
        absl::StrCat("--sweep: there is no symbol ", Quoted(name), Suggestion(name, known)));
  }
  DeduceSizes(job.graph(), sizes);
  SMELT_RETURN_IF_ERROR(RequireSizes(job, sizes));
  return sizes;
}

smelt_report_options ProfileOptions(const Options& options) {
  // To the API, 0 seconds means the default.
  constexpr double kNoTime = std::numeric_limits<double>::min();
  return {.title = options.graph.c_str(),
          .seconds = options.seconds ? std::max(*options.seconds, kNoTime) : 0,
          .rows = options.all_rows ? SIZE_MAX : 0,
          .advice = options.advice ? SMELT_ADVICE_MEASURED : SMELT_ADVICE_NONE,
          .swept = options.swept.c_str(),
          .sweep_values = options.sweep_values.data(),
          .sweep_count = options.sweep_values.size(),
          .baseline = options.baseline_file ? options.baseline_file->c_str() : nullptr,
          .compare_unfused = options.compare_unfused ? 1 : 0,
          .interpret = options.interpret ? 1 : 0,
          .trace = options.trace_file ? 1 : 0,
          .page = options.html_file ? 1 : 0};
}

}  // namespace

absl::Status ProfileCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_ASSIGN_OR_RETURN(Job job, LoadJob(options, console, CompiledFileUse::kCode));
  SMELT_ASSIGN_OR_RETURN(const SymbolValues sizes, FirstSizes(job, options));
  SMELT_ASSIGN_OR_RETURN(const SymbolValues fixed, Request::FixedSizes(job, options, sizes));
  for (std::optional<Tensor>& given : job.given) {
    if (!given) continue;
    // A mapped file has smaller pages than a caller's memory may.
    SMELT_ASSIGN_OR_RETURN(given, Tensor::CopyOf(*given, NearestDenseLayout(*given)));
  }
  SMELT_ASSIGN_OR_RETURN(
      const api::Handle<smelt_report> report,
      Request(job, options, fixed).Report(smelt_profile, ProfileOptions(options), console));
  const auto text = [&](smelt_report_format format) {
    return smelt_report_text(report.get(), format);
  };
  for (const auto note : absl::StrSplit(text(SMELT_REPORT_NOTES), '\n', absl::SkipEmpty()))
    console.Note(note);
  OutputFiles files;
  if (options.trace_file)
    SMELT_RETURN_IF_ERROR(files.Add(*options.trace_file, std::string(text(SMELT_REPORT_TRACE))));
  if (options.html_file)
    SMELT_RETURN_IF_ERROR(files.Add(*options.html_file, std::string(text(SMELT_REPORT_PAGE))));
  SMELT_RETURN_IF_ERROR(files.Commit());
  console.out() << text(options.json ? SMELT_REPORT_JSON : SMELT_REPORT_TEXT);
  if (!options.max_slowdown) return absl::OkStatus();
  return api::FromC(smelt_report_check_slowdown(report.get(), *options.max_slowdown));
}

}  // namespace smelt::cli
