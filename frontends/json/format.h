// Words and numbers of the graph format that its reader and its writer share.

#ifndef SMELT_FRONTENDS_JSON_FORMAT_H_
#define SMELT_FRONTENDS_JSON_FORMAT_H_

#include <array>

#include "absl/strings/string_view.h"

namespace smelt {

inline constexpr int kGraphFormatVersion = 1;

// In the order of Layout.
inline constexpr std::array<absl::string_view, 3> kLayoutNames = {"row_major", "column_major",
                                                                  "strided"};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_FORMAT_H_
