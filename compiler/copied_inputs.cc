#include "compiler/copied_inputs.h"

#include <algorithm>
#include <utility>

#include "compiler/fusion/homes.h"
#include "compiler/lowering/access_checks.h"
#include "ir/types/hash_tables.h"

namespace smelt {

Kernel CopyKernel(const StrideCase& own, int buffer) {
  const std::vector<Dim> dense = DenseStrides(own.type, Layout::kRowMajor);
  Kernel kernel;
  Site from{own.buffer};
  Site to{buffer};
  for (int axis = 0; axis < own.type.rank(); ++axis) {
    if (own.type.shape[axis] == 1) continue;
    const auto id = static_cast<AxisId>(kernel.extents.size());
    kernel.extents.push_back(own.type.shape[axis]);
    kernel.stages[kRoot].axes.push_back(id);
    from.position = from.position + Affine::OfAxis(id, StrideSymbol(own.input, axis));
    to.position = to.position + Affine::OfAxis(id, dense[axis]);
  }
  const ExprId element = kernel.Add(LoadFrom(from, own.type.dtype));
  kernel.stages[kRoot].stores.push_back({to, element});
  return own.Apply(std::move(kernel));
}

Variant AfterCopy(Variant usual, const Phase& copy, const StrideCase& own, int buffer) {
  const std::vector<Dim> dense = DenseStrides(own.type, Layout::kRowMajor);
  HashMap<Dim, Dim> of_copy = {{BufferBeginSymbol(own.buffer), BufferBeginSymbol(buffer)},
                               {BufferEndSymbol(own.buffer), BufferEndSymbol(buffer)}};
  for (int axis = 0; axis < own.type.rank(); ++axis)
    of_copy[StrideSymbol(own.input, axis)] = dense[axis];
  const auto replacement = [&](absl::string_view name) {
    const auto found = of_copy.find(Dim::Symbol(name));
    return found != of_copy.end() ? found->second : Dim::Symbol(name);
  };
  for (Phase& phase : usual.phases) {
    std::ranges::replace(phase.buffers, own.buffer, buffer);
    for (Dim& size : phase.sizes) size = size.Replace(replacement);
  }
  usual.phases.insert(usual.phases.begin(), copy);
  usual.condition = Min(usual.condition, own.FitsItsMemory());
  for (const Dim& condition : own.conditions) usual.condition = Min(usual.condition, condition);
  usual.schedule = "a copy of the input, then " + usual.schedule;
  return usual;
}

}  // namespace smelt
