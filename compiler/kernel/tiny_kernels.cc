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

// Axes that were joined are long enough as they are.
bool IsShortAtTinySizes(const Dim& size) {
  const auto tiny = [](absl::string_view) { return tuning::kLargestTinySize; };
  return size.Evaluate(tiny).value_or(INT64_MAX) < tuning::kWideSide;
}

// The only symbol in the size of the axis that is contiguous, reversed or takes short steps. If the
// kernel has an order, the size must be that symbol itself, which the order's rules look for.
std::optional<Dim> InnermostSymbol(const Kernel& kernel, const Affine& position, DType dtype) {
  const bool has_order = std::ranges::any_of(kernel.reductions, &Reduction::DependsOnOrder);
  for (const auto& [axis, stride] : position.axes) {
    const Dim& size = kernel.extents[axis];
    const int64_t step = std::abs(stride.constant().value_or(0)) / ByteSize(dtype);
    if (step >= 1 && step <= tuning::kLongestViewStep && size.Symbols().size() == 1 &&
        (size.symbol() || (!has_order && IsShortAtTinySizes(size))))
      return Dim::Symbol(size.Symbols().front());
  }
  return std::nullopt;
}

bool LeavesMuchWork(const Kernel& kernel, const Dim& size) {
  const Dim points = PointsWithin(kernel, kRoot).Replace([&](absl::string_view name) {
    return name == size.symbol() ? Dim(tuning::kLargestTinySize) : Dim::Symbol(name);
  });
  return points.constant().value_or(INT64_MAX) >= tuning::kLargestTinySize * tuning::kTypicalSize;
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

std::vector<Dim> SizesThatMayBeTiny(const Kernel& kernel, const SizeGuess& guess) {
  const Expr* load = LargestLoad(kernel, guess);
  if (load == nullptr) return {};
  std::vector<Dim> sizes;
  const auto consider = [&](const Affine& position, DType dtype) {
    const std::optional<Dim> size = InnermostSymbol(kernel, position, dtype);
    if (size && guess.MayBeTiny(*size) && LeavesMuchWork(kernel, *size) &&
        std::ranges::count(sizes, *size) == 0)
      sizes.push_back(*size);
  };
  consider(load->position, load->dtype);
  if (kernel.stages.size() == 1 && !kernel.root().stores.empty()) {
    const Store& store = kernel.root().stores.front();
    consider(store.site.position, kernel.exprs[store.value].dtype);
  }
  return sizes;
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
