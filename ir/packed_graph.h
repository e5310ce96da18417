#ifndef SMELT_IR_PACKED_GRAPH_H_
#define SMELT_IR_PACKED_GRAPH_H_

#include <map>
#include <vector>

#include "ir/graph.h"
#include "ir/types/panels.h"

namespace smelt {

inline constexpr size_t kMostPackingSteps = 64;

// Where the elements of a constant lie, once they have been reordered.
struct PackedConstant {
  // From the constant to `elements`. Each takes the whole result of the one before.
  std::vector<Panels> steps;
  Tensor elements;
};

// A graph that holds no second copy of the constants that its code has in another order.
class PackedGraph {
 public:
  explicit PackedGraph(Graph graph = {});

  // Lets go of `plain`, if it holds that and the steps make `packed` from all of it.
  void Replace(const Tensor& plain, const std::vector<Panels>& steps, const Tensor& packed);

  // A constant that it has let go of has a stand-in for its value.
  const Graph& graph() const { return graph_; }
  // Null if the value is no stand-in.
  const PackedConstant* Find(const Tensor& value) const;

 private:
  Graph graph_;
  // The constants' nodes, by the address of their elements now.
  std::multimap<const std::byte*, NodeId> holders_;
  // By the address of the stand-in's one element.
  std::map<const std::byte*, PackedConstant> packed_;
};

}  // namespace smelt

#endif  // SMELT_IR_PACKED_GRAPH_H_
