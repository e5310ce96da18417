#include <gtest/gtest.h>

#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

// The inputs are declared row-major, and lie in the GPU's memory with gaps, reversals and any
// order.
TEST(GpuCopies, TakeAnyStridesRankAndDtype) {
  for (const char* text :
       {"x = u8[5,3]", "x = f16[2,3,2,3,2,3]", "x = f32[700,1,2]", "x = c128[3,2,4,2]"}) {
    const Graph graph = ParseGraph(std::string(text) + "; y = add(x, x)").value();
    const auto program = CompileAndLoad(graph, {.device = Device::kCuda}).value();
    const Tensor dense = SmoothExample(graph, 0).inputs.front();
    const Tensor expected = RunFenced(program, {dense}).value().front();
    for (const uint64_t seed : Seeds(8)) {
      Random random(seed);
      const Tensor strided = RandomlyLaidOut(random, dense.dtype, dense.shape, Layout::kStrided);
      CopyElements(dense, strided);
      EXPECT_EQ(
          FindBitMismatch(expected, RunFenced(program, {strided}, {.on_gpu = true}).value()[0]), "")
          << text << ", seed " << seed;
    }
  }
}

}  // namespace
}  // namespace smelt
