#ifndef SMELT_TOOLS_CLI_STREAM_SWEEP_H_
#define SMELT_TOOLS_CLI_STREAM_SWEEP_H_

#include <vector>

#include "absl/status/statusor.h"
#include "runtime/files/output_files.h"
#include "tools/cli/console.h"
#include "tools/cli/job.h"

namespace smelt::cli {

struct Results {
  std::vector<Port> ports;
  std::vector<Tensor> tensors;
};

// What `run --stream` computes. The outputs that keep the dimension go to `files` as they come, and
// the others are returned.
absl::StatusOr<Results> SweepInChunks(const Job& job, const Options& options, OutputFiles& files,
                                      Console& console);

// Where `--output-dir` puts an output.
std::string OutputPath(const std::string& folder, const Port& port);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_STREAM_SWEEP_H_
