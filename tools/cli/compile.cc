#include "compiler/compile.h"

#include <ostream>

#include "absl/strings/match.h"
#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/compiled.h"
#include "tools/cli/job.h"
#include "tools/cli/timing.h"

namespace smelt::cli {

absl::Status CompileCommand(const Options& options, std::ostream& out) {
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options));
  SMELT_ASSIGN_OR_RETURN(const CompileOptions compile_options, CompileOptionsFor(job, options));
  if (options.emit) {
    SMELT_ASSIGN_OR_RETURN(const std::string text,
                           CompileToText(job.graph, compile_options, *options.emit));
    out << text << (absl::EndsWith(text, "\n") ? "" : "\n");
    return absl::OkStatus();
  }

  // Compiling needs no sizes; only some of the figures do.
  SMELT_ASSIGN_OR_RETURN(const SymbolValues symbols,
                         UnknownSymbols(job).empty() ? SymbolsOfRun(job) : job.sizes);
  // The plan is not loaded, since it may be for a CPU with more features than this one.
  const Stopwatch stopwatch;
  SMELT_ASSIGN_OR_RETURN(const Plan plan, Compile(job.graph, compile_options));
  const double compile_ms = stopwatch.microseconds() / 1e3;
  const int threads = options.threads > 0 ? options.threads : DefaultThreadCount();
  const PlanReport report = ReportOn(plan, compile_ms, threads, symbols);
  out << (options.json ? "{" + ReportMembersJson(report) + "}\n" : ReportText(report));
  return absl::OkStatus();
}

}  // namespace smelt::cli
