#ifndef SMELT_COMPILER_KERNEL_EXPR_H_
#define SMELT_COMPILER_KERNEL_EXPR_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/kernel/affine.h"
#include "ir/attributes.h"
#include "ir/op.h"
#include "ir/types/hash_tables.h"

namespace smelt {

// One element's worth of work, as a function of a kernel's axes.
struct Expr {
  enum class Kind : uint8_t {
    kConstant,
    kIndex,         // The value of `position`, as an i64.
    kLoad,          // From buffer `target` at `position`. A false operand gives zero instead.
    kLoadRow,       // The same, from Kernel::row_buffers.
    kElement,       // `op` of the operands.
    kResult,        // Number `result` of those of Kernel::reductions[target].
    kCheckedIndex,  // The first operand as an i64 from 0 below `position.offset`. If it is out of
                    // range, and a third operand is absent or true, failure `target` ends the run.
                    // The second is a kIndex: where the first lies among the indices.
    kBorderIndex,   // Where padding takes an element from: the operand, an i64, brought below
                    // `position.offset` as the attribute `mode` says.
    kIsInterior,    // Whether `position` is from 0 below the attribute `length`.
    kScan,          // The operand, combined by ReduceKind `target` with its values at the earlier
                    // points. `position` is an axis, negated if the last point comes first.
    kSorted,        // Place `position` of the order of row buffer `target`, by a sort's attributes.
                    // It is the index if `result` is 0, and otherwise the element.
    kAfter,         // The first operand. The second is a check that it may not otherwise need.
  };

  Kind kind;
  DType dtype;
  std::vector<ExprId> operands;
  Affine position;
  int target = 0;
  int result = 0;
  ElementOp op = ElementOp::kAdd;
  Attributes attributes;
  // A constant, as memory holds it.
  std::array<std::byte, 16> bits = {};

  static Expr Constant(DType dtype, const Scalar& value);
  static Expr Element(ElementOp op, DType dtype, std::vector<ExprId> operands);
  static Expr Cast(ExprId value, DType dtype);

  bool is_load() const { return kind == Kind::kLoad || kind == Kind::kLoadRow; }
  // What may stand in Affine::loaded.
  bool is_bounded_index() const {
    return kind == Kind::kCheckedIndex || kind == Kind::kBorderIndex;
  }
  // A load with no guard and no loaded index.
  bool is_plain_load() const { return is_load() && operands.empty() && position.loaded.empty(); }

  friend bool operator==(const Expr&, const Expr&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Expr& expr) {
    return H::combine(std::move(state), expr.kind, expr.dtype, expr.operands, expr.position,
                      expr.target, expr.result, expr.op, expr.attributes.Hash(), expr.bits);
  }
};

// The operands, and the loaded indices in the position.
std::vector<ExprId> Dependencies(const Expr& expr);

// Replaces each dependency `e` by `new_ids[e]`.
Affine Renumbered(Affine position, const std::vector<ExprId>& new_ids);
Expr Renumbered(Expr expr, const std::vector<ExprId>& new_ids);

// Roughly the vector instructions that it takes.
int Cost(const Expr& expr);

// Collects expressions, each after its dependencies, and shares equal ones.
class ExprList {
 public:
  ExprId Add(Expr expr);
  ExprId Cast(ExprId value, DType dtype);
  const Expr& operator[](ExprId id) const { return exprs_[id]; }
  std::vector<Expr> Finish() && { return std::move(exprs_); }

 private:
  std::vector<Expr> exprs_;
  HashMap<Expr, ExprId> ids_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_EXPR_H_
