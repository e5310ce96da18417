// The CPU as fusion and scheduling see it: its registers, its caches, and every tuning constant.
// They decide what pays, never what is legal. None is read from the machine that compiles, so a
// compiled file for a named CPU is the same wherever it is made.
//
// A constant that names a workload was set by timing that one. The others are estimates.

#ifndef SMELT_COMPILER_MACHINE_H_
#define SMELT_COMPILER_MACHINE_H_

#include <cstddef>
#include <cstdint>

namespace smelt {

// One core's caches, at the low end of today's server CPUs.
inline constexpr int64_t kSecondLevelCacheBytes = 512 << 10;
inline constexpr int64_t kLastLevelCacheBytes = 8 << 20;
// Addresses this far apart compete for one set of the first-level cache.
inline constexpr int64_t kCacheWayBytes = 4096;

// The sizes from which kernels are fused or scheduled in another way. Any positive values give
// right code, unless a comment says otherwise. Tests shrink them, so that small graphs get the
// schedules of large ones.
//
// They are the same for every CPU, because fusion and the order of a reduction follow from them.
struct Thresholds {
  // Fusion.
  // So few elements that one thread and its cache take them in any order.
  int64_t small_kernel = 1 << 16;
  // The elements that stay in cache from one stage of a row to the next.
  int64_t row_elements = kLastLevelCacheBytes / sizeof(double);
  int64_t tile_elements = row_elements / 4;

  // The least elements in a side of a large contraction. A side too narrow to fill a vector makes a
  // poor patch, so it must be larger. Set by small_request.
  int64_t wide_side_elements = 512;
  int64_t narrow_side_elements = 4096;

  // Strips.
  int64_t strip_length = 128;

  // Lines.
  // From this width on, a window's reduction reuses the work of its neighbours'. At least 2.
  int64_t rolling_width = 24;
  // Storing a result between two sides of a box costs as much as reading so many of its elements.
  int64_t readings_per_store = 6;
  // More sorted elements are searched by bisection.
  int64_t counted_elements = 16;

  // Products.
  // With fewer terms in all, a product that is not large gains nothing from patches.
  int64_t product_terms = 4096;
  // The rows and columns of f32 that share one copy of a sheet. They must be multiples of
  // tuning::kBandRows and tuning::kWidestPanel.
  int64_t product_rows = 960;
  int64_t product_columns = 256;
  // Row buffers between products need so many rows, to occupy the threads.
  int64_t fused_rows = 192;
  // A sheet of the right side stays in the second-level cache.
  int64_t sheet_bytes = kSecondLevelCacheBytes;

  // Tiles.
  // Of a tile's totals. Long runs matter more than keeping those in the first-level cache.
  int64_t tile_bytes = kSecondLevelCacheBytes / 8;
  int64_t least_tile_lanes = 256;
  // The most rows in a sheaf.
  int64_t sheaf_rows = INT32_MAX;
  // The hardware prefetcher follows about this many runs of memory at once.
  int64_t prefetched_runs = 24;
  // An operand that outer loops read again is best left to the caches, if it is no larger.
  int64_t cached_bytes = 2 * kSecondLevelCacheBytes;

  // Chunks.
  // A few microseconds.
  int64_t chunk_elements = 1 << 15;
  // The elements that a chunk reads for each byte of its partial results, which keeps those near 1%
  // of the input.
  int64_t elements_per_partial_byte = 32;

  // A row of several stages is shared among threads from this length on, if there are few.
  int64_t shared_row_length = 1 << 17;

  // Stored blocks.
  // A block with fewer elements for each number in its state is not worth storing.
  int64_t points_per_stored_part = 2;
  // The blocks of each strand that one unit computes. Set by variances of permuted inputs.
  int64_t stored_tile_lanes = 1024;

  // The most steps in a block. Each reducer has a bound of its own too.
  int64_t block_steps = INT32_MAX;
  // The longest symbolic row that has a variant of its own, with values kept in scratch.
  int64_t variant_row_length = 1 << 15;
  // From this size on, a result is unlikely to stay in cache until it is read.
  int64_t uncached_bytes = kLastLevelCacheBytes;
  // A run of so many bytes is worth the part of a cache line at each end, which must be read. Set
  // by rows of 260 to 1,000 floats.
  int64_t joined_run = 3072;
};

struct Machine {
  int vector_bytes = 16;
  int vector_registers = 16;
  // Vector instructions in an unrolled step. More would only lengthen code generation.
  int unrolled_cost = 200;
  // Whether one instruction multiplies and adds four pairs of bytes in each lane.
  bool adds_quads = false;
  // Whether a panel of weights is one cache line of sums wide. That suits every CPU fairly well,
  // and so lets the code for several share one packed copy.
  bool has_common_panels = false;
  Thresholds thresholds;
};

// What the order of a reduction is tuned for. Its vectors are those of AVX-512, so that an order
// fills them. Its registers hold as much as those of AVX2, so that no running values spill there.
// Changing it changes the bits of results.
inline Machine CommonMachine(const Thresholds& thresholds) {
  return {.vector_bytes = 64, .vector_registers = 8, .unrolled_cost = 64, .thresholds = thresholds};
}

namespace tuning {

// What is computed at compile time.
// The elements of all nodes together: so many, which take seconds, and so many more for each
// element of a constant.
inline constexpr double kPrecomputedElements = 1 << 30;
inline constexpr double kPrecomputedPerConstant = 1 << 12;
// A costly value, such as a table of sines, may be this large however small its sources are.
inline constexpr double kMostTableBytes = 16 << 20;
// A constant this large, whose rows are looked up and which a product also reads, is kept only
// packed.
inline constexpr int64_t kSharedTableBytes = 1 << 20;

// The calls that use a temporary this large share their work among threads, so they lose little by
// waiting for a slot in the arena.
inline constexpr double kAwaitedSlotBytes = 1 << 17;

// What fusion recomputes. Costs are in vector instructions, as in the op table.
// Recomputing this much for a second user is cheaper than a trip through memory.
inline constexpr int kMaxRepeatedCost = 48;
// And this much than one through the caches.
inline constexpr int kMaxRepeatedCostInCache = kMaxRepeatedCost / 2;
// A gather of single elements, which loads each lane on its own.
inline constexpr int kScatteredLoadCost = 50;
// So many of them for each element cost more than storing what they compute.
inline constexpr int kMostGatheredLoads = 4;
// A column-major table with at most so many rows for each one that is picked is worth a copy. Set
// by shuffles.
inline constexpr int64_t kMostRowsPerPick = 2;
// A comparison, a mask and a blend.
inline constexpr int kConcatPartCost = 4;
// And this much for every element of a broadcast.
inline constexpr int kMaxBroadcastCost = 2;
// And this much for a value that is larger than all that it is made of, such as a causal mask.
inline constexpr int kMaxOuterCost = 16;
// Bounds the size of a kernel and the depth of the walks below an anchor.
inline constexpr int kMaxInlinedCost = 160;
// Each element of an inlined concat evaluates all its parts.
inline constexpr size_t kMaxInlinedParts = 4;
inline constexpr size_t kMaxInterleavedParts = 32;

// A part this long, beside others this short in all, is what most steps read alone.
inline constexpr int64_t kLeastBulk = 128;
inline constexpr int64_t kWidestMargins = 32;

// What fusion joins.
inline constexpr size_t kMaxMembers = 32;
// How many earlier readers of a buffer each reader tries to join.
inline constexpr int kSiblingsTried = 6;
// Of the smaller sibling's loads. A shared bias or scalar is not worth more runs of memory at once.
inline constexpr double kMinShareSaved = 0.125;
// Beyond these, registers spill and code generation slows down.
inline constexpr int kMaxKernelCost = 320;
inline constexpr size_t kMaxReductionsPerStage = 8;
// Rows that are neighbours in memory must be swept this many at a time, to use whole pages.
inline constexpr double kRowsPerTile = 256;
inline constexpr double kMinIndependentTiles = 8;
// Storing the result of so many elements costs next to nothing. A symbolic size is taken to reach
// it.
inline constexpr double kLongReduction = 256;
// The running values of a column reduction are touched by every row.
inline constexpr double kMaxColumns = 1 << 16;
// A join may raise the estimated cycles by this factor, since a later one may make up for it.
inline constexpr double kMostSlowdown = 1.2;
// A join is also weighed with each guessed symbol at the first, and the product of the others
// larger by the second. It may lose what it gains at the guess, but no more than the third. Set by
// the row and column sums of narrow and of wide tables.
inline constexpr int64_t kSmallSize = 6;
inline constexpr double kGrowthOfOthers = 400;
inline constexpr double kMostRiskedSlowdown = 1.5;
// For one core: to start a kernel, and to move a byte through memory or the caches.
inline constexpr double kCallCycles = 500;
inline constexpr double kCyclesPerByte = 0.2;
inline constexpr double kCyclesPerCachedByte = 0.05;
// A kernel that takes longer gains from a second thread.
inline constexpr double kCyclesToShare = 20'000;
// For the total of one column in one chunk of rows.
inline constexpr double kCyclesPerColumnTotal = 6;
// And for each fold of a row beside such totals. Set by the gradient of a logistic regression.
inline constexpr double kFoldLatency = 12;
// The same where the strands are widened first, as a variance's are.
inline constexpr double kWideFoldLatency = 100;
// For fewer kernels that are alike, code with its numbers built in is worth its compile time.
inline constexpr size_t kFewestLookalikes = 8;

// Symbolic sizes.
// Long enough to fill vectors and occupy threads, short enough for two such axes to fit in cache.
inline constexpr int64_t kTypicalSize = 256;
// That is doubled, up to the first, until each fraction of it that is a size reaches the second.
inline constexpr int64_t kMostTypicalSize = 1 << 20;
inline constexpr int64_t kLeastShrunkSize = 16;
// Of an axis along which windows of a symbolic size slide.
inline constexpr int64_t kTypicalSlidSize = 1 << 16;
// Symbolic rows up to the second length may have a variant that is tuned for the first.
inline constexpr int64_t kTypicalShortRow = 12;
inline constexpr int64_t kLongestShortRow = 72;
// The longest short row where that variant is slower: it gathers, or has a column reduction.
inline constexpr int64_t kLongestSlowShortRow = 24;
// A symbolic innermost size has a variant for each value up to the first, in a graph of at most so
// many nodes.
inline constexpr int kLargestTinySize = 8;
inline constexpr int kMostNodesWithTinySizes = 128;
// The rows of symbolic length that share a block, if they may be padded.
inline constexpr int64_t kPaddedBlockRows = 8;

// A strided input that is contiguous along a shorter axis gets a variant only if it is
// column-major.
inline constexpr int64_t kLeastContiguousAxis = 8;
// Nor does a dense one for views, if it is a smaller share of the bytes that a run moves.
inline constexpr double kLeastViewShare = 0.125;
// Along a contiguous axis of the first length or more, a slice may step by up to the second. Tiny
// sizes have variants up to that step too.
inline constexpr int64_t kLeastSteppedAxis = 32;
inline constexpr int64_t kLongestViewStep = 3;
// A float reduction keeps rows of this length apart, or of twice that if they are no multiple of
// kWideSide. Set by sums of all elements.
inline constexpr int64_t kLeastUnjoinedRow = 128;
// As Machine::unrolled_cost.
inline constexpr int kUnrolledCostOfViews = 16;
// They nest in one expression, whose depth is limited.
inline constexpr size_t kMostViewConditions = 32;

// Contractions and strips.
// With fewer terms in a sum, storing it costs more than computing it.
inline constexpr double kMinTerms = 16;
inline constexpr double kMinReuse = 4;
// It fills a vector.
inline constexpr double kWideSide = 16;
// An axis shorter than this gives too little reuse, or fills too few lanes.
inline constexpr double kMinExtent = 4;
// Lanes along a shorter side of a transposition would spend much of their time in its tail.
inline constexpr double kLongTransposedSide = 64;
// From this length on, a result's contiguous axis gets the lanes in a transposition. Set by
// column-major tables of 9 to 1,500 columns.
inline constexpr double kLeastStoredSide = 24;
// A step that transposes its loads has at most so many lanes, or one cache line. The next step's
// lines are prefetched, and a larger one has too many. Set by transposes of 2 to 48 MB.
inline constexpr int kLanesOfSmallStep = 32;
// At most so many strips run one after another within a step that transposes its stores.
inline constexpr int64_t kMostInnerStrips = 16;
// For each lane, where a strip has further axes whole.
inline constexpr double kMostPointsInStrip = 1024;
// Of reduced rows that are transposed in strips.
inline constexpr int64_t kLongestCrossedRow = 32;
// A group this long is moved quickly enough by a step of its own. Set by swaps of two axes.
inline constexpr int64_t kWideGroupBytes = 12;
// A symbolic side of a transposition of groups must be this long. Its last square is masked.
inline constexpr int64_t kLeastSymbolicSquareSide = 32;
// A longer reduction hides the cost of storing its results one by one.
inline constexpr double kMostPointsOfTransposedResult = 32;
// Of a patch outside a product. With two vectors in each, they keep two multiply-add units busy.
inline constexpr int kPatchRows = 4;

// Products.
inline constexpr double kHalfSide = kWideSide / 2;
// Along one axis, to fill a block.
inline constexpr double kEnoughTerms = 64;
// A single product with so many terms gains from patches if its longer side has the second length.
// Set by the covariances of a few columns.
inline constexpr double kManyTerms = 256;
inline constexpr double kLeastSideOfManyTerms = 5;
// So many blocks are added up in the narrow state. It keeps the promised error of a sum.
inline constexpr int64_t kBlocksPerBundle = 16;
// A multiple of any patch's rows, and of the lanes of a copy.
inline constexpr int64_t kBandRows = 48;
inline constexpr int kWidestPanel = 64;
// Each takes a register for its address.
inline constexpr int kMostPatchRows = 8;
// Where a fixed axis and a symbolic one could both be the rows, the symbolic one must look this
// much quicker: it may be a batch of one.
inline constexpr double kSymbolicSideRisk = 1.5;
// A symbolic number of rows has a variant for so few.
inline constexpr int64_t kFewRows = 4;
// And symbolic columns have narrow ones for so few.
inline constexpr int64_t kFewResultsSide = 16;
// Fused products with at most so many terms and columns give each lane a row. That is tuned for the
// second.
inline constexpr int64_t kMostSmallSide = 32;
inline constexpr int64_t kTypicalSmallSide = 6;
// Rows of memory that are this close are read in place.
inline constexpr int64_t kNearRowBytes = 512;
// For more rows, even such a side is worth a copy.
inline constexpr double kMostRowsInPlace = 192;
// Short tiles keep their left side and their totals in the second-level cache, and are shared more
// evenly. Set by minilm, distilbert and resnet50 on large batches.
inline constexpr int64_t kRowsOnCachedWeights = 2 * kBandRows;
inline constexpr int64_t kCachedWeightBytes = 16 << 20;
// More tiles would occupy more threads, but each copies its sides anew.
inline constexpr int64_t kWantedTiles = 16;
// An axis along which a cut costs a copy is halved from this length on.
inline constexpr int64_t kLeastCostlySide = 384;
// A product with at most so many results, in all and for each term, is cut along its terms.
inline constexpr int64_t kMostDeepResults = 1 << 18;
inline constexpr int64_t kDeepResultsPerTerm = 32;
inline constexpr int64_t kMostDeepPartials = 1 << 22;
// A reduction of a product is cut along the columns if it has at most so many rows.
inline constexpr int64_t kMostChunkedRows = 2048;
// Of a strip, where row buffers lie between products.
inline constexpr int64_t kMostBufferedRows = 4 * kBandRows;
inline constexpr int64_t kStripBufferBytes = kLastLevelCacheBytes / 2;
// In cycles for a vector: a copy, one with a transposition, and a store of each lane on its own.
inline constexpr double kCopyCycles = 1.5;
inline constexpr double kTransposingCopyCycles = 4;
inline constexpr double kScatterCycles = 16;
// Computing a side this costly as it is copied beats a trip through memory.
inline constexpr int kMaxPackedCost = 10;
// With more columns of weights, a side is better computed once than for each tile.
inline constexpr double kMostRecopiedColumns = 512;
// A product whose columns and terms both pass the first is too slow to notice a trip through
// memory. But rows as long as the second would take too much of that.
inline constexpr double kMostFusedSide = 256;
inline constexpr double kHugeRow = 1 << 14;
// A product with two sizes this long is large, however short the third is.
inline constexpr double kLongSide = 1024;

// Convolutions.
// From so many on, channels are worth making contiguous.
inline constexpr int64_t kManyChannels = 8;
// Each run of terms ends a bundle.
inline constexpr int64_t kLeastRun = 48;

// Lanes. Times are in cycles, of a core with about three vector instructions a cycle.
inline constexpr double kCyclesPerInstruction = 0.35;
inline constexpr double kUpdateLatency = 4;
inline constexpr double kLoopEntry = 3;
inline constexpr double kLoopStep = 0.5;
inline constexpr double kMaskedStep = 4;
inline constexpr double kGatherPerLane = 1.5;
// For each member of a group, to pick one vector from their shared loads.
inline constexpr double kPickPerMember = 0.5;
inline constexpr double kScalarAccess = 0.5;
// On top of a gather or a scalar access, for an element that has a cache line to itself.
inline constexpr double kLinePerLane = 3;
// For each vector: a load and a store, and more rounds of shuffles the wider it is.
inline constexpr double kTransposePerVector = 1;
inline constexpr double kTransposePerLane = 0.25;
// The factor where groups do not fill their places in a square. Set by reductions of [n, k, 3].
inline constexpr double kTransposeOfRespaced = 1.5;
// For each element and vector of strands that run in turn: a reset, an update and a merge.
inline constexpr double kStrandInTurn = 2;
// For each row of a step that a column's total takes. Set by the gradients of regressions.
inline constexpr double kLaneInTurn = 1.75;
// And on top of that for a masked variance, whose branches the data decide.
inline constexpr double kRecentringLatency = 30;
// The core overlaps loops as short as this with one another, which hides their latency.
inline constexpr double kOverlappedSteps = 16;
inline constexpr int kMaxUnroll = 4;
// A step with at most so many lanes is bound by its loop and by its latency.
inline constexpr int kFewLanes = 4;
// More strands that run in turn lie in scratch.
inline constexpr int kMostStrandsInRegisters = 4;
// An unrolled block may cost so many times Machine::unrolled_cost. Most of a variance's falls away.
inline constexpr int64_t kUnrolledBlockShare = 3;
// Of a window that slides into padding. Set by pools and depthwise convolutions.
inline constexpr int64_t kMostUnrolledPlaces = 7;
// A shorter loop has too few steps away from its padding to be worth a second copy.
inline constexpr int64_t kLeastRegionSteps = 16;
// Blocks run abreast in up to so many vectors, and each takes a few points in a step. A cheaper
// step of several lanes is as fast alone. Set by the sums and variances of 1 to 4 columns.
inline constexpr int64_t kMostBlocksAbreast = 8;
inline constexpr int64_t kVectorsAbreast = 2;
inline constexpr int64_t kPointsAbreast = 4;
inline constexpr int kLeastCostAbreast = 4;
// The share of the registers that running values may take.
inline constexpr double kStateRegisterShare = 0.65;
inline constexpr int kMaxFlatVectors = 5;
// Two flat axes have at most the points of a square with this side.
inline constexpr int64_t kLongestFlatSide = 6;
// Up to this cost, a masked step of two vectors takes no longer than a loop over single ones.
inline constexpr int kCheapStepCost = 8;

// Scratch.
// Memory lies idle while transposed rows are worked on, so they come in small groups.
inline constexpr int kMaxTransposedRows = 16;
inline constexpr int64_t kMaxTransposedBytes = kSecondLevelCacheBytes / 2;
// Of a symbolic length, in a view that would otherwise be copied.
inline constexpr int64_t kLongestTransposedRow = 1024;
// Longer rows are transposed in swaths. Set by sums of the columns of column-major tables.
inline constexpr int64_t kSwathLength = 256;
// They are shorter where each point stands for a long row.
inline constexpr int64_t kLeastSwathLength = 32;
// A larger one gives way to a copy of the input.
inline constexpr int64_t kMostSwathBytes = 4 * kSecondLevelCacheBytes;
// In vector instructions. A store and a load must be clearly cheaper than what they spare.
inline constexpr int kMinKeptCost = 12;
// The row and its kept values share the cache.
inline constexpr int64_t kMaxKeptBytes = kSecondLevelCacheBytes / 4;

// Tiles.
inline constexpr int64_t kMaxTileLanes = 4096;
// Where several stages read it, so that it stays in cache. Set by softmaxes down columns.
inline constexpr int64_t kMostRereadTileLanes = 512;
// The rows that a tile reads side by side, for each part of its state. Set by sum_columns.
inline constexpr int64_t kSheafRowsPerPart = 8;
inline constexpr int64_t kMaxSheafRows = 16;
// The hardware follows runs of the first length. Shorter ones are joined by a tile if they can be.
// A sheaf of them is prefetched, and gets half the rows if it is larger than the second. Set by
// max_interleaved_axes, mean_f16 and sentence_pooling.
inline constexpr double kFollowedRun = 8192;
inline constexpr double kSheafBytes = 16 << 10;
// Rows this short go through each stage so many at a time. Set by layer norms and log-softmaxes.
inline constexpr int64_t kLongestOverlappedRow = 256;
inline constexpr int64_t kOverlappedRows = 4;
// Rows of at most so many vectors are folded together, so many at a time. More parts of a state
// would take long to compile.
inline constexpr int64_t kLongestJointRow = 64;
inline constexpr int kMostJointRows = 16;
inline constexpr int kMostJointParts = 8;
// Memory is read at full speed in runs of this many bytes, and few cache lines are filled in part.
inline constexpr int64_t kLongRun = 2048;
// A transposition writes shorter runs through the caches, unless they are whole lines.
inline constexpr int64_t kShortRaggedRun = 512;

// Chunks and units.
// Enough for a large machine, with some to spare for balance.
inline constexpr int64_t kWantedUnits = 64;
// Below this, tiles are narrowed. Set by a vector times a 768 by 3072 matrix.
inline constexpr int64_t kFewestUnits = 4;
// More rows of several stages go to a thread each.
inline constexpr int64_t kMostSharedRows = 7;
// An outer axis this long is cut rather than an inner one.
inline constexpr double kLongAxis = 16;
// An elementwise row as short as this is not cut into units, so that its loop has constant bounds.
inline constexpr int64_t kMaxWholeRow = 1024;
// Where only chunks occupy the threads, a symbolic size within one is taken to be this many times
// its typical one. A chunk that is too short costs less than idle threads.
inline constexpr double kLongerThanTypical = 16;
inline constexpr int64_t kCyclesPerMerge = 2;
// The columns in a step that clears or merges their states.
inline constexpr int kColumnsPerStep = 8;

// Lines.
// Each scan of a scan costs a long line one more pass.
inline constexpr int kMostNestedScans = 3;
// Of the elements that a scan takes in one step. Changing it changes the bits of results.
inline constexpr int kScannedBytes = 64;
inline constexpr int kMostScannedLanes = 16;
// Lines up to this long share a step with their neighbours.
inline constexpr int kLongestStackedLine = 8;
// The columns of a tile, where lines lie across memory. They are multiples of any step.
inline constexpr int64_t kLeastLineTile = 16;
inline constexpr int64_t kMostLineTile = 1024;
inline constexpr int64_t kSymbolicLineTile = 256;
// The rows of such a tile that a step goes down before its states go back to scratch.
inline constexpr int64_t kLineBlockRows = 8;
// The updates for each element of a scatter's table that make another table worth its merge.
inline constexpr int64_t kUpdatesPerTotal = 4;
inline constexpr int64_t kTotalsPerMerge = 1024;
// The lines of a scatter share a step if they have at most so many updates and groups. They may
// have more groups if they share their indices. Set by the gradients of picked columns.
inline constexpr int64_t kMostStackedUpdates = 32;
inline constexpr int64_t kMostStackedGroups = 7;
inline constexpr int64_t kMostStackedSharedGroups = 16;
// Where more lines share the indices of a scatter that sets, finding the last updates costs little.
inline constexpr int64_t kMostOverwrittenLines = 15;
// Searches that wait for memory together.
inline constexpr int kSearchedLanes = 32;
// A sort of no more rows has memory for each row, and not for each thread.
inline constexpr int64_t kFewSortedRows = 8;

// A result goes past the caches only if its kernel moves so many times Thresholds::uncached_bytes.
// Doing that needlessly costs up to 5 times, and failing to 1.5. Set by casts and bias_gelu.
inline constexpr double kUncachedTraffic = 4.25;

// Prefetching. Distances are in bytes.
// Two rows of every operand, of up to 8 bytes an element, must share the cache.
inline constexpr double kMaxRowElements = kSecondLevelCacheBytes / 32.0;
// A larger tile would leave the caches before it is read. Set by softmaxes down columns.
inline constexpr double kMostPrefetchedTileBytes = 3.0 * kSecondLevelCacheBytes;
// Shared among a leaf's loads. Set by sum_all and batch_norm_stats.
inline constexpr int64_t kDistanceInAll = 16 << 10;
inline constexpr int64_t kLeastDistance = 2048;
// Of short runs, whose gaps may be wide. Set by sums of slices of 5 to 40 columns.
inline constexpr int64_t kMostRunsAhead = 256;
// Set by argmax_channels, which reads many rows side by side.
inline constexpr int64_t kDistanceAcross = 512;
// In rows, where each step reads a little of more rows than the hardware follows.
inline constexpr int64_t kRowsAhead = 16;
// The same, where a few channels lie between the lanes. It is one sheaf.
inline constexpr int64_t kGroupRowsAhead = 4;
// Padding that adds more than this share of an axis is not prefetched through.
inline constexpr double kNarrowPaddingShare = 0.25;
// A gathered row is often short.
inline constexpr int64_t kDistanceGathered = 256;
// How many cache lines ahead look-ups in a large table prefetch. Set by random rows of 1 to 40
// floats.
inline constexpr double kLookedUpLinesAhead = 128;
// They look ahead along the innermost axis of the indices that is so many times that long.
inline constexpr double kLookaheadsInAxis = 8;
// A product prefetches what it reads or writes once, if a band of it or a sheet is no larger.
inline constexpr double kMostPrefetchedBytes = kSecondLevelCacheBytes / 4.0;
// Working out a share takes time, so each block of a panel has one if it is no larger than this.
inline constexpr int64_t kMostLinesPerBlock = 20;
// More prefetches in a row would wait for each other.
inline constexpr int64_t kMostLinesPerPatch = 40;
// Where blocks are stored, and memory is read in runs that may have gaps between them.
inline constexpr int64_t kDistanceOverRuns = 2048;
// A swath prefetches for the innermost loop around it that has more rounds than this, or else along
// each row.
inline constexpr int64_t kFewRoundsOfSwath = 2;
inline constexpr int64_t kDistanceInSwath = 1024;
// So few rows of one swath are all prefetched together.
inline constexpr int64_t kFewRowsOfSwath = 80;
// So few rows take a step or two. The next ones to fetch are those of the loop around them.
inline constexpr int64_t kFewTransposedRows = 128;
// A transposition fetches a whole strip ahead if that is no larger. Set by column-major bytes.
inline constexpr int64_t kMostPrefetchedStripBytes = kSecondLevelCacheBytes / 2;
// For rows without gaps, as they are transposed.
inline constexpr int64_t kDistanceTransposed = 8192;

}  // namespace tuning
}  // namespace smelt

#endif  // SMELT_COMPILER_MACHINE_H_
