#ifndef SMELT_TESTS_SUPPORT_GRAPH_DRAFT_H_
#define SMELT_TESTS_SUPPORT_GRAPH_DRAFT_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/graph_builder.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {

// A random graph in the making, with its inputs. It supplies operands, and refuses nodes that would
// fail at run time, grow too large or leave the family.
class GraphDraft {
 public:
  // Starts with one input.
  GraphDraft(GraphFamily family, Random& random);

  // Keeps what `step` adds only if nothing of it was refused.
  bool Attempt(absl::FunctionRef<void()> step);
  // After a refusal Add gives some other node, so a step need not check.
  NodeId Add(Op op, std::vector<NodeId> operands, Attributes attributes = {});
  void Refuse() { state_.refused = true; }

  NodeId Input(const TensorType& type);
  // An input of valid indices into an axis of this size.
  NodeId Indices(const Shape& shape, const Dim& size);
  // The same, with none that counts from the end.
  NodeId Labels(const Shape& shape, const Dim& size);
  NodeId Number(DType dtype, const Scalar& value);
  NodeId Constant(const TensorType& type);

  // Mostly one of the last nodes, cast if `op` does not take its dtype.
  NodeId Operand(Op op);
  // A node, old or new, that broadcasts to `shape`.
  NodeId Fitting(DType dtype, const Shape& shape);
  // A dtype of the family that `op` takes.
  DType DTypeFor(Op op);
  // A size, or a symbol that an input must then bind.
  Dim NewSize(int64_t most);

  const Graph& graph() const { return state_.builder.graph(); }
  TensorType type(NodeId id) const { return graph()[id].type; }
  int64_t ValueOf(const Dim& dim) const { return state_.symbols.Evaluate(dim).value(); }
  bool smooth() const { return family_ == GraphFamily::kSmooth; }

  // The outputs are the nodes that nothing uses, and some others.
  Example Finish() &&;

 private:
  struct State {
    GraphBuilder builder;
    SymbolValues symbols;
    std::vector<Tensor> inputs;
    bool refused = false;
  };

  Shape FirstShape();
  Dim MaybeSymbolic(int64_t size);
  Tensor Values(const TensorType& type, Layout layout);
  bool IsTooLarge(const Shape& shape) const;
  bool Allows(const Node& node) const;
  bool KeepsRowsApart(const Node& node) const;
  void AddOutput(NodeId id);

  GraphFamily family_;
  Random& random_;
  State state_;
  int symbol_count_ = 0;
  int64_t most_elements_;
};

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_GRAPH_DRAFT_H_
