// Words and numbers of the graph format that its reader and its writer share.

#ifndef SMELT_FRONTENDS_JSON_FORMAT_H_
#define SMELT_FRONTENDS_JSON_FORMAT_H_

#include <array>

#include "absl/strings/string_view.h"

namespace smelt {

inline constexpr int kGraphFormatVersion = 1;

inline constexpr auto kGraphKeys =
    std::to_array<absl::string_view>({"smelt", "name", "metadata", "$schema", "inputs", "nodes",
                                      "outputs", "output_layouts", "aliases", "typical_sizes"});
inline constexpr auto kInputKeys =
    std::to_array<absl::string_view>({"name", "dtype", "shape", "layout", "metadata"});

// In the order of Layout.
inline constexpr std::array<absl::string_view, 3> kLayoutNames = {"row_major", "column_major",
                                                                  "strided"};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_FORMAT_H_
