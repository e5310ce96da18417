#include "tools/cli/job.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/data/npz.h"
#include "frontends/graph_files.h"
#include "frontends/json/tensor_reader.h"
#include "frontends/npy/header.h"
#include "frontends/npy/npy.h"
#include "ir/shapes/equalities.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/api/handles.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/files/input_file.h"
#include "tools/cli/random_inputs.h"

namespace smelt::cli {
namespace {

// Fills in a job's given inputs and sizes. Errors name the file that the data came from.
class InputLoader {
 public:
  InputLoader(const Options& options, Job& job) : options_(options), job_(job) {
    for (const Port& port : job.signature.inputs) {
      positions_.emplace(port.name, names_.size());
      names_.emplace_back(port.name);
    }
    job.given.resize(names_.size());
  }

  absl::Status Load() {
    SMELT_RETURN_IF_ERROR(LoadDims());
    if (options_.streamed) SMELT_RETURN_IF_ERROR(CheckSymbol("--stream", *options_.streamed));
    for (const auto& [name, path] : options_.input_files) {
      SMELT_ASSIGN_OR_RETURN(const size_t input, Find(name, Printable(options_.graph)));
      if (options_.streamed && AxisAlong(job_.signature.inputs[input], *options_.streamed))
        continue;
      SMELT_ASSIGN_OR_RETURN(Tensor tensor, ReadNpy(path));
      SMELT_RETURN_IF_ERROR(Give(input, std::move(tensor), Printable(path)));
    }
    if (!options_.inputs_file) return absl::OkStatus();
    const auto check_size = [&](absl::string_view start, int64_t size) {
      return CheckLimit(options_.limits,
                        HasZipMagic(start) ? &Limits::file_bytes : &Limits::json_bytes, size,
                        "the file");
    };
    SMELT_ASSIGN_OR_RETURN(
        const InputFile file,
        InputFile::Open(*options_.inputs_file, InputFile::Access::kMap, check_size));
    return HasZipMagic(file.bytes) ? LoadNpz(file) : LoadJson(file);
  }

 private:
  absl::Status CheckSymbol(absl::string_view flag, const std::string& name) const {
    const std::set<std::string> symbols = SymbolsOf(job_.signature);
    if (symbols.contains(name)) return absl::OkStatus();
    const std::vector<absl::string_view> known(symbols.begin(), symbols.end());
    return UsageError(absl::StrCat(flag, ": ", Printable(options_.graph), " has no symbol ",
                                   Quoted(name), Suggestion(name, known)));
  }

  absl::Status LoadDims() {
    for (const auto& [name, size] : options_.dims) {
      if (!job_.sizes.Find(name)) SMELT_RETURN_IF_ERROR(CheckSymbol("--dim", name));
      SMELT_RETURN_IF_ERROR(SetSize(name, size, "--dim"));
    }
    return absl::OkStatus();
  }

  absl::Status LoadNpz(const InputFile& file) {
    SMELT_ASSIGN_OR_RETURN(std::vector<NpzEntry> entries, ParseNpz(file, options_.limits));
    for (NpzEntry& entry : entries) {
      if (IsOverridden(entry.name)) continue;
      SMELT_ASSIGN_OR_RETURN(const size_t input, Find(entry.name, Printable(file.name)));
      SMELT_RETURN_IF_ERROR(Give(input, std::move(entry.tensor), Printable(file.name)));
    }
    return absl::OkStatus();
  }

  absl::Status LoadJson(const InputFile& file) {
    SMELT_ASSIGN_OR_RETURN(const Json json, ParseJson(file.bytes, file.name, options_.limits));
    const Place place(file.name);
    if (!json.is(Json::Kind::kObject)) return place.Expected("an object of name to tensor", json);
    for (size_t i = 0; i < json.member_count(); ++i) {
      const Json& name = json.key(i);
      if (IsOverridden(name.text)) continue;
      const std::string where = absl::StrCat(Printable(file.name), ":", name.line);
      SMELT_ASSIGN_OR_RETURN(const size_t input, Find(name.text, where));
      SMELT_ASSIGN_OR_RETURN(Tensor tensor,
                             ReadInputTensor(json.value(i), job_.signature.inputs[input].type,
                                             place.Inside("input " + Quoted(name.text))));
      SMELT_RETURN_IF_ERROR(Give(input, std::move(tensor), where));
    }
    return absl::OkStatus();
  }

  bool IsOverridden(const std::string& name) const {
    return options_.input_files.contains(name) || options_.constant_files.contains(name);
  }

  absl::StatusOr<size_t> Find(const std::string& name, absl::string_view where) const {
    if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
    return UserError(where, ": the graph has no input ", Quoted(name), Suggestion(name, names_));
  }

  absl::Status Give(size_t input, Tensor tensor, const std::string& where) {
    const Port& port = job_.signature.inputs[input];
    SMELT_RETURN_IF_ERROR(WithContext(where, SymbolValues().Bind({.inputs = {port}}, {tensor})));
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (const auto symbol = port.type.shape[axis].symbol()) {
        const std::string giver = "input " + Quoted(port.name);
        SMELT_RETURN_IF_ERROR(
            WithContext(where, SetSize(std::string(*symbol), tensor.shape[axis], giver)));
      }
    }
    job_.given[input] = std::move(tensor);
    return absl::OkStatus();
  }

  absl::Status SetSize(const std::string& symbol, int64_t size, const std::string& giver) {
    const std::optional<int64_t> earlier = job_.sizes.Find(symbol);
    if (!earlier) {
      job_.sizes.Set(symbol, size);
      givers_[symbol] = giver;
    } else if (*earlier != size) {
      return UserError(giver, " makes ", Quoted(symbol), " ", size, ", but ",
                       givers_.try_emplace(symbol, job_.saved ? "the compiled file" : "--constant")
                           .first->second,
                       " makes it ", *earlier);
    }
    return absl::OkStatus();
  }

  const Options& options_;
  Job& job_;
  std::vector<absl::string_view> names_;
  HashMap<absl::string_view, size_t> positions_;
  // What gave each symbol its size.
  HashMap<std::string, std::string> givers_;
};

absl::Status UseSavedCode(const InputFile& file, Job& job) {
  // A pipe cannot be read twice, but only a load by path gives messages that name the file.
  SMELT_ASSIGN_OR_RETURN(
      job.saved,
      std::filesystem::is_regular_file(file.name)
          ? Create<smelt_program>(smelt_program_load, file.name.c_str())
          : Create<smelt_program>(smelt_program_load_memory, file.bytes.data(), file.bytes.size()));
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

absl::StatusOr<Job> LoadJob(const Options& options, CompiledFileUse use) {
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
  SMELT_RETURN_IF_ERROR(InputLoader(options, job).Load());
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

}  // namespace smelt::cli
