#ifndef SMELT_IR_DERIVATIVES_MERGE_WINDOWS_H_
#define SMELT_IR_DERIVATIVES_MERGE_WINDOWS_H_

#include <optional>
#include <set>

#include "ir/rewrite/node_ref.h"

namespace smelt::formula {

// Writes a chain of windows and slices that ends in `top` as one window, on slices of what lies
// below. The adjoint of a link between them could be far larger than either end's.
//
//   slice(window(x, sizes=[400]), step=160)   =>   window(x, sizes=[400], steps=[160])
//
// It goes past none of the `kept` nodes. If it gives nothing, it may still have added dead nodes.
std::optional<NodeRef> AsOneWindow(NodeRef top, const std::set<NodeId>& kept);

}  // namespace smelt::formula

#endif  // SMELT_IR_DERIVATIVES_MERGE_WINDOWS_H_
