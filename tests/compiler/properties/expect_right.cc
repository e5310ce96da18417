#include "tests/compiler/properties/expect_right.h"

#include <gtest/gtest.h>

#include <vector>

#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/random.h"

namespace smelt {

void ExpectRight(const Graph& graph, const std::shared_ptr<const Program>& program,
                 const SymbolValues& symbols) {
  Random random(1);
  std::vector<Tensor> inputs;
  for (const Port& port : program->signature().inputs) {
    const Extents shape = symbols.Evaluate(port.type.shape).value();
    FillSmoothly(random,
                 inputs.emplace_back(RandomlyLaidOut(random, port.type.dtype, shape, port.layout)));
  }
  const std::vector<Reference> expected =
      References(graph, std::vector<TensorView>(inputs.begin(), inputs.end())).value();
  for (const RunSetup& setup :
       {RunSetup{.threads = 2}, {.threads = RunSetup::kStepwise, .edge = Edge::kEnd}}) {
    const std::vector<Tensor> outputs = RunFenced(program, inputs, setup).value();
    for (size_t i = 0; i < outputs.size(); ++i)
      ASSERT_EQ(FindMismatch(expected[i], outputs[i]), "") << "output " << i;
  }
}

}  // namespace smelt
