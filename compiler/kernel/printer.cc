#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/kernel/kernel.h"

namespace smelt {
namespace {

std::string Ref(ExprId id) { return absl::StrCat("%", id); }

std::string Head(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::kConstant:
      return ToString(LoadScalar(expr.dtype, expr.bits.data()), expr.dtype);
    case Expr::Kind::kIndex:
      return ToString(expr.position);
    case Expr::Kind::kLoad:
    case Expr::Kind::kLoadRow:
      return ToString(SiteOf(expr));
    case Expr::Kind::kElement:
      return absl::StrCat(Name(expr.op), ToString(expr.attributes));
    case Expr::Kind::kResult:
      return absl::StrCat("result", expr.target,
                          expr.result > 0 ? absl::StrCat(".", expr.result) : "");
    case Expr::Kind::kAfter:
      return "first of";
    case Expr::Kind::kBorderIndex:
      return absl::StrCat("border below ", expr.position.offset.ToString(),
                          ToString(expr.attributes));
    case Expr::Kind::kIsInterior:
      return absl::StrCat("is within", ToString(expr.attributes), ": ", ToString(expr.position));
    case Expr::Kind::kScan:
      return absl::StrCat("running ", ShortName(static_cast<ReduceKind>(expr.target)), " along ",
                          ToString(expr.position));
    case Expr::Kind::kSorted:
      return absl::StrCat(expr.result == 0 ? "argsort" : "sort", " of row", expr.target, " at ",
                          ToString(expr.position));
    case Expr::Kind::kCheckedIndex:
      return absl::StrCat("index below ", expr.position.offset.ToString());
  }
  return "";
}

void PrintStage(const Kernel& kernel, StageId id, const std::string& indent, std::string& text) {
  const Stage& stage = kernel.stages[id];
  std::vector<std::string> axes;
  for (AxisId axis : stage.axes)
    axes.push_back(absl::StrCat("i", axis, " < ", kernel.extents[axis].ToString()));
  absl::StrAppend(&text, indent, axes.empty() ? "once" : "for ", absl::StrJoin(axes, ", "), ":\n");
  const std::string inside = indent + "  ";
  for (StageId child : stage.children) PrintStage(kernel, child, inside, text);
  for (int result : stage.reductions) {
    const Reduction& reduction = kernel.reductions[result];
    absl::StrAppend(&text, inside,
                    reduction.column ? ToString(*reduction.column) : absl::StrCat("result", result),
                    " <- ", ToString(reduction), "\n");
  }
  for (const Store& store : stage.stores) absl::StrAppend(&text, inside, ToString(store), "\n");
}

}  // namespace

std::string ToString(const Site& site) {
  return absl::StrCat(site.in_row_buffer ? "row" : "buffer", site.buffer, "[",
                      ToString(site.position), "]");
}

std::string ToString(const Store& store) {
  return absl::StrCat(ToString(store.site),
                      store.combines ? absl::StrCat(" <- ", Name(*store.combines), " ") : " = ",
                      Ref(store.value));
}

std::string ToString(const Reduction& reduction) {
  return absl::StrCat(
      Name(reduction.kind),
      reduction.attributes.Has(Attr::kK)
          ? " k=" + reduction.attributes.Get<Dim>(Attr::kK).ToString()
          : "",
      reduction.column ? " over rows " : " ", Ref(reduction.value),
      reduction.contraction ? " * " + Ref(reduction.contraction->factor) : "",
      reduction.contraction && reduction.contraction->terms >= Contraction::Terms::kPairs
          ? " in pairs"
          : "",
      reduction.mask ? " where " + Ref(*reduction.mask) : "");
}

std::string ToString(const std::vector<Expr>& exprs) {
  std::string text;
  for (ExprId id = 0; id < std::ssize(exprs); ++id) {
    absl::StrAppend(&text, "  ", Ref(id), ": ", Name(exprs[id].dtype), " = ", Head(exprs[id]));
    for (ExprId operand : exprs[id].operands) absl::StrAppend(&text, " ", Ref(operand));
    text += "\n";
  }
  return text;
}

std::string ToString(const Kernel& kernel) {
  std::string text = ToString(kernel.exprs);
  PrintStage(kernel, kRoot, "  ", text);
  return text;
}

}  // namespace smelt
