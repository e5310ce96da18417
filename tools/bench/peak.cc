// Prints the GFLOP/s of all cores when they do nothing but multiply and add in registers. It is the
// bound for a product of matrices. Usage: peak [CPU]

#include <algorithm>
#include <array>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "compiler/jit/jit.h"
#include "compiler/loops/builder.h"
#include "ir/types/status.h"
#include "runtime/code/code_image.h"
#include "runtime/stopwatch.h"
#include "runtime/threads/thread_count.h"

namespace smelt {
namespace {

// More than two units can have under way.
constexpr int kChains = 12;
constexpr int64_t kSteps = 10'000'000;
constexpr int kRounds = 30;

loops::Function MultiplyAdds(const Target& target, loops::Type type) {
  loops::Builder builder(target);
  const auto offset = [&](int chain) {
    return builder.Index(int64_t{chain} * target.machine.vector_bytes);
  };
  loops::Values sums;
  for (int chain = 0; chain < kChains; ++chain)
    sums.push_back(builder.Load(type, loops::kScratch, offset(chain)));
  const loops::Value factor = sums.front();
  sums = builder.For(builder.FirstUnit(), builder.EndUnit(), builder.Index(1), sums,
                     [&](loops::Value /*step*/, loops::Values next) {
                       for (loops::Value& sum : next) sum = MulAdd(factor, factor, sum);
                       return next;
                     });
  for (int chain = 0; chain < kChains; ++chain)
    builder.Store(loops::kScratch, offset(chain), sums[chain]);
  return std::move(builder).Finish();
}

absl::Status PrintPeak(const std::string& cpu, DType dtype) {
  SMELT_ASSIGN_OR_RETURN(const Target target, FindTarget(cpu));
  const loops::Type type{dtype, target.machine.vector_bytes / ByteSize(dtype)};
  SMELT_ASSIGN_OR_RETURN(const MachineCode code,
                         GenerateCode({MultiplyAdds(target, type)}, target, 1));
  SMELT_ASSIGN_OR_RETURN(const CodeImage image, CodeImage::Map(code.image));
  const int cores = DefaultThreadCount();
  double best = 0;
  for (int round = 0; round < kRounds; ++round) {
    const Stopwatch stopwatch;
    std::vector<std::jthread> threads(cores);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        alignas(kCacheLine) std::array<std::byte, size_t{kChains} * kCacheLine> scratch{};
        image.function(code.entries.front())(nullptr, nullptr, 0, kSteps, scratch.data());
      });
    }
    threads.clear();
    best = std::max(best,
                    2.0 * kChains * type.lanes * kSteps * cores / stopwatch.microseconds() / 1e3);
  }
  std::cout << absl::StrFormat("%s: %.0f GFLOP/s on %d cores\n", Name(dtype), best, cores);
  return absl::OkStatus();
}

}  // namespace
}  // namespace smelt

int main(int count, char** arguments) {
  for (const smelt::DType dtype : {smelt::DType::kF32, smelt::DType::kF64}) {
    const absl::Status status = smelt::PrintPeak(count > 1 ? arguments[1] : "", dtype);
    if (status.ok()) continue;
    std::cerr << status.message() << '\n';
    return 1;
  }
}
