// A profile in words and tables, for the terminal and the page alike.

#ifndef SMELT_FRONTENDS_REPORT_SUMMARY_H_
#define SMELT_FRONTENDS_REPORT_SUMMARY_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "frontends/report/profile.h"
#include "frontends/text/table.h"

namespace smelt::report {

// Labels with their text, such as "run" and "median 1.23 ms, ...".
std::vector<std::pair<std::string, std::string>> Headlines(const Profile& profile);

// How much a table shows.
struct Detail {
  // Beyond so many rows, the quickest kernels share the last.
  size_t rows = 20;
  // About where names are cut.
  size_t names_length = 56;
};
inline constexpr Detail kEveryRow = {SIZE_MAX, 100};

// A row for each group of like kernels, the slowest first. Then the overhead and their sum.
Table KernelTable(const Profile& profile, Detail detail);
Table SweepTable(const Profile& profile);

std::string ProfileText(const Profile& profile, Detail detail, Colour colour);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_SUMMARY_H_
