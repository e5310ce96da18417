#ifndef SMELT_RUNTIME_COMPILED_FILE_CHECKSUM_H_
#define SMELT_RUNTIME_COMPILED_FILE_CHECKSUM_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace smelt {

// XXH3-64, which is the same in every process and release.
uint64_t Checksum(absl::string_view bytes);

}  // namespace smelt

#endif  // SMELT_RUNTIME_COMPILED_FILE_CHECKSUM_H_
