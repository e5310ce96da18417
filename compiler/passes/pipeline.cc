#include "compiler/passes/pipeline.h"

#include <array>
#include <utility>

#include "compiler/passes/fix_symbols.h"
#include "compiler/passes/merge_reductions.h"
#include "compiler/passes/narrow_sorts.h"
#include "compiler/passes/simplify.h"
#include "ir/composites/expand.h"
#include "ir/derivatives/differentiate.h"
#include "ir/derivatives/reduce_grad.h"
#include "ir/types/status.h"
#include "ir/verifier.h"

namespace smelt {
namespace {

struct Pass {
  absl::string_view name;
  absl::StatusOr<Graph> (*run)(const Graph&);
};

// They follow the expansion of composites.
constexpr std::array<Pass, 6> kPasses = {{
    // Before anything is shared: two equal nodes are different variables.
    {"differentiate", Differentiate},
    // Its formulae repeat reductions of the forward pass, which the next pass shares.
    {"lower reduce_grad", LowerReduceGrads},
    {"simplify", Simplify},
    // Only now are a reduction's users known.
    {"merge reductions", MergeReductions},
    {"narrow sorts", NarrowSorts},
    {"simplify again", Simplify},
}};

absl::StatusOr<Graph> Verified(absl::string_view pass, absl::StatusOr<Graph> graph) {
  if (graph.ok()) SMELT_RETURN_IF_ERROR(WithContext(absl::StrCat("after ", pass), Verify(*graph)));
  return graph;
}

}  // namespace

absl::StatusOr<Graph> RunGraphPasses(const Graph& graph, const SymbolValues& fixed_symbols,
                                     CompositeTest kept, const Interrupter& interrupter) {
  SMELT_ASSIGN_OR_RETURN(Graph result, Verified("fix symbols", FixSymbols(graph, fixed_symbols)));
  SMELT_ASSIGN_OR_RETURN(result, Verified("expand composites", ExpandComposites(result, kept)));
  for (const Pass& pass : kPasses) {
    SMELT_RETURN_IF_ERROR(interrupter.Check());
    SMELT_ASSIGN_OR_RETURN(result, Verified(pass.name, pass.run(result)));
  }
  return result;
}

}  // namespace smelt
