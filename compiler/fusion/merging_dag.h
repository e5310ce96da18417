#ifndef SMELT_COMPILER_FUSION_MERGING_DAG_H_
#define SMELT_COMPILER_FUSION_MERGING_DAG_H_

#include <optional>
#include <set>
#include <vector>

namespace smelt {

// A graph without cycles whose vertices can be merged. It keeps a topological order, so a search
// for a cycle looks only between the two vertices concerned (after Pearce and Kelly, 2006).
class MergingDag {
 public:
  explicit MergingDag(int size);

  // `from` must be the lower number.
  void AddEdge(int from, int to);

  // The vertex that `vertex` has become part of.
  int Find(int vertex);

  // False if a path through a third vertex joins the two, or if that would take long to rule out.
  bool CanMerge(int a, int b) const { return Between(a, b).has_value(); }
  // `a` takes `b` in. CanMerge must hold.
  void Merge(int a, int b);

  // The vertices that are left, each after its predecessors.
  std::vector<int> Sorted() const;

 private:
  struct Vertex {
    int merged_into;
    int rank;
    std::set<int> predecessors;
    std::set<int> successors;
  };
  // What lies between two vertices in the order and is tied to one of them.
  struct Neighbourhood {
    std::vector<int> before_later;
    std::vector<int> after_earlier;
  };

  std::optional<Neighbourhood> Between(int a, int b) const;
  std::optional<std::vector<int>> Reach(int from, int to, std::set<int> Vertex::* edges) const;

  std::vector<Vertex> vertices_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_MERGING_DAG_H_
