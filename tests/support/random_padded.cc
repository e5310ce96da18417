#include "tests/support/random_padded.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/interpreter/cursor.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

// In the padding, "zeros" is 0 and "mask" is false. Other inputs hold ordinary numbers there.
// SHAPE has the padded axis at PADDED, and AXES includes that.
std::string RandomText(Random& random) {
  const std::string masked =
      random.OneOf<const char*>({"reduce_sum", "reduce_mean", "reduce_variance", "reduce_logsumexp",
                                 "reduce_max", "reduce_prod"});
  return random.OneOf<std::string>({
      "zeros = T[SHAPE]; y = reduce_sum(zeros) axes=[AXES]",
      "x = T[SHAPE]; mask = bool[SHAPE]; y = " + masked + "(x, mask) axes=[AXES]",
      ("zeros = T[SHAPE]; x = T[SHAPE]; e = tanh(x); p = mul(zeros, e); y = reduce_sum(p) "
       "axes=[AXES]"),
      ("zeros = T[A,padded,B]; y = reduce_sum(zeros) axes=[0,1]; r = reduce_sum(zeros) axes=[2]; "
       "return y r"),
      ("zeros = T[padded,B]; y = reduce_sum(zeros) axes=[0]; r = reduce_sum(zeros) axes=[1]; "
       "return y r"),
      "x = T[SHAPE]; mask = bool[SHAPE]; w = where(mask, x, -inf); y = softmax(w) axis=PADDED",
      ("x = T[SHAPE]; mask = bool[SHAPE]; w = where(mask, x, -inf); y = reduce_logsumexp(w) "
       "axes=[AXES]"),
      "zeros = T[A,padded]; x = T[padded,B]; y = matmul(zeros, x)",
      ("q = T[A,B]; k = T[B,padded]; mask = bool[padded]; s = matmul(q, k); y = " + masked +
       "(s, mask) axes=[1]"),
      "zeros = T[padded,A]; x = T[padded,B]; t = transpose(zeros); y = matmul(t, x)",
      ("q = T[A,B]; k = T[padded,B]; v = T[padded,B]; mask = bool[padded]; t = transpose(k); "
       "s = matmul(q, t); w = where(mask, s, -inf); p = softmax(w); y = matmul(p, v)"),
  });
}

}  // namespace

PaddedExample RandomPaddedExample(uint64_t seed) {
  Random random(seed);
  SymbolValues sizes;
  int64_t elements = 1;
  const auto random_size = [&](const char* symbol) {
    const int64_t size =
        elements > 100 ? random.Between(2, 5) : random.OneOf({1, 2, 3, 5, 12, 16, 37, 70});
    elements *= size;
    sizes.Set(symbol, size);
    return random.Chance(0.4) ? std::string(symbol) : absl::StrCat(size);
  };
  std::vector<std::string> shape = {random_size("a"), random_size("b"), random_size("c")};
  const std::string a = shape[0];
  const std::string b = shape[1];
  shape.resize(random.Between(1, 3));
  const int64_t padded = random.Between(0, std::ssize(shape));
  shape.insert(shape.begin() + padded, "padded");
  std::vector<int64_t> axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis == padded || random.Chance(0.3)) axes.push_back(axis);
  }

  const double longest = std::max(80.0, 100000.0 / static_cast<double>(elements));
  const auto length = static_cast<int64_t>(2 * std::pow(longest / 2, random.Real(0, 1)));
  const auto unpadded = static_cast<int64_t>(std::pow(length, random.Real(0, 1)));
  sizes.Set("padded", length);
  const std::string text = absl::StrReplaceAll(
      RandomText(random),
      {{"T[", random.OneOf<const char*>({"f32[", "f32[", "f32[", "f64[", "f16["})},
       {"SHAPE", absl::StrJoin(shape, ",")},
       {"AXES", absl::StrJoin(axes, ",")},
       {"PADDED", absl::StrCat(padded)},
       {"A", a},
       {"B", b}});

  Example example{seed, ParseGraph(text).value()};
  const Layout layout =
      random.OneOf({Layout::kRowMajor, Layout::kRowMajor, Layout::kColumnMajor, Layout::kStrided});
  for (GraphInput& input : example.graph.inputs) {
    input.layout = layout;
    const Node& node = example.graph[input.node];
    const Tensor& values = example.inputs.emplace_back(
        RandomlyLaidOut(random, node.type.dtype, sizes.Evaluate(node.type.shape).value(), layout));
    if (node.type.dtype == DType::kBool) {
      CopyElements(Tensor::Filled(DType::kBool, values.shape, 1.0), values);
    } else {
      FillSmoothly(random, values);
    }
    if (node.origin.name != "zeros" && node.origin.name != "mask") continue;
    const auto axis = std::ranges::find(node.type.shape, PaddedDim()) - node.type.shape.begin();
    const Tensor padding = SlicedView(values, axis, unpadded, length - unpadded, 1);
    CopyElements(Tensor::Filled(values.dtype, padding.shape, 0.0), padding);
  }
  return {std::move(example), unpadded};
}

}  // namespace smelt
