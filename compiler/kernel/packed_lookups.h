#ifndef SMELT_COMPILER_KERNEL_PACKED_LOOKUPS_H_
#define SMELT_COMPILER_KERNEL_PACKED_LOOKUPS_H_

#include "compiler/kernel/kernel.h"
#include "ir/types/panels.h"

namespace smelt {

// The buffers that a kernel without reductions reads at loaded indices.
std::vector<int> LookedUpBuffers(const Kernel& kernel);

// Makes a kernel that looks up rows of `table` take them from the buffer `packed`, where each row
// is a column of a panel. With panels of 16 rows of 768 elements:
//
//   table[768*row + i]   =>   packed[768*(row - row%16) + row%16 + 16*i]
//
// It changes nothing if the panels or the loads have another form.
void LookUpInPanels(int table, const Panels& panels, int packed, Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_PACKED_LOOKUPS_H_
