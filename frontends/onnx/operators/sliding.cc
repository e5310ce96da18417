#include "frontends/onnx/operators/sliding.h"

#include <algorithm>

#include "frontends/onnx/operators/operators.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {

absl::StatusOr<Sliding> Sliding::Read(Call& call, const Shape& data, const Shape& sizes) {
  if (data.size() < 3) return UserError("expected at least 3 axes; found ", data.size());
  const size_t count = data.size() - 2;
  const auto list = [&](const std::string& name, size_t length,
                        int64_t least) -> absl::StatusOr<Axes> {
    Axes numbers = call.Integers(name).value_or(Axes());
    if (numbers.empty()) numbers.assign(length, least);
    if (numbers.size() != length || std::ranges::min(numbers) < least)
      return UserError(Quoted(name), " must have ", length, " numbers from ", least, " up");
    return numbers;
  };
  Sliding sliding{
      .sizes = sizes,
      .auto_pad = call.Word("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})};
  const Axes kernel = call.Integers("kernel_shape").value_or(Axes());
  if (!kernel.empty()) SMELT_RETURN_IF_ERROR(list("kernel_shape", count, 1).status());
  if (!sizes.empty() && call.Integer("group", 1) < 1)
    return UserError(R"("group" must be positive)");
  if (sizes.empty()) sliding.sizes.assign(kernel.begin(), kernel.end());
  const auto may_equal = [](int64_t given, const Dim& size) {
    return size.constant().value_or(given) == given;
  };
  if (sliding.sizes.size() != count ||
      (!kernel.empty() && !std::ranges::equal(kernel, sliding.sizes, may_equal)))
    return UserError(R"("kernel_shape" and any weights must agree on a size for each of the last )",
                     count, " axes");
  SMELT_ASSIGN_OR_RETURN(sliding.steps, list("strides", count, 1));
  SMELT_ASSIGN_OR_RETURN(sliding.dilations, list("dilations", count, 1));
  SMELT_ASSIGN_OR_RETURN(const Axes pads, list("pads", 2 * count, 0));

  for (size_t i = 0; i < count; ++i) {
    Dim before = sliding.auto_pad == "NOTSET" ? pads[i] : 0;
    Dim after = sliding.auto_pad == "NOTSET" ? pads[count + i] : 0;
    if (sliding.auto_pad.starts_with("SAME")) {
      const Dim& size = data[i + 2];
      const Dim total = Max(
          ((CeilDiv(size, sliding.steps[i]) - 1) * sliding.steps[i]) + sliding.Span(i) - size, 0);
      before = sliding.auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
      after = total - before;
    }
    sliding.before.push_back(before);
    sliding.after.push_back(after);
  }
  return sliding;
}

absl::StatusOr<NodeRef> Convolved(Call& call, NodeRef x, NodeRef weights) {
  SMELT_RETURN_IF_ERROR(RequireRank(weights, 3));
  SMELT_ASSIGN_OR_RETURN(
      const Sliding sliding,
      Sliding::Read(call, x.shape(), SizesOf(weights.shape(), AxisRange(2, weights.rank()))));
  Attributes attributes = sliding.attributes();
  attributes.Set(Attr::kGroups, Dim(call.Integer("group", 1)));
  return call.emitter().Add(Composite::kConvolution, {x, weights}, attributes);
}

NodeRef PadOrCut(NodeRef x, int64_t axis, const Dim& before, const Dim& after,
                 Attributes attributes) {
  const Dim first = Max(0 - before, 0);
  const Dim cut = first + Max(0 - after, 0);
  if (cut != 0) x = Exactly(x, axis, first, x.shape()[axis] - cut);
  if (Max(before, 0) == 0 && Max(after, 0) == 0) return x;
  attributes.Set(Attr::kAxes, Axes{axis});
  attributes.Set(Attr::kBefore, Shape{Max(before, 0)});
  attributes.Set(Attr::kAfter, Shape{Max(after, 0)});
  return x.maker().Add(OpKind::kPad, {x}, std::move(attributes));
}

}  // namespace smelt::onnx_import
