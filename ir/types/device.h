#ifndef SMELT_IR_TYPES_DEVICE_H_
#define SMELT_IR_TYPES_DEVICE_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace smelt {

// What a program's code is for.
enum class Device : uint8_t { kCpu, kCuda };

inline absl::string_view Name(Device device) { return device == Device::kCuda ? "cuda" : "cpu"; }

// On a GPU, every buffer that a kernel gets starts at a multiple of this: its widest access.
inline constexpr int kGpuAlignment = 16;
inline constexpr int kWarpThreads = 32;

}  // namespace smelt

#endif  // SMELT_IR_TYPES_DEVICE_H_
