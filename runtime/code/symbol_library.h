// A plan's code as an ELF shared library. Profilers and debuggers know those, so they can name and
// disassemble the kernels with no help from smelt.

#ifndef SMELT_RUNTIME_CODE_SYMBOL_LIBRARY_H_
#define SMELT_RUNTIME_CODE_SYMBOL_LIBRARY_H_

#include <cstddef>
#include <string>

#include "runtime/plan.h"

namespace smelt {

// Where Plan::code starts, in the file and in memory.
inline constexpr size_t kLibraryCodeOffset = 4096;

// The library exports nothing. Its symbols are such as "smelt_kernel3_mean_centred".
std::string SymbolLibrary(const Plan& plan);

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_SYMBOL_LIBRARY_H_
