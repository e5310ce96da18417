// Compiled code against the interpreter and the numerical promises, on random graphs. A failure
// prints its seed and its graph. SMELT_SEEDS=137 runs that seed alone, and SMELT_SEEDS=0-9999 many.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "compiler/tree/tree.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/compiler/hunt/shrink.h"
#include "tests/support/graph_text.h"
#include "tests/support/hard_variances.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"
#include "tests/support/random_padded.h"

namespace smelt {
namespace {

using Tensors = std::vector<Tensor>;

// The rows from `start` on of a tensor of this shape, or all of it if it has no batch axis.
Tensor Rows(const Tensor& tensor, const Shape& shape, int64_t start, int64_t count) {
  const auto axis = std::ranges::find(shape, BatchDim());
  return axis == shape.end() ? tensor : SlicedView(tensor, axis - shape.begin(), start, count, 1);
}

// Replaces each real float output by whether its maximum along one axis equals an element. It does
// not if one user of a node sees other bits than another.
Graph AskWhetherMaximaAreFound(const Example& example) {
  Random random(example.seed);
  const SymbolValues symbols = example.sizes();
  GraphBuilder builder = Reopen(example.graph);
  const auto add = [&](Op op, std::vector<NodeId> operands, Attributes attributes = {}) {
    return builder.Add(op, std::move(operands), std::move(attributes), {}).value();
  };
  for (const GraphOutput& output : example.graph.outputs) {
    const NodeId x = output.node;
    const TensorType& type = example.graph[x].type;
    if (!IsFloat(type.dtype) || type.rank() == 0) continue;
    const int64_t axis = random.Between(0, type.rank() - 1);
    if (symbols.Evaluate(type.shape[axis]).value() == 0) continue;
    const Attributes along = {{Attr::kAxes, Axes{axis}}, {Attr::kKeepDims, true}};
    const NodeId is_maximum = add(ElementOp::kEq, {x, add(ReduceKind::kMax, {x}, along)});
    const NodeId matches = add(ElementOp::kOr, {is_maximum, add(ElementOp::kIsNan, {x})});
    EXPECT_TRUE(builder.AddOutput({output.name, add(ReduceKind::kAny, {matches}, along)}).ok());
  }
  return std::move(builder).Finish();
}

// The parameter is a CPU level, or "cuda".
class Promises : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "x86-64-v3" && !HostHasFeature("avx2")) GTEST_SKIP() << "needs AVX2";
  }

  static CompileOptions Options() {
    if (GetParam() == "cuda") return {.device = Device::kCuda};
    return {.cpu = GetParam() == "host" ? "" : GetParam()};
  }

  // Null, and the test has failed, if the graph does not compile.
  static std::shared_ptr<const Program> Load(const Graph& graph) {
    const auto program = CompileAndLoad(graph, Options());
    EXPECT_TRUE(program.ok()) << program.status();
    return program.value_or(nullptr);
  }

  // Empty after a failure.
  static Tensors Outputs(const std::shared_ptr<const Program>& program, const Tensors& inputs,
                         const RunSetup& setup = {}) {
    if (program == nullptr) return {};
    const absl::StatusOr<Tensors> outputs = RunFenced(program, inputs, setup);
    EXPECT_TRUE(outputs.ok()) << outputs.status();
    return outputs.value_or(Tensors());
  }

  static void ExpectAccurateAndRepeatable(const Example& example, bool fixes_symbols = false) {
    const Setting setting = {
        .cpu = Options().cpu, .fixes_symbols = fixes_symbols, .device = Options().device};
    EXPECT_EQ(FindMiscompile(example, setting), "") << ToString(example);
  }

  static void ExpectBatchInvariant(const Example& example) {
    SCOPED_TRACE(ToString(example));
    const Signature signature = SignatureOf(example.graph);
    const int64_t batch = example.sizes().Evaluate(BatchDim()).value();
    const auto program = Load(example.graph);
    const Tensors whole = Outputs(program, example.inputs, {.threads = 2});
    if (whole.empty()) return;
    Random random(example.seed);
    for (const int64_t count : {int64_t{1}, random.Between(1, batch - 1), batch - 1}) {
      const int64_t start = random.Between(0, batch - count);
      Tensors inputs;
      for (int i = 0; i < example.inputs.size(); ++i) {
        const Port& port = signature.inputs[i];
        const Tensor rows = Rows(example.inputs[i], port.type.shape, start, count);
        inputs.push_back(Tensor::WithLayout(rows, port.layout).value());
      }
      const Tensors part = Outputs(program, inputs);
      for (int i = 0; i < part.size(); ++i) {
        const Tensor rows = Rows(whole[i], signature.outputs[i].type.shape, start, count);
        ASSERT_EQ(FindBitMismatch(rows, part[i]), "")
            << "output " << i << ", " << count << " rows from row " << start;
      }
    }
  }
};

TEST_P(Promises, EveryOpIsAccurateAndRepeatable) {
  for (const OpInfo& row : OpTable()) {
    if (!Includes(GraphFamily::kAny, row.op)) continue;
    SCOPED_TRACE(absl::StrCat("only ", row.name));
    for (const uint64_t seed : Seeds(row.op.kind() == OpKind::kElementwise ? 2 : 6)) {
      ExpectAccurateAndRepeatable(RandomExample(GraphFamily::kAny, seed, row.op));
    }
  }
}

TEST_P(Promises, RandomGraphsAreAccurateAndRepeatable) {
  for (const uint64_t seed : Seeds(200)) {
    ExpectAccurateAndRepeatable(RandomExample(GraphFamily::kAny, seed), seed % 5 == 0);
  }
}

// Equal terms round the same way at every step, so a plain running sum is far off.
TEST_P(Promises, LongSumsAreAccurateAlongAnyAxis) {
  for (const char* text : {
           "x = f32[1000003]; y = reduce_sum(x)",
           "x = f32[n,3]; y = reduce_sum(x) axes=[0]",
           "x = f32[20011,40]; y = reduce_mean(x) axes=[0]",
           "x = f32[2,n]; y = reduce_sum(x) axes=[1]",
           "x = f32[n,2,5]; y = reduce_sum(x) axes=[0,2]",
           "x = f16[n]; y = reduce_sum(x)",
       }) {
    const Graph graph = ParseGraph(text).value();
    SymbolValues symbols;
    symbols.Set("n", 100003);
    const DType dtype = graph[0].type.dtype;
    const Tensor tenths = Tensor::Filled(dtype, symbols.Evaluate(graph[0].type.shape).value(), 0.1);
    ExpectAccurateAndRepeatable(
        {0, graph, {Tensor::WithLayout(tenths, Layout::kRowMajor).value()}});
  }
}

TEST_P(Promises, AVarianceIsAsGoodAsTwoPassesWhicheverElementComesFirst) {
  for (const char* text : {
           "x = $0[2,n]; y = reduce_variance(x) axes=[1]",
           "x = $0[n,3]; y = reduce_variance(x) axes=[0]",
           "x = $0[n,40]; y = reduce_variance(x) axes=[0]",
           "x = $0[n,17]; y = reduce_variance(x) axes=[0]; r = reduce_max(x) axes=[1]; return y r",
           ("x = $0[2,n]; b = unsqueeze(x) axes=[0]; z = mul(b, 0.01); c = concat(b, z, z); "
            "y = reduce_variance(c) axes=[0,2]"),
           "x = $0[2,n]; m = ne(x, 5); y = reduce_variance(x, m) axes=[1]",
       }) {
    for (const DType dtype : {DType::kF32, DType::kF64}) {
      const Graph graph = ParseGraph(absl::Substitute(text, Name(dtype))).value();
      const auto program = Load(graph);
      for (const int64_t length : {2, 37, 64, 2048}) {
        SymbolValues symbols;
        symbols.Set("n", length);
        for (auto [name, values] : HardVariances(dtype, length)) {
          const bool is_along_rows = graph[0].type.shape[0].is_constant();
          values.strides.insert(values.strides.begin() + (is_along_rows ? 0 : 1), 0);
          values.shape = symbols.Evaluate(graph[0].type.shape).value();
          const Tensor x = Tensor::CopyOf(values).value();
          const Reference expected = References(graph, {x}).value().front();
          ASSERT_EQ(CountUnbounded(expected), 0) << name;
          EXPECT_EQ(FindMismatch(expected, Outputs(program, {x}).at(0)), "")
              << name << " of " << length << " in " << text;
        }
      }
    }
  }
}

TEST_P(Promises, AVarianceOutOfRangeIsInfiniteAndThatOfAnInfinityIsNan) {
  for (const auto& [dtype, huge] : {std::pair("f32", "1e30"), {"f64", "1e300"}}) {
    const auto program =
        Load(ParseGraph(absl::Substitute("x = $0[6,3]; y = reduce_variance(x) axes=[0]", dtype))
                 .value());
    const Tensor x = ParseTensor(
        absl::Substitute("$0[6,3]{0,1,inf, $1,2,0, 0,inf,0, -$1,3,0, 1,4,0, 2,5,0}", dtype, huge));
    EXPECT_EQ(FindBitMismatch(ParseTensor(absl::StrCat(dtype, "[3]{inf,nan,nan}")),
                              Outputs(program, {x}).at(0)),
              "");
  }
}

TEST_P(Promises, ExtremesPutMinusZeroBelowZeroWhereverItStands) {
  for (const std::string dtype : {"f16", "f32", "f64"}) {
    const auto program =
        Load(ParseGraph("x = " + dtype + "[n]; a = reduce_max(x); b = reduce_min(x); return a b")
                 .value());
    const auto signs = [&](double usual, int64_t place) {
      const Tensor x = Tensor::CopyOf(ParseTensor(dtype + "[70]{0}")).value();
      for (int64_t i = 0; i < x.size(); ++i) x.Set(i, i == place ? -usual : usual);
      const Tensors found = Outputs(program, {x});
      return std::pair(std::signbit(ToDouble(found.at(0).Get(0))),
                       std::signbit(ToDouble(found.at(1).Get(0))));
    };
    for (const double usual : {0.0, -0.0}) {
      for (const int64_t place : {0, 1, 33, 69})
        EXPECT_EQ(signs(usual, place), std::pair(false, true)) << dtype << " at " << place;
      EXPECT_EQ(signs(usual, -1), std::pair(std::signbit(usual), std::signbit(usual)));
    }
  }
}

TEST_P(Promises, ExtremesBesideTheirIndicesPutMinusZeroBelowZeroToo) {
  for (const std::string nodes : {"f32[n]; i = argmax(x); j = argmin(x)",
                                  "f32[n]; i = argmax(x) last=true; j = argmin(x) last=true",
                                  "f64[n]; i = argmax(x); j = argmin(x)"}) {
    const auto program =
        Load(ParseGraph("x = " + nodes + "; a = reduce_max(x); b = reduce_min(x); return a b i j")
                 .value());
    const int64_t index = nodes.ends_with("true") ? 299 : 0;
    for (const double usual : {0.0, -0.0}) {
      for (const int64_t place : {0, 1, 64, 299}) {
        const Tensor x = Tensor::CopyOf(ParseTensor(nodes.substr(0, 3) + "[300]{0}")).value();
        for (int64_t i = 0; i < x.size(); ++i) x.Set(i, i == place ? -usual : usual);
        const Tensors found = Outputs(program, {x});
        EXPECT_FALSE(std::signbit(ToDouble(found.at(0).Get(0)))) << nodes << " at " << place;
        EXPECT_TRUE(std::signbit(ToDouble(found.at(1).Get(0)))) << nodes << " at " << place;
        EXPECT_EQ(found.at(2).Get(0), Scalar(index)) << nodes << " at " << place;
        EXPECT_EQ(found.at(3).Get(0), Scalar(index)) << nodes << " at " << place;
      }
    }
  }
}

TEST_P(Promises, GradientOfOneRepeatedIndexIsAccurate) {
  constexpr int64_t kRepeats = 500000;
  const Graph graph =
      ParseGraph("x = f32[3]; i = i32[n]; d = f32[n]; y = gather(x, i); g = grad(y, x, d)").value();
  const auto dense = [](const Tensor& tensor) {
    return Tensor::WithLayout(tensor, Layout::kRowMajor).value();
  };
  const Tensors gradient = Outputs(
      Load(graph), {ParseTensor("f32[3]{0}"), dense(Tensor::Filled(DType::kI32, {kRepeats}, 1.0)),
                    dense(Tensor::Filled(DType::kF32, {kRepeats}, 0.1))});
  ASSERT_EQ(gradient.size(), 1);
  EXPECT_EQ(TensorText(gradient[0]), TensorText(ParseTensor("f32[3]{0,50000,0}")));
}

// A GPU's NaN has every bit of its fraction set, which rounding must not carry out of.
TEST_P(Promises, ArithmeticOnHalvesKeepsNan) {
  for (const std::string dtype : {"bf16", "f16"}) {
    const Graph graph =
        ParseGraph("x = " + dtype + "[2]; q = div(x, x); r = sqrt(x); return q r").value();
    const Tensors results = Outputs(Load(graph), {ParseTensor(dtype + "[2]{0,-3}")});
    ASSERT_EQ(results.size(), 2);
    EXPECT_EQ(FindBitMismatch(ParseTensor(dtype + "[2]{nan,1}"), results[0]), "");
    EXPECT_EQ(FindBitMismatch(ParseTensor(dtype + "[2]{0,nan}"), results[1]), "");
  }
}

TEST_P(Promises, AMaskThatHidesNothingStillAllowsAnEmptyGroup) {
  for (const auto& [op, expected] : {std::pair{"argmax", "i64[2]{-1,-1}"},
                                     {"argmin", "i64[2]{-1,-1}"},
                                     {"reduce_max", "f32[2]{-inf,-inf}"},
                                     {"reduce_min", "f32[2]{inf,inf}"}}) {
    const std::string text = absl::Substitute("x = f32[n,2]; y = $0(x, bool[]{1}) axes=[0]", op);
    const Tensors results =
        Outputs(Load(ParseGraph(text).value()), {Tensor::Filled(DType::kF32, {0, 2}, 0.0)});
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(TensorText(results[0]), TensorText(ParseTensor(expected))) << op;
  }
}

// Rows of a few elements leave through a transposition, most of whose square is empty. LLVM
// does not finish on all the shuffles of such a square for AVX-512, without optimisation.
TEST_P(Promises, VeryShortRowsAreStoredInTheirPlaces) {
  for (const int columns : {2, 3, 5, 9}) {
    const Graph graph =
        ParseGraph(
            absl::Substitute(
                "x = c128[n,$0]; w = f16[n,$0]; a = cast(x) dtype=f32; h = cast(x) dtype=f16; "
                "y = rms_norm(h, w) axis=1; return a y",
                columns))
            .value();
    Random random(columns);
    const Tensors inputs = {Tensor::Allocate(DType::kC128, {70, columns}).value(),
                            Tensor::Allocate(DType::kF16, {70, columns}).value()};
    for (const Tensor& input : inputs) FillSmoothly(random, input);
    Setting setting = {.cpu = Options().cpu, .device = Options().device};
    if (setting.cpu == "x86-64-v3") setting.twin_cpu = "x86-64-v4";
    EXPECT_EQ(FindMiscompile({.graph = graph, .inputs = inputs}, setting), "") << columns;
  }
}

TEST_P(Promises, RowsDoNotDependOnTheirBatch) {
  for (const uint64_t seed : Seeds(100)) {
    ExpectBatchInvariant(RandomExample(GraphFamily::kRowwise, seed));
  }
}

TEST_P(Promises, AllUsersOfANodeSeeTheSameBits) {
  for (const uint64_t seed : Seeds(100)) {
    Example example = RandomExample(GraphFamily::kAny, seed);
    example.graph = AskWhetherMaximaAreFound(example);
    if (example.graph.outputs.empty()) continue;
    SCOPED_TRACE(ToString(example));
    for (const Tensor& found : Outputs(Load(example.graph), example.inputs, {.threads = 2})) {
      EXPECT_EQ(FindBitMismatch(Tensor::Filled(DType::kBool, found.shape, 1.0), found), "");
    }
  }
}

// Each round is a few kernels, which differ from the last round's only in their numbers.
TEST_P(Promises, KernelsThatShareCodeKeepTheirOwnNumbers) {
  const auto rounds = [](int count) {
    std::string text = "y0 = f32[n,40]";
    std::string outputs = "; return";
    for (int i = 1; i <= count; ++i) {
      absl::StrAppend(
          &text,
          absl::Substitute(
              "; a$0 = mul(y$1, 1.$0); b$0 = abs(a$0); p$0 = pow(b$0, 0.5); t$0 = reduce_max(p$0)"
              "; c$0 = sub(a$0, t$0); y$0 = div(c$0, 2.$0)",
              i + 10, i == 1 ? 0 : i + 9));
      absl::StrAppend(&outputs, " y", i + 10);
    }
    return ParseGraph(text + outputs).value();
  };
  Random random(1);
  const Tensor x = RandomlyLaidOut(random, DType::kF32, {37, 40}, Layout::kRowMajor);
  FillSmoothly(random, x);
  ExpectAccurateAndRepeatable({0, rounds(12), {x}});
  EXPECT_EQ(Compile(rounds(24), Options()).value().code.size(),
            Compile(rounds(12), Options()).value().code.size());
}

TEST_P(Promises, KernelsThatShareCodeKeepTheirOwnOffsets) {
  for (const char* type : {"f32[90,33]", "f32[90,n]"}) {
    std::string text = absl::StrCat("x = ", type);
    std::string parts;
    for (int i = 0; i < 30; ++i) {
      absl::StrAppend(
          &text, absl::Substitute("; s$0 = slice(x) start=$1 stop=$2; p$0 = mul(s$0, $0)", i + 2,
                                  87 - (3 * i), 90 - (3 * i)));
      absl::StrAppend(&parts, i > 0 ? ", p" : "p", i + 2);
    }
    const Graph graph = ParseGraph(absl::StrCat(text, "; y = concat(", parts, ") axis=1")).value();
    Random random(1);
    const Tensor x = RandomlyLaidOut(random, DType::kF32, {90, 33}, Layout::kRowMajor);
    FillSmoothly(random, x);
    ExpectAccurateAndRepeatable({0, graph, {x}});
    const Plan plan = Compile(graph, Options()).value();
    EXPECT_EQ(plan.calls.at(10).variants.at(0).phases.at(0).entry,
              plan.calls.at(20).variants.at(0).phases.at(0).entry);
  }
}

TEST(Order, IsTheSameOnEveryCpuWithFusedMultiplyAdd) {
  if (!HostHasFeature("avx2")) GTEST_SKIP() << "needs AVX2";
  for (const uint64_t seed : Seeds(60)) {
    const Example example = RandomExample(GraphFamily::kAny, seed);
    EXPECT_EQ(FindMiscompile(example, {.cpu = "x86-64-v3", .twin_cpu = "x86-64-v4"}), "")
        << ToString(example);
  }
}

// Which variant runs depends on the CPU.
TEST(Order, CutsRowsIntoTheSameChunksInEveryVariant) {
  const Graph graph = ParseGraph(
                          "x = f32[24577,n]; c = reduce_sum(x) axes=[0]; l = reduce_logsumexp(x) "
                          "axes=[1]; return c l")
                          .value();
  std::vector<Dim> counts;
  const auto note_counts = [&](std::vector<tree::Schedule>& variants) {
    for (const tree::Schedule& variant : variants) {
      ASSERT_TRUE(variant.kernel.HasColumnReductions());
      counts.push_back(variant.kernel.extents[variant.phases.front().axis]);
    }
  };
  for (const char* cpu : {"x86-64-v3", "x86-64-v4"})
    ASSERT_TRUE(Compile(graph, {.cpu = cpu, .adjust_schedules = note_counts}).ok());
  ASSERT_GT(counts.size(), 2);
  for (const Dim& count : counts) EXPECT_EQ(count, counts.front());
}

TEST(Order, DoesNotChangeWithPadding) {
  for (const uint64_t seed : Seeds(60)) {
    const auto [example, unpadded] = RandomPaddedExample(seed);
    EXPECT_EQ(FindMiscompile(example, {.unpadded = unpadded}), "") << ToString(example);
  }
}

// The lengths lie on both sides of each variant's limit, and of a block and a chunk.
TEST(Order, DoesNotChangeWithPaddingPastAnyLimit) {
  const Graph graph =
      ParseGraph("x = f32[9,padded]; s = reduce_sum(x) axes=[1]; t = reduce_sum(x); return s t")
          .value();
  const auto program = CompileAndLoad(graph, {}).value();
  Random random(1);
  const Tensor x = Tensor::Allocate(DType::kF32, {9, 140000}).value();
  for (const int64_t length : {5, 33, 72, 73, 2049, 32768, 32769, 70000}) {
    FillSmoothly(random, SlicedView(x, 1, 0, length, 1));
    const Tensors padded = RunFenced(program, {x}, {.threads = 2}).value();
    const Tensors alone =
        RunFenced(program, {Tensor::CopyOf(SlicedView(x, 1, 0, length, 1)).value()}).value();
    for (size_t i = 0; i < alone.size(); ++i)
      EXPECT_EQ(FindBitMismatch(alone[i], padded[i]), "") << "output " << i << " at " << length;
  }
}

TEST(Shrinker, CutsAGraphDownToWhatFails) {
  const Example example = {
      0,
      ParseGraph("x = f32[n,3]; w = f32[3]; a = mul(x, w); b = tanh(a); c = sin(b); d = add(c, a); "
                 "e = reduce_sum(d); f = neg(w); return e f")
          .value(),
      {ParseTensor("f32[9,3]{0.5}"), ParseTensor("f32[3]{1,2,3}")}};
  const Example small = Shrink(example, [](const Example& candidate) {
    return std::ranges::count(candidate.graph.nodes, Op(ElementOp::kSin), &Node::op) > 0 &&
           candidate.sizes().Find("n") >= 3;
  });
  ASSERT_EQ(small.graph.size(), 2) << ToString(small);
  EXPECT_EQ(small.graph[1].op, ElementOp::kSin);
  EXPECT_EQ(small.inputs.at(0).shape, Extents({3, 3}));
}

TEST(Division, OfEachByteByAConstantIsExactlyRounded) {
  for (const DType dtype : {DType::kU8, DType::kI8}) {
    const Tensor x = Tensor::Allocate(dtype, {256}).value();
    for (int byte = 0; byte < 256; ++byte) x.data[byte] = static_cast<std::byte>(byte);
    for (const char* divisor :
         {"255", "127.5", "-255", "3", "0.1", "58.395", "1e38", "2e-38", "0"}) {
      const Graph graph =
          ParseGraph(absl::StrCat("x = ", Name(dtype), "[256]; f = cast(x) dtype=f32; y = div(f, ",
                                  divisor, ")"))
              .value();
      const Tensor expected = Tensor::Allocate(DType::kF32, {256}).value();
      for (int i = 0; i < 256; ++i)
        expected.Set(i, double{static_cast<float>(ToDouble(x.Get(i))) / std::stof(divisor)});
      EXPECT_EQ(FindBitMismatch(expected,
                                RunFenced(CompileAndLoad(graph, {}).value(), {x}).value().front()),
                "")
          << divisor;
    }
  }
}

TEST(Avx512, ANarrowedLastElementIsStoredNarrow) {
  for (const char* dtype : {"bf16", "i32", "i16", "u8"}) {
    for (const char* shape : {"[5,9]", "[5,17]"}) {
      const Example example = {
          .graph = ParseGraph(absl::StrCat("x = i64", shape,
                                           "; s = scan_sum(x) axis=1; y = cast(s) dtype=", dtype))
                       .value(),
          .inputs = {
              Tensor::CopyOf(ParseTensor(absl::StrCat("i64", shape, "{3}")), Layout::kRowMajor)
                  .value()}};
      EXPECT_EQ(FindMiscompile(example, {.cpu = "x86-64-v4"}), "") << dtype << shape;
    }
  }
}

// Not every machine can run it, but each can show that it compiles.
TEST(Avx512, RandomGraphsCompile) {
  for (const uint64_t seed : Seeds(100)) {
    const Example example = RandomExample(GraphFamily::kAny, seed);
    EXPECT_EQ(Compile(example.graph, {.cpu = "x86-64-v4"}).status(), absl::OkStatus())
        << ToString(example);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Promises,
                         testing::Values("host", "x86-64-v2", "x86-64-v3", "cuda"),
                         [](const auto& cpu) {
                           return absl::StrReplaceAll(cpu.param, {{"-", "_"}});
                         });

}  // namespace
}  // namespace smelt
