#ifndef SMELT_FRONTENDS_TEXT_TABLE_H_
#define SMELT_FRONTENDS_TEXT_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace smelt {

enum class Style : uint8_t { kPlain, kHeading, kGood, kBad };
// Whether text may hold a terminal's escape codes.
enum class Colour : uint8_t { kOff, kOn };

std::string Styled(Colour colour, Style style, absl::string_view text);

struct Cell {
  std::string text;
  Style style = Style::kPlain;
  // What a page sorts it by, if not by its text.
  std::optional<double> value;
  // Lines that a page shows on a click.
  std::vector<std::string> details;
};

// For the terminal and the HTML page alike. Every row has a cell for each heading.
struct Table {
  std::vector<std::string> headings;
  // The first columns hold figures, and are aligned to the right.
  size_t figure_columns = 0;
  std::vector<std::vector<Cell>> rows;
  // They stay at the bottom.
  std::vector<std::vector<Cell>> totals;
  // For each row, the kernel whose links lead to it. It may be empty.
  std::vector<int> kernels;
};

// Only the last column may hold more than ASCII.
std::string TableText(const Table& table, Colour colour);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_TEXT_TABLE_H_
