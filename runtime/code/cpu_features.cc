#include "runtime/code/cpu_features.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>

namespace smelt {

#ifdef __x86_64__

namespace {

// What cpuid reports, whoever made the CPU. __builtin_cpu_supports knows only Intel and AMD.
class Cpuid {
 public:
  Cpuid() {
    const Leaf basic = Read(1, 0);
    const Leaf extended = Read(7, 0);
    const Leaf further = extended.eax >= 1 ? Read(7, 1) : Leaf();
    // Wide registers are of use only if the system saves them.
    constexpr unsigned kAvxState = 0x06;
    constexpr unsigned kAvx512State = 0xE6;
    unsigned saved = 0;
    if ((basic.ecx & bit_OSXSAVE) != 0) asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    const bool avx = (basic.ecx & bit_AVX) != 0 && (saved & kAvxState) == kAvxState;
    const bool avx512 =
        avx && (extended.ebx & bit_AVX512F) != 0 && (saved & kAvx512State) == kAvx512State;

    Note("sse3", basic.ecx & bit_SSE3);
    Note("ssse3", basic.ecx & bit_SSSE3);
    Note("sse4.1", basic.ecx & bit_SSE4_1);
    Note("sse4.2", basic.ecx & bit_SSE4_2);
    Note("popcnt", basic.ecx & bit_POPCNT);
    Note("bmi", extended.ebx & bit_BMI);
    Note("bmi2", extended.ebx & bit_BMI2);
    if (!avx) return;
    Note("avx", basic.ecx & bit_AVX);
    Note("fma", basic.ecx & bit_FMA);
    Note("f16c", basic.ecx & bit_F16C);
    Note("avx2", extended.ebx & bit_AVX2);
    Note("avxvnni", further.eax & bit_AVXVNNI);
    if (!avx512) return;
    Note("avx512f", extended.ebx & bit_AVX512F);
    Note("avx512vl", extended.ebx & bit_AVX512VL);
    Note("avx512bw", extended.ebx & bit_AVX512BW);
    Note("avx512dq", extended.ebx & bit_AVX512DQ);
    Note("avx512vbmi", extended.ecx & bit_AVX512VBMI);
    Note("avx512vnni", extended.ecx & bit_AVX512VNNI);
  }

  bool Has(absl::string_view feature) const {
    return std::count(found_.begin(), found_.begin() + count_, feature) > 0;
  }

 private:
  struct Leaf {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
  };

  // Zeros for one that the CPU does not have.
  static Leaf Read(unsigned leaf, unsigned subleaf) {
    Leaf own;
    __get_cpuid_count(leaf, subleaf, &own.eax, &own.ebx, &own.ecx, &own.edx);
    return own;
  }

  void Note(absl::string_view feature, unsigned bit) {
    if (bit != 0) found_[count_++] = feature;
  }

  std::array<absl::string_view, kCpuFeatures.size()> found_;
  int count_ = 0;
};

}  // namespace

bool HostHasFeature(absl::string_view feature) {
  static const Cpuid kHost;
  return kHost.Has(feature);
}

#else

// Linux on AArch64 requires it.
bool HostHasFeature(absl::string_view feature) { return feature == "neon"; }

#endif

}  // namespace smelt
