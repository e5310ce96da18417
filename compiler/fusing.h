#ifndef SMELT_COMPILER_FUSING_H_
#define SMELT_COMPILER_FUSING_H_

#include <cstdint>

namespace smelt {

// With kOff, every value that passes from one of the user's nodes to another goes through memory,
// views and scalars aside, and so does every reduction. It is there to be compared with.
enum class Fusing : uint8_t { kOn, kOff };

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSING_H_
