#include "compiler/fusion/merging_dag.h"

#include <algorithm>
#include <utility>

namespace smelt {
namespace {

// Keeps fusion linear in the size of the graph.
constexpr int kMaxEdgesSearched = 2048;

}  // namespace

MergingDag::MergingDag(int size) {
  for (int vertex = 0; vertex < size; ++vertex) vertices_.push_back({vertex, vertex});
}

void MergingDag::AddEdge(int from, int to) {
  vertices_[from].successors.insert(to);
  vertices_[to].predecessors.insert(from);
}

int MergingDag::Find(int vertex) {
  while (vertices_[vertex].merged_into != vertex) vertex = vertices_[vertex].merged_into;
  return vertex;
}

std::optional<std::vector<int>> MergingDag::Reach(int from, int to,
                                                  std::set<int> Vertex::* edges) const {
  const auto [low, high] = std::minmax(vertices_[from].rank, vertices_[to].rank);
  std::set<int> seen;
  std::vector<int> pending = {from};
  int searched = 0;
  while (!pending.empty()) {
    const int vertex = pending.back();
    pending.pop_back();
    for (int next : vertices_[vertex].*edges) {
      if ((next == to && vertex != from) || ++searched > kMaxEdgesSearched) return std::nullopt;
      const int rank = vertices_[next].rank;
      if (rank > low && rank < high && seen.insert(next).second) pending.push_back(next);
    }
  }
  std::vector<int> reached(seen.begin(), seen.end());
  std::ranges::sort(reached, {}, [&](int vertex) { return vertices_[vertex].rank; });
  return reached;
}

std::optional<MergingDag::Neighbourhood> MergingDag::Between(int a, int b) const {
  if (vertices_[a].rank > vertices_[b].rank) std::swap(a, b);
  std::optional<std::vector<int>> after = Reach(a, b, &Vertex::successors);
  if (!after) return std::nullopt;
  std::optional<std::vector<int>> before = Reach(b, a, &Vertex::predecessors);
  if (!before) return std::nullopt;
  return Neighbourhood{std::move(*before), std::move(*after)};
}

void MergingDag::Merge(int a, int b) {
  auto [order, after] = *Between(a, b);
  order.insert(order.end(), {a, b});
  order.insert(order.end(), after.begin(), after.end());
  std::vector<int> ranks;
  for (int vertex : order) ranks.push_back(vertices_[vertex].rank);
  std::ranges::sort(ranks);
  for (size_t i = 0; i < order.size(); ++i) vertices_[order[i]].rank = ranks[i];

  vertices_[b].merged_into = a;
  for (int from : std::exchange(vertices_[b].predecessors, {})) {
    vertices_[from].successors.erase(b);
    if (from != a) AddEdge(from, a);
  }
  for (int to : std::exchange(vertices_[b].successors, {})) {
    vertices_[to].predecessors.erase(b);
    if (to != a) AddEdge(a, to);
  }
}

std::vector<int> MergingDag::Sorted() const {
  std::vector<int> sorted;
  for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) {
    if (vertices_[vertex].merged_into == vertex) sorted.push_back(vertex);
  }
  std::ranges::sort(sorted, {}, [&](int vertex) { return vertices_[vertex].rank; });
  return sorted;
}

}  // namespace smelt
