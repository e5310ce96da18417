// A float maximum or minimum, at the values where its integer keys end or wrap around.

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

#include "ir/interpreter/interpreter.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

// Each pair of the least and greatest numbers, infinities and NaNs, of both signs.
Tensor PairsOfEdges(DType dtype, uint64_t infinity) {
  const int bytes = ByteSize(dtype);
  const uint64_t sign = uint64_t{1} << ((8 * bytes) - 1);
  std::vector<uint64_t> edges;
  for (const uint64_t bits :
       {uint64_t{0}, uint64_t{1}, infinity - 1, infinity, infinity + 1, sign - 1})
    edges.insert(edges.end(), {bits, bits | sign});
  const Tensor pairs = Tensor::Allocate(dtype, {std::ssize(edges) * std::ssize(edges), 2}).value();
  std::byte* next = pairs.data;
  for (const uint64_t first : edges) {
    for (const uint64_t second : edges) {
      for (const uint64_t bits : {first, second}) {
        std::memcpy(next, &bits, bytes);
        next += bytes;
      }
    }
  }
  return pairs;
}

TEST(FloatExtremes, LetEveryNanWinAndPutNegativeZeroFirst) {
  for (const auto& [dtype, infinity] : {std::pair<DType, uint64_t>{DType::kF16, 0x7c00},
                                        {DType::kBF16, 0x7f80},
                                        {DType::kF32, 0x7f80'0000},
                                        {DType::kF64, 0x7ff0'0000'0000'0000}}) {
    const Tensor x = PairsOfEdges(dtype, infinity);
    for (const char* node : {"reduce_max(x) axes=[1]", "reduce_min(x) axes=[1]"}) {
      const Graph graph =
          ParseGraph(absl::StrCat("x = ", Name(dtype), "[n,2]; y = ", node)).value();
      const Tensor expected = Interpret(graph, {x}).value().front();
      for (const std::string cpu : {"", "x86-64-v2"}) {
        const auto program = CompileAndLoad(graph, {.cpu = cpu}).value();
        EXPECT_EQ(FindBitMismatch(expected, RunFenced(program, {x}).value().front()), "")
            << node << " of " << Name(dtype) << " on " << cpu;
      }
    }
  }
}

}  // namespace
}  // namespace smelt
