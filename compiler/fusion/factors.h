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
  // For such a multiply, the product's columns if its other side is constant weights, or else 0.
  std::vector<double> weight_columns;
  // For each node, whether such a product takes it as a side, or would but for casts, subtractions
  // and views.
  std::vector<bool> is_near_side;
  // For each node, whether it depends only on constants.
  std::vector<bool> is_fixed;
  // Strided inputs that other contractions read many times, as a matrix's rows do a vector. Each is
  // worth a dense copy.
  std::vector<NodeId> reread_inputs;
};

Factors FindFactors(const Graph& graph, const SizeGuess& guess, const Target& target);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_FACTORS_H_
