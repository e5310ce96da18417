// Prints docs/ops.md from the op table.

#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/op.h"

namespace smelt {
namespace {

constexpr const char* kIntroduction = R"(# Ops by dtype

`build/tools/op_table > docs/ops.md` writes this page from the op table in `ir/op.cc`.
[The graph format](graph-format.md) says what each op computes.

A dot marks a dtype that the op's data operands may have; for `constant` and `iota`, its result.
Masks and conditions are always `bool`, and indices are of any integer dtype.

)";

std::string OperandCount(const OpInfo& info) {
  if (info.max_operands == info.min_operands) return absl::StrCat(info.min_operands);
  if (info.max_operands > info.min_operands + 1) return absl::StrCat(info.min_operands, "+");
  return absl::StrCat(info.min_operands, "-", info.max_operands);
}

std::vector<std::string> Row(const OpInfo& info) {
  const auto append = [](std::string* out, Attr attr) {
    absl::StrAppend(out, "`", Name(attr), "`");
  };
  std::vector<std::string> cells = {absl::StrCat("`", info.name, "`"), OperandCount(info)};
  for (const DTypeInfo& dtype : kDTypes)
    cells.emplace_back(Accepts(info.op, dtype.dtype) ? "•" : "");
  cells.push_back(absl::StrJoin(info.attributes, " ", append));
  return cells;
}

void Print(const std::vector<std::string>& cells) {
  std::cout << "| " << absl::StrJoin(cells, " | ") << " |\n";
}

void PrintPage() {
  std::vector<std::string> headings = {"op", "operands"};
  for (const DTypeInfo& dtype : kDTypes) headings.emplace_back(dtype.name);
  headings.emplace_back("attributes");

  std::cout << kIntroduction;
  Print(headings);
  Print(std::vector<std::string>(headings.size(), "---"));
  for (const OpInfo& info : OpTable()) {
    if (FindOp(info.name)) Print(Row(info));
  }
}

}  // namespace
}  // namespace smelt

int main() { smelt::PrintPage(); }
