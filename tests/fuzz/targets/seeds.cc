#include "tests/fuzz/targets/seeds.h"

#include <filesystem>
#include <set>
#include <sstream>

#include "compiler/compile.h"
#include "frontends/json/graph_writer.h"
#include "frontends/npy/npy.h"
#include "runtime/compiled_file/plan_sections.h"
#include "tests/frontends/onnx/text/meanings.h"
#include "tests/frontends/onnx/text/model_text.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {
namespace {

// Long lists of numbers would take most of the mutations.
constexpr size_t kLongestSeed = 2500;

std::vector<std::string> FilesIn(const std::string& folder, const std::string& extension) {
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(SMELT_SOURCE_DIR "/" + folder)) {
    if (entry.path().extension() == extension)
      files.emplace(InputFile::Open(entry.path()).value().bytes);
  }
  return {files.begin(), files.end()};
}

std::string GraphText(const Graph& graph, const ConstantSink& sink = nullptr) {
  std::ostringstream text;
  WriteGraph(graph, text, sink);
  return text.str();
}

}  // namespace

std::vector<std::string> JsonSeeds() {
  std::vector<std::string> seeds = FilesIn("docs/examples", ".json");
  for (const OpInfo& row : OpTable()) {
    if (FindOp(row.name))
      seeds.push_back(GraphText(RandomExample(GraphFamily::kAny, 1, row.op).graph));
  }
  for (uint64_t seed = 0; seed < 40; ++seed)
    seeds.push_back(GraphText(RandomExample(GraphFamily::kAny, seed, std::nullopt, 5).graph));
  std::erase_if(seeds, [](const std::string& seed) { return seed.size() > kLongestSeed; });
  return seeds;
}

std::vector<std::string> NpySeeds() {
  std::vector<std::string> seeds = FilesIn("tests/frontends/data", ".npy");
  for (const DTypeInfo& info : kDTypes) {
    std::ostringstream file;
    if (WriteNpy(Tensor::Filled(info.dtype, {2, 1, 2}, 1.0), file).ok())
      seeds.push_back(file.str());
  }
  return seeds;
}

std::vector<std::string> NpzSeeds() { return FilesIn("tests/frontends/data", ".npz"); }

std::vector<std::string> OnnxSeeds() {
  std::vector<std::string> seeds;
  for (const Meaning& meaning : kMeanings) {
    onnx::ModelProto model = ParseModel(meaning.opset, meaning.model);
    seeds.push_back(model.SerializeAsString());
    // Again with the first initializer as an input, whose first size is a symbol.
    onnx::GraphProto& graph = *model.mutable_graph();
    if (graph.initializer().empty() || graph.initializer(0).dims().empty()) continue;
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(graph.initializer(0).name());
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(graph.initializer(0).data_type());
    for (const int64_t size : graph.initializer(0).dims())
      type.mutable_shape()->add_dim()->set_dim_value(size);
    type.mutable_shape()->mutable_dim(0)->set_dim_param("n");
    graph.mutable_initializer()->DeleteSubrange(0, 1);
    seeds.push_back(model.SerializeAsString());
  }
  onnx::ModelProto calls = ParseModel(18, R"(
    x = f32[n,t,6]; two = i64[1]{2}; rest = i64[1]{-1}; n = Shape(x) end=1; heads = Mul(n, two)
    target = Concat(heads, rest) axis=0; r = Reshape(x, target); y = my.Leak(r) by=0.5)");
  AddFunction(calls, "Leak", "v = f32[]; l = LeakyRelu(v) alpha=@by");
  onnx::SparseTensorProto& sparse = *calls.mutable_graph()->add_sparse_initializer();
  *sparse.mutable_values() = *sparse.mutable_indices() = calls.graph().initializer(0);
  sparse.mutable_values()->set_name("s");
  sparse.add_dims(4);
  seeds.push_back(calls.SerializeAsString());
  return seeds;
}

std::vector<std::string> CompiledFileSeeds() {
  std::vector<std::string> seeds = FilesIn("tests/api/data", ".smelt");
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Graph graph = RandomExample(GraphFamily::kAny, seed, std::nullopt, 3).graph;
    Plan plan = Compile(graph, {.cpu = "x86-64-v2"}).value();
    // The code is never run, so one byte of it will do.
    plan.code.resize(1);
    for (Call& call : plan.calls) {
      for (Variant& variant : call.variants) {
        for (Phase& phase : variant.phases) phase.entry = 0;
      }
    }
    SectionWriter sections;
    sections.Set(kGraphSection, GraphText(graph, [&](const Tensor& value) {
                   return std::to_string(sections.AddTensor(value));
                 }));
    WritePlans({&plan}, sections);
    std::ostringstream file;
    if (sections.Write(file).ok()) seeds.push_back(file.str());
  }
  return seeds;
}

}  // namespace smelt
