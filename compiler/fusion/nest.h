#ifndef SMELT_COMPILER_FUSION_NEST_H_
#define SMELT_COMPILER_FUSION_NEST_H_

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/fusion/homes.h"
#include "compiler/kernel/kernel.h"
#include "ir/graph.h"

namespace smelt {

// The loops that would compute one anchor if nothing were fused. They read other anchors' homes.
struct Nest {
  // Axes of size 1 are left out, except that a reduction always has one to reduce.
  std::vector<Dim> extents;
  std::vector<AxisId> kept;
  std::vector<AxisId> reduced;
  std::vector<Expr> exprs;

  // At each point of the kept axes, the reduction's result or else `value` goes to `site`.
  std::optional<Reduction> reduction;
  ExprId value = 0;
  Site site;
  DType dtype;

  // `value` is combined along the reduced axis, and `site` has a loaded index. With no kind, it
  // overwrites what an earlier nest has put there.
  struct Scatter {
    std::optional<ReduceKind> kind;
  };
  // The reduction is a ranking. Of each of its pairs of results, one goes to memory.
  struct Ranks {
    int result;
    Dim stride;
  };
  // `value` is a load along the reduced axis. `site` also varies along the places of the order.
  struct Sort {
    Expr place;
    AxisId places;
  };
  // How the results come to `site`, if not one for each point of the kept axes.
  std::variant<std::monostate, Scatter, Ranks, Sort> delivery;

  // As in Homes::lookups.
  bool looks_up_shared_table = false;

  // What it computes, for reports.
  std::string name;
  std::vector<NodeId> computed;
  std::vector<std::string> failures;
};

// Each comes after those that it reads.
std::vector<Nest> BuildNests(const Graph& graph, const Homes& homes);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_NEST_H_
