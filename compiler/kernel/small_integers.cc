#include "compiler/kernel/small_integers.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace smelt {
namespace {

constexpr int64_t kHalfWord = 1 << 16;

struct Bounds {
  double lowest;
  double highest;

  double magnitude() const { return std::max(-lowest, highest); }
};

Bounds BoundsOf(DType dtype) {
  const double count = dtype == DType::kBool ? 2 : std::exp2(8 * ByteSize(dtype));
  return IsSigned(dtype) ? Bounds{-count / 2, (count / 2) - 1} : Bounds{0, count - 1};
}

// It looks only a few operations deep.
Bounds BoundsOf(const ExprList& exprs, ExprId id, int depth = 4) {
  const Expr& expr = exprs[id];
  const Bounds any = BoundsOf(expr.dtype);
  if (expr.kind == Expr::Kind::kConstant) {
    const double value = ToDouble(LoadScalar(expr.dtype, expr.bits.data()));
    return {value, value};
  }
  if (expr.kind != Expr::Kind::kElement || depth == 0) return any;
  const DType from = exprs[expr.operands.front()].dtype;
  if (!IsInteger(from) && from != DType::kBool) return any;
  const Bounds a = BoundsOf(exprs, expr.operands.front(), depth - 1);
  const Bounds b = BoundsOf(exprs, expr.operands.back(), depth - 1);
  Bounds exact = any;
  if (expr.op == ElementOp::kCast) exact = a;
  if (expr.op == ElementOp::kAdd) exact = {a.lowest + b.lowest, a.highest + b.highest};
  if (expr.op == ElementOp::kSub) exact = {a.lowest - b.highest, a.highest - b.lowest};
  return exact.lowest >= any.lowest && exact.highest <= any.highest ? exact : any;
}

ExprId LowHalf(Kernel& kernel, ExprId value) {
  return kernel.Add(Expr::Cast(kernel.Add(Expr::Cast(value, DType::kU16)), DType::kI32));
}

ExprId Paired(Kernel& kernel, ExprId side, AxisId terms) {
  const auto term = [&](int64_t which) {
    return ChangedCopy(kernel, side, [&](ExprId /*id*/, Expr& expr) {
      const Dim stride = expr.position.Stride(terms);
      expr.position = expr.position + Affine::OfAxis(terms, stride) + Affine{stride * which};
    });
  };
  const auto apply = [&](ElementOp op, ExprId a, ExprId b) {
    return kernel.Add(Expr::Element(op, DType::kI32, {a, b}));
  };
  const ExprId low = LowHalf(kernel, term(0));
  const ExprId high = kernel.Add(Expr::Cast(term(1), DType::kI32));
  const ExprId shift = kernel.Add(Expr::Constant(DType::kI32, kHalfWord));
  return apply(ElementOp::kAdd, low, apply(ElementOp::kMul, high, shift));
}

}  // namespace

bool HaveSmallProducts(const ExprList& exprs, ExprId a, ExprId b) {
  if (!IsInteger(exprs[a].dtype) || ByteSize(exprs[a].dtype) < 4) return false;
  const double of_a = BoundsOf(exprs, a).magnitude();
  const double of_b = BoundsOf(exprs, b).magnitude();
  return of_a * of_b < kHalfWord && 2 * std::max(of_a, of_b) < kHalfWord;
}

void PairTerms(Kernel& kernel, const Product& product) {
  const bool is_even = IsMultiple(kernel.extents[product.terms], 2);
  const auto paired = [&](ExprId side) {
    return is_even ? Paired(kernel, side, product.terms) : LowHalf(kernel, side);
  };
  const ExprId left = paired(product.left(kernel));
  product.SetSides(kernel, left, paired(product.right(kernel)));
  if (is_even) kernel.extents[product.terms] = kernel.extents[product.terms] / 2;
  kernel.reductions[kernel.stages[product.sum].reductions.front()].contraction->terms =
      Contraction::Terms::kPairs;
  RemoveUnusedExprs(kernel);
}

bool QuadrupleTerms(Kernel& kernel, Product& product,
                    absl::FunctionRef<bool(ExprId load)> can_pack) {
  const auto bytes_of = [&](ExprId side, DType dtype) -> std::optional<ExprId> {
    const Expr& cast = kernel.exprs[side];
    if (cast.kind != Expr::Kind::kElement || cast.op != ElementOp::kCast) return std::nullopt;
    const Expr& load = kernel.exprs[cast.operands.front()];
    return load.is_plain_load() && load.dtype == dtype ? std::optional(cast.operands.front())
                                                       : std::nullopt;
  };
  const std::optional<ExprId> left = bytes_of(product.left(kernel), DType::kU8);
  const std::optional<ExprId> right = bytes_of(product.right(kernel), DType::kI8);
  if (!left || !right || !IsMultiple(kernel.extents[product.terms], kQuadBytes) ||
      kernel.exprs[*left].position.Stride(product.terms) != 1 ||
      kernel.exprs[*right].position.Stride(product.terms) == 0 || !can_pack(*right))
    return false;

  const auto quads = [&](ExprId id) {
    Expr load = kernel.exprs[id];
    load.dtype = DType::kI32;
    load.position =
        load.position +
        Affine::OfAxis(product.terms, load.position.Stride(product.terms) * (kQuadBytes - 1));
    return kernel.Add(std::move(load));
  };
  product.factor_is_right = true;
  const ExprId unsigned_quads = quads(*left);
  product.SetSides(kernel, unsigned_quads, quads(*right));
  kernel.extents[product.terms] = kernel.extents[product.terms] / kQuadBytes;
  kernel.reductions[kernel.stages[product.sum].reductions.front()].contraction->terms =
      Contraction::Terms::kQuads;
  RemoveUnusedExprs(kernel);
  return true;
}

}  // namespace smelt
