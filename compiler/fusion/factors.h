#ifndef SMELT_COMPILER_FUSION_FACTORS_H_
#define SMELT_COMPILER_FUSION_FACTORS_H_

#include <vector>

#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"
#include "ir/graph.h"

namespace smelt {

// What a CPU does best with the operands of a graph's contractions.
struct Factors {
  // For each node, whether it is the multiply of a large product. That computes each element of its
  // operands about once, as it packs them.
  std::vector<bool> is_packed;
  // Strided inputs that other contractions read many times, as a matrix's rows do a vector. Each is
  // worth a dense copy.
  std::vector<NodeId> reread_inputs;
};

Factors FindFactors(const Graph& graph, const SizeGuess& guess, const Target& target);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_FACTORS_H_
