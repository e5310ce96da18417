#include "tools/cli/profile/page.h"

#include <array>
#include <limits>

#include "absl/strings/str_format.h"
#include "ir/types/text.h"
#include "tools/cli/profile/charts.h"
#include "tools/cli/profile/markup.h"
#include "tools/cli/profile/summary.h"

namespace smelt::cli {
namespace {

constexpr const char* kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 1100px; margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere; }
h1 { font-size: 22px; }
h2 { font-size: 16px; margin: 26px 0 6px; }
dl { display: grid; grid-template-columns: max-content auto; gap: 2px 16px; }
dt, .note { color: #5c5c5c; }
dd, .note { margin: 0; }
ul { padding-left: 20px; margin: 6px 0; }
.scroll { overflow: auto; max-height: 80vh; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e4e4; }
th { position: sticky; top: 0; background: white; }
th, .figure, .word { white-space: nowrap; }
.figure { text-align: right; }
tr { scroll-margin-top: 32px; }
tr:target { background: #fff3c4; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-left: 6px; }
.heading { font-weight: 600; }
.good { color: #00703c; }
.bad { color: #b00020; }
.chart { width: 100%; }
.chart text { font-size: 12px; fill: #444; }
.chart .inside { fill: white; font-weight: 600; }
.chart circle { fill-opacity: 0.8; stroke: white; }
.grid { stroke: #e4e4e4; }
.roof { stroke: #444; stroke-width: 2; }
.room { stroke: #888; stroke-dasharray: 3 3; }
.drawing { border: 1px solid #e4e4e4; margin-top: 6px; padding: 8px; }
.drawing svg { display: block; margin: auto; }
#fit:checked ~ .drawing svg { max-width: 100%; height: auto; }
</style>
)";

// The first `kernel_rows` rows are what "#kernelN" links to.
std::string HtmlTable(const Table& table, size_t kernel_rows) {
  constexpr std::array<absl::string_view, 4> kStyles = {"", " heading", " good", " bad"};
  const auto kind = [&](size_t column) {
    if (column < table.figure_columns) return "figure";
    return column == table.figure_columns && kernel_rows > 0 ? "word" : "";
  };
  std::string html = "<div class=\"scroll\"><table>\n<tr>";
  for (size_t i = 0; i < table.headings.size(); ++i)
    absl::StrAppendFormat(&html, R"(<th class="%s">%s)", kind(i), Escaped(table.headings[i]));
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += row < kernel_rows ? absl::StrFormat("\n<tr id=\"kernel%d\">", row) : "\n<tr>";
    for (size_t i = 0; i < table.rows[row].size(); ++i) {
      const Cell& cell = table.rows[row][i];
      absl::StrAppendFormat(&html, R"(<td class="%s%s">%s)", kind(i),
                            kStyles[static_cast<int>(cell.style)], Escaped(cell.text));
      if (i == 0 && row < kernel_rows)
        absl::StrAppendFormat(&html, R"(<span class="swatch" style="background: %s"></span>)",
                              KernelColour(row));
    }
  }
  return html + "\n</table></div>\n";
}

std::string HtmlList(const std::vector<std::string>& items) {
  std::string html = "<div class=\"scroll\"><ul>\n";
  for (const std::string& item : items) absl::StrAppend(&html, "<li>", Escaped(item), "\n");
  return html + "</ul></div>\n";
}

std::string Section(absl::string_view heading, absl::string_view note, absl::string_view html) {
  return absl::StrCat("<h2>", heading, "</h2>\n<p class=\"note\">", note, "</p>\n", html);
}

std::string KernelSection(const Profile& profile) {
  const std::vector<KernelReport>& kernels = profile.main.plan.kernels;
  Table table = KernelTable(profile, std::numeric_limits<size_t>::max());
  table.headings.emplace_back("schedule");
  for (size_t i = 0; i < table.rows.size(); ++i)
    table.rows[i].push_back({i < kernels.size() ? Printable(kernels[i].schedule) : ""});
  return Section("Kernels", "“Of best” compares with only moving the same bytes on this machine.",
                 HtmlTable(table, kernels.size()));
}

std::string GraphSection(const absl::StatusOr<std::string>& drawing) {
  if (!drawing.ok())
    return Section("Graph", "It is not drawn: " + Escaped(drawing.status().message()), "");
  return Section(
      "Graph", "The nodes in a box are fused into one kernel. A red arrow goes through memory.",
      absl::StrCat(
          R"(<input type="checkbox" id="fit" checked> <label for="fit">Fit to the page's width</label>)",
          R"(<div class="scroll drawing">)", *drawing, "</div>\n"));
}

}  // namespace

std::string HtmlPage(const Profile& profile, const absl::StatusOr<std::string>& drawing) {
  const std::string title = "Profile of " + Escaped(Printable(profile.file));
  std::string html =
      absl::StrCat(kPageHead, "<title>", title, "</title>\n<h1>", title, "</h1>\n<dl>\n");
  for (const auto& [label, text] : Headlines(profile))
    absl::StrAppend(&html, "<dt>", label, "<dd>", Escaped(text), "\n");
  html += "</dl>\n";
  if (!profile.advice.empty()) html += Section("What to change", "", HtmlList(profile.advice));
  if (!profile.sweep.empty())
    html += Section("Sweep", "The rest of the page is for the last row.",
                    HtmlTable(SweepTable(profile), 0));
  absl::StrAppend(&html, KernelSection(profile), GraphSection(drawing),
                  Section("Timeline", "One run, with a bar for each task.", TimelineSvg(profile)),
                  Section("Roofline",
                          "A larger dot takes more of the time. A dashed line leads to the best "
                          "for that kernel's size. Operations are estimated.",
                          RooflineSvg(profile.main)));
  std::vector<std::string> stored;
  for (const StoredReport& each : profile.main.plan.stored) stored.push_back(StoredText(each));
  if (!stored.empty()) html += Section("Where fusion stopped", "", HtmlList(stored));
  return html + "</html>\n";
}

}  // namespace smelt::cli
