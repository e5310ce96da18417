// ONNX's operators, each written in graph ops. A file holds one family.

#ifndef SMELT_FRONTENDS_ONNX_OPERATORS_OPERATORS_H_
#define SMELT_FRONTENDS_ONNX_OPERATORS_OPERATORS_H_

#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontends/onnx/call.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {

inline constexpr int64_t kOldestOpset = 7;
inline constexpr int64_t kNewestOpset = 27;

// A node's outputs, the optional ones included.
using Outputs = absl::StatusOr<NodeRefs>;

struct Operator {
  static constexpr int kAnyNumber = std::numeric_limits<int>::max();

  absl::string_view name;
  // Over all its versions.
  int min_inputs;
  int max_inputs;
  Outputs (*import)(Call& call);
};

// Null if it is not supported.
const Operator* FindOperator(absl::string_view name);

std::vector<Operator> ActivationOperators();
std::vector<Operator> ArithmeticOperators();
std::vector<Operator> IndexingOperators();
std::vector<Operator> NormalisationOperators();
std::vector<Operator> ReductionOperators();
std::vector<Operator> ShapeOperators();
std::vector<Operator> SourceOperators();
std::vector<Operator> AttentionOperators();
std::vector<Operator> ConvolutionOperators();
std::vector<Operator> LossOperators();
std::vector<Operator> MachineLearningOperators();
std::vector<Operator> PoolOperators();
std::vector<Operator> QuantisationOperators();
std::vector<Operator> ResizeOperators();
std::vector<Operator> ScatterOperators();

inline Outputs One(NodeRef output) { return NodeRefs{output}; }

// For an operator that means what a graph op does.
template <auto kOp>
Outputs Same(Call& call) {
  return One(call.emitter().Add(kOp, call.inputs()));
}

// For a formula that needs fractions and should round once: halves as f32, and integers as f64.
NodeRef AsFullFloat(NodeRef x);

// f64 does not hold all their values.
inline bool IsLongInteger(DType dtype) { return IsInteger(dtype) && ByteSize(dtype) == 8; }

// smelt works in f32 at least, so only a stash of f64 changes anything.
absl::StatusOr<DType> StashType(Call& call);

// 0, 1, 2 and so on along `axis` of `shape`, with a size of 1 on the other axes.
NodeRef Positions(Emitter& emitter, const Shape& shape, int64_t axis);

// As a matrix, whose rows are the axes before `axis`.
NodeRef Flattened(NodeRef x, int64_t axis);

// The bounds are as in Python.
NodeRef Between(NodeRef x, int64_t axis, const Dim& start, const Dim& stop, int64_t step = 1);
// Unlike a slice, it fails the run if the axis is too short.
NodeRef Exactly(NodeRef x, int64_t axis, const Dim& start, const Dim& length);
// The element at a fixed index, without that axis.
NodeRef Picked(NodeRef x, int64_t axis, int64_t index);

// With `sizes` in the place of the axes from `first` up to `end`.
NodeRef Regrouped(NodeRef x, int64_t first, int64_t end, const Shape& sizes);
// `parameter` with `sizes` from axis 1 of a tensor of this rank.
NodeRef FromChannels(NodeRef parameter, Shape sizes, int rank);

// As ONNX broadcasts in one direction.
NodeRef Spread(Emitter& emitter, NodeRef x, const Shape& shape);

template <typename List>
absl::StatusOr<Tensor> TensorOf(DType dtype, const List& numbers) {
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, {std::ssize(numbers)}));
  for (int i = 0; i < std::ssize(numbers); ++i) tensor.Set(i, numbers[i]);
  return tensor;
}

absl::Status RequireRank(NodeRef x, int least);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_OPERATORS_OPERATORS_H_
