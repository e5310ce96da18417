#ifndef SMELT_COMPILER_JIT_DIGEST_H_
#define SMELT_COMPILER_JIT_DIGEST_H_

#include <string>

#include "absl/strings/string_view.h"

namespace smelt {

// The BLAKE3 hash, in 64 hexadecimal digits. Nobody can find two texts with the same one.
std::string Digest(absl::string_view bytes);

}  // namespace smelt

#endif  // SMELT_COMPILER_JIT_DIGEST_H_
