#include "tests/compiler/hunt/program/quarry.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/shrunk_thresholds.h"
#include "tests/support/random.h"
#include "tests/support/random_padded.h"
#include "tests/support/random_program.h"

namespace smelt {
namespace {

bool IsSmallProgram(uint64_t seed) { return seed % 8 == 2; }

bool IsPadded(uint64_t seed) { return seed % 8 == 5; }

}  // namespace

Example Quarry::ExampleOf(uint64_t seed) const {
  if (is_large || IsSmallProgram(seed)) {
    // Most are at the low end, which is quicker.
    const double spread = std::pow(Random(seed).Real(0, 1), is_large ? 3 : 1);
    const double elements = is_large ? 1e5 * std::pow(90, spread) : 200 * std::pow(20, spread);
    return RandomProgram(seed, static_cast<int64_t>(elements));
  }
  if (IsPadded(seed)) return RandomPaddedExample(seed).example;
  // Small graphs try the most pairs of op, dtype and layout in a second; large ones try fusion.
  int most_ops = seed % 5 == 0 ? 10 : 4;
  if (seed % 50 == 0) most_ops = 30;
  return RandomExample(seed % 21 == 1 ? GraphFamily::kRowwise : GraphFamily::kAny, seed,
                       std::nullopt, most_ops);
}

Setting Quarry::SettingOf(uint64_t seed) const {
  Random random(~seed);
  std::vector<std::string> cpus = {""};
  if (HostHasFeature("sse4.2")) cpus.emplace_back("x86-64-v2");
  if (HostHasFeature("avx2")) cpus.insert(cpus.end(), {"x86-64-v3", "x86-64-v4"});
  Setting setting = {.cpu = cpu.value_or(random.Pick(cpus)),
                     .fixes_symbols = random.Chance(0.2),
                     .fusing = random.Chance(0.03) ? Fusing::kOff : Fusing::kOn,
                     .threads = static_cast<int>(random.Between(2, 8)),
                     .device = on_gpu ? Device::kCuda : Device::kCpu,
                     .is_checked = true};
  if (on_gpu) setting.cpu.clear();
  if (!is_large && !on_gpu && random.Chance(0.6)) setting.thresholds = ShrunkThresholds(random);
  if (is_large || IsSmallProgram(seed))
    setting.judge = is_large ? Judge::kFastReference : Judge::kBoth;
  if (on_gpu) return setting;
  if (setting.cpu != "x86-64-v2" && HostHasFeature("avx2") && random.Chance(0.3))
    setting.twin_cpu = setting.cpu == "x86-64-v3" ? "x86-64-v4" : "x86-64-v3";
  // This machine's own code may be that of x86-64-v3.
  if (setting.twin_cpu && setting.cpu.empty() && !HostHasFeature("avx512bw"))
    setting.twin_cpu = "x86-64-v4";
  if (!is_large && IsPadded(seed)) {
    setting.unpadded = RandomPaddedExample(seed).unpadded;
    setting.fixes_symbols = false;
  } else if (random.Chance(0.5)) {
    setting.fixed_strides = random.Chance(0.6) ? ~0U : static_cast<unsigned>(random.Bits());
  } else {
    setting.varies_strides = random.Chance(0.5);
  }
  return setting;
}

std::string ToString(const Setting& setting) {
  return absl::StrCat(setting.cpu.empty() ? "" : " --cpu " + setting.cpu,
                      setting.device == Device::kCuda ? " --device cuda" : "",
                      setting.fixes_symbols ? " --specialize" : "",
                      setting.fusing == Fusing::kOff ? " --no-fusion" : "",
                      setting.thresholds ? " with shrunk thresholds" : "",
                      setting.fixed_strides != 0 ? " with fixed strides" : "");
}

}  // namespace smelt
