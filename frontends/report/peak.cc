#include "frontends/report/peak.h"

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "compiler/jit/jit.h"
#include "compiler/loops/builder.h"
#include "ir/types/status.h"
#include "runtime/code/code_image.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

// More than two units can have under way.
constexpr int kPeakChains = 12;

loops::Function MultiplyAdds(const Target& target, loops::Type type) {
  loops::Builder builder(target);
  const auto offset = [&](int chain) {
    return builder.Index(int64_t{chain} * target.machine.vector_bytes);
  };
  loops::Values sums;
  for (int chain = 0; chain < kPeakChains; ++chain)
    sums.push_back(builder.Load(type, loops::kScratch, offset(chain)));
  const loops::Value factor = sums.front();
  sums = builder.For(builder.FirstUnit(), builder.EndUnit(), builder.Index(1), sums,
                     [&](loops::Value /*step*/, loops::Values next) {
                       for (loops::Value& sum : next) sum = MulAdd(factor, factor, sum);
                       return next;
                     });
  for (int chain = 0; chain < kPeakChains; ++chain)
    builder.Store(loops::kScratch, offset(chain), sums[chain]);
  return std::move(builder).Finish();
}

}  // namespace

absl::StatusOr<double> PeakGigaflops(const std::string& cpu, DType dtype, int threads,
                                     int64_t steps, int rounds) {
  SMELT_ASSIGN_OR_RETURN(const Target target, FindTarget(cpu));
  const loops::Type type{dtype, target.machine.vector_bytes / ByteSize(dtype)};
  SMELT_ASSIGN_OR_RETURN(const MachineCode code,
                         GenerateCode({MultiplyAdds(target, type)}, target, 1));
  SMELT_ASSIGN_OR_RETURN(const CodeImage image, CodeImage::Map(code.image));
  const auto work = [&] {
    alignas(kCacheLine) std::array<std::byte, size_t{kPeakChains} * kCacheLine> scratch{};
    image.function(code.entries.front())(nullptr, nullptr, 0, steps, scratch.data());
  };
  const double flops = 2.0 * kPeakChains * type.lanes * static_cast<double>(steps) * threads;
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch stopwatch;
    std::vector<std::jthread> helpers(threads - 1);
    for (std::jthread& helper : helpers) helper = std::jthread(work);
    work();
    helpers.clear();
    best = std::max(best, flops / stopwatch.microseconds() / 1e3);
  }
  return best;
}

}  // namespace smelt::report
