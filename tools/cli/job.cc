#include "tools/cli/job.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/api/compile.h"
#include "frontends/graph_files.h"
#include "frontends/npy/npy.h"
#include "ir/interpreter/find_nan.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/api/handles.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/files/input_file.h"
#include "tools/cli/given_inputs.h"
#include "tools/cli/random_inputs.h"

namespace smelt::cli {
namespace {

absl::Status UseSavedCode(const InputFile& file, Job& job) {
  // A pipe cannot be read twice, but only a load by path gives messages that name the file.
  SMELT_ASSIGN_OR_RETURN(
      job.saved, std::filesystem::is_regular_file(file.name)
                     ? report::Create<smelt_program>(smelt_program_load, file.name.c_str())
                     : report::Create<smelt_program>(smelt_program_load_memory, file.bytes.data(),
                                                     file.bytes.size()));
  // The code may be for fixed sizes where its graph has symbols.
  const Signature& saved = job.saved->program->signature();
  const auto rank_of = [](const Port& port) { return port.type.rank(); };
  if (!std::ranges::equal(saved.inputs, job.signature.inputs, {}, rank_of, rank_of) ||
      saved.outputs.size() != job.signature.outputs.size())
    return WithContext(Printable(file.name), DamagedFile("its code is not for its graph"));
  for (size_t input = 0; input < saved.inputs.size(); ++input) {
    const Shape& declared = job.signature.inputs[input].type.shape;
    for (size_t axis = 0; axis < declared.size(); ++axis) {
      const std::optional<int64_t> size = saved.inputs[input].type.shape[axis].constant();
      if (const auto symbol = declared[axis].symbol(); symbol && size)
        job.sizes.Set(*symbol, *size);
    }
  }
  job.signature = saved;
  return absl::OkStatus();
}

absl::Status RequireSizes(const Job& job) {
  const std::vector<std::string> unknown = UnknownSymbols(job);
  if (unknown.empty()) return absl::OkStatus();
  return UsageError(absl::StrCat(Printable(job.graph().source), ": no size is known for ",
                                 absl::StrJoin(unknown, ", "), "; add --dim ",
                                 absl::StrJoin(unknown, "=N --dim "), "=N"));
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
  Job job = {.signature = SignatureOf(graph), .sizes = std::move(fixed.sizes)};
  job.graph_handle.reset(new smelt_graph{NamedBuilder(std::move(graph))});
  for (const auto& [symbol, size] : options.typical_sizes) {
    const absl::Status status = job.graph_handle->builder.SetTypicalSize(symbol, size);
    if (!status.ok()) return UsageError(absl::StrCat("--typical: ", status.message()));
  }
  const absl::StatusOr<Sections> sections = Sections::Locate(file);
  const Device of_file = sections.ok() ? DeviceOf(*sections) : Device::kCpu;
  job.device = options.device.value_or(of_file);
  const bool changes_code = job.device != of_file || options.interpret || options.specialize ||
                            options.checked || !options.cpu.empty() || !fixed.values.empty() ||
                            options.fusing == Fusing::kOff || options.compare_unfused ||
                            options.streamed || !options.typical_sizes.empty() ||
                            !options.outputs.empty();
  if (use == CompiledFileUse::kCode && !changes_code && HasCompiledFileMagic(file.bytes)) {
    SMELT_RETURN_IF_ERROR(UseSavedCode(file, job));
  }
  SMELT_RETURN_IF_ERROR(LoadGivenInputs(options, job, console));
  DeduceSizes(job.graph(), job.sizes);
  return job;
}

std::optional<int> AxisAlong(const Port& port, const std::string& symbol) {
  for (int axis = 0; axis < port.type.rank(); ++axis) {
    if (std::ranges::count(port.type.shape[axis].Symbols(), symbol) > 0) return axis;
  }
  return std::nullopt;
}

std::vector<std::string> UnknownSymbols(const Job& job) {
  std::vector<std::string> unknown;
  SymbolValues sizes = job.sizes;
  for (const std::string& symbol : OrderedSymbols(job.graph())) {
    if (sizes.Find(symbol)) continue;
    unknown.push_back(symbol);
    // Any size shows which others would follow. Later ones are larger, as a total is than its
    // parts.
    sizes.Set(symbol, std::ssize(unknown) + 1);
    DeduceSizes(job.graph(), sizes);
  }
  std::ranges::sort(unknown);
  return unknown;
}

absl::StatusOr<SymbolValues> SymbolsOfRun(const Job& job) {
  SMELT_RETURN_IF_ERROR(RequireSizes(job));
  std::vector<TensorView> views;
  for (size_t i = 0; i < job.given.size(); ++i) {
    const Port& port = job.signature.inputs[i];
    SMELT_ASSIGN_OR_RETURN(const Extents shape, job.sizes.Evaluate(port.type.shape));
    const TensorView dense = {port.type.dtype, shape,
                              DenseStrides(port.type.dtype, shape, port.layout)};
    const std::optional<Tensor>& given = job.given[i];
    views.push_back(given ? *given : dense);
  }
  SymbolValues symbols = job.sizes;
  SMELT_RETURN_IF_ERROR(symbols.Bind(job.signature, views));
  return symbols;
}

absl::StatusOr<std::vector<Tensor>> CompleteInputs(const Job& job, bool random) {
  for (size_t i = 0; i < job.given.size() && !random; ++i) {
    if (job.given[i]) continue;
    const Port& port = job.signature.inputs[i];
    return UserError(Printable(job.graph().source), ": input ", Quoted(port.name), " (",
                     ToString(port.type), ") has no value; give one with --input or --inputs, ",
                     "or use --random");
  }
  SMELT_ASSIGN_OR_RETURN(const SymbolValues symbols, SymbolsOfRun(job));
  const RandomInputs made_up(job.graph(), symbols);
  std::vector<Tensor> inputs;
  for (int i = 0; i < job.given.size(); ++i) {
    const std::optional<Tensor>& given = job.given[i];
    SMELT_ASSIGN_OR_RETURN(inputs.emplace_back(), given ? *given : made_up.Make(i));
  }
  return inputs;
}

absl::StatusOr<CompileOptions> CompileOptionsFor(const Job& job, const Options& options) {
  CompileOptions result = {.cpu = options.cpu,
                           .threads = options.threads,
                           .fusing = options.fusing,
                           .device = job.device,
                           .checked = options.checked};
  if (options.specialize) {
    SMELT_RETURN_IF_ERROR(RequireSizes(job));
    result.fixed_symbols = job.sizes;
  }
  const std::set<std::string> open = SymbolsOf(job.signature);
  for (const std::string& symbol : SymbolsOf(SignatureOf(job.graph()))) {
    const std::optional<int64_t> size = job.sizes.Find(symbol);
    if (size && !open.contains(symbol)) result.fixed_symbols.Set(symbol, *size);
  }
  return result;
}

absl::StatusOr<report::Compiled> CompileJob(const Job& job, const Options& options,
                                            report::Explained explained) {
  SMELT_ASSIGN_OR_RETURN(const CompileOptions wanted, CompileOptionsFor(job, options));
  SMELT_ASSIGN_OR_RETURN(
      const api::CacheOptions cache,
      api::ReadCacheOptions(options.cache ? options.cache->c_str() : nullptr, 0));
  if (!job.saved) return report::CompileGraph(job.graph(), wanted, explained, cache);
  report::Compiled compiled = {job.saved};
  if (explained == report::Explained::kNo) return compiled;
  SMELT_ASSIGN_OR_RETURN(Explanation explanation, Explain(job.graph(), wanted));
  if (std::ranges::equal(explanation.kernels, compiled.program().plan().calls, {},
                         &KernelFacts::nodes, &Call::nodes)) {
    compiled.explanation = std::move(explanation);
  }
  return compiled;
}

void NoteNanOfMadeUpInputs(const Job& job, const std::vector<Tensor>& outputs, Console& console) {
  if (std::ranges::all_of(job.given, [](const auto& given) { return given.has_value(); })) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].gpu || !FirstNan(outputs[i])) continue;
    console.Note(
        absl::StrCat("warning: output ", Quoted(job.signature.outputs[i].name),
                     " has a NaN on made-up inputs; give real ones with --input or --inputs"));
    return;
  }
}

}  // namespace smelt::cli
