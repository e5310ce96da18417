#include <algorithm>
#include <string>
#include <vector>

#include "compiler/jit/jit.h"
#include "compiler/jit/out_of_memory.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"
#include "runtime/code/cpu_features.h"

namespace smelt {
namespace {

absl::StatusOr<llvm::StringMap<bool>> FeaturesOf(const std::string& cpu) {
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    std::vector<absl::string_view> known;
    for (llvm::StringRef name : names) known.emplace_back(name.data(), name.size());
    return UserError("unknown CPU ", Quoted(cpu), Suggestion(cpu, known));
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
  SMELT_ASSIGN_OR_RETURN(const llvm::StringMap<bool> available,
                         cpu.empty() ? llvm::sys::getHostCPUFeatures() : FeaturesOf(cpu));
  Target target;
  target.cpu = cpu.empty() ? llvm::sys::getHostCPUName().str() : cpu;
  // Without these, rounding and 64-bit comparisons would be library calls.
  if (!available.lookup("sse4.2")) {
    return UserError("CPU ", Quoted(target.cpu), " lacks SSE4.2; smelt needs x86-64-v2 or later");
  }
  const bool has_avx512 =
      available.lookup("avx512vl") && available.lookup("avx512bw") && available.lookup("avx512dq");
  for (absl::string_view feature : kCpuFeatures) {
    const llvm::StringRef name(feature.data(), feature.size());
    if (available.lookup(name) && (has_avx512 || !name.starts_with("avx512"))) {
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
