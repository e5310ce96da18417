#include "runtime/code/cpu_features.h"

#include <algorithm>

namespace smelt {

bool HostHasFeature(absl::string_view feature) {
  __builtin_cpu_init();
  // The builtin takes only literals. It also checks that the system saves the wide registers.
#define SMELT_PROBE(name) (feature == (name) && __builtin_cpu_supports(name))
  const std::array matches = {
      SMELT_PROBE("sse3"),       SMELT_PROBE("ssse3"),      SMELT_PROBE("sse4.1"),
      SMELT_PROBE("sse4.2"),     SMELT_PROBE("popcnt"),     SMELT_PROBE("avx"),
      SMELT_PROBE("avx2"),       SMELT_PROBE("fma"),        SMELT_PROBE("f16c"),
      SMELT_PROBE("bmi"),        SMELT_PROBE("bmi2"),       SMELT_PROBE("avx512f"),
      SMELT_PROBE("avx512vl"),   SMELT_PROBE("avx512bw"),   SMELT_PROBE("avx512dq"),
      SMELT_PROBE("avx512vbmi"), SMELT_PROBE("avx512vnni"), SMELT_PROBE("avxvnni")};
#undef SMELT_PROBE
  static_assert(std::tuple_size_v<decltype(matches)> == kCpuFeatures.size());
  return std::ranges::count(matches, true) > 0;
}

}  // namespace smelt
