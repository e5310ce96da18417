// A schedule for a CPU: a tree of loops, buffers, copies, accumulations and guards.
//
// At each node, each axis has a *stretch*: the part of it that is still to be swept. At the top
// that is the whole axis. Pieces, Piece and Grid narrow a stretch, and Steps sweeps it.

#ifndef SMELT_COMPILER_TREE_TREE_H_
#define SMELT_COMPILER_TREE_TREE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "compiler/kernel/kernel.h"

namespace smelt::tree {

// What the pieces of an axis are for. It changes no node's meaning.
enum class Cut : uint8_t {
  kBlock,
  kTile,
  kRound,
  kChunk,
  kStrip,
  kBundle,
  kBand,
  kPatch,
  kPanel,
  kSwath,
  kSheaf
};

// What becomes of the points that are too few for a step, at the end of an axis.
enum class Tail : uint8_t {
  kExact,    // One narrower step if the extent is static, or else as the next.
  kMasked,   // Masked steps of Steps::tail_width.
  kOverrun,  // A whole step. The axis has no index there, so only padded buffers can be touched.
  kAlone,    // There is no other step. The schedule's conditions must keep the axis that short.
};

// Sweeps a stretch, with `width` points across the lanes in each step.
struct Steps {
  AxisId axis;
  int width = 1;
  int tail_width = 1;
  // Whether Schedule::lane_axis numbers all the lanes from here on.
  bool numbers_lanes = false;
  Tail tail = Tail::kExact;
  // If present, it stands for the first lane's index.
  std::optional<AxisId> start;
  // Whether single points need no loop where the length of their stretch is known.
  bool unrolls = false;
};

// Repeats its body, without a loop, for each of the `count` points of a stretch. `number` counts
// them. If the axis ends sooner, its last point stands in for the others.
struct Unrolled {
  AxisId axis;
  int count;
  AxisId number;
};

// Whole blocks that run at once, each in lanes of its own. Their totals still take them in order.
struct Abreast {
  int blocks = 1;
  // The points of each that one step holds. They update its state one after another.
  int points = 1;
};

// Runs its body for each piece of a stretch, in order.
struct Pieces {
  Cut cut;
  AxisId axis;
  Dim length;
  // If present, it stands for the first index of the piece.
  std::optional<AxisId> start;
  // Whether a shorter last piece has code of its own, so that the others have a known length.
  bool peels_tail = false;
  // If present, it counts the pieces of the stretch.
  std::optional<AxisId> number;
  Abreast abreast;
};

// Narrows a whole axis to the piece that the axis `number` counts.
struct Piece {
  Cut cut;
  AxisId axis;
  Dim length;
  AxisId number;
};

// Sweeps the stretch of `axis`, whose points stand for those of the `outer` axes times the pieces
// of `inner`. The body runs once for as many neighbouring pieces as the stretch holds.
struct Grid {
  AxisId axis;
  std::vector<AxisId> outer;
  AxisId inner;
  int64_t piece;
};

// Runs its body if the condition is positive. That must not vary across lanes.
struct Guard {
  Affine condition;
};

// Runs its body if a test finds its condition true. The body must change no result otherwise.
struct IfAny {
  // It sweeps the stretches of two axes.
  struct Test {
    ExprId condition;
    AxisId outer;
    Steps inner;
  };
  std::vector<Test> tests;
};

// One of Kernel::row_buffers, alive to the end of the body that this stands in.
struct Scratch {
  int row_buffer;
};

// The running states of some reductions of one stage.
struct Accumulator {
  // A block's strands are merged at the level kFold. There a reduction has its narrow state if that
  // can be merged, and else its wide one.
  enum class Level : uint8_t { kBlock, kFold, kTotal };
  enum class Place : uint8_t {
    kRegisters,        // An array of them takes indices that Unrolled makes constant.
    kScratchBySteps,   // The states of a step's lanes lie together, masked or not.
    kScratchByPoints,  // The strands of each point do. Only Finish reads several points at once.
    kScratch,
    kPartials,  // It outlives its phase, and so needs no Accumulate.
  };

  StageId stage;
  std::vector<int> reductions;
  Level level;
  // The states for each lane of the point where it is declared or read.
  int strands = 1;
  Place place = Place::kRegisters;
  // The states in an array. It takes memory only if `condition` is positive.
  Dim length;
  Dim condition = 1;
  // Unused states behind the last. The last step of a row runs on into them, since the next row's
  // load would have to wait for a masked store.
  int padding = 0;

  // Whether a slot's index is that of the first of a step's states, which lie together.
  bool lies_by_steps() const {
    return place == Place::kScratchBySteps || place == Place::kScratchByPoints;
  }
};

// Declares an accumulator for its body. In registers it starts empty; an array needs Clear or Move.
struct Accumulate {
  int accumulator;
};

// An accumulator's states for the present lanes. Only an array has an index.
struct Slot {
  int accumulator;
  Affine index;
};

struct Clear {
  Slot slot;
};

// Feeds the elements at the present point to the slot, in the order of the lanes.
struct Update {
  Slot slot;
};

// `from` is widened to the level of `into`, and folded by halves to its strands.
struct Merge {
  Slot into;
  Slot from;
};

// The same, in place of what `into` held.
struct Move {
  Slot into;
  Slot from;
};

// Folds the slot, and makes the results of its reductions known at the present point.
struct Finish {
  Slot slot;
};

// A store goes past the caches if the condition is positive, but only in whole cache lines. Memory
// must read a line before it can take a part of one, which is slower than a plain store.
struct Uncached {
  Dim condition;
  // If this is positive, a step that starts within a line shares it with the step before.
  Dim joins_steps;
};

// One of the stores of the node's stage.
struct Write {
  int store;
  std::optional<Uncached> uncached;
};

// Stores a value in a row buffer that the schedule has added.
struct Fill {
  Site site;
  ExprId value;
};

// Stores results of a column reduction, which `axis` numbers.
struct WriteColumn {
  int reduction;
  AxisId axis;
};

// A copy between memory, where the lanes along `across` lie far apart and `axis` is contiguous, and
// a row buffer, where the lanes are contiguous. It takes the stretch of `axis`.
struct Transposition {
  Site in_memory;
  Site in_scratch;
  AxisId across;
  AxisId axis;
  DType dtype;
  bool is_store;
  // The bytes that it prefetches ahead, if any: in each row, or in all as one run of memory.
  Dim distance;
  bool is_dense = false;
  // Otherwise the stretch must be whole squares, or end with the axis.
  bool ends_anywhere = false;
  // A flat axis just inside `across`. Its points move together, as a pixel's channels do.
  std::optional<AxisId> flat;
  // The elements at each index of `axis`: the points of short axes that lie whole within it. They
  // lie evenly apart on both sides, and so lengthen the rows.
  int64_t elements_per_index = 1;
};

// A transposition works on squares of up to this side, and so runs past the end of a row.
inline constexpr int kWidestSquare = 16;

// A sheaf is read column by column, while the next is fetched in the order of memory.
struct NextSheaf {
  // It applies if this is positive.
  Dim condition;
  AxisId columns;
  AxisId rows;
  Dim row_count;
};

// Asks for the cache lines that an access will need.
struct Prefetch {
  int buffer;
  Affine position;
  // With the gap behind it, if that is short.
  int element_bytes;
  Dim distance;
  // The bytes by which a run finds that gap wider. If there are any, it asks for twice as much.
  Dim further_gap;
  // If the load goes in runs: where it is in its run, their length, and the bytes between two.
  Affine within_run;
  Dim run;
  Dim gap;

  std::optional<NextSheaf> next_sheaf;
  // If it is for a store: that needs no lines while it goes past the caches.
  std::optional<Uncached> unless;
};

// Asks for one share of some rows of memory, so that the loops around it ask for them all, a few
// cache lines at a time.
struct PrefetchShare {
  int buffer;
  Affine corner;
  Dim row_stride;
  int64_t rows;
  // A share is so many lines in each of so many rows, and a row has so many shares.
  int64_t lines_in_share;
  int64_t rows_in_share;
  int64_t shares_in_row;
  // The share's number, times `scale`.
  Affine progress;
  int64_t scale;
};

// Reads the indices that come `ahead` points later along `axis`, and asks for what they pick. It
// checks none, since a prefetch may have any address.
struct PrefetchLookups {
  Site index;
  DType index_dtype;
  AxisId axis;
  int64_t ahead;
  // Where the index 0 leads, and the bytes from there to the next.
  Site row;
  Dim row_stride;
  int element_bytes;
  // If present, the axis along which a row is contiguous.
  std::optional<AxisId> along_row;
  // It applies if this is positive.
  Dim condition;
};

// A copy made at compile time: `buffer` holds a constant in panels of `width` points of `axis`.
struct Packed {
  int buffer;
  AxisId axis;
  int width;
};

using Action = std::variant<Steps, Unrolled, Pieces, Piece, Grid, Guard, IfAny, Scratch, Accumulate,
                            Clear, Update, Merge, Move, Finish, Write, Fill, WriteColumn,
                            Transposition, Prefetch, PrefetchShare, PrefetchLookups, Packed>;

// The kernel's expressions have no nodes: each is computed as far out as its operands allow, but
// not outside a Guard or an IfAny. Neighbouring nodes without a body have all theirs
// computed before the first of them runs, so an output may overwrite its input.
struct Node {
  Action action;
  // The stage that it does the work of.
  StageId stage = kRoot;
  std::vector<Node> body;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&action);
  }
  template <typename T>
  T* As() {
    return std::get_if<T>(&action);
  }
};

using Body = std::vector<Node>;

// One function. Threads share the points of `axis`, its units: each call has a stretch of them.
struct Phase {
  AxisId axis;
  Body body;
  // Roughly the CPU cycles of all its units.
  Dim cycles;
  // It runs if this is 1 or more. It is never negative.
  Dim condition = 1;
};

// One way to run a kernel.
struct Schedule {
  // Transformations add axes and row buffers to it, and redirect its loads and stores.
  Kernel kernel;
  // How many of its axes and row buffers it came with.
  int given_axes = 0;
  int given_row_buffers = 0;
  AxisId lane_axis = 0;
  std::vector<Accumulator> accumulators;
  // Each ends before the next starts.
  std::vector<Phase> phases;
  // It applies if all of these are positive.
  std::vector<Dim> conditions;

  // The same as one size.
  Dim condition() const;

  AxisId AddAxis(const Dim& extent);
  int Add(Accumulator accumulator);
};

// As indented text, a line for each node.
std::string ToString(const Schedule& schedule);

// In one line, such as "[n]; [1024] in 32 lanes".
std::string Summary(const Schedule& schedule);

// Checks that each store and reduction meets each of its points once, that steps fit the pieces
// around them, that scratch is large enough, and that nothing is read before it is written.
absl::Status Verify(const Schedule& schedule);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_TREE_H_
