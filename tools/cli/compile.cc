#include <ostream>

#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/request.h"

namespace smelt::cli {

absl::Status CompileCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options, console));
  console.Doing("compiling");
  SMELT_ASSIGN_OR_RETURN(const SymbolValues fixed, Request::FixedSizes(job, options, job.sizes));
  const Request request(job, options, fixed);
  SMELT_ASSIGN_OR_RETURN(const api::Handle<smelt_report> report,
                         options.emit
                             ? api::Create<smelt_report>(smelt_emit, job.graph_handle.get(),
                                                         request.compile_options(), *options.emit)
                             : request.Report(smelt_explain, {}, console));
  if (options.output_file) {
    SMELT_RETURN_IF_ERROR(api::FromC(
        smelt_program_save(smelt_report_program(report.get()), options.output_file->c_str())));
  }
  console.out() << smelt_report_text(report.get(),
                                     options.json ? SMELT_REPORT_JSON : SMELT_REPORT_TEXT);
  return absl::OkStatus();
}

}  // namespace smelt::cli
