// Masked loads, stores, gathers and scatters, beside a page that may not be touched.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "compiler/jit/jit.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/compiler/runner/runner.h"

namespace smelt {
namespace {

using loops::Builder;
using loops::Value;
using Bytes = std::vector<uint8_t>;

class GuardedPage {
 public:
  GuardedPage()
      : pages_(static_cast<uint8_t*>(
            mmap(nullptr, 2 * size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(end(), size_, PROT_NONE), 0);
  }
  ~GuardedPage() { munmap(pages_, 2 * size_); }
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;

  uint8_t* end() const { return pages_ + size_; }

 private:
  size_t size_ = getpagesize();
  uint8_t* pages_;
};

struct Access {
  loops::Type type;
  bool by_lane;
  // If it is known when compiling: how many lanes are set, from the first on.
  std::optional<int> prefix;
};

enum Buffer : uint8_t { kMask, kSource, kDestination, kLoaded };

// Copies the set lanes from kSource to kDestination, and all that it loaded to kLoaded.
void EmitCopy(Builder& builder, const Access& access) {
  const Value zero = builder.Index(0);
  const Value lane = LaneNumbers(builder, access.type.lanes);
  const Value mask = access.prefix
                         ? lane < *access.prefix
                         : Ne(builder.Load({DType::kU8, access.type.lanes}, kMask, zero), 0);
  const Value offset = access.by_lane ? lane * builder.Size(0) : zero;
  const Value loaded = builder.Load(access.type, kSource, offset, mask);
  builder.Store(kDestination, offset, loaded, mask);
  builder.Store(kLoaded, zero, loaded);
}

// The buffers end with the last lane that is set.
void ExpectCopy(const CompiledFunction& copy, loops::Type type, Bytes mask) {
  constexpr uint8_t kUntouched = 0xee;
  const int width = ByteSize(type.dtype);
  const int64_t size = width * (mask.rend() - std::find(mask.rbegin(), mask.rend(), 1));
  const GuardedPage source_page;
  const GuardedPage destination_page;
  uint8_t* source = source_page.end() - size;
  uint8_t* destination = destination_page.end() - size;
  std::iota(source, source + size, 1);
  std::fill_n(destination, size, kUntouched);
  Bytes loaded(mask.size() * width, kUntouched);
  Bytes expected_load(loaded.size());
  Bytes expected_store(size, kUntouched);
  for (int64_t i = 0; i < size; ++i) {
    if (mask[i / width] != 0) expected_load[i] = expected_store[i] = source[i];
  }
  copy.Run({mask.data(), source, destination, loaded.data()}, {width});
  EXPECT_EQ(loaded, expected_load);
  EXPECT_EQ(Bytes(destination, destination + size), expected_store);
}

// Each prefix that the access allows and, if it allows any mask, random ones.
std::vector<Bytes> Masks(const Access& access) {
  const int lanes = access.type.lanes;
  std::vector<Bytes> masks;
  std::mt19937 random(1);
  for (int count = access.prefix.value_or(0); count <= access.prefix.value_or(lanes); ++count) {
    masks.emplace_back(count, 1).resize(lanes);
    if (access.prefix) break;
    std::ranges::generate(masks.emplace_back(lanes), [&] { return random() % 4 != 0; });
  }
  return masks;
}

std::vector<Access> Accesses() {
  std::vector<Access> accesses;
  for (const DType dtype : {DType::kU8, DType::kU16, DType::kF32, DType::kI64}) {
    for (const int lanes : {1, 3, 4, 16, 128 / ByteSize(dtype)})
      accesses.push_back({{dtype, lanes}, false});
    accesses.push_back({{dtype, 16}, false, 11});
    accesses.push_back({{dtype, 8}, true});
    accesses.push_back({{dtype, 8}, true, 5});
  }
  return accesses;
}

TEST(MemoryAccessTest, TouchesTheLanesThatAreSetAndNoOthers) {
  for (const Target& target : RunnableTargets()) {
    for (const Access& access : Accesses()) {
      SCOPED_TRACE(testing::Message() << target.cpu << " " << Name(access.type.dtype) << "x"
                                      << access.type.lanes << (access.by_lane ? " by lane" : ""));
      Builder builder(target);
      EmitCopy(builder, access);
      const CompiledFunction copy(std::move(builder));
      for (const Bytes& mask : Masks(access)) ExpectCopy(copy, access.type, mask);
    }
  }
}

TEST(MemoryAccessTest, CompilesForAvx512) {
  const Target target = ValueOrThrow(FindTarget("x86-64-v4"));
  Builder builder(target);
  for (const Access& access : Accesses()) EmitCopy(builder, access);
  EXPECT_EQ(GenerateCode({std::move(builder).Finish()}, target, 1).status(), absl::OkStatus());
}

using Update = Value (*)(Value state, Value loaded);

std::vector<Update> UpdatesOf(DType dtype) {
  std::vector<Update> updates = {[](Value a, Value x) { return a + x; },
                                 [](Value a, Value x) { return a - x; },
                                 [](Value a, Value x) { return a * x; },
                                 [](Value a, Value x) { return Min(a, x); },
                                 [](Value a, Value x) { return Max(a, x); },
                                 [](Value a, Value x) { return Select(a < x, a + a, a); },
                                 [](Value a, Value x) { return MulAdd(a, x, a); },
                                 [](Value a, Value x) { return MulAdd(a + a, a, x); },
                                 [](Value a, Value x) {
                                   std::vector<int64_t> neighbours(x.lanes());
                                   for (int lane = 0; lane < x.lanes(); ++lane)
                                     neighbours[lane] = (lane + 1) % x.lanes();
                                   return Shuffle(x, a, neighbours);
                                 }};
  const std::vector<Update> of_floats = {
      [](Value a, Value x) { return a / x; },
      [](Value /*a*/, Value x) { return Sqrt(x); },
      [](Value /*a*/, Value x) { return Floor(x); },
      [](Value /*a*/, Value x) { return Abs(x); },
      [](Value a, Value x) { return Scale(a, x); },
      [](Value a, Value x) { return Convert(Convert(x, DType::kI32), a.dtype()); }};
  const std::vector<Update> of_integers = {
      [](Value a, Value x) { return a & x; },
      [](Value a, Value x) { return a | x; },
      [](Value a, Value x) { return a ^ x; },
      [](Value a, Value x) { return a << x; },
      [](Value a, Value x) { return a >> x; },
      [](Value a, Value x) { return Convert(Convert(x, DType::kF32) / 3, a.dtype()); }};
  std::ranges::copy(IsFloat(dtype) ? of_floats : of_integers, std::back_inserter(updates));
  return updates;
}

// The tail of a reduction for each update: the load and its user have one mask.
loops::Function MaskedTails(const Target& target, loops::Type type) {
  Builder builder(target);
  const Value zero = builder.Index(0);
  const Value end = builder.Size(0);
  const auto below = [&](Value count) {
    return Convert(LaneNumbers(builder, type.lanes), DType::kI32) < Convert(count, DType::kI32);
  };
  for (const Update update : UpdatesOf(type.dtype)) {
    const auto step = [&](Value index, const loops::Values& state) {
      const Value mask = below(end - index);
      const Value loaded = builder.Load(type, kSource, index * ByteSize(type.dtype), mask);
      return loops::Values{Select(mask, update(state[0], loaded), state[0])};
    };
    const Value first = builder.Load(type, kLoaded, zero, below(end));
    builder.Store(kLoaded, zero,
                  builder.For(zero, end, builder.Index(type.lanes), {first}, step)[0], below(end));
  }
  return std::move(builder).Finish();
}

// It reads the assembly, since not every machine can run it. A load that has become the operand of
// another instruction may lose its mask, depending on the registers around it.
TEST(MemoryAccessTest, Avx512KeepsEachMaskedLoadAnInstructionOfItsOwn) {
  const Target target = ValueOrThrow(FindTarget("x86-64-v4"));
  const auto touches_buffer =
      testing::AllOf(testing::ContainsRegex("\\(%r"), testing::ContainsRegex("%[xyz]mm"),
                     testing::Not(testing::ContainsRegex("\\(%r(ip|sp|bp)")));
  for (const DType dtype :
       {DType::kI8, DType::kU16, DType::kI32, DType::kU64, DType::kF32, DType::kF64}) {
    for (const int lanes :
         {2, 6, 16 / ByteSize(dtype), 32 / ByteSize(dtype), 128 / ByteSize(dtype)}) {
      SCOPED_TRACE(testing::Message() << Name(dtype) << "x" << lanes);
      std::vector<std::string> accesses = absl::StrSplit(
          ValueOrThrow(PrintAssembly(MaskedTails(target, {dtype, lanes}), "tails", target)), '\n');
      std::erase_if(accesses, testing::Matches(testing::Not(touches_buffer)));
      EXPECT_GE(accesses.size(), UpdatesOf(dtype).size());
      EXPECT_THAT(accesses, testing::Each(testing::ContainsRegex("vmov.*\\{%k")));
    }
  }
}

}  // namespace
}  // namespace smelt
