#include "compiler/compile.h"

#include <ostream>

#include "absl/strings/match.h"
#include "frontends/report/compiled.h"
#include "frontends/report/json_output.h"
#include "frontends/report/plan_report.h"
#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/job.h"

namespace smelt::cli {

absl::Status CompileCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options, console));
  console.Doing("compiling");
  if (options.emit) {
    SMELT_ASSIGN_OR_RETURN(const CompileOptions compile_options, CompileOptionsFor(job, options));
    SMELT_ASSIGN_OR_RETURN(const std::string text,
                           CompileToText(job.graph(), compile_options, *options.emit));
    console.out() << text << (absl::EndsWith(text, "\n") ? "" : "\n");
    return absl::OkStatus();
  }

  // Compiling needs no sizes; only some of the figures do.
  SMELT_ASSIGN_OR_RETURN(const SymbolValues symbols,
                         UnknownSymbols(job).empty() ? SymbolsOfRun(job) : job.sizes);
  SMELT_ASSIGN_OR_RETURN(const report::Compiled compiled,
                         CompileJob(job, options, report::Explained::kYes));
  if (options.output_file) {
    SMELT_RETURN_IF_ERROR(
        api::FromC(smelt_program_save(compiled.handle.get(), options.output_file->c_str())));
  }
  const int threads = options.threads > 0 ? options.threads : DefaultThreadCount();
  const report::PlanReport report = report::ReportOn(compiled, threads, symbols);
  if (options.json) {
    console.out() << report::JsonText(ToJson(report));
  } else {
    console.out() << report::PlanText(report, console.colour());
  }
  return absl::OkStatus();
}

}  // namespace smelt::cli
