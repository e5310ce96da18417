#ifndef SMELT_FRONTENDS_REPORT_PAGE_PARTS_H_
#define SMELT_FRONTENDS_REPORT_PAGE_PARTS_H_

#include <string>
#include <utility>
#include <vector>

#include "frontends/text/table.h"

namespace smelt::report {

// Each takes printable text, and gives HTML that needs no script or style sheet.

// A row of a kernel has the id "kernelN".
std::string HtmlTable(const Table& table);
std::string HtmlList(const std::vector<std::string>& items);
std::string HtmlDefinitions(const std::vector<std::pair<std::string, std::string>>& labelled);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PAGE_PARTS_H_
