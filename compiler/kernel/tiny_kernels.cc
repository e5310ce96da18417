#include "compiler/kernel/tiny_kernels.h"

#include <algorithm>
#include <utility>

#include "compiler/machine.h"

namespace smelt {
namespace {

// A size may leave an axis empty, or be one that the graph's guards refuse.
bool HasPoints(Kernel& kernel) {
  bool is_valid = true;
  ForEachAffine(kernel, [&](const Affine& position) {
    is_valid = is_valid && position.offset.valid() &&
               std::ranges::all_of(position.axes, &Dim::valid, &Affine::Term::stride);
  });
  return is_valid && std::ranges::all_of(kernel.extents, [](const Dim& extent) {
           return extent.valid() && extent.constant().value_or(1) > 0;
         });
}

}  // namespace

const Expr* LargestLoad(const Kernel& kernel, const SizeGuess& guess) {
  const auto points = [&](const Expr& expr) {
    const bool counts = expr.kind == Expr::Kind::kLoad && expr.position.loaded.empty();
    return counts ? guess(kernel.PointCount(expr.position)) : 0;
  };
  const auto largest = std::ranges::max_element(kernel.exprs, {}, points);
  return largest != kernel.exprs.end() && points(*largest) > 0 ? &*largest : nullptr;
}

std::optional<Dim> SizeThatMayBeTiny(const Kernel& kernel, const SizeGuess& guess) {
  const Expr* load = LargestLoad(kernel, guess);
  if (load == nullptr) return std::nullopt;
  for (const auto& [axis, stride] : load->position.axes) {
    const Dim& size = kernel.extents[axis];
    if (stride == ByteSize(load->dtype) && guess.MayBeTiny(size) &&
        guess.With(size, 1)(PointsWithin(kernel, kRoot)) >= tuning::kTypicalSize)
      return size;
  }
  return std::nullopt;
}

std::vector<TinyKernel> TinyKernels(const Kernel& kernel, const Dim& size) {
  std::vector<TinyKernel> kernels;
  for (int tiny = 1; tiny <= tuning::kLargestTinySize; ++tiny) {
    Kernel fixed = WithSymbolsReplaced(kernel, [&](absl::string_view name) {
      return name == size.symbol() ? Dim(tiny) : Dim::Symbol(name);
    });
    if (HasPoints(fixed)) kernels.push_back({std::move(fixed), tiny});
  }
  return kernels;
}

}  // namespace smelt
