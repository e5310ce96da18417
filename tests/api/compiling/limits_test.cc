#include <cstddef>

#include "tests/api/centre.h"

namespace smelt {
namespace {

TEST(Limits, ApplyToLoadingAddingAndCompiling) {
  EXPECT_TRUE(Fails(Graph::Load(CentreGraph(), {}, {{"nodes", 2}}).status(), SMELT_LIMIT_EXCEEDED,
                    R"(the limit "nodes", of 2 nodes)"));
  EXPECT_TRUE(Fails(Graph::FromMemory(ReadBytes(CentreFile()), {}, {{"file_bytes", 100}}).status(),
                    SMELT_LIMIT_EXCEEDED, "file_bytes"));
  EXPECT_TRUE(Fails(Graph::Load(CentreGraph(), {}, {{"node", 2}}).status(), SMELT_INVALID_ARGUMENT,
                    R"(did you mean "nodes")"));
  EXPECT_TRUE(Fails(Graph().SetLimit("tensor_bytes", 11).AddInput("x", SMELT_F32, {3}).status(),
                    SMELT_LIMIT_EXCEEDED, "f32[3]"));

  Graph graph;
  graph.AddInput("x", SMELT_F32, {3}).AddNode("g0", "gelu", {"x"});
  for (int i = 1; i <= 6; ++i)
    graph.AddNode("g" + std::to_string(i), "grad", {"g" + std::to_string(i - 1), "x"});
  graph.AddOutput("g6").SetLimit("added_nodes", 10);
  EXPECT_TRUE(Fails(Program::Compile(graph).status(), SMELT_LIMIT_EXCEEDED, "added_nodes"));
}

TEST(Limits, LoadOptionsFromBeforeThemStillWork) {
  smelt_load_options options = {offsetof(smelt_load_options, limits)};
  options.limit_count = 1;  // Beyond the size given, so it must not be read.
  smelt_graph* graph = nullptr;
  EXPECT_TRUE(IsOk(Status(smelt_graph_load(CentreGraph().c_str(), &options, &graph))));
  smelt_graph_free(graph);
}

TEST(FormatVersion1, TheGraphAndTheCompiledFileStillOpen) {
  for (const std::string& path : {CentreGraph(), CentreFile()})
    EXPECT_TRUE(RunsRight(Program::Compile(Graph::Load(path)))) << path;
  EXPECT_TRUE(RunsRight(Program::Load(CentreFile())));
}

}  // namespace
}  // namespace smelt
