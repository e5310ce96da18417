#ifndef SMELT_COMPILER_LOWERING_ACCESS_H_
#define SMELT_COMPILER_LOWERING_ACCESS_H_

#include <optional>

#include "compiler/lowering/point.h"
#include "compiler/lowering/uncached_writer.h"

namespace smelt {

// Memory as the function sees it.
struct Location {
  Region region;
  Affine position;
  // More bytes, known only at run time.
  std::optional<loops::Value> shift;
  // Whether lanes that do not count may be touched too.
  bool is_padded = false;
  // If present, each lane's element is this member of a group, and the groups lie without gaps. All
  // of them may be read, so that the loads of the members are equal and LLVM keeps one.
  std::optional<int64_t> member;
  // If present, it takes the contiguous stores that are whole cache lines long.
  const UncachedWriter* uncached = nullptr;
};

// One vector whose lanes take turns among those of the runs, which are equally long.
loops::Value Woven(const loops::Values& runs);

// The cheapest accesses that touch nothing outside the buffer. They move the bits of `parts`
// neighbouring values of `dtype` for each lane. Where `guard` is false, nothing is read.
loops::Values LoadBits(Frame& frame, const Point& point, const Location& location, DType dtype,
                       int parts = 1, std::optional<loops::Value> guard = std::nullopt);
void StoreBits(Frame& frame, const Point& point, const Location& location,
               const loops::Values& parts);

// The same for a graph's elements.
Element LoadElement(Frame& frame, const Point& point, const Location& location, DType dtype,
                    std::optional<loops::Value> guard = std::nullopt);
void StoreElement(Frame& frame, const Point& point, const Location& location,
                  const Element& element);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_ACCESS_H_
