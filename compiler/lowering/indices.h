#ifndef SMELT_COMPILER_LOWERING_INDICES_H_
#define SMELT_COMPILER_LOWERING_INDICES_H_

#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/lowering/frame.h"
#include "compiler/lowering/point.h"

namespace smelt {

// The expressions that keep a load within its tensor. Their operands must have been computed.

loops::Value EmitCheckedIndex(Frame& frame, const Kernel& kernel, const Expr& expr,
                              const Point& point);
loops::Value EmitBorderIndex(Frame& frame, const Expr& expr, const Point& point);
loops::Value EmitIsInterior(Frame& frame, const Expr& expr, const Point& point);

// Whether the needed Expr::Kind::kIsInterior hold in all lanes, and all along the axes that the
// point does not bind yet. It sets them to true there. It leaves out those that no step can meet.
// Nothing if none is left.
std::optional<loops::Value> AssumeInterior(Frame& frame, const Kernel& kernel,
                                           const std::vector<bool>& needed, Point& point);

// The same position, with plain axes for the border indices that are assumed to be interior.
Affine WithoutInteriorBorders(const Kernel& kernel, const Affine& position, const Point& point);

// Whether the lanes of the point's last side all lie in one part of each concat that the needed
// loads read. It makes the tests for the parts scalars. Nothing if there is no such concat.
std::optional<loops::Value> AssumeOnePart(Frame& frame, const Kernel& kernel,
                                          const std::vector<bool>& needed, Point& point);

// If two indices are compared: operands of 32 bits that compare as they do.
std::optional<std::vector<Element>> NarrowedIndices(Frame& frame, const Kernel& kernel,
                                                    const Expr& comparison, const Point& point);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_INDICES_H_
