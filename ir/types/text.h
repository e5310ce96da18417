#ifndef SMELT_IR_TYPES_TEXT_H_
#define SMELT_IR_TYPES_TEXT_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace smelt {

// A user's text with control characters escaped, so that it cannot drive a terminal.
std::string Printable(absl::string_view text);

// The same in double quotes, with quotes and backslashes escaped too.
std::string Quoted(absl::string_view text);

// Printable text for the inside of a double-quoted Graphviz label.
std::string DotText(absl::string_view text);

// `; did you mean "keep_dims"?` if a known word is close to `word`. Otherwise
// `; expected one of ...` if few words are known, and nothing if many are.
std::string Suggestion(absl::string_view word, absl::Span<const absl::string_view> known);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_TEXT_H_
