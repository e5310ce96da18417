#include "tools/cli/table.h"

#include <algorithm>
#include <ostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace smelt::cli {

void Print(const Table& table, Console& console) {
  std::vector<Cell> headings;
  std::vector<size_t> widths;
  for (const std::string& heading : table.headings) {
    headings.push_back({heading, Style::kHeading});
    widths.push_back(heading.size());
  }
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].text.size());
  }
  const auto print_row = [&](const std::vector<Cell>& row) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].text.size(), ' ');
      const std::string text = console.Styled(row[i].style, row[i].text);
      absl::StrAppend(&line, i < table.figure_columns ? padding + text : text + padding, "  ");
    }
    console.out() << absl::StripTrailingAsciiWhitespace(line) << '\n';
  };
  print_row(headings);
  std::ranges::for_each(table.rows, print_row);
}

}  // namespace smelt::cli
