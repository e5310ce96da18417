#ifndef SMELT_IR_VERIFIER_H_
#define SMELT_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/graph.h"

namespace smelt {

// Checks that operands come before their users, that inputs and outputs refer to the right nodes,
// and that every node's attributes and type are what shape inference gives. A failure is a bug.
absl::Status Verify(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_IR_VERIFIER_H_
