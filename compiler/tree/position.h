// What the verifier knows at a node, from the nodes around it.

#ifndef SMELT_COMPILER_TREE_POSITION_H_
#define SMELT_COMPILER_TREE_POSITION_H_

#include <optional>
#include <set>
#include <vector>

#include "compiler/tree/tree.h"

namespace smelt::tree {

struct Position {
  struct Axis {
    // The lengths of the pieces that its stretch was cut into.
    std::vector<Dim> cuts;
    // Once a loop gives it an index: the points in a step.
    std::optional<int> width;
    // Whether its lanes may run past its end.
    bool overruns = false;
    // An axis that tells its points apart as well as it does itself.
    std::optional<AxisId> stand_in;
  };
  // A loop around the node that runs it more than once.
  struct Repetition {
    AxisId axis;
    int depth;
    StageId stage = kRoot;
    // If it is over a Piece: how many there are.
    std::optional<Dim> pieces;
  };
  // A piece or a step around the node. It starts at `scale` times the index of `origin`, if any.
  struct Stretch {
    AxisId axis;
    Dim length;
    std::optional<AxisId> origin;
    Dim scale = 1;
    // Whether the origin numbers the pieces, and so stays below its extent.
    bool is_counted = false;
  };

  std::vector<Axis> axes;
  std::vector<Repetition> repetitions;
  std::vector<Stretch> stretches;
  std::vector<Affine> guards;
  int depth = 0;
  int lanes = 1;
  bool is_masked = false;
  // The Unrolled around it that may meet a point again, by its number.
  std::optional<AxisId> repeating;
  // How many the lane axis numbers.
  int numbered_lanes = 0;
  std::set<int> results;
  std::set<int> row_buffers;

  bool Binds(const Affine& affine) const;
};

struct Span {
  Dim lowest;
  Dim highest;
};

// The values that `affine` takes: in all lanes, or else in the first of each step. Nothing if it
// loads an index. Each stride must be a number times some extents, as those of transformations are,
// for the sign of an extent's formula cannot always be shown.
enum class Over : uint8_t { kAllLanes, kFirstLanes };
std::optional<Span> SpanOf(const Schedule& schedule, const Position& at, Affine affine, Over over);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_POSITION_H_
