#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "tests/frontends/onnx/text/meanings.h"
#include "tests/frontends/onnx/text/model_text.h"

namespace smelt {
namespace {

TEST(OnnxOperators, FollowTheirOwnVersion) {
  for (const auto& [opset, model, results] : kMeanings)
    EXPECT_EQ(Results(Import(ParseModel(opset, model))), results)
        << "opset " << opset << ": " << model;
}

TEST(OnnxOperators, PowIsExactForOperandsThatComeAtRunTime) {
  const auto power = [](const std::string& base, const std::string& exponent) {
    const auto type = [](const std::string& tensor) { return tensor.substr(0, tensor.find('{')); };
    const std::string model = "x = " + type(base) + "; e = " + type(exponent) + "; y = Pow(x, e)";
    return Results(Import(ParseModel(15, model)), {base, exponent});
  };
  EXPECT_EQ(power("f32[]{-1}", "i32[2]{16777217,2}"), "f32[2]{-1,1}");
  EXPECT_EQ(power("f64[]{-1}", "i64[2]{9007199254740993,2}"), "f64[2]{-1,1}");
  EXPECT_EQ(power("i32[]{2147483647}", "i32[2]{-2,1}"), "i32[2]{0,2147483647}");
  EXPECT_EQ(power("i64[]{94906267}", "f32[2]{2,0.5}"), "i64[2]{9007199515875289,9741}");
}

// A saved streaming state opens only with the nodes that it was made with.
TEST(OnnxOperators, TakeNoExtraStepsWhereNoneIsNeeded) {
  for (const auto& [model, ops] : std::vector<std::pair<std::string, std::string>>{
           {"x = f16[n]; y = Sum(x, x)", "add"},
           {"x = f32[n]; y = Sum(x, x, x)", "add add"},
           {"x = f32[n]; e = i64[]{2}; y = Pow(x, e)", "cast pow"},
           {"x = f32[2000]; e = i64[2000]{-3}; y = Pow(x, e)", "cast pow"},
           {"x = f32[n]; e = i16[n]; y = Pow(x, e)", "cast pow"},
           {"x = f64[n]; e = i32[n]; y = Pow(x, e)", "cast pow"},
           {"x = f32[]{0.9}; e = i64[n]; y = Pow(x, e)", "cast pow"},
           {"x = i64[n]; e = i64[]{3}; y = Pow(x, e)", "pow"},
           {"x = i64[]{2}; e = i64[n]; y = Pow(x, e)", "pow"},
           {"x = i64[n]; e = f64[]{0.5}; y = Pow(x, e)", "cast pow cast"},
           {"x = i64[n,n]; y = Gemm(x, x, x)", "matmul add"},
           {"x = i32[n,n]; y = Gemm(x, x) alpha=2.0", "matmul cast mul cast"}}) {
    const Graph graph = Import(ParseModel(15, model)).value();
    std::vector<absl::string_view> found;
    for (const Node& node : graph.nodes) {
      if (!node.operands.empty() && node.op != OpKind::kReshape) found.push_back(Name(node.op));
    }
    EXPECT_EQ(absl::StrJoin(found, " "), ops) << model;
  }
}

}  // namespace
}  // namespace smelt
