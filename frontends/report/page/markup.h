// What the page and its pictures share.

#ifndef SMELT_FRONTENDS_REPORT_PAGE_MARKUP_H_
#define SMELT_FRONTENDS_REPORT_PAGE_MARKUP_H_

#include <array>
#include <cstddef>
#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"

namespace smelt::report {

// Printable text, for HTML or SVG.
inline std::string Escaped(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// A kernel has one colour throughout. These are Okabe and Ito's, which colour-blind readers can
// tell apart.
inline absl::string_view KernelColour(size_t kernel) {
  constexpr auto kColours = std::to_array<absl::string_view>(
      {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"});
  return kColours[kernel % kColours.size()];
}

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PAGE_MARKUP_H_
