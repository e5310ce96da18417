// Chunked results against the interpreter's for all rows at once.

#include <gmock/gmock.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "compiler/compile_stream.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "ir/types/status.h"
#include "runtime/run/sized_plan.h"
#include "runtime/stream/saved_state.h"
#include "tests/support/graph_text.h"
#include "tests/support/hard_variances.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {
namespace {

using testing::HasSubstr;

// The rows from `begin` up to `end`, or all of a tensor that lacks the dimension.
Tensor RowsOf(Tensor tensor, const Port& port, const std::string& dim, SymbolValues sizes,
              int64_t begin, int64_t end) {
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (std::ranges::count(port.type.shape[axis].Symbols(), dim) == 0) continue;
    sizes.Set(dim, 1);
    const int64_t per_row = sizes.Evaluate(port.type.shape[axis]).value();
    tensor = SlicedView(tensor, axis, begin * per_row, (end - begin) * per_row, 1);
  }
  return tensor;
}

// Cuts the rows at `cuts`. Every other chunk goes into a state of its own, which is saved, restored
// and merged.
absl::StatusOr<std::vector<Tensor>> RunInChunks(const std::shared_ptr<const Stream>& stream,
                                                const Example& example, std::vector<int64_t> cuts,
                                                int threads) {
  const SymbolValues sizes = example.sizes();
  std::vector<Tensor> outputs;
  std::map<std::string, Tensor> by_name;
  for (const Port& port : SignatureOf(example.graph).outputs) {
    outputs.push_back(
        Tensor::Allocate(port.type.dtype, sizes.Evaluate(port.type.shape).value()).value());
    by_name[port.name] = outputs.back();
  }
  SMELT_ASSIGN_OR_RETURN(const auto state, StreamState::Create(stream, {.threads = threads}));
  cuts.insert(cuts.begin(), 0);
  cuts.push_back(sizes.Find(stream->dim).value_or(0));
  for (size_t chunk = 0; chunk + 1 < cuts.size(); ++chunk) {
    const auto rows = [&](const Tensor& all, const Port& port) {
      return RowsOf(all, port, stream->dim, sizes, cuts[chunk], cuts[chunk + 1]);
    };
    std::vector<TensorView> in;
    std::vector<TensorView> out;
    for (const Port& port : stream->chunk_inputs())
      in.push_back(rows(example.inputs[in.size()], port));
    for (const Port& port : stream->chunk_outputs()) out.push_back(rows(by_name[port.name], port));
    SMELT_ASSIGN_OR_RETURN(const auto aside, StreamState::Create(stream, {.threads = threads}));
    SMELT_RETURN_IF_ERROR((chunk % 2 == 0 ? state : aside)->Feed(in, out));
    SMELT_ASSIGN_OR_RETURN(const StreamSummary restored,
                           RestoreSummary(*stream, SaveSummary(*stream, aside->summary())));
    SMELT_RETURN_IF_ERROR(state->Append(restored));
  }
  std::vector<TensorView> in;
  std::vector<TensorView> out;
  for (size_t i = 0; i < example.inputs.size(); ++i) {
    if (std::ranges::count(stream->chunk_inputs()[i].type.shape, Dim::Symbol(stream->dim)) == 0)
      in.push_back(example.inputs[i]);
  }
  for (const Port& port : stream->finish_outputs()) out.push_back(by_name[port.name]);
  SMELT_RETURN_IF_ERROR(state->Finish(in, out));
  return outputs;
}

void ExpectRightInChunks(const std::shared_ptr<const Stream>& stream, const Example& example,
                         const std::vector<int64_t>& cuts) {
  const auto found = RunInChunks(stream, example, cuts, 1);
  ASSERT_TRUE(found.ok()) << found.status();
  const std::vector<Tensor> again = RunInChunks(stream, example, cuts, 3).value();
  const std::vector<Reference> expected = References(example.graph, example.views()).value();
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(FindMismatch(expected[i], (*found)[i]), "")
        << "output " << i << " cut at " << testing::PrintToString(cuts);
    EXPECT_EQ(FindBitMismatch((*found)[i], again[i]), "") << "output " << i;
  }
}

std::vector<int64_t> RandomCuts(Random& random, int64_t rows) {
  std::vector<int64_t> cuts(random.Between(0, 4));
  for (int64_t& cut : cuts) cut = random.Between(0, rows);
  std::ranges::sort(cuts);
  return cuts;
}

// Integers are indices below 3.
Example WithInputs(const std::string& text, int64_t rows, Random& random, bool smooth) {
  Example example = {0, ParseGraph(text).value()};
  SymbolValues sizes;
  sizes.Set("n", rows);
  sizes.Set("k", 3);
  for (const Port& port : SignatureOf(example.graph).inputs) {
    const Tensor input = RandomlyLaidOut(
        random, port.type.dtype, sizes.Evaluate(port.type.shape).value(), Layout::kRowMajor);
    (smooth && IsFloat(input.dtype) ? FillSmoothly : FillVariously)(random, input);
    for (int64_t i = 0; port.name == "i" && i < input.size(); ++i)
      input.Set(i, random.Between(0, 2));
    example.inputs.push_back(input);
  }
  return example;
}

void ExpectStreams(const std::string& text, bool smooth) {
  SCOPED_TRACE(text);
  const auto stream = CompileStream(ParseGraph(text).value(), "n");
  ASSERT_TRUE(stream.ok()) << stream.status();
  Random random(1);
  for (int turn = 0; turn < 24; ++turn) {
    const int64_t rows = random.OneOf({1, 2, 5, 70});
    ExpectRightInChunks(*stream, WithInputs(text, rows, random, smooth), RandomCuts(random, rows));
  }
}

TEST(Streaming, EveryReducerMergesWithAndWithoutAMask) {
  for (const OpInfo& row : OpTable()) {
    if (row.op.kind() != OpKind::kReduce) continue;
    for (const DType dtype : {DType::kF32, DType::kF16, DType::kF64, DType::kI8, DType::kC64}) {
      if (!Accepts(row.op, dtype) || (row.op == ReduceKind::kCustom && dtype != DType::kI8))
        continue;
      const bool adds = row.op == ReduceKind::kSum || row.op == ReduceKind::kMean;
      if (!adds && dtype != DType::kF32 && dtype != DType::kI8) continue;
      const std::string axes = IsArgReduction(row.op) ? " axis=1" : " axes=[0,1]";
      std::string more = row.op == ReduceKind::kCustom ? " combine=add identity=0" : "";
      if (row.op == ReduceKind::kVariance) more = " ddof=1";
      ExpectStreams(
          absl::StrCat("x = ", Name(dtype), "[2,n,3]; m = bool[n,3]; a = ", row.name, "(x)", more,
                       "; b = ", row.name, "(x, m)", axes, more,
                       IsArgReduction(row.op)
                           ? absl::StrCat("; c = ", row.name, "(x, m) last=true; return a b c")
                           : "; return a b"),
          false);
    }
  }
}

TEST(Streaming, AVarianceIsAsGoodAsTwoPassesHoweverItIsCut) {
  constexpr int64_t kRows = 3000;
  std::vector<int64_t> every_third_row;
  for (int64_t row = 3; row < kRows; row += 3) every_third_row.push_back(row);
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const Graph graph =
        ParseGraph(absl::StrCat("x = ", Name(dtype), "[n]; y = reduce_variance(x)")).value();
    const auto stream = CompileStream(graph, "n").value();
    for (const auto& [name, values] : HardVariances(dtype, kRows)) {
      SCOPED_TRACE(absl::StrCat(name, " in ", Name(dtype)));
      ExpectRightInChunks(stream, {0, graph, {values}}, {1, 1000, 1001});
      ExpectRightInChunks(stream, {0, graph, {values}}, every_third_row);
    }
  }
}

TEST(Streaming, GradientsOfSummedAndAveragedLosses) {
  for (const char* text : {
           "x = f64[n,k]; w = f64[k]; s = matmul(x, w); e = softplus(s); l = reduce_mean(e); g = "
           "grad(l, w); v = sub(w, g); return v l s",
           "x = f64[n,3]; a = f64[3,4]; b = f64[4]; z = matmul(x, a); h = tanh(z); y = matmul(h, "
           "b); q = mul(y, y); m = reduce_mean(q); "
           "t = reduce_sum(y); l = add(m, t); da = grad(l, a); db = grad(l, b); return da db",
           "x = f64[n]; keep = bool[n]; w = f64[]; y = mul(x, w); q = mul(y, y); m = "
           "reduce_mean(q, keep); g = grad(m, w)",
           "x = f64[n]; w = f64[]; y = mul(x, w); q = mul(y, y); m = reduce_mean(q); r = sqrt(m); "
           "g = grad(r, w)",
           "i = i32[n,2]; table = f64[3,4]; v = gather(table, i); q = sin(v); l = reduce_mean(q); "
           "g = grad(l, table)",
           "x = f32[n,4]; i = i64[n,1]; w = f32[4,3]; z = matmul(x, w); p = log_softmax(z); t = "
           "take_along_axis(p, i) axis=1; l = reduce_mean(t); g = grad(l, w)",
       }) {
    ExpectStreams(text, true);
  }
}

TEST(Streaming, ErrorsDoNotGrowWithTheNumberOfChunks) {
  constexpr int64_t kRows = 3000;
  const Graph graph = ParseGraph(
                          "x = f64[n]; y = f32[n]; s = reduce_sum(x); e = reduce_logsumexp(x); v = "
                          "reduce_variance(y); return s e v")
                          .value();
  const Tensor offsets = Tensor::Allocate(DType::kF32, {kRows}).value();
  std::vector<int64_t> cuts;
  for (int64_t i = 0; i < kRows; ++i) {
    offsets.Set(i, 1e7 + static_cast<double>(i % 2));
    if (i % 3 == 0) cuts.push_back(i);
  }
  const Example example = {
      0, graph, {Tensor::CopyOf(Tensor::Filled(DType::kF64, {kRows}, 0.1)).value(), offsets}};
  const std::vector<Tensor> found =
      RunInChunks(CompileStream(graph, "n").value(), example, cuts, 1).value();
  EXPECT_DOUBLE_EQ(ToDouble(found[0].Get(0)), 300);
  EXPECT_DOUBLE_EQ(ToDouble(found[1].Get(0)), 0.1 + std::log(3000));
  EXPECT_NEAR(ToDouble(found[2].Get(0)), 0.25, 1e-7);
}

TEST(Streaming, EmptyChunksAndZeroSumsHideNothing) {
  const Graph graph = ParseGraph(
                          "x = f64[n]; w = f64[]; v = reduce_variance(x); y = mul(x, w); q = "
                          "mul(y, y); m = reduce_mean(q); r = sqrt(m); g = grad(r, w); return v g")
                          .value();
  const Example example = {0, graph, {ParseTensor("f64[2]{1e308}"), ParseTensor("f64[]{0}")}};
  const std::vector<Tensor> found =
      RunInChunks(CompileStream(graph, "n").value(), example, {0, 1, 1, 2}, 1).value();
  EXPECT_EQ(TensorText(found[0]), "f64[]{0}");
  EXPECT_EQ(TensorText(found[1]), "f64[]{nan}");
}

TEST(Streaming, NamesTheNodeThatOneSweepCannotCompute) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"m = reduce_mean(x) axes=[0]; y = sub(x, m)",
            R"(each row needs node "m" (reduce_mean))"},
           {"m = reduce_mean(x); y = sub(x, m); q = mul(y, x); s = reduce_sum(q)",
            R"(each row needs node "m")"},
           {"m = reduce_sum(x); y = div(x, m)", R"(each row needs node "m")"},
           {"m = reduce_max(x); y = div(x, m); s = reduce_sum(y)", R"(each row needs node "m")"},
           {"l = reduce_mean(x); y = grad(l, x)", "known only after the last"},
           {"y = softmax(x) axis=0", "known only after the last"},
           {"t = transpose(x); y = matmul(x, t)", "pairs each row"},
           {"y = slice(x) axis=0 step=-1", "rows"},
           {"y = concat(x, x) axis=0", "by their positions"},
           {"y = gather(x, 0) axis=0", "by their positions"},
           {"y = iota() shape=[n]", "position"},
           {"y = reshape(x) shape=[3,n]", "mixes the rows"},
       }) {
    const absl::Status status =
        CompileStream(ParseGraph("x = f32[n,3]; " + text).value(), "n").status();
    EXPECT_THAT(status.ToString(), HasSubstr("node \"y\"")) << text;
    EXPECT_THAT(status.ToString(), HasSubstr(message)) << text;
  }
}

TEST(Streaming, RandomGraphsAreRightOrRefused) {
  int streamed = 0;
  for (const uint64_t seed : Seeds(80)) {
    const Example example = RandomExample(GraphFamily::kAny, seed, std::nullopt, 5);
    const std::set<std::string> symbols = SymbolsOf(SignatureOf(example.graph));
    if (symbols.empty()) continue;
    SCOPED_TRACE(ToString(example));
    const auto stream = CompileStream(example.graph, *symbols.begin());
    if (!stream.ok()) {
      EXPECT_THAT(stream.status().ToString(),
                  testing::AnyOf(HasSubstr("chunk by chunk"), HasSubstr("to be streamed")));
      continue;
    }
    ++streamed;
    Random random(seed);
    ExpectRightInChunks(*stream, example,
                        RandomCuts(random, example.sizes().Find(*symbols.begin()).value_or(0)));
  }
  EXPECT_GT(streamed, 0);
}

uint64_t FingerprintOf(const Graph& graph) {
  return CompileStream(graph, "n", {}).value()->fingerprint;
}

TEST(Fingerprint, TellsCombinesApartByTheirNumbers) {
  const auto with_floor = [](const std::string& floor) {
    Graph graph = ParseGraph("x = f32[n]; y = reduce(x) combine=maximum identity=-9").value();
    const Graph combine =
        ParseGraph("a = f32[]; b = f32[]; m = maximum(a, b); c = maximum(m, " + floor + ")")
            .value();
    graph.nodes.back().attributes.Set(Attr::kCombine, std::make_shared<const Graph>(combine));
    return FingerprintOf(graph);
  };
  EXPECT_EQ(with_floor("1"), with_floor("1"));
  EXPECT_NE(with_floor("1"), with_floor("2"));
}

TEST(Fingerprint, DoesNotDependOnHowAConstantIsStored) {
  const auto with_weights = [](const std::string& weights) {
    return FingerprintOf(
        ParseGraph("x = f32[n,3]; p = mul(x, f32[3]{" + weights + "}); y = reduce_sum(p)").value());
  };
  EXPECT_EQ(with_weights("2"), with_weights("2,2,2"));
  EXPECT_NE(with_weights("2"), with_weights("2,2,3"));
}

TEST(Streaming, AChunksRowsAreSharedAmongThreads) {
  const Graph graph = ParseGraph("x = f32[n,12]; y = reduce_variance(x) axes=[0]").value();
  const auto stream = CompileStream(graph, "n").value();
  SymbolValues sizes;
  sizes.Set("n", 1 << 19);
  SizedPlan fold(stream->fold->plan());
  ASSERT_EQ(fold.Evaluate(sizes, 4), absl::OkStatus());
  EXPECT_EQ(fold.threads(), 4);
}

}  // namespace
}  // namespace smelt
