// What differs with the architecture that smelt itself runs on.

#ifndef SMELT_RUNTIME_CODE_HOST_H_
#define SMELT_RUNTIME_CODE_HOST_H_

#include <elf.h>

#include <cstdint>

namespace smelt {

enum class Architecture : uint8_t { kX86, kArm };

// A thread's floating-point registers: its rounding, traps and denormals, and its exception flags.
struct FloatState {
  uint64_t mode;
  uint64_t flags;
};

#ifdef __x86_64__

inline constexpr Architecture kHostArchitecture = Architecture::kX86;
inline constexpr uint16_t kHostElfMachine = EM_X86_64;
inline constexpr uint64_t kDefaultFloatMode = 0x1F80;

inline void PauseWhileSpinning() { __builtin_ia32_pause(); }

inline FloatState ReadFloatState() {
  constexpr uint64_t kFlagBits = 0x3F;
  const uint64_t both = __builtin_ia32_stmxcsr();
  return {both & ~kFlagBits, both & kFlagBits};
}

inline void WriteFloatState(const FloatState& state) {
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(state.mode | state.flags));
}

#elif defined(__aarch64__)

inline constexpr Architecture kHostArchitecture = Architecture::kArm;
inline constexpr uint16_t kHostElfMachine = EM_AARCH64;
inline constexpr uint64_t kDefaultFloatMode = 0;

// On most cores `yield` takes no time at all.
inline void PauseWhileSpinning() { asm volatile("isb"); }

inline FloatState ReadFloatState() {
  FloatState state;
  asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(state.mode), "=r"(state.flags) : : "memory");
  return state;
}

inline void WriteFloatState(const FloatState& state) {
  asm volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(state.mode), "r"(state.flags) : "memory");
}

#else
#error "smelt runs on x86-64 and AArch64"
#endif

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_HOST_H_
