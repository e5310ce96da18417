// What the commands that compile have in common: the steps, and how they are reported.

#ifndef SMELT_TOOLS_CLI_COMPILED_H_
#define SMELT_TOOLS_CLI_COMPILED_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/api/handles.h"
#include "tools/cli/job.h"
#include "tools/cli/options.h"

namespace smelt::cli {

struct Compiled {
  const Program& program() const { return *handle->program; }

  Handle<smelt_program> handle;
  // From the graph to the program. 0 for saved code.
  double milliseconds = 0;
};

// Takes the job's saved code, if it has any.
absl::StatusOr<Compiled> CompileJob(Job& job, const Options& options);
absl::StatusOr<Handle<smelt_context>> CreateContext(const Compiled& compiled,
                                                    const Options& options);

// Figures that need sizes are absent where a size is unknown.
struct KernelReport {
  std::vector<std::string> nodes;
  std::string schedule;
  std::optional<int64_t> bytes_moved;
  std::optional<double> median_us;
};

struct PlanReport {
  double compile_ms = 0;
  int threads = 1;
  std::optional<int64_t> temp_bytes;
  std::vector<KernelReport> kernels;
};

// `symbols` may lack some or all of the plan's.
PlanReport ReportOn(const Plan& plan, double compile_ms, int threads, const SymbolValues& symbols);

// The members of a JSON object, without its braces.
std::string ReportMembersJson(const PlanReport& report);
std::string ReportText(const PlanReport& report);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_COMPILED_H_
