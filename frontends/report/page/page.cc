#include "frontends/report/page/page.h"

#include "absl/strings/str_format.h"
#include "frontends/report/page/charts.h"
#include "frontends/report/page/markup.h"
#include "frontends/report/page/parts.h"
#include "frontends/report/summary.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

constexpr const char* kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 1280px; margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere; }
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
tfoot { color: #5c5c5c; }
#kernels th { cursor: pointer; }
th[aria-sort=descending]::after { content: " ▾"; }
th[aria-sort=ascending]::after { content: " ▴"; }
td:last-child { width: 100%; min-width: 24em; white-space: normal; }
summary { cursor: pointer; }
details p { margin: 4px 0; color: #5c5c5c; }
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

constexpr const char* kPageScript = R"(<script>
const table = document.querySelector('#kernels table');
const rows = [...table.tBodies[0].rows];
document.getElementById('filter').oninput = event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
};
const headings = [...table.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.onclick = () => {
  const sign = heading.ariaSort == 'descending' ? 1 : -1;
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? 'ascending' : 'descending';
  const key = row => 'value' in row.cells[column].dataset ? +row.cells[column].dataset.value : row.cells[column].textContent;
  rows.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
  table.tBodies[0].append(...rows);
});
</script>
)";

std::string Section(absl::string_view heading, absl::string_view note, absl::string_view html) {
  return absl::StrCat("<h2>", heading, "</h2>\n<p class=\"note\">", note, "</p>\n", html);
}

std::string KernelSection(const Profile& profile) {
  return Section(
      "Kernels",
      "Kernels that do the same work share a row. “Of limit” is how near they come to this "
      "machine's bandwidth or, for "
      "products, its peak. Click a heading to sort, and a name for its nodes.",
      absl::StrCat(
          R"(<p><input type="search" id="filter" placeholder="Filter by name" aria-label="Filter by name"></p><div id="kernels">)",
          HtmlTable(KernelTable(profile, kEveryRow)), "</div>\n"));
}

std::string GraphSection(const absl::StatusOr<std::string>& drawing) {
  if (!drawing.ok())
    return Section("Graph", "It is not drawn: " + Escaped(drawing.status().message()), "");
  return Section(
      "Graph",
      "Each coloured box is a kernel, or in a large graph all that do the same work. A red arrow "
      "goes through memory.",
      absl::StrCat(
          R"(<input type="checkbox" id="fit" checked> <label for="fit">Fit to the page's width</label>)",
          R"(<div class="scroll drawing">)", *drawing, "</div>\n"));
}

}  // namespace

std::string HtmlPage(const Profile& profile, const absl::StatusOr<std::string>& drawing) {
  const std::string title = "Profile of " + Escaped(Printable(profile.file));
  std::string html = absl::StrCat(kPageHead, "<title>", title, "</title>\n<h1>", title, "</h1>\n",
                                  HtmlDefinitions(Headlines(profile)));
  if (!profile.advice.empty()) html += Section("What to change", "", HtmlList(profile.advice));
  if (!profile.sweep.empty())
    html += Section("Sweep", "The rest of the page is for the last row.",
                    HtmlTable(SweepTable(profile)));
  absl::StrAppend(&html, KernelSection(profile), GraphSection(drawing),
                  Section("Timeline", "One run, with a bar for each task.", TimelineSvg(profile)),
                  Section("Roofline",
                          "A larger dot takes more of the time. A dashed line leads to the best "
                          "for that kernel's size. Operations are estimated.",
                          RooflineSvg(profile.main)));
  const std::vector<std::string> stored = StoredLines(profile.main.plan);
  if (!stored.empty()) html += Section("Where fusion stopped", "", HtmlList(stored));
  return html + kPageScript + "</html>\n";
}

}  // namespace smelt::report
