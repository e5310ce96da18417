#ifndef SMELT_TESTS_CUDA_SIMULATOR_GRID_H_
#define SMELT_TESTS_CUDA_SIMULATOR_GRID_H_

#include <cstdint>
#include <vector>

#include "tests/cuda/simulator/memory.h"
#include "tests/cuda/simulator/ptx.h"

namespace smelt::simulator {

struct Grid {
  int gpu;
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes;
  std::vector<uint64_t> parameters;
};

// Runs the blocks one after another, and each thread until it must wait for others. Throws Fault.
void RunGrid(const Kernel& kernel, const Grid& grid, GlobalMemory& memory);

}  // namespace smelt::simulator

#endif  // SMELT_TESTS_CUDA_SIMULATOR_GRID_H_
