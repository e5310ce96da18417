#ifndef SMELT_COMPILER_PACKED_GRAPH_H_
#define SMELT_COMPILER_PACKED_GRAPH_H_

#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/tree/pattern_buffers.h"
#include "ir/graph.h"

namespace smelt {

// A graph that holds no second copy of the constants that its code has packed.
class PackedGraph {
 public:
  explicit PackedGraph(Graph graph = {});

  // Lets go of `constant`, if that is one of its own and `packed` has all of it.
  void Replace(const Tensor& constant, const Packing& packing, const Tensor& packed);

  // The graph as it was.
  absl::StatusOr<Graph> Unpacked() const;

 private:
  struct Replaced {
    std::vector<NodeId> nodes;
    Extents shape;
    Packing packing;
    Tensor packed;
  };

  Graph graph_;
  // The constants that it still holds, by their elements.
  std::map<const std::byte*, std::vector<NodeId>> held_;
  std::vector<Replaced> replaced_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_PACKED_GRAPH_H_
