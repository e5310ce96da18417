#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "compiler/jit/jit.h"
#include "compiler/jit/out_of_memory.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"
#include "runtime/code/cpu_features.h"

namespace smelt {
namespace {

// Stands for every AArch64 CPU.
constexpr absl::string_view kAnyArm = "armv8-a";

bool IsArm(const std::string& cpu) {
  if (cpu.empty()) return kHostArchitecture == Architecture::kArm;
  return cpu == kAnyArm || (cpu != "generic" && llvm::AArch64::parseCpu(cpu));
}

// All get the same instructions, those of NEON.
Target ArmTarget(const std::string& cpu) {
  return {.cpu = cpu == kAnyArm ? "generic" : cpu,
          .features = {"neon"},
          .machine = {.vector_registers = 32},
          .has_fma = true,
          .has_f16_conversion = true,
          .architecture = Architecture::kArm};
}

absl::StatusOr<llvm::StringMap<bool>> FeaturesOf(const std::string& cpu) {
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    llvm::AArch64::fillValidCPUArchList(names);
    std::vector<absl::string_view> known = {kAnyArm};
    for (llvm::StringRef name : names) known.emplace_back(name.data(), name.size());
    const std::string close = Suggestion(cpu, known);
    return UserError("unknown CPU ", Quoted(cpu),
                     close.empty() ? "; expected a name such as x86-64-v3 or armv8-a" : close);
  }
  llvm::SmallVector<llvm::StringRef> listed;
  llvm::X86::getFeaturesForCPU(cpu, listed);
  llvm::StringMap<bool> features;
  for (llvm::StringRef feature : listed) {
    features[feature] = true;
    llvm::X86::updateImpliedFeatures(feature, /*Enabled=*/true, features);
  }
  return features;
}

}  // namespace

absl::StatusOr<Target> FindTarget(const std::string& cpu) {
  MakeLlvmThrowWhenOutOfMemory();
  const std::string name = cpu.empty() ? llvm::sys::getHostCPUName().str() : cpu;
  if (IsArm(cpu)) return ArmTarget(name);
  SMELT_ASSIGN_OR_RETURN(const llvm::StringMap<bool> available,
                         cpu.empty() ? llvm::sys::getHostCPUFeatures() : FeaturesOf(cpu));
  Target target = {.cpu = name};
  // Without these, rounding and 64-bit comparisons would be library calls.
  if (!available.lookup("sse4.2")) {
    return UserError("CPU ", Quoted(target.cpu), " lacks SSE4.2; smelt needs x86-64-v2 or later");
  }
  const bool has_avx512 =
      available.lookup("avx512vl") && available.lookup("avx512bw") && available.lookup("avx512dq");
  for (absl::string_view feature : kCpuFeatures) {
    if (available.lookup({feature.data(), feature.size()}) &&
        (has_avx512 || !absl::StartsWith(feature, "avx512"))) {
      target.features.emplace_back(feature);
    }
  }
  if (available.lookup("avx2")) target.machine.vector_bytes = 32;
  if (has_avx512) {
    target.machine.vector_bytes = 64;
    target.machine.vector_registers = 32;
  }
  target.machine.adds_quads =
      has_avx512 ? available.lookup("avx512vnni") : available.lookup("avxvnni");
  target.has_fma = available.lookup("fma");
  target.has_scale = has_avx512;
  target.has_f16_conversion = available.lookup("f16c");
  target.has_masked_words = available.lookup("avx");
  target.has_mask_registers = has_avx512;
  // On a Zen 4, prefetches into the first level hold up its loads. A Zen 5 reads the last level up
  // to a third slower without them.
  if (name == "znver5") target.prefetched_level = CacheLevel::kFirst;
  return target;
}

Target GpuTarget() {
  MakeLlvmThrowWhenOutOfMemory();
  return {.cpu = "sm_75",
          .machine = {.vector_bytes = kGpuAlignment},
          .has_fma = true,
          .has_f16_conversion = true,
          .has_masked_words = true,
          .has_mask_registers = true,
          .device = Device::kCuda};
}

}  // namespace smelt
