#include "frontends/text/words.h"

#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// Each unit is 1000 of the one before.
std::string InUnits(double value, absl::Span<const absl::string_view> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const double size = std::abs(value);
  const int decimals = unit == 0 ? 0 : (size < 99.95 ? 1 : 0) + (size < 9.995 ? 1 : 0);
  return absl::StrFormat("%.*f %s", decimals, value, units[unit]);
}

}  // namespace

std::string TimeText(double microseconds) {
  return InUnits(microseconds * 1e3, {"ns", "us", "ms", "s"});
}

std::string BytesText(double bytes) { return InUnits(bytes, {"B", "kB", "MB", "GB", "TB"}); }

std::string PercentText(double fraction) { return absl::StrCat(std::llround(100 * fraction), "%"); }

std::string CountText(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ShortText(absl::string_view text, size_t most) {
  if (text.size() <= most) return Printable(text);
  text.remove_prefix(text.size() - most);
  while (!text.empty() && (text[0] & 0xC0) == 0x80)
    text.remove_prefix(1);  // Not within a character.
  return "..." + Printable(text);
}

std::string NamesText(absl::Span<const std::string> names, size_t most) {
  if (names.empty()) return "a copy";
  std::vector<std::string> shown;
  for (size_t length = 0; !names.empty(); names.remove_suffix(1)) {
    length += names.back().size() + 2;
    if (length > most && !shown.empty()) break;
    shown.push_back(ShortText(names.back(), most));
  }
  if (!names.empty()) shown.push_back("...");
  return absl::StrJoin(shown.rbegin(), shown.rend(), ", ");
}

}  // namespace smelt
