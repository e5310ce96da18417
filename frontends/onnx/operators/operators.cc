#include "frontends/onnx/operators/operators.h"

#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {

const Operator* FindOperator(absl::string_view name) {
  static const auto* const table = [] {
    HashMap<absl::string_view, Operator> rows;
    for (const auto family :
         {ActivationOperators, ArithmeticOperators, IndexingOperators, NormalisationOperators,
          ReductionOperators, ShapeOperators, SourceOperators}) {
      for (const Operator& row : family()) rows.emplace(row.name, row);
    }
    return new auto(std::move(rows));
  }();
  const auto found = table->find(name);
  return found == table->end() ? nullptr : &found->second;
}

NodeRef AsFullFloat(NodeRef x) {
  return IsInteger(x.dtype()) ? formula::CastTo(x, DType::kF64) : formula::Widen(x);
}

absl::StatusOr<DType> StashType(Call& call) {
  return DTypeOf(call.Integer("stash_type", onnx::TensorProto::FLOAT));
}

NodeRef Positions(Emitter& emitter, const Shape& shape, int64_t axis) {
  Shape thin(shape.size(), 1);
  thin[axis] = shape[axis];
  return emitter.Add(OpKind::kIota, {}, {{Attr::kShape, thin}, {Attr::kAxis, axis}});
}

NodeRef Flattened(NodeRef x, int64_t axis) {
  const auto count = [&](int64_t first, int64_t end) {
    return ElementCount(SizesOf(x.shape(), AxisRange(first, end)));
  };
  return formula::Reshape(x, {count(0, axis), count(axis, x.rank())});
}

absl::Status RequireRank(NodeRef x, int least) {
  if (x.rank() >= least) return absl::OkStatus();
  return UserError("expected at least ", least, least == 1 ? " axis" : " axes", "; found ",
                   ToString(x.node().type));
}

}  // namespace smelt::onnx_import
