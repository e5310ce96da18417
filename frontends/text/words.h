// Figures and names as people read them.

#ifndef SMELT_FRONTENDS_TEXT_WORDS_H_
#define SMELT_FRONTENDS_TEXT_WORDS_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace smelt {

// Three digits and a unit, such as "12.5 us" and "3.15 MB". A kB is 1000 bytes.
std::string TimeText(double microseconds);
std::string BytesText(double bytes);
// "37%" for 0.37.
std::string PercentText(double fraction);
// "1 thread", "2 threads".
std::string CountText(int64_t count, absl::string_view noun);

// Printable. Of over `most` bytes it keeps the end, which is where long paths differ.
std::string ShortText(absl::string_view text, size_t most);
// "a, b, c". Where that is longer than about `most`, the last ones stay: "..., b, c".
std::string NamesText(absl::Span<const std::string> names,
                      size_t most = std::numeric_limits<size_t>::max());

}  // namespace smelt

#endif  // SMELT_FRONTENDS_TEXT_WORDS_H_
