// The C API's way from a graph to a program.

#include "frontends/api/compile.h"

#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "compiler/interrupter.h"
#include "frontends/api/graph_handle.h"
#include "frontends/carried_graph.h"
#include "ir/shapes/equalities.h"
#include "ir/types/text.h"
#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"
#include "runtime/api/options.h"
#include "runtime/cuda/gpu.h"

namespace smelt::api {
namespace {

static_assert(kMaxThreads == SMELT_MAX_THREADS);

absl::StatusOr<Device> ChooseDevice(int64_t type) {
  if (type == SMELT_DEVICE_CPU) return Device::kCpu;
  if (type == SMELT_DEVICE_CUDA) return Device::kCuda;
  if (type == SMELT_DEVICE_AUTO) return cuda::CheckGpu(0).ok() ? Device::kCuda : Device::kCpu;
  return UserError("expected a device such as SMELT_DEVICE_CUDA, found ", type);
}

absl::StatusOr<smelt_compile_options> ReadOptionsStruct(const smelt_compile_options* given) {
  smelt_compile_options options;
  SMELT_RETURN_IF_ERROR(
      ReadStruct(given, "smelt_compile_options", options, offsetof(smelt_compile_options, device)));
  return options;
}

absl::StatusOr<std::unique_ptr<smelt_program>> CompileAnew(Graph graph,
                                                           const CompileOptions& options,
                                                           Explanation* explanation) {
  SMELT_ASSIGN_OR_RETURN(PlansWithGraph made,
                         CompileAndKeep(std::move(graph), options, explanation));
  std::vector<std::shared_ptr<const Program>> programs;
  for (Plan& plan : made.plans) {
    SMELT_ASSIGN_OR_RETURN(programs.emplace_back(), Program::Load(std::move(plan)));
  }
  return std::make_unique<smelt_program>(
      programs[made.chosen], [programs, graph = std::move(made.graph)](std::ostream& out) {
        const DefaultFloatEnvironment float_environment;
        std::vector<const Plan*> plans;
        plans.reserve(programs.size());
        for (const auto& program : programs) plans.push_back(&program->plan());
        return WriteCompiledFile(graph, plans, out);
      });
}

absl::StatusOr<std::unique_ptr<smelt_program>> CompileGraph(
    const smelt_graph* handle, const smelt_compile_options* given,
    std::unique_ptr<smelt_graph> owner = nullptr) {
  const DefaultFloatEnvironment float_environment;
  SMELT_RETURN_IF_ERROR(RequireOutputs(handle));
  Graph graph = handle->builder.graph();
  owner.reset();
  SMELT_ASSIGN_OR_RETURN(const CompileOptions own, ReadCompileOptions(graph, given));
  SMELT_ASSIGN_OR_RETURN(const CacheOptions cache, ReadCacheOptions(given));
  return CompileProgram(std::move(graph), own, cache);
}

}  // namespace

absl::StatusOr<SymbolValues> ReadSizes(const Graph& graph, const smelt_dim* given, size_t count) {
  if (count > 0) SMELT_RETURN_IF_ERROR(Require(given, "sizes"));
  const absl::Span<const smelt_dim> sizes(given, count);
  const std::set<std::string> symbols = SymbolsOf(SignatureOf(graph));
  SymbolValues values;
  for (const auto& [size, symbol] : sizes) {
    const std::string name(absl::NullSafeStringView(symbol));
    if (!symbols.contains(name)) {
      const std::vector<absl::string_view> known(symbols.begin(), symbols.end());
      return UserError("the graph has no symbol ", Quoted(name), Suggestion(name, known));
    }
    if (values.Find(name)) return UserError("the symbol ", Quoted(name), " is given twice");
    values.Set(name, size);
  }
  const Equalities equalities(graph);
  for (const auto& [size, symbol] : sizes) {
    const std::string first = equalities.FirstEqual(symbol);
    if (!values.Find(first)) values.Set(first, size);
  }
  return values;
}

absl::StatusOr<CompileOptions> ReadCompileOptions(const Graph& graph,
                                                  const smelt_compile_options* given) {
  SMELT_ASSIGN_OR_RETURN(const smelt_compile_options options, ReadOptionsStruct(given));
  CompileOptions own = {.cpu = std::string(absl::NullSafeStringView(options.cpu)),
                        .fusing = options.unfused != 0 ? Fusing::kOff : Fusing::kOn,
                        .checked = options.checked != 0,
                        .as_declared = options.as_declared != 0,
                        .interruption = InterruptionFromC(options.deadline_ns, options.is_cancelled,
                                                          options.cancel_state)};
  SMELT_ASSIGN_OR_RETURN(own.threads, ResolveThreadCount(options.threads));
  SMELT_ASSIGN_OR_RETURN(own.fixed_symbols, ReadSizes(graph, options.sizes, options.size_count));
  SMELT_ASSIGN_OR_RETURN(own.device, ChooseDevice(options.device));
  if (options.stride_count > 0) SMELT_RETURN_IF_ERROR(Require(options.strides, "strides"));
  for (const auto& [input, axis, bytes] : absl::MakeSpan(options.strides, options.stride_count)) {
    SMELT_ASSIGN_OR_RETURN(const Dim stride,
                           bytes.symbol != nullptr ? Dim::Parse(bytes.symbol) : Dim(bytes.size));
    own.fixed_strides.push_back({std::string(absl::NullSafeStringView(input)), axis, stride});
  }
  return own;
}

absl::StatusOr<CacheOptions> ReadCacheOptions(const smelt_compile_options* given) {
  SMELT_ASSIGN_OR_RETURN(const smelt_compile_options options, ReadOptionsStruct(given));
  const char* const folder = options.cache;
  const int64_t most_bytes = options.cache_bytes;
  if (most_bytes < 0) return UserError("expected a cache's size from 0 up, found ", most_bytes);
  CacheOptions cache = {std::string(
      absl::NullSafeStringView(folder != nullptr ? folder : secure_getenv("SMELT_CACHE")))};
  if (most_bytes > 0) cache.most_bytes = most_bytes;
  return cache;
}

absl::StatusOr<std::unique_ptr<smelt_program>> CompileProgram(Graph graph,
                                                              const CompileOptions& options,
                                                              const CacheOptions& cache,
                                                              Explanation* explanation) {
  if (cache.folder.empty()) return CompileAnew(std::move(graph), options, explanation);
  SMELT_RETURN_IF_ERROR(Interrupter(options.interruption).Check());
  SMELT_ASSIGN_OR_RETURN(const CacheEntry entry, CacheEntry::For(cache, graph, options));
  if (explanation == nullptr) {
    if (std::unique_ptr<smelt_program> known = entry.Load()) return known;
  }
  SMELT_ASSIGN_OR_RETURN(std::unique_ptr<smelt_program> program,
                         CompileAnew(std::move(graph), options, explanation));
  entry.Store(*program);
  return program;
}

}  // namespace smelt::api

namespace api = smelt::api;

smelt_status* smelt_compile(const smelt_graph* graph, const smelt_compile_options* options,
                            smelt_program** program) {
  return api::GuardedCreate(program, [&] { return api::CompileGraph(graph, options); });
}

smelt_status* smelt_compile_and_free(smelt_graph* graph, const smelt_compile_options* options,
                                     smelt_program** program) {
  std::unique_ptr<smelt_graph> owner(graph);
  return api::GuardedCreate(program,
                            [&] { return api::CompileGraph(graph, options, std::move(owner)); });
}
