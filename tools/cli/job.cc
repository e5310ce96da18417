#include "tools/cli/job.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/graph_files.h"
#include "frontends/npy/npy.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/input_file.h"
#include "tools/cli/given_inputs.h"

namespace smelt::cli {
namespace {

absl::Status UseSavedCode(const InputFile& file, Job& job) {
  // A pipe cannot be read twice, but only a load by path gives messages that name the file.
  SMELT_ASSIGN_OR_RETURN(
      job.saved, std::filesystem::is_regular_file(file.name)
                     ? api::Create<smelt_program>(smelt_program_load, file.name.c_str())
                     : api::Create<smelt_program>(smelt_program_load_memory, file.bytes.data(),
                                                  file.bytes.size()));
  absl::Status foreign = absl::DataLossError(
      absl::StrCat(Printable(file.name), ": the file is damaged: its code is not for its graph"));
  const std::vector<Port>& inputs = job.signature.inputs;
  if (smelt_program_input_count(job.saved.get()) != inputs.size() ||
      smelt_program_output_count(job.saved.get()) != job.signature.outputs.size())
    return foreign;
  for (size_t input = 0; input < inputs.size(); ++input) {
    smelt_port saved = {sizeof(saved)};
    SMELT_RETURN_IF_ERROR(api::FromC(smelt_program_input(job.saved.get(), input, &saved)));
    if (saved.rank != inputs[input].type.rank()) return foreign;
    for (int axis = 0; axis < saved.rank; ++axis) {
      const auto symbol = inputs[input].type.shape[axis].symbol();
      if (symbol && saved.dims[axis].symbol == nullptr)
        job.fixed_by_saved.Set(*symbol, saved.dims[axis].size);
    }
  }
  job.sizes = job.fixed_by_saved;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Job> LoadJob(const Options& options, Console& console, CompiledFileUse use) {
  FixedInputs fixed;
  for (const auto& [name, path] : options.constant_files) {
    SMELT_ASSIGN_OR_RETURN(Tensor tensor, ReadNpy(path));
    fixed.values[name] = {std::move(tensor), path};
  }
  // Not smelt_graph_load, whose messages could not name the constants' files.
  SMELT_ASSIGN_OR_RETURN(const InputFile file, OpenGraphFile(options.graph, options.limits));
  SMELT_ASSIGN_OR_RETURN(Graph graph,
                         ParseGraphFile(file, &fixed, options.limits, options.outputs));
  Job job = {{.signature = SignatureOf(graph), .sizes = std::move(fixed.sizes)}};
  job.graph_handle.reset(new smelt_graph{NamedBuilder(std::move(graph))});
  for (const auto& [symbol, size] : options.typical_sizes) {
    const absl::Status status = job.graph_handle->builder.SetTypicalSize(symbol, size);
    if (!status.ok()) return UsageError(absl::StrCat("--typical: ", status.message()));
  }
  const std::optional<Device> of_file = DeviceOfCode(file);
  job.device = options.device.value_or(of_file.value_or(Device::kCpu));
  const bool changes_code = job.device != of_file || options.interpret || options.specialize ||
                            options.checked || !options.cpu.empty() || !fixed.values.empty() ||
                            options.unfused || options.compare_unfused || options.streamed ||
                            !options.typical_sizes.empty() || !options.outputs.empty();
  if (use == CompiledFileUse::kCode && !changes_code) {
    SMELT_RETURN_IF_ERROR(UseSavedCode(file, job));
  }
  SMELT_RETURN_IF_ERROR(LoadGivenInputs(options, job, console));
  // Sizes that follow from a swept symbol change with it.
  if (options.swept.empty()) DeduceSizes(job.graph(), job.sizes);
  return job;
}

std::optional<int> AxisAlong(const Port& port, const std::string& symbol) {
  for (int axis = 0; axis < port.type.rank(); ++axis) {
    if (std::ranges::count(port.type.shape[axis].Symbols(), symbol) > 0) return axis;
  }
  return std::nullopt;
}

absl::Status RequireSizes(const Job& job, const SymbolValues& sizes) {
  const std::vector<std::string> unknown = UnknownSymbols(job.graph(), sizes);
  if (unknown.empty()) return absl::OkStatus();
  return UsageError(absl::StrCat(Printable(job.graph().source), ": no size is known for ",
                                 absl::StrJoin(unknown, ", "), "; add --dim ",
                                 absl::StrJoin(unknown, "=N --dim "), "=N"));
}

}  // namespace smelt::cli
