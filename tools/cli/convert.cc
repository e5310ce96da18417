#include <ostream>

#include "frontends/json/json.h"
#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/job.h"

namespace smelt::cli {

absl::Status ConvertCommand(const Options& options, Console& console) {
  console.Doing("converting");
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options, console));
  SMELT_RETURN_IF_ERROR(
      api::FromC(smelt_graph_save(job.graph_handle.get(), options.output_file->c_str())));
  if (options.json) console.out() << R"({"file": )" << JsonString(*options.output_file) << "}\n";
  return absl::OkStatus();
}

}  // namespace smelt::cli
