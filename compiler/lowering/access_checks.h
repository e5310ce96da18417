// Checked code tests each access against its region, and ends the run instead of straying from it.

#ifndef SMELT_COMPILER_LOWERING_ACCESS_CHECKS_H_
#define SMELT_COMPILER_LOWERING_ACCESS_CHECKS_H_

#include <cstdint>
#include <optional>

#include "compiler/lowering/frame.h"

namespace smelt {

enum class AccessKind : uint8_t { kLoad, kStore };

// Kernels that share code differ in their buffers' sizes, so it takes these two as arguments. They
// are the offsets of a buffer's first byte and of the one after its last.
Dim BufferBeginSymbol(int buffer);
Dim BufferEndSymbol(int buffer);

// What a kernel returns for an access that strays from a buffer or from loops::kScratch. These
// statuses count down from -1.
int32_t StrayStatus(int buffer, AccessKind kind);

// `type`, `offset` and `mask` are as loops::Builder::Load takes them.
void EmitAccessCheck(Frame& frame, AccessKind kind, loops::Type type, const Region& region,
                     loops::Value offset, std::optional<loops::Value> mask);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_ACCESS_CHECKS_H_
