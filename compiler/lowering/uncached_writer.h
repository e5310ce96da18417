#ifndef SMELT_COMPILER_LOWERING_UNCACHED_WRITER_H_
#define SMELT_COMPILER_LOWERING_UNCACHED_WRITER_H_

#include "compiler/lowering/frame.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Whether a step that starts at this address goes past the caches.
loops::Value GoesPastCaches(Frame& frame, const tree::Uncached& when, loops::Value address);

// Stores one result past the caches, in whole lines. Where a step ends within a line, the writer
// holds that part back until the next step completes it.
class UncachedWriter {
 public:
  // This and Flush must be emitted outside every loop. `dtype` is that of memory.
  UncachedWriter(Frame& frame, Region region, DType dtype, tree::Uncached when);

  // `value` is a whole number of cache lines long.
  void Store(loops::Value offset, loops::Value value) const;
  void Flush() const;

 private:
  // Of the last step that was shifted: its end, and the cache line's worth of elements before that.
  struct Held {
    loops::Value end;
    loops::Value last_line;
  };

  Held ReadHeld() const;
  void StoreShifted(loops::Value offset, loops::Value value, loops::Value skew) const;
  // The bytes from the start of a line.
  loops::Value Skew(loops::Value offset) const;
  // Whether each lane of a line lies before this byte.
  loops::Value LanesBefore(loops::Value byte) const;
  int LanesIn(int bytes) const { return bytes / ByteSize(dtype_); }

  Frame& frame_;
  loops::Builder& builder_;
  Region region_;
  DType dtype_;
  tree::Uncached when_;
  // The parts of Held. There are none if steps are never joined.
  loops::Values variables_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_UNCACHED_WRITER_H_
