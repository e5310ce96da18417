#include "compiler/fusion/share_reductions.h"

#include <algorithm>
#include <vector>

namespace smelt {
namespace {

bool IsBestElementOf(const Reduction& extreme, const Reduction& picker) {
  const bool goes_same_way =
      (extreme.kind == ReduceKind::kMax && picker.kind == ReduceKind::kArgMax) ||
      (extreme.kind == ReduceKind::kMin && picker.kind == ReduceKind::kArgMin);
  return goes_same_way && !extreme.column && !picker.attributes.Has(Attr::kK) &&
         extreme.value == picker.value && extreme.mask == picker.mask;
}

void Replace(Kernel& kernel, int dropped, int by, int later_by) {
  for (Expr& expr : kernel.exprs) {
    if (expr.kind != Expr::Kind::kResult) continue;
    if (expr.target == dropped) {
      expr.target = by;
      expr.result += later_by;
    }
    if (expr.target > dropped) --expr.target;
  }
  for (Stage& stage : kernel.stages) {
    std::erase(stage.reductions, dropped);
    for (int& id : stage.reductions) id -= id > dropped ? 1 : 0;
  }
  kernel.reductions.erase(kernel.reductions.begin() + dropped);
}

}  // namespace

void ShareReductions(Kernel& kernel) {
  for (const Stage& stage : kernel.stages) {
    for (size_t position = stage.reductions.size(); position-- > 0;) {
      const int extreme = stage.reductions[position];
      const auto picker = std::ranges::find_if(stage.reductions, [&](int other) {
        return IsBestElementOf(kernel.reductions[extreme], kernel.reductions[other]);
      });
      const auto twin = std::ranges::find_if(stage.reductions, [&](int other) {
        return kernel.reductions[other] == kernel.reductions[extreme];
      });
      if (picker != stage.reductions.end()) {
        Replace(kernel, extreme, *picker, kBestElement);
      } else if (*twin != extreme && kernel.reductions[extreme].attributes.Has(Attr::kK)) {
        Replace(kernel, extreme, *twin, 0);
      }
    }
  }
}

}  // namespace smelt
