#ifndef SMELT_COMPILER_TARGET_H_
#define SMELT_COMPILER_TARGET_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/machine.h"
#include "ir/types/device.h"
#include "runtime/code/host.h"

namespace smelt {

enum class CacheLevel : uint8_t { kFirst, kSecond };

// What code is made for: what the compiler may assume of the processor, and whether to check.
struct Target {
  // LLVM's name for it. It only tunes the code; `features` says what the code may use.
  std::string cpu;
  std::vector<std::string> features;
  Machine machine;
  bool has_fma = false;
  // One instruction multiplies a float by any power of two.
  bool has_scale = false;
  // Conversions between f16 and f32.
  bool has_f16_conversion = false;
  // Masked loads and stores of 32- and 64-bit elements.
  bool has_masked_words = false;
  // Masked loads and stores of every element size, as cheap as plain ones.
  bool has_mask_registers = false;
  // The nearest cache that a prefetch of later data fills.
  CacheLevel prefetched_level = CacheLevel::kSecond;
  Device device = Device::kCpu;
  // Of a CPU.
  Architecture architecture = Architecture::kX86;
  // Whether the code tests each load and store against its buffer.
  bool is_checked = false;
  // Tests that run code only once turn it off. That changes no result.
  bool is_optimised = true;

  bool HasFeature(std::string_view name) const { return std::ranges::count(features, name) > 0; }
};

}  // namespace smelt

#endif  // SMELT_COMPILER_TARGET_H_
