// Hunts miscompiles among random graphs, and shrinks those that it finds. docs/testing.md has the
// method.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "frontends/graph_files.h"
#include "frontends/npy/npy.h"
#include "ir/types/status.h"
#include "runtime/cpu_features.h"
#include "runtime/files/output_files.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/compiler/hunt/shrink.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

// A process for each graph would spend its time warming LLVM up.
constexpr uint64_t kBatch = 50;
constexpr unsigned kSecondsPerGraph = 120;

struct Hunt {
  uint64_t first = 0;
  uint64_t count = 1000;
  int most_failures = 10;
  std::string folder;
  bool on_gpu = false;
};

Example ExampleOf(uint64_t seed) {
  // Small graphs try the most pairs of op, dtype and layout in a second; large ones try fusion.
  int most_ops = seed % 5 == 0 ? 10 : 4;
  if (seed % 50 == 0) most_ops = 30;
  return RandomExample(seed % 21 == 1 ? GraphFamily::kRowwise : GraphFamily::kAny, seed,
                       std::nullopt, most_ops);
}

Setting SettingOf(uint64_t seed, const Hunt& hunt) {
  Random random(~seed);
  std::vector<std::string> cpus = {"", "x86-64-v2"};
  if (HostHasFeature("avx2")) cpus.emplace_back("x86-64-v3");
  return {random.Pick(cpus), random.Chance(0.2), random.Chance(0.03) ? Fusing::kOff : Fusing::kOn,
          static_cast<int>(random.Between(3, 8)), hunt.on_gpu ? Device::kCuda : Device::kCpu};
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

std::string FindInTime(const Example& example, const Setting& setting) {
  alarm(kSecondsPerGraph);
  return FindMiscompile(example, setting);
}

bool AllPass(uint64_t begin, uint64_t end, const Hunt& hunt) {
  return Holds([&] {
    for (uint64_t seed = begin; seed < end; ++seed) {
      if (!FindInTime(ExampleOf(seed), SettingOf(seed, hunt)).empty()) return false;
    }
    return true;
  });
}

absl::Status Save(const Example& example, const std::string& folder) {
  SMELT_RETURN_IF_ERROR(MakeFolder(folder));
  SMELT_RETURN_IF_ERROR(SaveGraph(example.graph, folder + "/graph.json"));
  OutputFiles files;
  for (size_t i = 0; i < example.inputs.size(); ++i) {
    const std::string& name = example.graph[example.graph.inputs[i].node].origin.name;
    SMELT_RETURN_IF_ERROR(
        files.Add(absl::StrCat(folder, "/", name, ".npy"),
                  [&](std::ostream& out) { return WriteNpy(example.inputs[i], out); }));
  }
  return files.Commit();
}

void Report(uint64_t seed, const Hunt& hunt) {
  const Setting setting = SettingOf(seed, hunt);
  const Example whole = ExampleOf(seed);
  const Example small = Shrink(whole, [&](const Example& example) {
    return !Holds([&] { return FindInTime(example, setting).empty(); });
  });
  std::cout << "seed " << seed << " fails" << (setting.cpu.empty() ? "" : " --cpu " + setting.cpu)
            << (hunt.on_gpu ? " --device cuda" : "")
            << (setting.fixes_symbols ? " --specialize" : "")
            << (setting.fusing == Fusing::kOff ? " --no-fusion" : "") << "; shrunk from "
            << whole.graph.size() << " nodes to " << small.graph.size() << ":\n"
            << ToString(small);
  if (!Holds([&] { return (std::cout << FindInTime(small, setting) << '\n').flush().good(); }))
    std::cout << "it crashes or hangs\n";
  if (!hunt.folder.empty())
    std::cout << Save(small, absl::StrCat(hunt.folder, "/", seed)).message() << '\n';
}

int Run(const Hunt& hunt) {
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
  std::cout << seed - hunt.first << " graphs from seed " << hunt.first << ": " << failures
            << " failed\n";
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace smelt

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  smelt::Hunt hunt;
  CLI::App app("Compares compiled random graphs with the interpreter.");
  app.add_option("--first", hunt.first, "The first seed");
  app.add_option("--count", hunt.count, "How many graphs");
  app.add_option("--most-failures", hunt.most_failures, "When to give up");
  app.add_option("--save", hunt.folder, "A folder for the shrunk graphs and their inputs");
  app.add_flag("--cuda", hunt.on_gpu, "On a GPU, or on the simulator if that is the driver");
  CLI11_PARSE(app, argc, argv);
  return smelt::Run(hunt);
}
