#ifndef SMELT_FRONTENDS_DATA_NPZ_H_
#define SMELT_FRONTENDS_DATA_NPZ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/types/limits.h"
#include "ir/types/tensor.h"
#include "runtime/files/input_file.h"

namespace smelt {

struct NpzEntry {
  // The keyword given to numpy.savez.
  std::string name;
  Tensor tensor;
};

// Unpacks every array of an archive, stored or compressed, in the archive's order.
absl::StatusOr<std::vector<NpzEntry>> ParseNpz(const InputFile& file, const Limits& limits = {});

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_NPZ_H_
