#ifndef SMELT_TOOLS_CLI_JOB_H_
#define SMELT_TOOLS_CLI_JOB_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "frontends/api/graph_handle.h"
#include "frontends/report/compiled.h"
#include "ir/graph.h"
#include "tools/cli/console.h"
#include "tools/cli/options.h"

namespace smelt::cli {

// A graph with the inputs and sizes that the command line gives it.
struct Job {
  const Graph& graph() const { return graph_handle->builder.graph(); }

  report::Handle<smelt_graph> graph_handle;
  // The code in a compiled file, if it is to be used as it is.
  std::shared_ptr<smelt_program> saved;
  Device device = Device::kCpu;
  Signature signature;
  // In the signature's order; nothing where none was given, or it is streamed from files. Each
  // agrees with its declaration.
  std::vector<std::optional<Tensor>> given;
  // From --dim, --constant and the given inputs.
  SymbolValues sizes;
};

// What a command does with a compiled file. Flags that change the code make it use the graph
// anyway.
enum class CompiledFileUse : uint8_t { kGraph, kCode };

absl::StatusOr<Job> LoadJob(const Options& options, Console& console,
                            CompiledFileUse use = CompiledFileUse::kGraph);

// The first axis whose size depends on the symbol.
std::optional<int> AxisAlong(const Port& port, const std::string& symbol);

// The symbols that the job has no size for, sorted.
std::vector<std::string> UnknownSymbols(const Job& job);

// Every symbol's value in a run, strides included, once the graph's guards have passed.
absl::StatusOr<SymbolValues> SymbolsOfRun(const Job& job);

// Every input. With `random`, those not given are made up, in their declared layouts.
absl::StatusOr<std::vector<Tensor>> CompleteInputs(const Job& job, bool random);

// They also fix what saved code has fixed.
absl::StatusOr<CompileOptions> CompileOptionsFor(const Job& job, const Options& options);

// Gives the job's saved code, if it has any.
absl::StatusOr<report::Compiled> CompileJob(const Job& job, const Options& options,
                                            report::Explained explained);

// Warns if an output has a NaN that made-up inputs may have caused.
void NoteNanOfMadeUpInputs(const Job& job, const std::vector<Tensor>& outputs, Console& console);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_JOB_H_
