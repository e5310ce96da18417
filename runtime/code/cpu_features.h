#ifndef SMELT_RUNTIME_CODE_CPU_FEATURES_H_
#define SMELT_RUNTIME_CODE_CPU_FEATURES_H_

#include <array>

#include "absl/strings/string_view.h"

namespace smelt {

// The only extensions that generated code may use, in LLVM's spelling. A closed list lets
// the runtime check a program against the CPU without LLVM.
inline constexpr std::array<absl::string_view, 19> kCpuFeatures = {
    "sse3",     "ssse3",      "sse4.1",     "sse4.2",  "popcnt",  "avx",      "avx2",
    "fma",      "f16c",       "bmi",        "bmi2",    "avx512f", "avx512vl", "avx512bw",
    "avx512dq", "avx512vbmi", "avx512vnni", "avxvnni", "neon"};

// False for a name that is not in the list.
bool HostHasFeature(absl::string_view feature);

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_CPU_FEATURES_H_
