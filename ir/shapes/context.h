#ifndef SMELT_IR_SHAPES_CONTEXT_H_
#define SMELT_IR_SHAPES_CONTEXT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"
#include "ir/types/status.h"

namespace smelt {

// The node that a shape rule works on, and the checks that rules share.
class ShapeContext {
 public:
  // Messages are made only when they are needed.
  using Message = absl::FunctionRef<std::string()>;

  ShapeContext(const Graph& graph, Node& node, std::vector<Guard>* guards)
      : graph_(graph), node_(node), guards_(guards) {}

  Op op() const { return node_.op; }
  int operand_count() const { return static_cast<int>(node_.operands.size()); }
  const TensorType& operand(int i) const { return graph_[node_.operands[i]].type; }
  Attributes& attributes() { return node_.attributes; }

  // Each of these reads an attribute, and leaves it in its canonical form.
  template <typename T>
  T Default(Attr attr, const T& fallback) {
    if (!attributes().Has(attr)) attributes().Set(attr, fallback);
    return attributes().Get<T>(attr);
  }
  template <typename T>
  absl::StatusOr<T> Required(Attr attr) {
    if (!attributes().Has(attr)) return Missing(attr);
    return attributes().Get<T>(attr);
  }
  absl::StatusOr<int64_t> Axis(int rank, std::optional<int64_t> fallback);
  // In the order given.
  absl::StatusOr<Axes> DistinctAxes(Attr attr, int rank);
  absl::StatusOr<Axes> SortedAxes(int rank);
  absl::StatusOr<double> FiniteNumber(Attr attr, double fallback);
  absl::StatusOr<double> NonNegativeNumber(Attr attr, double fallback);
  absl::Status Element(Attr attr, DType dtype);
  // One of `words`, of which the first is the default.
  absl::StatusOr<std::string> Word(Attr attr, absl::Span<const absl::string_view> words);
  // A size that is `least` or more.
  absl::StatusOr<Dim> SizeFrom(Attr attr, int64_t least);
  // `shape`, with no size below zero.
  absl::StatusOr<Shape> Sizes();

  void RequireAtMost(const Dim& left, const Dim& right, Message message);
  // The same, but two numbers in the wrong order are an error at once.
  absl::Status CheckAtMost(const Dim& left, const Dim& right, Message message);
  // The size that both must have. Two different numbers are an error at once.
  absl::StatusOr<Dim> Unify(const Dim& a, const Dim& b, Message message);

  // The shape that `a` and `b` broadcast to. Messages speak of operands `i` and `j`.
  absl::StatusOr<Shape> Broadcast(const Shape& a, const Shape& b, int i, int j);
  // Checks that operand `i`, which messages call `what`, broadcasts to `target`.
  absl::Status BroadcastsTo(int i, absl::string_view what, const Shape& target);

 private:
  static absl::Status Missing(Attr attr);
  void Require(Guard guard, Message message);

  const Graph& graph_;
  Node& node_;
  std::vector<Guard>* guards_;
};

// Such as "[batch,17]".
std::string ShapeText(const Shape& shape);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_CONTEXT_H_
