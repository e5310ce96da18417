// What warps ask of memory, as the simulator counts it. It says nothing of time.

#include <gtest/gtest.h>

#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/cuda/simulator/controls.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

struct Traffic {
  // Of the sectors that each request touches, over the bytes that the graph must move.
  double excess;
  double bytes_per_request;
};

Traffic TrafficOf(const char* text, int64_t n) {
  const Example example = SmoothExample(ParseGraph(text).value(), n);
  const auto program = CompileAndLoad(example.graph, {.device = Device::kCuda}).value();
  simulator::Controls& controls = simulator::controls();
  controls.counts_traffic = true;
  controls.requests = controls.sectors = 0;
  std::vector<Tensor> moved = RunFenced(program, example.inputs).value();
  controls.counts_traffic = false;
  moved.insert(moved.end(), example.inputs.begin(), example.inputs.end());
  double bytes = 0;
  for (const Tensor& tensor : moved)
    bytes += static_cast<double>(tensor.size() * ByteSize(tensor.dtype));
  return {32 * static_cast<double>(controls.sectors) / bytes,
          bytes / static_cast<double>(controls.requests)};
}

// A warp's widest request has 512 bytes.
TEST(GpuTraffic, EachElementMovesOnceInWideCoalescedRequests) {
  for (const auto& [text, n] : std::vector<std::pair<const char*, int64_t>>{
           {"x = f32[n]; y = tanh(x)", 1 << 16},
           {"x = f32[n]; y = reduce_sum(x)", 1 << 17},
           {"x = f32[n,4096]; y = reduce_sum(x) axes=[1]", 16},
           {"x = f32[n,256]; y = reduce_sum(x) axes=[0]", 512},
           {"x = f32[n,1024]; y = softmax(x)", 64},
           {"x = bf16[n,4096]; y = log_softmax(x)", 16},
           {"x = f32[n,21,1024]; y = reduce_max(x) axes=[1]", 4}}) {
    const Traffic traffic = TrafficOf(text, n);
    EXPECT_LT(traffic.excess, 1.1) << text;
    EXPECT_GT(traffic.bytes_per_request, 400) << text;
  }
}

// The two halves of a sector come in two requests of one thread.
TEST(GpuTraffic, ATransposeUsesWholeSectors) {
  EXPECT_LT(TrafficOf("x = f32[n,256]; y = transpose(x) perm=[1,0]", 256).excess, 1.6);
}

// Each side is read twice, and the result is written once.
TEST(GpuTraffic, AProductReadsEachSideOnceForATile) {
  EXPECT_LT(TrafficOf("a = f32[128,n]; b = f32[n,128]; y = matmul(a, b)", 128).excess, 1.7);
}

TEST(GpuTraffic, RowsThatAreNotAlignedStillCoalesce) {
  EXPECT_LT(TrafficOf("x = f32[n,5001]; y = argmax(x) axis=1", 16).excess, 1.3);
}

}  // namespace
}  // namespace smelt
