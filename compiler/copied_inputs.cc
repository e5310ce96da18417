#include "compiler/copied_inputs.h"

#include <algorithm>
#include <utility>

#include "compiler/fusion/homes.h"
#include "compiler/lowering/access_checks.h"
#include "ir/types/hash_tables.h"

namespace smelt {
namespace {

void ReadCopy(Variant& usual, const StridedInput& strided, int buffer) {
  const std::vector<Dim> dense = DenseStrides(strided.type, Layout::kRowMajor);
  HashMap<Dim, Dim> of_copy = {{BufferBeginSymbol(strided.buffer), BufferBeginSymbol(buffer)},
                               {BufferEndSymbol(strided.buffer), BufferEndSymbol(buffer)}};
  for (int axis = 0; axis < strided.type.rank(); ++axis)
    of_copy[StrideSymbol(strided.input, axis)] = dense[axis];
  const auto replacement = [&](absl::string_view name) {
    const auto found = of_copy.find(Dim::Symbol(name));
    return found != of_copy.end() ? found->second : Dim::Symbol(name);
  };
  for (Phase& phase : usual.phases) {
    std::ranges::replace(phase.buffers, strided.buffer, buffer);
    for (Dim& size : phase.sizes) size = size.Replace(replacement);
  }
}

}  // namespace

Kernel CopyKernel(const StrideCase& own, const StridedInput& strided, int buffer) {
  const std::vector<Dim> dense = DenseStrides(strided.type, Layout::kRowMajor);
  Kernel kernel;
  Site from{strided.buffer};
  Site to{buffer};
  for (int axis = 0; axis < strided.type.rank(); ++axis) {
    if (strided.type.shape[axis] == 1) continue;
    const auto id = static_cast<AxisId>(kernel.extents.size());
    kernel.extents.push_back(strided.type.shape[axis]);
    kernel.stages[kRoot].axes.push_back(id);
    from.position = from.position + Affine::OfAxis(id, StrideSymbol(strided.input, axis));
    to.position = to.position + Affine::OfAxis(id, dense[axis]);
  }
  const ExprId element = kernel.Add(LoadFrom(from, strided.type.dtype));
  kernel.stages[kRoot].stores.push_back({to, element});
  return own.Apply(std::move(kernel));
}

Variant AfterCopies(Variant usual, const StrideCase& own, absl::Span<const InputCopy> copies) {
  for (size_t i = 0; i < copies.size(); ++i) ReadCopy(usual, own.inputs[i], copies[i].buffer);
  for (const InputCopy& copy : copies) usual.phases.insert(usual.phases.begin(), copy.phase);
  usual.condition = Min(usual.condition, own.FitsItsMemory());
  for (const Dim& condition : own.conditions) usual.condition = Min(usual.condition, condition);
  usual.schedule = "a copy of the input, then " + usual.schedule;
  return usual;
}

}  // namespace smelt
