#include "ir/interpreter/interpreter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

// The first output, or the error.
std::string Evaluate(const std::string& text, const std::vector<Tensor>& inputs = {}) {
  const absl::StatusOr<Graph> graph = ParseGraph(text);
  if (!graph.ok()) return graph.status().ToString();
  const auto outputs = Interpret(*graph, std::vector<TensorView>(inputs.begin(), inputs.end()));
  return outputs.ok() ? TensorText(outputs->front()) : outputs.status().ToString();
}

Cases Arithmetic() {
  return {
      {"y = add(i8[2]{127,-1}, 1)", "i8[2]{-128,0}"},
      {"y = add(f16[2]{2048,2050}, 1)", "f16[2]{2048,2052}"},
      {"y = sub(u8[2,1]{0,5}, u8[2]{1,2})", "u8[2,2]{255,254,4,3}"},
      {"z = complex(1, 2); w = mul(z, z); y = imag(w)", "f32[]{4}"},
      {"z = complex(3, 4); w = conj(z); q = div(w, z); y = real(q)", "f32[]{-0.28}"},
      {"y = div(i8[3]{-7,5,-128}, i8[3]{2,0,-1})", "i8[3]{-3,0,-128}"},
      {"y = neg(f32[2]{0,-1})", "f32[2]{-0,1}"},
      {"y = pow(i32[4]{2,2,-1,0}, i32[4]{31,-1,-3,-1})", "i32[4]{-2147483648,0,-1,0}"},
      {"y = pow(f32[3]{1,nan,4}, f32[3]{nan,0,0.5})", "f32[3]{1,1,2}"},
      {"y = fmod(i32[4]{7,-7,5,-2147483648}, i32[4]{-3,3,0,-1})", "i32[4]{1,-1,0,0}"},
      {"y = fmod(f32[4]{-5.5,1,inf,2}, f32[4]{2,0,1,inf})", "f32[4]{-1.5,nan,nan,2}"},
      {"z = complex(3, -4); y = abs(z)", "f32[]{5}"},
      {"y = sign(f32[4]{-3,0,inf,nan})", "f32[4]{-1,0,1,nan}"},
      {"y = minimum(f32[3]{1,nan,3}, f32[3]{2,0,nan})", "f32[3]{1,nan,nan}"},
      {"y = maximum(f32[3]{1,nan,3}, f32[3]{2,0,nan})", "f32[3]{2,nan,nan}"},
      {"y = clamp(f32[4]{-5,0.5,5,nan}) min=0 max=1", "f32[4]{0,0.5,1,nan}"},
      {"y = sqrt(f32[2]{9,-1})", "f32[2]{3,nan}"},
      {"y = rsqrt(f32[2]{4,0})", "f32[2]{0.5,inf}"},
      {"y = reciprocal(f32[2]{4,-0})", "f32[2]{0.25,-inf}"},
      {"y = exp(f32[2]{1,-inf})", "f32[2]{2.7182817,0}"},
      {"y = expm1(f32[2]{1e-20,1})", "f32[2]{1e-20,1.7182819}"},
      {"y = log(f32[2]{2,0})", "f32[2]{0.6931472,-inf}"},
      {"y = log1p(f32[2]{1e-20,1})", "f32[2]{1e-20,0.6931472}"},
      {"y = sin(1)", "f32[]{0.84147096}"},
      {"y = cos(1)", "f32[]{0.5403023}"},
      {"y = tan(1)", "f32[]{1.5574077}"},
      {"y = tanh(f32[2]{1,-inf})", "f32[2]{0.7615942,-1}"},
      {"y = erf(1)", "f32[]{0.8427008}"},
      {"y = floor(f32[2]{-1.5,1.5})", "f32[2]{-2,1}"},
      {"y = ceil(f32[2]{-1.5,1.5})", "f32[2]{-1,2}"},
      {"y = round(f32[3]{0.5,1.5,-2.5})", "f32[3]{0,2,-2}"},
      {"y = relu(f32[3]{-1,2,nan})", "f32[3]{0,2,nan}"},
      {"y = leaky_relu(f32[2]{-2,2}) alpha=0.25", "f32[2]{-0.5,2}"},
      {"y = sigmoid(f32[3]{0,1000,-1000})", "f32[3]{0.5,1,0}"},
      {"y = softplus(f32[3]{0,1000,-inf})", "f32[3]{0.6931472,1000,0}"},
      {"y = gelu(f32[2]{1,inf})", "f32[2]{0.8413448,inf}"},
      {"y = gelu(1) approximate=tanh", "f32[]{0.841192}"},
      {"y = cast(f32[4]{-1.9,300,-inf,nan}) dtype=i8", "i8[4]{-1,127,-128,0}"},
      {"y = cast(i32[2]{257,-1}) dtype=u8", "u8[2]{1,255}"},
  };
}

Cases Logic() {
  return {
      {"y = eq(f32[2]{-0,nan}, f32[2]{0,nan})", "bool[2]{true,false}"},
      {"y = ne(f32[2]{-0,nan}, f32[2]{0,nan})", "bool[2]{false,true}"},
      {"y = lt(f32[3]{0,1,nan}, 1)", "bool[3]{true,false,false}"},
      {"y = le(f32[3]{2,1,nan}, 1)", "bool[3]{false,true,false}"},
      {"y = gt(i64[]{9007199254740993}, 9007199254740992)", "bool[]{true}"},
      {"y = ge(f32[3]{0,1,nan}, 1)", "bool[3]{false,true,false}"},
      {"y = is_nan(f32[2]{nan,inf})", "bool[2]{true,false}"},
      {"y = is_inf(f32[2]{nan,-inf})", "bool[2]{false,true}"},
      {"y = and(i8[3]{2,0,1}, i8[3]{1,1,0})", "bool[3]{true,false,false}"},
      {"y = or(bool[2]{1,0}, bool[]{0})", "bool[2]{true,false}"},
      {"y = xor(bool[2]{1,0}, bool[]{1})", "bool[2]{false,true}"},
      {"y = not(f32[2]{nan,0})", "bool[2]{false,true}"},
      {"y = where(bool[2]{1,0}, f32[2]{1,nan}, 7)", "f32[2]{1,7}"},
  };
}

Cases Reductions() {
  return {
      {"y = reduce_sum(i8[2,2]{100,100,1,2}) axes=[1]", "i64[2]{200,3}"},
      {"y = reduce_sum(f64[3]{1e30,1,-1e30})", "f64[]{1}"},
      {"y = reduce_sum(f32[3]{1,nan,2}, bool[3]{1,0,1})", "f32[]{3}"},
      {"y = reduce_prod(f32[2,0]{}) axes=[1]", "f32[2]{1,1}"},
      {"y = reduce_prod(i32[2,2]{1,2,3,4}) axes=[0] keep_dims=true", "i64[1,2]{3,8}"},
      {"y = reduce_mean(i32[2,2]{1,2,3,4}, bool[2,1]{1,0}) axes=[1]", "f64[2]{1.5,nan}"},
      {"y = reduce_variance(f64[3]{1000000001,1000000002,1000000003}) ddof=1", "f64[]{1}"},
      {"y = reduce_variance(f32[1]{5}) ddof=1", "f32[]{nan}"},
      {"y = reduce_min(f32[2,2]{1,nan,4,3}) axes=[1]", "f32[2]{nan,3}"},
      {"y = reduce_max(i8[2]{1,2}, bool[]{0})", "i8[]{-128}"},
      {"y = reduce_logsumexp(f32[2,2]{1000,1000,-inf,-inf}) axes=[1]", "f32[2]{1000.6932,-inf}"},
      {"y = reduce_all(f32[2,2]{nan,1,0,1}) axes=[1]", "bool[2]{true,false}"},
      {"y = reduce_any(i8[2,2]{0,0,0,3}) axes=[1]", "bool[2]{false,true}"},
      {"y = reduce(u8[3]{200,50,10}) combine=add identity=0", "u8[]{4}"},
      {"y = reduce(f16[4097]{1}) combine=add identity=3", "f16[]{4100}"},
      {"y = argmax(f32[2,3]{1,5,5,9,nan,nan}) axis=1", "i64[2]{1,1}"},
      {"y = argmin(f32[2,2]{3,1,1,2}) last=true", "i64[]{2}"},
      {"y = argmax(f32[2]{1,2}, bool[]{0})", "i64[]{-1}"},
  };
}

Cases BitsAndAngles() {
  return {
      {"y = bit_and(i8[2]{-1,12}, 10)", "i8[2]{10,8}"},
      {"y = bit_or(u8[2]{128,12}, 10)", "u8[2]{138,14}"},
      {"y = bit_xor(bool[2]{0,1}, 1)", "bool[2]{true,false}"},
      {"y = bit_not(u8[2]{0,254})", "u8[2]{255,1}"},
      {"y = shift_left(i8[4]{3}, i8[4]{1,7,8,-1})", "i8[4]{6,-128,0,0}"},
      {"y = shift_right(i8[4]{-5,5,-5,5}, i8[4]{1,1,8,-1})", "i8[4]{-3,2,-1,0}"},
      {"y = popcount(i16[3]{0,7,-1})", "i16[3]{0,3,16}"},
      {"y = asin(f32[2]{1,2})", "f32[2]{1.5707964,nan}"},
      {"y = acos(f32[2]{1,-1})", "f32[2]{0,3.1415927}"},
      {"y = atan(f32[2]{1,-inf})", "f32[2]{0.7853982,-1.5707964}"},
      {"y = atan2(f32[2]{0,-0}, -1)", "f32[2]{3.1415927,-3.1415927}"},
      {"y = sinh(f32[2]{-0,1})", "f32[2]{-0,1.1752012}"},
      {"y = cosh(f32[2]{0,-inf})", "f32[2]{1,inf}"},
      {"y = asinh(f32[1]{1})", "f32[1]{0.8813736}"},
      {"y = acosh(f32[2]{1,0})", "f32[2]{0,nan}"},
      {"y = atanh(f32[2]{0.5,-1})", "f32[2]{0.54930615,-inf}"},
      {"y = hypot(f32[2]{3,nan}, f32[2]{-4,-inf})", "f32[2]{5,inf}"},
      {"y = log2(f32[2]{0.125,0})", "f32[2]{-3,-inf}"},
      {"y = log10(f64[1]{1000})", "f64[1]{3}"},
  };
}

Cases Lines() {
  const std::string grouped = "(f32[4]{1,nan,3,8}, u8[4]{0,0,0,2}) groups=3 skip_nan=true";
  return {
      {"y = scan_sum(i8[3]{100,100,1})", "i64[3]{100,200,201}"},
      {"y = scan_sum(f32[3]{1,nan,4}) exclusive=true reverse=true skip_nan=true", "f32[3]{4,4,0}"},
      {"y = scan_prod(f32[2,2]{2,3,4,5}) axis=0", "f32[2,2]{2,3,8,15}"},
      {"y = scan_min(f32[4]{2,1,nan,0})", "f32[4]{2,1,nan,nan}"},
      {"y = scan_max(i8[3]{1,3,2}) exclusive=true", "i8[3]{-128,1,3}"},
      {"y = scan_logsumexp(f32[3]{-inf,0,0})", "f32[3]{-inf,0,0.6931472}"},
      {"y = sort(f32[4]{nan,2,-inf,1})", "f32[4]{-inf,1,2,nan}"},
      {"y = argsort(f32[4]{1,nan,2,1}) descending=true", "i64[4]{1,2,0,3}"},
      {"y = top_k(f32[4]{1,nan,2,0}) k=2 smallest=true", "f32[2]{nan,0}"},
      {"y = arg_top_k(u8[4]{1,5,1,5}) k=3", "i64[3]{1,3,0}"},
      {"y = median(i8[4]{7,1,2,100})", "f64[]{4.5}"},
      {"y = median(f32[2,3]{1,nan,2,nan,nan,nan}) axes=[1] skip_nan=true", "f32[2]{1.5,nan}"},
      {"y = quantile(f32[3]{10,0,30}) q=0.75", "f32[]{20}"},
      {"y = searchsorted(f32[4]{1,2,2,nan}, f32[3]{0,2,nan}) right=true", "i64[3]{0,3,4}"},
      {"y = reduce_max(f32[2,2]{nan,1,nan,nan}) axes=[1] skip_nan=true", "f32[2]{1,nan}"},
      {"y = group_sum" + grouped, "f32[3]{4,0,8}"},
      {"y = group_mean" + grouped, "f32[3]{2,nan,8}"},
      {"y = group_variance" + grouped, "f32[3]{1,nan,0}"},
      {"y = group_min" + grouped, "f32[3]{1,inf,8}"},
      {"y = group_max" + grouped, "f32[3]{3,-inf,8}"},
      {"y = group_count" + grouped, "i64[3]{2,0,1}"},
      {"y = bin(f32[5]{-1,0,0.5,1,nan}) min=0 max=1 bins=2", "i64[5]{2,0,1,1,2}"},
      {"y = histogram(i8[2,2]{0,1,1,9}) min=0 max=2 bins=2", "i64[2]{1,2}"},
      {"y = scatter(i8[3]{1,2,3}, i8[3]{0,-1,0}, i8[3]{7,8,9})", "i8[3]{9,2,8}"},
      {"y = scatter(i8[3]{1,2,3}, i8[3]{0,-1,0}, i8[3]{7,8,9}) reduction=sum", "i8[3]{17,2,11}"},
      {"y = gather_points(i8[2,2]{1,2,3,4}, i8[2]{1,0}, i8[2]{0,-1})", "i8[2]{3,2}"},
      {"y = pad(i8[2]{1,2}) before=[1] after=[2] fill=7", "i8[5]{7,1,2,7,7}"},
      {"y = pad(i8[3]{1,2,3}) before=[5] mode=reflect", "i8[8]{2,1,2,3,2,1,2,3}"},
      {"y = window(i8[6]{0,1,2,3,4,5}) sizes=[2] steps=[3] dilations=[2]", "i8[2,2]{0,2,3,5}"},
      {"y = pool(f32[3]{2,4,8}) sizes=[2] before=[1] reduction=mean", "f32[3]{2,3,6}"},
      {"y = convolution(f32[1,1,3]{1,2,3}, f32[1,1,2]{10,1}) after=[1]", "f32[1,1,3]{12,23,30}"},
      {"y = einsum(i8[2,2]{1,2,3,4}, i8[2]{10,1}) equation=ii,i->", "i8[]{14}"},
  };
}

Cases ViewsAndComposites() {
  return {
      {"y = constant() value=f32[]{2} shape=[3]", "f32[3]{2,2,2}"},
      {"y = iota() dtype=u8 shape=[2,2] axis=0", "u8[2,2]{0,0,1,1}"},
      {"y = dim(f32[2,5]{0}) axis=-1", "i64[]{5}"},
      {"t = transpose(i8[2,3]{1,2,3,4,5,6}); y = reshape(t) shape=[-1]", "i8[6]{1,4,2,5,3,6}"},
      {"y = broadcast_to(i8[2,1]{1,2}) shape=[2,2]", "i8[2,2]{1,1,2,2}"},
      {"y = slice(i8[5]{0,1,2,3,4}) start=-2 step=-2", "i8[2]{3,1}"},
      {"y = concat(i8[2,1]{1,2}, i8[2,2]{3,4,5,6}) axis=1", "i8[2,3]{1,3,4,2,5,6}"},
      {"y = gather(i8[2,2]{1,2,3,4}, i32[3]{1,-2,1}) axis=1", "i8[2,3]{2,1,2,4,3,4}"},
      {"y = take_along_axis(i8[2,2]{1,2,3,4}, i32[2,1]{1,0}) axis=1", "i8[2,1]{2,3}"},
      {"u = unsqueeze(i8[1,2]{1,2}) axes=[2]; y = squeeze(u) axes=[0]", "i8[2,1]{1,2}"},
      {"y = stretch(i8[2,1]{1,2}) shape=[2,2]", "i8[2,2]{1,1,2,2}"},
      {"y = softmax(f32[2,2]{1000,1000,-inf,-inf})", "f32[2,2]{0.5,0.5,nan,nan}"},
      {"y = softmax(f32[2,2]{1,nan,3,4}, bool[2,2]{1,0,0,0})", "f32[2,2]{1,0,0,0}"},
      {"y = log_softmax(f32[2]{7,8}, bool[2]{1,0})", "f32[2]{0,-inf}"},
      {"y = layer_norm(f32[2]{1,5}, 3, 1) epsilon=0", "f32[2]{-2,4}"},
      {"y = rms_norm(f32[2]{-1,1}, 3) epsilon=3", "f32[2]{-1.5,1.5}"},
      {"y = dot(i8[2]{100,1}, i8[2]{2,1})", "i8[]{-55}"},
      {"y = matmul(f32[2,2]{1,2,3,4}, f32[2,1]{10,1})", "f32[2,1]{12,34}"},
  };
}

// Those that finite differences cannot check.
Cases GradientsAtKinks() {
  const auto gradient = [](const std::string& x, const std::string& y) {
    return "x = constant() value=" + x + "; y = " + y + "; g = grad(y, x)";
  };
  return {
      {gradient("f32[3]{2,1,2}", "reduce_max(x)"), "f32[3]{0.5,0,0.5}"},
      {gradient("f32[3]{0,1,2}", "minimum(x, 1)"), "f32[3]{1,0.5,0}"},
      {gradient("f32[3,2]{2,3,0,5,0,0}", "reduce_prod(x) axes=[1]"), "f32[3,2]{3,2,5,0,0,0}"},
      {gradient("f32[4]{-1,0,1,2}", "clamp(x) min=0 max=1"), "f32[4]{0,1,1,0}"},
      {gradient("f32[2]{0,-3}", "abs(x)"), "f32[2]{0,-1}"},
      {gradient("f32[2]{0,3}", "relu(x)"), "f32[2]{0,1}"},
      {gradient("f32[2]{0,3}", "pow(x, 0)"), "f32[2]{0,0}"},
      {gradient("f32[2]{-1000,1000}", "sigmoid(x)"), "f32[2]{0,0}"},
      {gradient("f32[2]{-inf,inf}", "gelu(x)"), "f32[2]{0,1}"},
      {gradient("f32[2,2]{-inf,1,-inf,-inf}", "reduce_logsumexp(x) axes=[1]"), "f32[2,2]{0,1,0,0}"},
      {gradient("f32[3]{nan,1,3}", "reduce_variance(x, bool[3]{0,1,1})"), "f32[3]{0,-1,1}"},
      {gradient("f16[2]{1,2}", "gather(x, i32[3000]{1})"), "f16[2]{0,3000}"},
      {gradient("f32[3]{1,2,3}", "gather(x, -1)"), "f32[3]{0,0,1}"},
      {gradient("f32[2]{1,2}", "stop_gradient(x)"), "f32[2]{0,0}"},
      {"y = reduce_grad(f32[2]{2,4}, f32[2,2]{0}) of=mean axes=[1]", "f32[2,2]{1,1,2,2}"},
  };
}

void ExpectValues(const Cases& cases) {
  for (const auto& [text, value] : cases) EXPECT_EQ(Evaluate(text), value) << text;
}

TEST(Interpreter, Arithmetic) { ExpectValues(Arithmetic()); }
TEST(Interpreter, Logic) { ExpectValues(Logic()); }
TEST(Interpreter, Reductions) { ExpectValues(Reductions()); }
TEST(Interpreter, BitsAndAngles) { ExpectValues(BitsAndAngles()); }
TEST(Interpreter, Lines) { ExpectValues(Lines()); }
TEST(Interpreter, ViewsAndComposites) { ExpectValues(ViewsAndComposites()); }
TEST(Interpreter, GradientsAtKinks) { ExpectValues(GradientsAtKinks()); }

TEST(Interpreter, EveryOpHasACase) {
  std::set<absl::string_view> tested;
  for (const Cases& cases : {Arithmetic(), Logic(), Reductions(), BitsAndAngles(), Lines(),
                             ViewsAndComposites(), GradientsAtKinks()}) {
    for (const auto& [text, value] : cases) {
      const Graph graph = ParseGraph(text).value();
      for (const Node& node : graph.nodes) tested.insert(Name(node.op));
    }
  }
  EXPECT_THAT(tested, testing::IsSupersetOf(OpNames()));
}

TEST(Interpreter, BindsSymbolsAndChecksGuards) {
  const std::string graph = "a = f32[n]; b = f32[m]; s = add(a, b); y = slice(s) start=n/2";
  const Tensor three = ParseTensor("f32[3]{1,2,3}");
  EXPECT_EQ(Evaluate(graph, {three, three}), "f32[2]{4,6}");
  EXPECT_THAT(Evaluate(graph, {three, ParseTensor("f32[1]{1}")}), HasSubstr("node \"s\" (add)"));
}

TEST(Interpreter, ABadIndexFailsOnlyIfAnOutputNeedsIt) {
  const std::string gather = "g = gather(f32[2]{1,2}, i32[1]{2})";
  EXPECT_THAT(Evaluate(gather), HasSubstr("index 2 is out of range"));
  EXPECT_EQ(Evaluate(gather + "; y = dim(g) axis=0"), "i64[]{1}");
}

TEST(Interpreter, RefusesAGradientThroughTheUsersOwnReduction) {
  EXPECT_THAT(Evaluate("x = neg(f32[2]{1}); y = reduce(x) combine=add identity=0; g = grad(y, x)"),
              HasSubstr("has no gradient"));
}

}  // namespace
}  // namespace smelt
