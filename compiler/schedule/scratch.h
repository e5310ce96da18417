// What is worth a trip through scratch.

#ifndef SMELT_COMPILER_SCHEDULE_SCRATCH_H_
#define SMELT_COMPILER_SCHEDULE_SCRATCH_H_

#include <optional>
#include <vector>

#include "compiler/schedule/choices.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {

// The costly values, such as softmax's exp, that a later stage would compute again. Only if the row
// is sure to be short.
std::vector<tree::KeptValue> ChooseKeptValues(const Choices& choices);

// If a transposition can spare an access under `owner`, whose lanes are `pattern`, from gathering
// or scattering: how its axes are taken.
std::optional<tree::TransposedAxes> AxesToTranspose(const Choices& choices, StageId owner,
                                                    const LanePattern& pattern,
                                                    const Affine& position, DType dtype,
                                                    bool is_store);
// The same with the lanes that were chosen.
std::optional<tree::TransposedAxes> AxesToTranspose(const Choices& choices, StageId owner,
                                                    const Affine& position, DType dtype,
                                                    bool is_store);

// Whether that is so for a store of a stage within it.
bool TransposesStores(const Choices& choices, StageId owner);
// Whether the stage transposes rows for those within it.
bool TransposesRows(const Choices& choices, StageId owner);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SCRATCH_H_
