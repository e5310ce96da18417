#include "runtime/compiled_file/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace smelt {

uint64_t Checksum(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace smelt
