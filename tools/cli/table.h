#ifndef SMELT_TOOLS_CLI_TABLE_H_
#define SMELT_TOOLS_CLI_TABLE_H_

#include <string>
#include <vector>

#include "tools/cli/console.h"

namespace smelt::cli {

struct Cell {
  std::string text;
  Style style = Style::kPlain;
};

// For the terminal and the HTML page alike. Every row has a cell for each heading.
struct Table {
  std::vector<std::string> headings;
  // The first columns hold figures, and are aligned to the right.
  size_t figure_columns = 0;
  std::vector<std::vector<Cell>> rows;
};

// Only the last column may hold more than ASCII.
void Print(const Table& table, Console& console);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_TABLE_H_
