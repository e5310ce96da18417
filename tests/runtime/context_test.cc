// Arguments, memory and loading.

#include "runtime/context.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "absl/strings/match.h"
#include "runtime/code/cpu_features.h"
#include "runtime/run/overlap.h"
#include "tests/runtime/test_plan.h"

namespace {
std::atomic<int64_t> allocations = 0;
}  // namespace

// Every block of the runtime's, the workspace too, comes with a call of one of these.
void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  ++allocations;
  return std::aligned_alloc(static_cast<size_t>(alignment), bytes);
}
// AddressSanitizer's own would not go through those above.
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(bytes);
}
void* operator new(size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return operator new(bytes, alignment);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

namespace smelt {
namespace {

using enum Layout;
using Kind = Buffer::Kind;

constexpr DType kByte = DType::kU8;

Dim Rows() { return Dim::Symbol("a_symbol_too_long_for_a_short_string"); }

void ExpectError(const absl::Status& status, const std::string& message) {
  EXPECT_TRUE(absl::StrContains(status.message(), message)) << status << "\nlacks: " << message;
}

// y = x + 1 on bytes of shape [rows, 3]. It remembers the addresses that the kernel got.
struct Increment : TestPlan {
  explicit Increment(Layout input = kRowMajor, std::optional<int> alias = std::nullopt) {
    const TensorType type = {kByte, {Rows(), 3}};
    signature = {"g.json", {{"x", type, input}}, {{"y", type, kRowMajor, alias}}};
    buffers = {{Kind::kInput, 0}, {Kind::kOutput, 0}, {Kind::kTemporary, 0, Rows()}};
    std::vector<Dim> strides = {3, 1};
    if (input == kColumnMajor) strides = {1, Rows()};
    if (input == kStrided) strides = {StrideSymbol(0, 0), StrideSymbol(0, 1)};
    AddCall({Bind({0, {0, 1, 2}, strides, Rows(), Rows() * 1000, 1}, [this](const Task& task) {
      read = task.buffers[0];
      written = task.buffers[1];
      for (int64_t i = 3 * task.begin; i < 3 * task.end; ++i) {
        const std::byte x = task.buffers[0][(i / 3 * task.sizes[0]) + (i % 3 * task.sizes[1])];
        task.buffers[1][i] = static_cast<std::byte>(static_cast<int>(x) + 1);
      }
      return 0;
    })});
  }

  std::atomic<std::byte*> read = nullptr;
  std::atomic<std::byte*> written = nullptr;
};

// Counts up from 0 in row-major order. kStrided gives one with its rows reversed in memory.
Tensor Numbered(int64_t rows, Layout layout = kRowMajor) {
  Tensor tensor = Tensor::Allocate(kByte, {rows, 3}, layout).value();
  if (layout == kStrided) {
    tensor.data += 3 * (rows - 1);
    tensor.strides[0] = -3;
  }
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, i);
  return tensor;
}

bool IsIncremented(const TensorView& view) {
  for (int64_t i = 0; i < view.size(); ++i) {
    if (view.Get(i) != Cast(i + 1, kByte)) return false;
  }
  return true;
}

TEST(ContextTest, CopiesOnlyWhatHasAnotherLayout) {
  for (const Layout declared : {kRowMajor, kColumnMajor, kStrided}) {
    Increment plan(declared);
    const std::unique_ptr<Context> context = plan.NewContext(2);
    for (const Layout input : {kRowMajor, kColumnMajor, kStrided}) {
      for (const Layout output : {kRowMajor, kRowMajor, kColumnMajor, kStrided}) {
        const Tensor x = Numbered(50, input);
        const Tensor y = Numbered(50, output);
        ASSERT_TRUE(context->Run({x}, {y}).ok());
        EXPECT_TRUE(IsIncremented(y));
        EXPECT_EQ(plan.read == x.data, declared == input || declared == kStrided);
        EXPECT_EQ(plan.written == y.data, output == kRowMajor);
      }
    }
  }
}

TEST(ContextTest, UpdatesInPlaceInAnyLayout) {
  for (const Layout declared : {kRowMajor, kColumnMajor, kStrided}) {
    Increment plan(declared, 0);
    const std::unique_ptr<Context> context = plan.NewContext(1);
    for (const Layout layout : {kRowMajor, kColumnMajor, kStrided}) {
      const Tensor x = Numbered(5, layout);
      ASSERT_TRUE(context->Run({x}, {Numbered(5, layout)}).ok());
      ASSERT_TRUE(context->Run({x}, {x}).ok());
      EXPECT_TRUE(IsIncremented(x));
      EXPECT_EQ(plan.read == plan.written, declared == kRowMajor && layout == kRowMajor);
    }
  }
}

TEST(ContextTest, RefusesBadOutputsAndStaysUsable) {
  Increment plan(kRowMajor, 0);
  plan.signature.outputs.push_back({"z", plan.signature.outputs[0].type});
  const std::unique_ptr<Context> context = plan.NewContext(1);
  const Tensor memory = Numbered(100);
  const auto at = [&](int offset, const Extents& strides = {3, 1}) {
    return TensorView{kByte, {2, 3}, strides, memory.data + offset};
  };
  const std::vector<std::pair<std::vector<TensorView>, std::string>> cases = {
      {{at(6)}, "g.json: expected 2 outputs, found 1"},
      {{at(6), Numbered(4)}, R"(g.json: output "z": expected u8[2,3], found u8[4,3])"},
      {{at(6), {DType::kI8, {2, 3}, {3, 1}}}, "found i8[2,3]"},
      {{at(6), {kByte, {2, 3}, {3, 1}}}, R"(output "z": its data is a null pointer)"},
      {{at(6), {kByte, {2, 3}, {}}}, "expected 2 strides"},
      {{at(6), at(0)}, R"(output "z": it overlaps input "x")"},
      {{at(6), at(11)}, R"(output "z": it overlaps output "y")"},
      {{at(5), at(20)}, "exactly the same view"},
      {{at(0, {1, 2}), at(20)}, "exactly the same view"},
      {{at(6), at(20, {0, 1})}, "its elements overlap"},
      {{at(6), at(20, {2, 1})}, "its elements overlap"},
  };
  for (const auto& [outputs, message] : cases) {
    EXPECT_TRUE(context->Run({at(0)}, {at(6), at(12)}).ok());
    for (int repeat = 0; repeat < 2; ++repeat) ExpectError(context->Run({at(0)}, outputs), message);
  }
  EXPECT_TRUE(context->Run({at(0, {9, 3})}, {at(1, {9, 3}), at(2, {9, 3})}).ok());
  const TensorView empty = {kByte, {0, 3}, {0, 0}, nullptr};
  EXPECT_TRUE(context->Run({empty}, {empty, empty}).ok());
}

TEST(ContextTest, WarmRunsAllocateNothing) {
  for (const int threads : {1, 3}) {
    Increment plan(kStrided);
    const std::unique_ptr<Context> context = plan.NewContext(threads);
    std::vector<std::pair<Tensor, Tensor>> runs;
    for (const int rows : {900, 900, 40, 2, 900}) {
      runs.emplace_back(Numbered(rows, kStrided), Numbered(rows, kColumnMajor));
    }
    const int64_t cold = allocations;
    ASSERT_TRUE(context->Run({runs[0].first}, {runs[0].second}).ok());
    const int64_t warm = allocations;
    EXPECT_GT(warm, cold);
    for (const auto& [x, y] : runs) EXPECT_TRUE(context->Run({x}, {y}).ok() && IsIncremented(y));
    EXPECT_EQ(allocations, warm);
  }
}

TEST(ContextTest, ChoosesVariantsAndPassesConstantsAndSlots) {
  Increment plan;
  plan.constants = {Numbered(1)};
  plan.buffers = {{Kind::kConstant, 0},
                  {Kind::kTemporary, 0, 10},
                  {Kind::kTemporary, 0, Rows()},
                  {Kind::kTemporary, 1, 1}};
  int64_t chosen = -1;
  const auto variant = [&](const Dim& condition, int number) {
    const Phase phase = {.buffers = {0, 1, 2, 3}, .sizes = {number, Rows()}, .units = 1};
    return Variant{condition, {plan.Bind(phase, [&](const Task& task) {
                     chosen = task.sizes[0];
                     EXPECT_EQ(task.buffers[0], plan.constants[0].data);
                     EXPECT_EQ(task.buffers[1], task.buffers[2]);
                     EXPECT_GE(task.buffers[3] - task.buffers[2], task.sizes[1]);
                     return 0;
                   })}};
  };
  plan.calls[0].variants = {variant(Rows() - 100, 0), variant(Rows() - 10, 1), variant(0, 2)};
  const std::unique_ptr<Context> context = plan.NewContext(1);
  for (const auto& [rows, expected] : {std::pair(10, 2), {101, 0}, {100, 1}}) {
    ASSERT_TRUE(context->Run({Numbered(rows)}, {Numbered(rows)}).ok());
    EXPECT_EQ(chosen, expected);
  }
}

TEST(ContextTest, ReportsTemporariesThatCannotExist) {
  Increment plan;
  plan.buffers[2].bytes = Rows() * (int64_t{1} << 60);
  const std::unique_ptr<Context> context = plan.NewContext(1);
  ExpectError(context->Run({Numbered(1)}, {Numbered(1)}), "g.json: temporaries: out of memory");
  ExpectError(context->Run({Numbered(8)}, {Numbered(8)}), "too large");
  EXPECT_TRUE(context->Run({Numbered(0)}, {Numbered(0)}).ok());
}

TEST(ProgramTest, TempBytesCountsTheThreadsThatTakePart) {
  const Increment plan(kStrided);
  const auto bytes = [&](int64_t rows, int threads) {
    SymbolValues symbols;
    symbols.Set(Rows().ToString(), rows);
    return TempBytes(plan, symbols, threads).value();
  };
  EXPECT_EQ(bytes(2, 8), 64 + 64);
  EXPECT_EQ(bytes(6400, 1), 6400 + 64);
  EXPECT_EQ(bytes(6400, 8), 6400 + (8 * 64));
}

TEST(ProgramTest, AllocatesOutputsAsDeclared) {
  Increment plan;
  plan.signature.outputs[0].layout = kColumnMajor;
  const auto program = Program::Load(plan).value();
  const Tensor y = program->AllocateOutputs({Numbered(5)}).value().at(0);
  EXPECT_EQ(y.shape, (Extents{5, 3}));
  EXPECT_EQ(y.strides, (Extents{1, 5}));
  ExpectError(program->AllocateOutputs({}).status(), "expected 1 inputs");
}

TEST(ProgramTest, RefusesAPlanThatCannotRun) {
  const std::vector<std::pair<void (*)(Plan&), std::string>> cases = {

      {[](Plan& plan) { plan.code.clear(); }, "code offset 0"},
      {[](Plan& plan) { plan.buffers.pop_back(); }, "buffer 2"},
      {[](Plan& plan) { plan.buffers[0].index = 1; }, "input 1"},
      {[](Plan& plan) { plan.calls[0].dependencies = {0}; }, "dependency 0"},
      {[](Plan& plan) { plan.calls[0].variants.clear(); }, "no variant"},
  };
  for (const auto& [damage, message] : cases) {
    Increment plan;
    damage(plan);
    ExpectError(Program::Load(plan).status(), message);
  }
}

TEST(ProgramTest, RunsOnlyOnACpuWithItsFeatures) {
  Increment plan;
  plan.cpu_features = {"avx9"};
  ExpectError(Context::Create(Program::Load(plan).value()).status(), "avx9, which this one lacks");
}

TEST(CpuFeaturesTest, AgreeWithTheKernel) {
  if (HostHasFeature("neon")) GTEST_SKIP() << "it is taken for granted";
  std::ifstream cpuinfo("/proc/cpuinfo");
  const std::set<std::string> flags(std::istream_iterator<std::string>(cpuinfo), {});
  const std::map<std::string, std::string> spellings = {
      {"sse3", "pni"}, {"sse4.1", "sse4_1"},          {"sse4.2", "sse4_2"},
      {"bmi", "bmi1"}, {"avx512vnni", "avx512_vnni"}, {"avxvnni", "avx_vnni"}};
  for (const absl::string_view feature : kCpuFeatures) {
    const std::string name(feature);
    const std::string flag = spellings.contains(name) ? spellings.at(name) : name;
    EXPECT_EQ(HostHasFeature(feature), flags.contains(flag)) << name;
  }
}

// The offset of each byte of each element.
std::vector<int64_t> BytesOf(const TensorView& view, int64_t offset) {
  std::vector<int64_t> bytes(ByteSize(view.dtype));
  std::iota(bytes.begin(), bytes.end(), offset);
  for (int axis = 0; axis < view.rank(); ++axis) {
    std::vector<int64_t> repeated;
    for (int64_t i = 0; i < view.shape[axis]; ++i) {
      for (const int64_t byte : bytes) repeated.push_back(byte + (i * view.strides[axis]));
    }
    bytes = repeated;
  }
  return bytes;
}

TEST(OverlapTest, AgreesWithListingEveryByte) {
  std::array<std::byte, 1000> memory{};
  for (int seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    const auto random_view = [&] {
      TensorView view = {random() % 2 == 0 ? kByte : DType::kF32};
      view.data = &memory[480 + (random() % 40)];
      for (uint64_t axes = random() % 4; axes > 0; --axes) {
        view.shape.push_back(static_cast<int>(random() % 5));
        view.strides.push_back(static_cast<int>(random() % 81) - 40);
      }
      return view;
    };
    const TensorView a = random_view();
    const TensorView b = random_view();
    const std::vector<int64_t> listed = BytesOf(a, 0);
    const std::set<int64_t> bytes(listed.begin(), listed.end());
    ASSERT_EQ(OverlapsItself(a), bytes.size() < listed.size()) << seed;
    const bool shared = std::ranges::any_of(BytesOf(b, b.data - a.data),
                                            [&](int64_t byte) { return bytes.contains(byte); });
    ASSERT_EQ(Overlap(a, b), shared) << seed;
  }
}

TEST(OverlapTest, TellsLargeInterleavedViewsApart) {
  std::array<std::byte, 8> start{};
  const auto view = [&](int offset, const Extents& shape, const Extents& strides) {
    return TensorView{DType::kF32, shape, strides, &start[offset]};
  };
  constexpr int64_t kRows = 100'000'000;
  EXPECT_FALSE(Overlap(view(0, {kRows}, {8}), view(4, {kRows}, {16})));
  EXPECT_FALSE(Overlap(view(0, {kRows, 500}, {4000, 8}), view(4, {500, kRows}, {8, 4000})));
  EXPECT_TRUE(Overlap(view(0, {kRows}, {8}), view(4, {kRows}, {12})));
}

}  // namespace
}  // namespace smelt
