// Builds a graph in code, and runs it in memory of the caller's, with a deadline.

#include <chrono>
#include <cstdio>
#include <smelt/smelt.hpp>
#include <vector>

namespace {

smelt::Status PrintEnergies() {
  smelt::Graph graph;
  graph.AddInput("x", SMELT_F32, {"rows", 2})
      .AddNode("square", "mul", {"x", "x"})
      .AddNode("total", "reduce_sum", {"square"}, R"({"axes": [1]})")
      .AddNode("energy", "mul", {"total", 0.5})
      .AddOutput("energy");
  smelt::Context context(smelt::Program::Compile(graph), {.threads = 2});

  const std::vector<float> x = {3, 4, 6, 8};
  const std::vector<smelt::Tensor> inputs = {{x.data(), {2, 2}}};
  smelt::Shape shape;
  size_t bytes = 0;
  if (auto status = context.OutputShape(inputs, 0, shape); !status.ok()) return status;
  if (auto status = context.WorkspaceSize(inputs, {}, bytes); !status.ok()) return status;

  std::vector<float> energy(shape.element_count());
  std::vector<char> workspace(bytes);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  smelt::Status status =
      context.Run(inputs, {{energy.data(), shape}},
                  {.workspace = workspace.data(), .workspace_size = bytes, .deadline = deadline});
  if (status.ok()) std::printf("%g %g\n", energy[0], energy[1]);
  return status;
}

}  // namespace

int main() {
  const smelt::Status status = PrintEnergies();
  if (!status.ok()) std::puts(status.message());
  return status.code();
}
