#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

class ScanEdge {
 public:
  explicit ScanEdge(const Edge& edge)
      : x_(Widen(edge.operand())),
        g_(FullAdjoint(edge)),
        axis_(edge.node.attribute<int64_t>(Attr::kAxis)),
        reverse_(edge.node.attribute<bool>(Attr::kReverse)) {}

  NodeRef OfSum() const { return Backwards(ScanKind::kSum, g_); }

  // Dividing a product by an element gives that of the others, up to the first zero.
  NodeRef OfProduct() const {
    const NodeRef is_zero = Apply(kEq, x_, 0);
    const NodeRef zeros = Forwards(ScanKind::kSum, is_zero);
    const NodeRef is_first_zero = Apply(kAnd, is_zero, Apply(kEq, zeros, 1));
    const auto later_terms = [&](NodeRef factors) {
      return Backwards(ScanKind::kSum, g_ * Conjugate(Forwards(ScanKind::kProd, factors)));
    };
    const NodeRef before = later_terms(x_) / Conjugate(Where(Apply(kNot, is_zero), x_, 1));
    const NodeRef at = later_terms(Where(Apply(kNot, is_first_zero), x_, 1));
    return Where(is_first_zero, at, Where(Apply(kEq, zeros, 0), before, 0));
  }

  // As in PyTorch, the latest of equal extremes takes it all.
  NodeRef OfExtreme(ScanKind kind) const {
    const NodeRef is_reached = Apply(kEq, x_, Forwards(kind, x_));
    const NodeRef is_record = Apply(kOr, is_reached, Apply(kIsNan, x_));
    const Dim size = x_.shape()[axis_];
    const NodeRef outside = reverse_ ? Size(x_.maker(), size, DType::kI64)
                                     : Constant(x_.maker(), DType::kI64, int64_t{0});
    const NodeRef holder = Forwards(reverse_ ? ScanKind::kMin : ScanKind::kMax,
                                    Where(is_record, PositionsIn(x_, axis_), outside));
    return Scatter(ScatterKind::kAdd, g_, holder, axis_, size);
  }

  // The sum of g * exp(x - y) over the later results y, in logarithms and so sign by sign.
  NodeRef OfLogSumExp() const {
    const NodeRef y = Forwards(ScanKind::kLogSumExp, x_);
    const auto of_positive = [&](NodeRef g) {
      const NodeRef is_zero = Apply(kOr, Apply(kLe, g, 0), Apply(kEq, y, -kInfinity));
      const NodeRef counts = Apply(kNot, is_zero);
      return Apply(kExp,
                   x_ + Backwards(ScanKind::kLogSumExp,
                                  Where(counts, Apply(kLog, Where(counts, g, 1)) - y, -kInfinity)));
    };
    const NodeRef gains = of_positive(g_);
    return gains - of_positive(-g_);
  }

 private:
  NodeRef Forwards(ScanKind kind, NodeRef x) const { return Scan(kind, x, axis_, reverse_); }
  NodeRef Backwards(ScanKind kind, NodeRef x) const { return Scan(kind, x, axis_, !reverse_); }

  NodeRef x_;
  NodeRef g_;
  int64_t axis_;
  bool reverse_;
};

}  // namespace

NodeRef ThroughScan(const Edge& edge) {
  const ScanEdge scan(edge);
  const auto kind = static_cast<ScanKind>(edge.node.op().member());
  switch (kind) {
    case ScanKind::kSum:
      return scan.OfSum();
    case ScanKind::kProd:
      return scan.OfProduct();
    case ScanKind::kLogSumExp:
      return scan.OfLogSumExp();
    case ScanKind::kMin:
    case ScanKind::kMax:
      break;
  }
  return scan.OfExtreme(kind);
}

}  // namespace smelt::formula
