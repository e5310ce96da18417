#include "frontends/report/page/parts.h"

#include <array>

#include "absl/strings/str_format.h"
#include "frontends/report/page/markup.h"

namespace smelt::report {
namespace {

std::string CellHtml(const Cell& cell, bool is_figure) {
  constexpr std::array<absl::string_view, 4> kStyles = {"", " heading", " good", " bad"};
  std::string html = absl::StrFormat(R"(<td class="%s%s")", is_figure ? "figure" : "word",
                                     kStyles[static_cast<int>(cell.style)]);
  if (cell.value) absl::StrAppend(&html, " data-value=\"", *cell.value, "\"");
  if (cell.details.empty()) return absl::StrCat(html, ">", Escaped(cell.text));
  absl::StrAppend(&html, R"( style="text-align: left"><details><summary>)", Escaped(cell.text),
                  "</summary>");
  for (const std::string& line : cell.details) absl::StrAppend(&html, "<p>", Escaped(line), "</p>");
  return html + "</details>";
}

}  // namespace

std::string HtmlTable(const Table& table) {
  std::string html = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (size_t i = 0; i < table.headings.size(); ++i)
    absl::StrAppendFormat(&html, R"(<th class="%s">%s)",
                          i < table.figure_columns ? "figure" : "word", Escaped(table.headings[i]));
  html += "\n<tbody>";
  for (size_t row = 0; row < table.rows.size(); ++row) {
    const bool is_kernel = row < table.kernels.size();
    html += is_kernel ? absl::StrFormat("\n<tr id=\"kernel%d\">", table.kernels[row]) : "\n<tr>";
    for (size_t i = 0; i < table.rows[row].size(); ++i) {
      html += CellHtml(table.rows[row][i], i < table.figure_columns);
      if (i == 0 && is_kernel)
        absl::StrAppendFormat(&html, R"(<span class="swatch" style="background: %s"></span>)",
                              KernelColour(table.kernels[row]));
    }
  }
  html += "\n<tfoot>";
  for (const std::vector<Cell>& total : table.totals) {
    html += "\n<tr>";
    for (size_t i = 0; i < total.size(); ++i) html += CellHtml(total[i], i < table.figure_columns);
  }
  return html + "\n</table></div>\n";
}

std::string HtmlList(const std::vector<std::string>& items) {
  std::string html = "<div class=\"scroll\"><ul>\n";
  for (const std::string& item : items) absl::StrAppend(&html, "<li>", Escaped(item), "\n");
  return html + "</ul></div>\n";
}

std::string HtmlDefinitions(const std::vector<std::pair<std::string, std::string>>& labelled) {
  std::string html = "<dl>\n";
  for (const auto& [label, text] : labelled)
    absl::StrAppend(&html, "<dt>", Escaped(label), "<dd>", Escaped(text), "\n");
  return html + "</dl>\n";
}

}  // namespace smelt::report
