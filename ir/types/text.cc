#include "ir/types/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace smelt {
namespace {

// Words are compared up to this length, which bounds the quadratic cost of a distance.
constexpr size_t kMaxComparedLength = 64;
// A few milliseconds, and some thousands of names.
constexpr size_t kMostSuggestionWork = 1 << 20;

// The bytes of the printable UTF-8 character that `text` starts with, or 0 if there is none.
size_t PrintableLength(absl::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (absl::ascii_isascii(lead)) return absl::ascii_iscntrl(lead) ? 0 : 1;
  const size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7F >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = (code << 6) | (next & 0x3F);
  }
  // Below these lie overlong forms and, for two bytes, the C1 controls, which terminals obey.
  constexpr std::array<uint32_t, 3> kFirstCode = {0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders_text =
      (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code >= kFirstCode[length - 2] && code <= 0x10FFFF && !surrogate && !reorders_text ? length
                                                                                            : 0;
}

// Insertions, deletions, replacements and swaps of neighbours.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, previous[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string Comparable(absl::string_view word) {
  return absl::AsciiStrToLower(word.substr(0, kMaxComparedLength));
}

}  // namespace

std::string Printable(absl::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    const absl::string_view character = text.substr(0, std::max<size_t>(length, 1));
    absl::StrAppend(&result, length > 0 ? std::string(character) : absl::CHexEscape(character));
    text.remove_prefix(character.size());
  }
  return result;
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("\"", Printable(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}})),
                      "\"");
}

std::string DotText(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string Suggestion(absl::string_view word, absl::Span<const absl::string_view> known) {
  if (known.empty()) return "";
  const std::string typed = Comparable(word);
  absl::string_view nearest;
  size_t least = std::numeric_limits<size_t>::max();
  size_t work = 0;
  for (const absl::string_view candidate : known) {
    const std::string name = Comparable(candidate);
    work += (typed.size() + 4) * (name.size() + 4);
    if (work > kMostSuggestionWork) break;
    size_t cost = 2 * EditDistance(typed, name);
    // "sum" is nearer to "reduce_sum" than to "sub", though not by the count of edits. And
    // "conv" is nearer to "convolution" than to "conj".
    if (absl::EndsWith(name, absl::StrCat("_", typed))) cost = 1;
    if (typed.size() >= 4 && name != typed && absl::StartsWith(name, typed)) cost = 1;
    const size_t longer = std::max(typed.size(), name.size());
    const size_t most_edits =
        std::min(longer - std::min<size_t>(longer, 1), std::max<size_t>(1, longer / 3));
    if (cost < least && cost <= 2 * most_edits) {
      least = cost;
      nearest = candidate;
    }
  }
  if (!nearest.empty()) return absl::StrCat("; did you mean ", Quoted(nearest), "?");
  constexpr size_t kMostListed = 8;
  if (known.size() > kMostListed) return "";
  std::string list;
  for (const absl::string_view name : known)
    absl::StrAppend(&list, list.empty() ? "" : ", ", Quoted(name.substr(0, kMaxComparedLength)));
  return absl::StrCat("; expected ", known.size() > 1 ? "one of " : "", list);
}

}  // namespace smelt
