#ifndef SMELT_COMPILER_FUSION_FUSION_H_
#define SMELT_COMPILER_FUSION_FUSION_H_

#include <map>
#include <string>
#include <vector>

#include "compiler/fusing.h"
#include "compiler/fusion/refusals.h"
#include "compiler/interrupter.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"
#include "ir/graph.h"
#include "runtime/plan.h"

namespace smelt {

// A value that passes from one kernel to another through memory.
struct Crossing {
  int buffer;
  std::string name;
  Refusal refusal;
};

struct FusedGraph {
  // The inputs come first and the outputs next. Temporaries have no arena slot yet, and those that
  // fusion made needless are still listed.
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
  // Each comes after its dependencies.
  std::vector<Kernel> kernels;
  std::vector<std::vector<int>> dependencies;
  std::vector<Crossing> crossings;
  // By position in `buffers`, the user's name of the node that each was made for.
  std::map<int, std::string> names;
};

// Turns a graph that has been through RunGraphPasses into as few sweeps over memory as pays.
//
//   m = reduce_max(x, [1]); e = exp(x - m); s = reduce_sum(e, [1]); y = e / s
//
// becomes one kernel: for each row, a stage for m, a stage for s, and a stage that stores y.
// If it is interrupted, the result has no kernels.
FusedGraph Fuse(const Graph& graph, const SizeGuess& guess, Fusing fusing, const Target& target,
                const Interrupter& interrupter = {});

std::string ToString(const FusedGraph& fused);

// The kernels and the buffers between them, for Graphviz.
std::string ToDot(const FusedGraph& fused, const Signature& signature);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_FUSION_H_
