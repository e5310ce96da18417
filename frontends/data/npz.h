#ifndef SMELT_FRONTENDS_DATA_NPZ_H_
#define SMELT_FRONTENDS_DATA_NPZ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/data/named_array.h"
#include "ir/types/limits.h"
#include "runtime/files/input_file.h"

namespace smelt {

// Unpacks the arrays of an archive, stored or compressed, in the archive's order. Their names are
// the keywords given to numpy.savez.
absl::StatusOr<std::vector<NamedArray>> ParseNpz(const InputFile& file, const Limits& limits,
                                                 IsWanted is_wanted);
absl::StatusOr<std::vector<NamedArray>> ParseNpz(const InputFile& file, const Limits& limits = {});

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_NPZ_H_
