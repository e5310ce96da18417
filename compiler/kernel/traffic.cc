#include "compiler/kernel/traffic.h"

#include <map>
#include <set>
#include <vector>

namespace smelt {
namespace {

// Adds up the bytes touched in each buffer, but no more than it has.
Dim TotalWithin(const std::map<int, Dim>& touched, absl::Span<const Buffer> buffers) {
  Dim total = 0;
  for (const auto& [buffer, bytes] : touched) {
    const Dim least = Min(bytes, buffers[buffer].bytes);
    total += least.valid() ? least : buffers[buffer].bytes;
  }
  return total;
}

}  // namespace

Dim BytesRead(const Kernel& kernel, absl::Span<const Buffer> buffers) {
  std::map<int, Dim> touched;
  // The axes that each expression varies along, through loaded indices too.
  std::vector<std::set<AxisId>> axes(kernel.exprs.size());
  for (size_t id = 0; id < axes.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    for (const Affine::Term& term : expr.position.axes) axes[id].insert(term.variable);
    for (const ExprId used : Dependencies(expr))
      axes[id].insert(axes[used].begin(), axes[used].end());
    if (expr.kind == Expr::Kind::kResult)
      axes[id].insert(kernel.root().axes.begin(), kernel.root().axes.end());
    if (expr.kind != Expr::Kind::kLoad) continue;
    touched[expr.target] +=
        kernel.PointCount(std::vector(axes[id].begin(), axes[id].end())) * ByteSize(expr.dtype);
  }
  return TotalWithin(touched, buffers);
}

Dim BytesWritten(const Kernel& kernel, absl::Span<const Buffer> buffers) {
  std::map<int, Dim> touched;
  for (const Reduction& reduction : kernel.reductions) {
    if (reduction.column)
      touched[reduction.column->buffer] = buffers[reduction.column->buffer].bytes;
  }
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) {
      if (store.site.in_row_buffer) continue;
      if (store.combines) {
        touched[store.site.buffer] = buffers[store.site.buffer].bytes;
        continue;
      }
      const Dim points =
          store.overwrites() ? PointsWithin(kernel, kRoot) : kernel.PointCount(store.site.position);
      touched[store.site.buffer] += points * ByteSize(kernel.exprs[store.value].dtype);
    }
  }
  return TotalWithin(touched, buffers);
}

}  // namespace smelt
