#ifndef SMELT_FRONTENDS_ONNX_OPERATORS_SLIDING_H_
#define SMELT_FRONTENDS_ONNX_OPERATORS_SLIDING_H_

#include "frontends/onnx/call.h"

namespace smelt::onnx_import {

// How the windows of a convolution or a pool lie on the axes from 2 on.
struct Sliding {
  // From the node's attributes, for data of this shape. Without `sizes` it needs "kernel_shape".
  static absl::StatusOr<Sliding> Read(Call& call, const Shape& data, const Shape& sizes = {});

  Dim Span(size_t axis) const { return ((sizes[axis] - 1) * dilations[axis]) + 1; }
  // All but the sizes.
  Attributes attributes() const {
    return {{Attr::kSteps, steps},
            {Attr::kDilations, dilations},
            {Attr::kBefore, before},
            {Attr::kAfter, after}};
  }

  Shape sizes;
  Axes steps;
  Axes dilations;
  Shape before;
  Shape after;
  std::string auto_pad;
};

// Conv without its bias.
absl::StatusOr<NodeRef> Convolved(Call& call, NodeRef x, NodeRef weights);

// Negative padding cuts elements off. `attributes` are further ones of `pad`.
NodeRef PadOrCut(NodeRef x, int64_t axis, const Dim& before, const Dim& after,
                 Attributes attributes = {});

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_OPERATORS_SLIDING_H_
