#ifndef SMELT_TESTS_SUPPORT_PROGRAM_DRAFT_H_
#define SMELT_TESTS_SUPPORT_PROGRAM_DRAFT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph_builder.h"
#include "ir/rewrite/node_ref.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {

// A program in the making, with its inputs. Whatever would be an error in a graph throws.
class ProgramDraft final : public NodeMaker {
 public:
  ProgramDraft(Random& random, DType dtype)
      : random_(random),
        dtype_(dtype),
        symbolic_share_(random.OneOf({0.0, 0.3, 0.7})),
        constant_share_(random.OneOf({0.1, 0.9})) {}

  NodeRef Add(Op op, const NodeRefs& operands, Attributes attributes = {}) override;
  void Fail(const absl::Status& status) override;
  const Graph& graph() const override { return builder_.graph(); }

  // Of the floats that it computes with.
  DType dtype() const { return dtype_; }

  // Inputs in any layout. Floats lie between -scale and scale, and integers from 0 below it.
  NodeRef Input(const Shape& shape, double scale = 1, std::optional<DType> dtype = std::nullopt);
  // An input or a constant, which may be stored transposed.
  NodeRef Weights(const Shape& shape, double scale, std::optional<DType> dtype = std::nullopt);
  // The inputs and constants behind all weights of that dtype so far.
  const NodeRefs& parameters() const { return parameters_; }

  // One of the round and awkward sizes that people use, from 2 up to `most`.
  Dim UsualSize(int64_t most);
  // That size, or a symbol for it, which an input must then bind.
  Dim MaybeSymbolic(int64_t size);
  int64_t ValueOf(const Dim& dim) const { return symbols_.Evaluate(dim).value(); }

  // It is updated in place if it `replaces` an input that allows that.
  void Output(NodeRef value, std::optional<NodeRef> replaces = std::nullopt);
  Example Finish() &&;

 private:
  Tensor Values(DType dtype, const Shape& shape, Layout layout, double scale);

  Random& random_;
  DType dtype_;
  // Of its sizes, and of its weights.
  double symbolic_share_;
  double constant_share_;
  GraphBuilder builder_;
  SymbolValues symbols_;
  int symbol_count_ = 0;
  std::vector<Tensor> inputs_;
  NodeRefs parameters_;
};

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_PROGRAM_DRAFT_H_
