#include "compiler/kernel/expr.h"

namespace smelt {

Expr Expr::Constant(DType dtype, const Scalar& value) {
  Expr constant{Kind::kConstant, dtype};
  StoreScalar(value, dtype, constant.bits.data());
  return constant;
}

Expr Expr::Element(ElementOp op, DType dtype, std::vector<ExprId> operands) {
  return {.kind = Kind::kElement, .dtype = dtype, .operands = std::move(operands), .op = op};
}

Expr Expr::Cast(ExprId value, DType dtype) {
  Expr cast = Element(ElementOp::kCast, dtype, {value});
  cast.attributes.Set(Attr::kDType, dtype);
  return cast;
}

std::vector<ExprId> Dependencies(const Expr& expr) {
  std::vector<ExprId> dependencies = expr.operands;
  for (const Affine::Term& term : expr.position.loaded) dependencies.push_back(term.variable);
  return dependencies;
}

Affine Renumbered(Affine position, const std::vector<ExprId>& new_ids) {
  for (const Affine::Term& term : std::exchange(position.loaded, {})) {
    position = position + Affine{.loaded = {{new_ids[term.variable], term.stride}}};
  }
  return position;
}

Expr Renumbered(Expr expr, const std::vector<ExprId>& new_ids) {
  for (ExprId& operand : expr.operands) operand = new_ids[operand];
  expr.position = Renumbered(std::move(expr.position), new_ids);
  return expr;
}

int Cost(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kConstant:
    case Expr::Kind::kResult:
      // Only the steps at a border compute these.
    case Expr::Kind::kBorderIndex:
    case Expr::Kind::kIsInterior:
    case Expr::Kind::kAfter:
      return 0;
    case Expr::Kind::kIndex:
    case Expr::Kind::kLoad:
    case Expr::Kind::kLoadRow:
      return 1;
    case Expr::Kind::kElement:
      return Info(expr.op).cost;
    case Expr::Kind::kCheckedIndex:
      return 3;
    case Expr::Kind::kScan:
      return Info(ScanKind::kSum).cost;
    case Expr::Kind::kSorted:
      return Info(SortKind::kElements).cost;
  }
  return 0;
}

ExprId ExprList::Cast(ExprId value, DType dtype) {
  return exprs_[value].dtype == dtype ? value : Add(Expr::Cast(value, dtype));
}

ExprId ExprList::Add(Expr expr) {
  const auto [entry, is_new] = ids_.try_emplace(expr, static_cast<ExprId>(exprs_.size()));
  if (is_new) exprs_.push_back(std::move(expr));
  return entry->second;
}

}  // namespace smelt
