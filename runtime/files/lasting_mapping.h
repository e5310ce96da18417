#ifndef SMELT_RUNTIME_FILES_LASTING_MAPPING_H_
#define SMELT_RUNTIME_FILES_LASTING_MAPPING_H_

#include <cstddef>
#include <memory>

namespace smelt {

// Maps the `size` bytes of an open file, so that processes share them. They stay as they are even
// if the file is then overwritten or cut short: Linux makes the writer wait, by a lease, until a
// thread that sleeps for this purpose has copied them.
//
// Null if there is no such guarantee, as for another user's file. One that nobody has permission to
// write is mapped without it.
std::shared_ptr<void> MapLastingly(int descriptor, size_t size);

}  // namespace smelt

#endif  // SMELT_RUNTIME_FILES_LASTING_MAPPING_H_
