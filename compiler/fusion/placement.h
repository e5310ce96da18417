#ifndef SMELT_COMPILER_FUSION_PLACEMENT_H_
#define SMELT_COMPILER_FUSION_PLACEMENT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/fusion/cone.h"
#include "compiler/fusion/factors.h"
#include "compiler/fusion/homes.h"

namespace smelt {

// A graph with the homes that have been chosen so far: what the rules for anchors work on.
struct Placement {
  Placement(const Graph& graph, const SizeGuess& guess, const Target& target);

  const Graph& graph;
  const SizeGuess& guess;
  const Target& target;
  const Factors factors;
  const std::vector<int> users;

  Homes homes;
  std::vector<Cone> cones;

  // Gives its position. It has room for the node's elements.
  int AddBuffer(Buffer::Kind kind, int index, NodeId id);
  void Settle(NodeId id, int buffer, Layout layout = Layout::kRowMajor);
  // In a row-major temporary, unless it has a home.
  void Anchor(NodeId id);
  // In a temporary with these strides, unless it lies so.
  void Rehouse(NodeId id, std::vector<Dim> strides);
  // All its users then read a row-major copy.
  void CopyInput(NodeId id);
  // From the cones of its operands.
  void RenewCone(NodeId id);

  bool LiesAs(NodeId id, const std::vector<Dim>& strides) const;
  std::optional<int64_t> KnownContiguousAxis(NodeId id) const;
  // Any other value is taken to be row-major.
  int64_t ContiguousAxis(NodeId id) const;
  // A gather along the contiguous axis loads each lane on its own.
  bool GathersLanes(const Node& node) const;
  // A smaller value stays in cache, whatever order it is read in.
  bool IsLargeOnCpu(NodeId id) const;
  bool IsScalarWork(NodeId id) const;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_PLACEMENT_H_
