#include "compiler/schedule/packing.h"

#include <algorithm>

namespace smelt {

bool CanPack(const Kernel& kernel, ExprId load, const PatternBuffers& buffers) {
  const Expr& expr = kernel.exprs[load];
  const Affine& position = expr.position;
  return expr.kind == Expr::Kind::kLoad && buffers.IsConstant(expr.target) &&
         expr.operands.empty() && position.loaded.empty() && position.offset.is_constant() &&
         std::ranges::all_of(position.axes, [&](const Affine::Term& term) {
           return term.stride.is_constant() && kernel.extents[term.variable].is_constant();
         });
}

void PackConstants(Schedule& schedule, PatternBuffers& buffers) {
  Kernel& kernel = schedule.kernel;
  const int width = schedule.Lanes(kRoot);
  for (ExprId id : schedule.strips->packed_loads) {
    Expr& load = kernel.exprs[id];
    // The lanes' axis comes first, and then the others in the order of their loops.
    std::vector<AxisId> axes = {kernel.root().axes.back()};
    for (const Stage& stage : kernel.stages) {
      std::ranges::copy_if(stage.axes, std::back_inserter(axes),
                           [&, lanes = axes.front()](AxisId axis) {
                             return axis != lanes && load.position.Uses(axis);
                           });
    }
    Extents shape;
    Extents strides;
    for (AxisId axis : axes) {
      shape.push_back(*kernel.extents[axis].constant());
      strides.push_back(*load.position.Stride(axis).constant());
    }
    load.target =
        buffers.Add(Packing{load.target, *load.position.offset.constant(), shape, strides, width});

    // A step starts at a multiple of the width, and so at a panel. The lane axis takes back what
    // the first axis adds for the other lanes.
    const std::vector<AxisId> within(axes.begin() + 1, axes.end());
    const Dim length = kernel.PointCount(within);
    load.position =
        (Affine::OfAxis(axes.front(), length) + Affine::OfAxis(schedule.lane_axis, 1 - length) +
         kernel.FlatIndex(within) * width) *
        ByteSize(load.dtype);
  }
}

}  // namespace smelt
