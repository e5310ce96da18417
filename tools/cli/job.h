#ifndef SMELT_TOOLS_CLI_JOB_H_
#define SMELT_TOOLS_CLI_JOB_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/api/client.h"
#include "frontends/api/graph_handle.h"
#include "frontends/inputs/partial_inputs.h"
#include "tools/cli/console.h"
#include "tools/cli/options.h"

namespace smelt::cli {

// A graph with the inputs and sizes that the command line gives it. Inputs that are streamed from
// files do not count as given.
struct Job : PartialInputs {
  const Graph& graph() const { return graph_handle->builder.graph(); }

  api::Handle<smelt_graph> graph_handle;
  // The code in a compiled file, if it is to be used as it is.
  api::Handle<smelt_program> saved;
  // The sizes that that code has in place of symbols.
  SymbolValues fixed_by_saved;
  Device device = Device::kCpu;
};

// What a command does with a compiled file. Flags that change the code make it use the graph
// anyway.
enum class CompiledFileUse : uint8_t { kGraph, kCode };

absl::StatusOr<Job> LoadJob(const Options& options, Console& console,
                            CompiledFileUse use = CompiledFileUse::kGraph);

// The first axis whose size depends on the symbol.
std::optional<int> AxisAlong(const Port& port, const std::string& symbol);

// Asks for a --dim for each symbol that `sizes` leaves open.
absl::Status RequireSizes(const Job& job, const SymbolValues& sizes);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_JOB_H_
