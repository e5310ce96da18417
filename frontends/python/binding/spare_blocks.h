// malloc gives a large block back to the system at once, and the system clears its pages before the
// next use. That takes about twice as long as an elementwise kernel takes to fill them.

#ifndef SMELT_FRONTENDS_PYTHON_BINDING_SPARE_BLOCKS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_SPARE_BLOCKS_H_

#include <array>
#include <cstddef>

namespace smelt::python {

struct Block {
  void* memory = nullptr;
  size_t bytes = 0;
};

// The memory of large results that a loop has dropped, kept for its next turn.
class SpareBlocks {
 public:
  using Free = void (*)(const Block&);

  explicit constexpr SpareBlocks(Free free) : free_(free) {}

  // Null if none of that size is spare. A new size shows that a loop has ended, and frees all.
  void* Take(size_t bytes);
  // Keeps it or frees it.
  void Drop(const Block& block);
  // Frees all, and keeps nothing more until it sees another loop.
  void Clear();

 private:
  // Its size is remembered after its memory is gone.
  struct Dropped : Block {
    // Whether that size was asked for again, as happens in a loop.
    bool recurs = false;
  };

  void FreeMemoryOf(Block& block) const;

  Free free_;
  // The latest comes first. Freeing an array must not allocate.
  std::array<Dropped, 8> dropped_;
};

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_SPARE_BLOCKS_H_
