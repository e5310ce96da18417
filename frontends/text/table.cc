#include "frontends/text/table.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace smelt {

std::string Styled(Colour colour, Style style, absl::string_view text) {
  constexpr std::array<absl::string_view, 4> kCodes = {"", "1", "32", "31"};
  if (colour == Colour::kOff || style == Style::kPlain) return std::string(text);
  return absl::StrCat("\x1b[", kCodes[static_cast<int>(style)], "m", text, "\x1b[0m");
}

std::string TableText(const Table& table, Colour colour) {
  std::vector<std::vector<Cell>> rows(1);
  for (const std::string& heading : table.headings) rows[0].push_back({heading, Style::kHeading});
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  rows.insert(rows.end(), table.totals.begin(), table.totals.end());
  std::vector<size_t> widths(table.headings.size());
  for (const std::vector<Cell>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].text.size());
  }
  std::string lines;
  for (const std::vector<Cell>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].text.size(), ' ');
      const std::string text = Styled(colour, row[i].style, row[i].text);
      absl::StrAppend(&line, i < table.figure_columns ? padding + text : text + padding, "  ");
    }
    absl::StrAppend(&lines, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return lines;
}

}  // namespace smelt
