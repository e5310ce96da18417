// The GPU as fusion and scheduling see it. The numbers follow from the sizes of warps, sectors and
// register files, and were tried on an H100 with tools/bench/gpu.py and gpu_shapes.py.

#ifndef SMELT_COMPILER_GPU_MACHINE_H_
#define SMELT_COMPILER_GPU_MACHINE_H_

#include <array>
#include <cstdint>

namespace smelt::gpu {

// Fusion.

// One thread block has a row or a tile.
inline constexpr double kRowsPerTile = 32;
inline constexpr double kMinThreadBlocks = 128;
inline constexpr int64_t kMaxColumns = 4096;
inline constexpr double kLongInnerSweep = 1024;
// One thread block does so many elements in about the time of the launches that would share them.
inline constexpr double kQuickThreadBlock = 1 << 15;

// Teams.

inline constexpr int kThreadBlockSize = 256;
// Worth it only to keep a row in registers.
inline constexpr int kLargeThreadBlockSize = 512;
inline constexpr int kMostHeldBytes = 256;
inline constexpr int kMostHeldCost = 2048;
// Of a thread along a short row: fewer would leave it mostly merging.
inline constexpr int kStepsOfShortRow = 4;
inline constexpr int kNarrowStepsOfShortRow = 8;
// Of a thread that has a row to itself and uses it many times, as against each centroid.
inline constexpr double kMostReusedSteps = 8192;
// Beside so many steps, merging with other threads costs little.
inline constexpr double kAmpleSteps = 32;
inline constexpr double kFewestSteps = 2;
inline constexpr double kThreadsToFillGpu = 1 << 16;

// Widths.

// The least that a GPU reads from its memory.
inline constexpr int kSectorBytes = 32;
// Of a thread's totals in one stage, all lanes together. They may pass through shared memory.
inline constexpr int kMostTotalBytes = 160;

// Lanes and registers.

inline constexpr int kMostLanes = 8;
inline constexpr int kMostColumnLanes = 4;
inline constexpr int kMostStateRegisters = 72;

// Steps, chunks and blocks.

// For each thread. Times the threads of a GPU, it covers the latency of memory several times.
inline constexpr int kBytesInFlight = 64;
inline constexpr int kMostUnrolled = 8;
inline constexpr int kMostUnrolledCost = 512;
// Several for each processor of a large GPU, so that the last ones leave little idle.
inline constexpr int64_t kAmpleThreadBlocks = 2048;
inline constexpr int64_t kFewThreadBlocks = 256;
inline constexpr int64_t kMostColumnChunks = 1024;
inline constexpr double kFewestChunkSteps = 16;
// What a reducer's narrow state can take: integers do not overflow, and indices have 32 bits.
inline constexpr int64_t kMostNarrowElements = (1 << 15) - 1;
inline constexpr int64_t kMostBlockSteps = 1 << 16;
// What any thread block can have, less some padding.
inline constexpr int64_t kMostSharedBytes = 47 << 10;

// A thread block that goes through rows prefetches its next ones, if they have at most so many
// elements. Longer ones keep memory busy alone. Set by layer_norm_grad and cross_entropy_grad.
inline constexpr double kMostPrefetchedElements = 4096;
// Left alone, the driver's compiler saves registers by keeping few loads in flight. A cheap sweep
// gains from being told that it may have so many.
inline constexpr int kRegistersOfCheapSweep = 128;
inline constexpr int kMostCheapStateParts = 2;
inline constexpr int kRegistersOfProcessor = 1 << 16;

// Products. A thread block is a square of threads, each with a patch of a tile.

inline constexpr int kThreadsOnSide = 16;
inline constexpr int kLongestPatchSide = 4;
// The terms of both sides that lie in shared memory together.
inline constexpr int kSheetTerms = 16;
// With fewer rows or columns, most threads would have none.
inline constexpr double kShortestProductSide = kThreadsOnSide / 2.0;
// With fewer tiles, a long sum is better shared among thread blocks.
inline constexpr double kFewestTiles = 32;

// Lines. A thread has a chunk of one.
inline constexpr int64_t kLineChunk = 1024;
inline constexpr int64_t kWantedLineThreads = 4096;

// A range of lengths of a symbolic reduced axis.
struct Regime {
  int64_t likely;
  int64_t most;
};
inline constexpr Regime kLong = {1 << 20, int64_t{1} << 50};
inline constexpr std::array kShorter = {Regime{512, 2048}, Regime{64, 128}, Regime{16, 32},
                                        Regime{4, 8}};
// Up to this length, a variant for wide accesses is not worth its compile time.
inline constexpr int64_t kLongestNarrowRow = 32;

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_MACHINE_H_
