#ifndef SMELT_COMPILER_LOWERING_FRAME_H_
#define SMELT_COMPILER_LOWERING_FRAME_H_

#include <optional>
#include <vector>

#include "compiler/loops/builder.h"
#include "compiler/lowering/region.h"
#include "runtime/plan.h"

namespace smelt {

struct LoweredPhase {
  // The linker decides its entry, unless that is a Routine, which has no function.
  Phase phase;
  loops::Function function;
};

struct LoweredKernel {
  // A sweep and, if the schedule has chunks, their merge.
  std::vector<LoweredPhase> phases;
  // The size of the buffer for partial results, if it needs one.
  std::optional<Dim> partial_bytes;
};

// A function being built, with the arguments and the scratch memory that it has asked for so far.
class Frame {
 public:
  explicit Frame(const Target& target) : builder_(target) {}

  loops::Builder& builder() { return builder_; }
  const Target& target() const { return builder_.target(); }

  // A constant, or else an argument.
  loops::Value Size(const Dim& size);
  // It is aligned to a cache line.
  Region ReserveScratch(const Dim& bytes);

  // As those of loops::Builder. Every access goes through them, so that checked code misses none.
  using Mask = std::optional<loops::Value>;
  loops::Value Load(loops::Type type, const Region& region, loops::Value offset,
                    Mask mask = std::nullopt);
  void Store(const Region& region, loops::Value offset, loops::Value value,
             Mask mask = std::nullopt);
  void UncachedStore(const Region& region, loops::Value offset, loops::Value value);
  void Prefetch(const Region& region, loops::Value offset);
  loops::Value Address(const Region& region);

  LoweredPhase Finish(Dim units, Dim cycles) &&;
  LoweredPhase FinishForGpu(Dim units, int threads, int resident_blocks = 0) &&;

 private:
  // The function's number for the region's buffer.
  int Number(const Region& region);

  loops::Builder builder_;
  Phase phase_;
};

// Rounds up to whole cache lines.
Dim InCacheLines(const Dim& bytes);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_FRAME_H_
