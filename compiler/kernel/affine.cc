#include "compiler/kernel/affine.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace smelt {
namespace {

void AddTerm(Affine::Terms& terms, int variable, const Dim& stride) {
  auto site = std::ranges::lower_bound(terms, variable, {}, &Affine::Term::variable);
  if (site == terms.end() || site->variable != variable) site = terms.insert(site, {variable, 0});
  site->stride += stride;
  if (site->stride == 0) terms.erase(site);
}

}  // namespace

Affine Affine::OfAxis(AxisId axis, const Dim& stride) {
  Affine affine;
  AddTerm(affine.axes, axis, stride);
  return affine;
}

Dim Affine::Stride(AxisId axis) const {
  const auto term = std::ranges::find(axes, axis, &Term::variable);
  return term == axes.end() ? Dim(0) : term->stride;
}

Affine Affine::Without(AxisId axis) const {
  Affine rest = *this;
  std::erase_if(rest.axes, [&](const Term& term) { return term.variable == axis; });
  return rest;
}

Affine Affine::Renamed(const std::vector<AxisId>& new_axes) const {
  Affine renamed{offset, {}, loaded};
  for (const Term& term : axes) AddTerm(renamed.axes, new_axes[term.variable], term.stride);
  return renamed;
}

Affine operator+(Affine a, const Affine& b) {
  a.offset += b.offset;
  for (const Affine::Term& term : b.axes) AddTerm(a.axes, term.variable, term.stride);
  for (const Affine::Term& term : b.loaded) AddTerm(a.loaded, term.variable, term.stride);
  return a;
}

Affine operator*(const Affine& a, const Dim& factor) {
  Affine product{a.offset * factor};
  for (const Affine::Term& term : a.axes)
    AddTerm(product.axes, term.variable, term.stride * factor);
  for (const Affine::Term& term : a.loaded)
    AddTerm(product.loaded, term.variable, term.stride * factor);
  return product;
}

std::string ToString(const Affine& affine) {
  std::vector<std::string> parts;
  const auto add = [&](const Affine::Terms& terms, absl::string_view prefix) {
    for (const auto& [variable, stride] : terms) {
      const bool plain = stride.is_constant() || stride.symbol();
      const std::string factor =
          absl::StrCat(plain ? "" : "(", stride.ToString(), plain ? "*" : ")*");
      parts.push_back(absl::StrCat(stride == 1 ? "" : factor, prefix, variable));
    }
  };
  add(affine.axes, "i");
  add(affine.loaded, "%");
  if (parts.empty() || affine.offset != 0) parts.push_back(affine.offset.ToString());
  return absl::StrReplaceAll(absl::StrJoin(parts, " + "), {{"+ -1*", "- "}, {"+ -", "- "}});
}

}  // namespace smelt
