#include <ostream>

#include "frontends/files/output_files.h"
#include "frontends/json/graph_writer.h"
#include "frontends/json/json.h"
#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/job.h"

namespace smelt::cli {

absl::Status ConvertCommand(const Options& options, std::ostream& out) {
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options));
  OutputFiles files;
  SMELT_RETURN_IF_ERROR(files.Add(
      options.output_file, [&job](std::ostream& file) { return WriteGraph(job.graph, file); }));
  SMELT_RETURN_IF_ERROR(files.Commit());
  if (options.json) out << R"({"file": )" << JsonString(options.output_file) << "}\n";
  return absl::OkStatus();
}

}  // namespace smelt::cli
