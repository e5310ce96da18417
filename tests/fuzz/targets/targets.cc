#include "tests/fuzz/targets/targets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <set>
#include <sstream>

#include "compiler/compile.h"
#include "compiler/passes/pipeline.h"
#include "compiler/streaming/split.h"
#include "frontends/data/npz.h"
#include "frontends/graph_files.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "frontends/json/tensor_reader.h"
#include "frontends/npy/npy.h"
#include "frontends/onnx/import.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/reference.h"
#include "ir/types/status.h"
#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"
#include "runtime/compiled_file/checksum.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/fuzz/targets/seeds.h"

namespace smelt {
namespace {

// Low enough for what passes to be quick under the sanitizers. Sizes may still be huge.
constexpr Limits kFuzzLimits = {.unpacked_bytes = 1 << 20,
                                .constant_bytes = 1 << 20,
                                .tensor_bytes = kMostLimitBytes,
                                .nodes = 500,
                                .added_nodes = 500};
constexpr int64_t kMostElementsRun = 4096;
constexpr int64_t kSymbolSize = 3;
// Loops, and LLVM far more, take long. So only one graph in this many goes that far.
constexpr uint64_t kGraphsPerLowering = 4;
constexpr uint64_t kGraphsPerRun = 32;

SymbolValues SmallSizes(const Signature& signature) {
  SymbolValues sizes;
  for (const std::string& symbol : SymbolsOf(signature)) sizes.Set(symbol, kSymbolSize);
  return sizes;
}

absl::Status RunIfSmall(const Graph& graph, bool also_compiled) {
  const Signature signature = SignatureOf(graph);
  const SymbolValues sizes = SmallSizes(signature);
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  for (const Node& node : primitives.nodes) {
    if (sizes.Evaluate(ElementCount(node.type.shape)).value_or(kMostElementsRun) >=
        kMostElementsRun)
      return absl::OkStatus();
  }
  std::vector<Tensor> inputs;
  for (const Port& port : signature.inputs) {
    SMELT_ASSIGN_OR_RETURN(const Extents shape, sizes.Evaluate(port.type.shape));
    SMELT_ASSIGN_OR_RETURN(inputs.emplace_back(),
                           Tensor::CopyOf(Tensor::Filled(port.type.dtype, shape, 1.0)));
  }
  SMELT_RETURN_IF_ERROR(
      Interpret(graph, std::vector<TensorView>(inputs.begin(), inputs.end())).status());
  if (!also_compiled) return absl::OkStatus();
  SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(graph, {.threads = 1}));
  return RunFenced(program, inputs).status();
}

absl::Status UseGraph(const Graph& graph, absl::string_view bytes) {
  std::ostringstream text;
  bool is_whole = true;
  WriteGraph(graph, text, [&](const Tensor& value) {
    is_whole = is_whole && value.size() < kMostElementsRun;
    return is_whole ? std::nullopt : std::optional<std::string>("left out");
  });
  if (const absl::Status again = ParseGraph(text.str()).status();
      is_whole && absl::IsInvalidArgument(again))
    return Bug("what was written does not read back: ", again.message());
  const uint64_t lot = Checksum(bytes);
  SMELT_RETURN_IF_ERROR(
      CompileToText(graph, {},
                    lot % kGraphsPerLowering == 0 ? CompileStage::kLoops : CompileStage::kKernels)
          .status());
  if (const std::set<std::string> symbols = SymbolsOf(SignatureOf(graph)); !symbols.empty()) {
    SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, {}));
    if (const absl::Status split = SplitAlong(simplified, *symbols.begin()).status();
        absl::IsInternal(split))
      return split;
  }
  return RunIfSmall(graph, lot % kGraphsPerRun == 0);
}

absl::Status FuzzJson(absl::string_view bytes) {
  const absl::StatusOr<Graph> graph = ParseGraph(bytes, "", nullptr, nullptr, kFuzzLimits);
  if (graph.ok()) return UseGraph(*graph, bytes);
  // It may be a file of inputs instead.
  SMELT_ASSIGN_OR_RETURN(const Json json, ParseJson(bytes, "inputs"));
  for (size_t i = 0; i < json.member_count(); ++i) {
    const absl::Status status =
        ReadInputTensor(json.value(i), {DType::kF32, {Dim::Symbol("n"), 2}}, Place("inputs"))
            .status();
    if (absl::IsInternal(status)) return status;
  }
  return graph.status();
}

// Touches every element.
absl::Status UseTensor(const Tensor& tensor) {
  std::ostringstream file;
  SMELT_RETURN_IF_ERROR(WriteNpy(tensor, file));
  const std::string bytes = file.str();
  const absl::StatusOr<Tensor> again = ParseNpy({"", bytes});
  if (!again.ok() || !FindBitMismatch(tensor, *again).empty())
    return Bug("what was written does not read back");
  return Tensor::CopyOf(tensor, Layout::kColumnMajor).status();
}

absl::Status FuzzNpy(absl::string_view bytes) {
  SMELT_ASSIGN_OR_RETURN(const Tensor tensor, ParseNpy({"", bytes}));
  return UseTensor(tensor);
}

absl::Status FuzzNpz(absl::string_view bytes) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<NamedArray> entries, ParseNpz({"", bytes}, kFuzzLimits));
  for (const NamedArray& entry : entries) SMELT_RETURN_IF_ERROR(UseTensor(entry.tensor));
  return absl::OkStatus();
}

absl::Status FuzzOnnx(absl::string_view bytes) {
  SMELT_ASSIGN_OR_RETURN(const Graph graph, ImportOnnx({"", bytes}, nullptr, kFuzzLimits));
  return UseGraph(graph, bytes);
}

// All that comes before running its code, which is trusted.
absl::Status LoadAndSize(absl::string_view bytes) {
  smelt_program* loaded = nullptr;
  SMELT_RETURN_IF_ERROR(api::FromC(smelt_program_load_memory(bytes.data(), bytes.size(), &loaded)));
  const std::unique_ptr<smelt_program, void (*)(smelt_program*)> owner(loaded, smelt_program_free);
  const Signature& signature = loaded->program->signature();
  std::vector<TensorView> inputs;
  for (const Port& port : signature.inputs) {
    SMELT_ASSIGN_OR_RETURN(const Extents shape, SmallSizes(signature).Evaluate(port.type.shape));
    inputs.push_back({port.type.dtype, shape, DenseStrides(port.type.dtype, shape)});
  }
  SMELT_ASSIGN_OR_RETURN(const auto context, Context::Create(loaded->program, {.threads = 2}));
  return context->WorkspaceBytes(inputs, {}).status();
}

absl::Status FuzzCompiledFile(absl::string_view bytes) {
  // Anyone can make the checksum right.
  std::vector<char> file(bytes.begin(), bytes.end());
  if (uint64_t checksum = 0; file.size() >= sizeof(checksum)) {
    checksum = Checksum({file.data(), file.size() - sizeof(checksum)});
    std::memcpy(&file[file.size() - sizeof(checksum)], &checksum, sizeof(checksum));
  }
  const absl::string_view mended(file.data(), file.size());
  SMELT_RETURN_IF_ERROR(LoadAndSize(mended));
  SMELT_ASSIGN_OR_RETURN(const Graph graph, ParseGraphFile({"", mended}, nullptr, kFuzzLimits));
  return CompileToText(graph, {}, CompileStage::kKernels).status();
}

}  // namespace

absl::Span<const FuzzTarget> FuzzTargets() {
  static constexpr auto kTargets =
      std::to_array<FuzzTarget>({{"json", FuzzJson, JsonSeeds},
                                 {"npy", FuzzNpy, NpySeeds},
                                 {"npz", FuzzNpz, NpzSeeds},
                                 {"onnx", FuzzOnnx, OnnxSeeds},
                                 {"compiled", FuzzCompiledFile, CompiledFileSeeds}});
  return kTargets;
}

}  // namespace smelt
