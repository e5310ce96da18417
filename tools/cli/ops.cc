// The op reference, from the op table.

#include <algorithm>
#include <ostream>

#include "absl/strings/str_join.h"
#include "frontends/json/node_reader.h"
#include "frontends/text/json_output.h"
#include "frontends/text/table.h"
#include "ir/op.h"
#include "ir/types/text.h"
#include "tools/cli/commands.h"

namespace smelt::cli {
namespace {

constexpr const char* kOpsIntroduction = R"(# Ops by dtype

`smelt ops --markdown` writes this page from the op table, and `smelt ops NAME` describes one op.
[The graph format](graph-format.md) says in full what each computes.

A dot marks a dtype that the op's data operands may have; for `constant` and `iota`, its result.
Masks and conditions are always `bool`, and indices are of any integer dtype.

)";

std::string OperandCount(const OpInfo& info) {
  if (info.max_operands == info.min_operands) return absl::StrCat(info.min_operands);
  if (info.max_operands > info.min_operands + 1) return absl::StrCat(info.min_operands, "+");
  return absl::StrCat(info.min_operands, "-", info.max_operands);
}

std::vector<std::string> DTypesOf(const OpInfo& info) {
  std::vector<std::string> names;
  for (const DTypeInfo& dtype : kDTypes) {
    if (Accepts(info.op, dtype.dtype)) names.emplace_back(dtype.name);
  }
  return names;
}

void PrintMarkdown(const std::vector<OpInfo>& ops, std::ostream& out) {
  const auto print = [&](const std::vector<std::string>& cells) {
    out << "| " << absl::StrJoin(cells, " | ") << " |\n";
  };
  std::vector<std::string> headings = {"op", "operands"};
  for (const DTypeInfo& dtype : kDTypes) headings.emplace_back(dtype.name);
  headings.emplace_back("attributes");
  out << kOpsIntroduction;
  print(headings);
  print(std::vector<std::string>(headings.size(), "---"));
  for (const OpInfo& info : ops) {
    std::vector<std::string> cells = {absl::StrCat("`", info.name, "`"), OperandCount(info)};
    for (const DTypeInfo& dtype : kDTypes)
      cells.emplace_back(Accepts(info.op, dtype.dtype) ? "•" : "");
    cells.push_back(absl::StrJoin(info.attributes, " ", [](std::string* text, Attr attr) {
      absl::StrAppend(text, "`", Name(attr), "`");
    }));
    print(cells);
  }
}

JsonValue OpsJson(const std::vector<OpInfo>& ops) {
  JsonValue json;
  for (const OpInfo& info : ops) {
    JsonValue attributes = JsonValue::object();
    for (const Attr attr : info.attributes)
      attributes[std::string(Name(attr))] = std::string(Summary(attr));
    json[std::string(info.name)] = {{"summary", std::string(info.summary)},
                                    {"operands", OperandCount(info)},
                                    {"dtypes", DTypesOf(info)},
                                    {"attributes", attributes}};
  }
  return json;
}

void PrintOp(const OpInfo& info, Console& console) {
  console.out() << Styled(console.colour(), Style::kHeading, info.name) << "\n"
                << info.summary << "\n\noperands: " << OperandCount(info)
                << "\ndtypes: " << absl::StrJoin(DTypesOf(info), " ") << '\n';
  if (info.attributes.empty()) return;
  Table table = {{"attribute", "meaning"}};
  for (const Attr attr : info.attributes)
    table.rows.push_back({{std::string(Name(attr))}, {std::string(Summary(attr))}});
  const std::vector<absl::string_view> keys = KeysOf(info);
  if (std::ranges::count(keys, "axes_mask") > 0)
    table.rows.push_back(
        {{"axes_mask"}, {"Instead of axes: 1 for each axis to reduce, and 0 for each to keep"}});
  console.out() << '\n';
  console.out() << TableText(table, console.colour());
}

}  // namespace

absl::Status OpsCommand(const Options& options, Console& console) {
  std::vector<OpInfo> ops;
  for (const OpInfo& info : OpTable()) {
    if (FindOp(info.name) && (!options.op || *options.op == info.name)) ops.push_back(info);
  }
  if (ops.empty()) {
    const std::string name = options.op.value_or("");
    return UsageError(absl::StrCat("unknown op ", Quoted(name), Suggestion(name, OpNames())));
  }
  if (options.json) {
    console.out() << JsonText(OpsJson(ops));
  } else if (options.markdown) {
    PrintMarkdown(ops, console.out());
  } else if (options.op) {
    PrintOp(ops.front(), console);
  } else {
    Table table = {{"op", "operands", "result"}};
    for (const OpInfo& info : ops)
      table.rows.push_back(
          {{std::string(info.name)}, {OperandCount(info)}, {std::string(info.summary)}});
    console.out() << TableText(table, console.colour());
  }
  return absl::OkStatus();
}

}  // namespace smelt::cli
