#ifndef SMELT_FRONTENDS_DATA_SAFETENSORS_H_
#define SMELT_FRONTENDS_DATA_SAFETENSORS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "frontends/data/named_array.h"
#include "ir/types/limits.h"
#include "runtime/files/input_file.h"

namespace smelt {

// The format has no magic number: it starts with the length of a JSON object that follows.
bool LooksLikeSafetensors(absl::string_view start);

// The tensors are read-only views of the file's own bytes.
absl::StatusOr<std::vector<NamedArray>> ParseSafetensors(const InputFile& file,
                                                         const Limits& limits, IsWanted is_wanted);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_SAFETENSORS_H_
