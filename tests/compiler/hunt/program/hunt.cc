// Hunts miscompiles among random graphs, and shrinks those that it finds. docs/testing.md has the
// method.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ir/types/status.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/compiler/hunt/program/fusion_timing.h"
#include "tests/compiler/hunt/program/quarry.h"
#include "tests/compiler/hunt/program/tally.h"
#include "tests/compiler/hunt/saved_example.h"
#include "tests/compiler/hunt/shrink.h"

namespace smelt {
namespace {

// A process for each graph would spend its time warming LLVM up.
constexpr uint64_t kBatch = 50;
constexpr unsigned kSecondsPerGraph = 120;

constexpr double kLeastSlowdown = 1.5;

struct Hunt {
  Quarry quarry;
  uint64_t first = 0;
  uint64_t count = 100000;
  int most_failures = 10;
  std::string folder;
  bool is_slice = false;
};

// The child processes add to it.
Tally& SharedTally() {
  static auto* const tally =
      new (mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Tally();
  return *tally;
}

// In a child process, so that a crash or a hang is a failure like any other.
bool Holds(const std::function<bool()>& claim) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) _exit(claim() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

std::string FindInTime(const Example& example, const Setting& setting, Trial* trial = nullptr) {
  alarm(kSecondsPerGraph);
  return FindMiscompile(example, setting, trial);
}

bool Passes(uint64_t seed, const Hunt& hunt, Tally& tally) {
  const Example example = hunt.quarry.ExampleOf(seed);
  const Setting setting = hunt.quarry.SettingOf(seed);
  Trial trial;
  if (!FindInTime(example, setting, &trial).empty()) return false;
  tally.Add(trial);
  return true;
}

// They count only if they do.
bool AllPass(uint64_t begin, uint64_t end, const Hunt& hunt) {
  Tally& shared = SharedTally();
  return Holds([&] {
    Tally tally = shared;
    for (uint64_t seed = begin; seed < end; ++seed) {
      if (!Passes(seed, hunt, tally)) return false;
    }
    shared = tally;
    return true;
  });
}

void Report(uint64_t seed, const Hunt& hunt) {
  const Setting setting = hunt.quarry.SettingOf(seed);
  const Example whole = hunt.quarry.ExampleOf(seed);
  const auto fails = [&](const Example& example) {
    return !Holds([&] { return FindInTime(example, setting).empty(); });
  };
  // Shrinking interprets every candidate, and would not keep the padding.
  const Example small = hunt.quarry.is_large || setting.unpadded ? whole : Shrink(whole, fails);
  std::cout << "seed " << seed << " fails" << ToString(setting) << "; " << small.graph.size()
            << " of its " << whole.graph.size() << " nodes:\n"
            << ToString(small);
  if (!Holds([&] { return (std::cout << FindInTime(small, setting) << '\n').flush().good(); }))
    std::cout << "it crashes or hangs\n";
  if (!hunt.folder.empty())
    std::cout << SaveExample(small, absl::StrCat(hunt.folder, "/", seed)).message() << '\n';
}

// On this machine's own code. It checks no result.
int ListSlowFusions(const Hunt& hunt) {
  int slow = 0;
  for (uint64_t seed = hunt.first; seed < hunt.first + hunt.count; ++seed) {
    const Example example = hunt.quarry.ExampleOf(seed);
    const Setting drawn = hunt.quarry.SettingOf(seed);
    const Setting setting = {.cpu = hunt.quarry.cpu.value_or(""),
                             .fixes_symbols = drawn.fixes_symbols,
                             .fixed_strides = drawn.fixed_strides};
    const std::optional<Slowdown> slowdown = FindSlowdown(example, setting, kLeastSlowdown);
    if (!slowdown) continue;
    const auto& [ratio, slowest_kernel] = *slowdown;
    ++slow;
    std::cout << absl::StrFormat("seed %d%s: %.2f times as slow fused as unfused", seed,
                                 ToString(setting), ratio)
              << (hunt.folder.empty()
                      ? ""
                      : SaveExample(example, absl::StrCat(hunt.folder, "/", seed)).message())
              << '\n'
              << slowest_kernel << std::flush;
  }
  std::cout << absl::StrFormat("%d of %d graphs are over %g times as slow fused\n", slow,
                               hunt.count, kLeastSlowdown);
  return 0;
}

int WriteExamples(const Hunt& hunt) {
  absl::Status status;
  for (uint64_t seed = hunt.first; seed < hunt.first + hunt.count && status.ok(); ++seed)
    status = SaveExample(hunt.quarry.ExampleOf(seed), absl::StrCat(hunt.folder, "/", seed));
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

int FindMiscompiles(const Hunt& hunt) {
  int failures = 0;
  uint64_t seed = hunt.first;
  for (const uint64_t last = hunt.first + hunt.count;
       seed < last && failures < hunt.most_failures;) {
    const uint64_t begin = seed;
    const uint64_t end = std::min(begin + kBatch, last);
    if (AllPass(begin, end, hunt)) {
      seed = end;
      continue;
    }
    const int before = failures;
    for (; seed < end && failures < hunt.most_failures; ++seed) {
      if (AllPass(seed, seed + 1, hunt)) continue;
      ++failures;
      Report(seed, hunt);
    }
    if (failures > before) continue;
    ++failures;
    std::cout << "seeds " << begin << " to " << end - 1
              << " failed together, but none fails alone\n";
  }
  const Tally& tally = SharedTally();
  bool is_covered = true;
  if (!hunt.quarry.on_gpu) {
    tally.Print(std::cout);
    // Some pairs are all but out of reach with the real thresholds.
    Coverage wanted = hunt.quarry.is_large ? Coverage::kEachFeature : Coverage::kEachPair;
    if (hunt.is_slice) wanted = Coverage::kAny;
    is_covered = tally.PrintGaps(wanted, std::cout);
  }
  std::cout << seed - hunt.first << " graphs from seed " << hunt.first << ": " << failures
            << " failed\n";
  return failures == 0 && is_covered ? 0 : 1;
}

}  // namespace
}  // namespace smelt

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  smelt::Hunt hunt;
  auto* job = &smelt::FindMiscompiles;
  CLI::App app("Compares compiled random graphs with a reference.");
  app.add_option("--first", hunt.first, "The first seed");
  app.add_option("--count", hunt.count, "How many graphs");
  app.add_option("--most-failures", hunt.most_failures, "When to give up");
  CLI::Option* save =
      app.add_option("--save", hunt.folder, "A folder for the shrunk graphs and their inputs");
  app.add_flag("--large", hunt.quarry.is_large, "Programs of 10^5 to 10^7 elements");
  app.add_flag("--slice", hunt.is_slice, "Do not fail for a feature that never ran");
  app.add_flag_callback(
      "--time", [&] { job = &smelt::ListSlowFusions; },
      "Check nothing, but list the graphs that fusion slows down");
  app.add_flag_callback(
         "--write", [&] { job = &smelt::WriteExamples; }, "Only save the graphs")
      ->needs(save);
  app.add_option("--cpu", hunt.quarry.cpu, "One CPU for all seeds, such as x86-64-v3");
  app.add_flag("--cuda", hunt.quarry.on_gpu, "On a GPU, or on the simulator if that is the driver");
  CLI11_PARSE(app, argc, argv);
  // The fast reference would otherwise spend most of its time on fresh pages.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  return job(hunt);
}
