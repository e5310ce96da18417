#include <string>

#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/border.h"

namespace smelt::formula {

NodeRef ThroughPad(const Edge& edge) {
  const Attributes pad = edge.node.node().attributes;
  const Axes& axes = pad.Get<Axes>(Attr::kAxes);
  NodeRef g = FullAdjoint(edge);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& before = pad.Get<Shape>(Attr::kBefore)[i];
    const Dim size = edge.operand().shape()[axes[i]];
    if (BorderOf(pad) == Border::kConstant) {
      g = Slice(g, axes[i], before, size);
      continue;
    }
    const NodeRef sources = g.maker().Add(OpKind::kPad, {PositionsIn(edge.operand(), axes[i])},
                                          {{Attr::kAxes, Axes{axes[i]}},
                                           {Attr::kBefore, Shape{before}},
                                           {Attr::kAfter, Shape{pad.Get<Shape>(Attr::kAfter)[i]}},
                                           {Attr::kMode, pad.Get<std::string>(Attr::kMode)}});
    g = Scatter(ScatterKind::kAdd, g, sources, axes[i], size);
  }
  return g;
}

// An element is at each place of at most one window. So it gathers from those, and sums.
NodeRef ThroughWindow(const Edge& edge) {
  using enum ElementOp;
  const Attributes window = edge.node.node().attributes;
  const Axes& axes = window.Get<Axes>(Attr::kAxes);
  NodeRef g = FullAdjoint(edge);
  NodeMaker& maker = g.maker();
  for (size_t i = axes.size(); i-- > 0;) {
    const int64_t axis = axes[i];
    const int64_t places = g.rank() - 1;
    const NodeRef step = Constant(maker, DType::kI64, window.Get<Axes>(Attr::kSteps)[i]);
    const NodeRef dilation = Constant(maker, DType::kI64, window.Get<Axes>(Attr::kDilations)[i]);
    const NodeRef elements =
        Positions(maker, DType::kI64, g.rank(), axis, edge.operand().shape()[axis]);
    const NodeRef start = elements - (PositionsIn(g, places) * dilation);
    const NodeRef number = start / step;
    const NodeRef is_a_start = Apply(kEq, Apply(kMaximum, number, 0) * step, start);
    const NodeRef exists =
        Apply(kAnd, is_a_start, Apply(kLt, number, Size(maker, g.shape()[axis], DType::kI64)));
    const NodeRef terms = Where(exists, TakeAlongAxis(g, Where(exists, number, 0), axis), 0);
    g = maker.Add(ReduceKind::kSum, {terms}, {{Attr::kAxes, Axes{places}}});
  }
  return g;
}

}  // namespace smelt::formula
