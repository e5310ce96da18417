#ifndef SMELT_COMPILER_SCHEDULE_JOINT_FOLDS_H_
#define SMELT_COMPILER_SCHEDULE_JOINT_FOLDS_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// Whether the kernel only sweeps many short rows of a fixed length, each once. With lanes along
// such a row, its fold would take much of the time.
bool SuitsJointFolds(const Choices& choices);

// If so, and the choices put the lanes there, several rows share each round of their folds. That
// changes no order.
std::optional<tree::JointFolds> ChooseJointFolds(const Choices& choices);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_JOINT_FOLDS_H_
