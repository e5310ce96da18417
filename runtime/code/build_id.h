#ifndef SMELT_RUNTIME_CODE_BUILD_ID_H_
#define SMELT_RUNTIME_CODE_BUILD_ID_H_

#include <string>

namespace smelt {

// The linker's hash of the program or library that holds smelt. Unlike the version, it differs
// between any two builds that differ.
std::string BuildId();

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_BUILD_ID_H_
