#include <cmath>
#include <string>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

// What Resize does to one axis. The nodes are scalars.
struct ResizedAxis {
  int64_t axis;
  Dim length;
  NodeRef scale;
  // Whether `length` is the input's size times `scale`, before any rounding.
  bool is_exact;
  // For a crop.
  std::optional<std::pair<NodeRef, NodeRef>> region;
};

class Resizer {
 public:
  // Before opset 11, the scales come second and nothing can be chosen.
  explicit Resizer(Call& call)
      : call_(call),
        is_old_(call.opset() < 11),
        mode_(call.Word("mode", {"nearest", "linear", "cubic"})),
        mapping_(is_old_ ? "asymmetric"
                         : call.Word("coordinate_transformation_mode",
                                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                      "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                      "tf_crop_and_resize"})),
        rounding_(call.Word("nearest_mode",
                            {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        policy_(call.Word("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"})),
        cubic_(call.Float("cubic_coeff_a", -0.75F)),
        outside_(call.Float("extrapolation_value", 0)),
        excludes_outside_(call.Flag("exclude_outside", false)),
        antialiases_(call.Flag("antialias", false)) {}

  Outputs Run() {
    SMELT_ASSIGN_OR_RETURN(const std::vector<ResizedAxis> axes, ReadAxes());
    NodeRef x = mode_ == "nearest" ? call_.input(0) : AsFullFloat(call_.input(0));
    std::optional<NodeRef> is_inside;
    for (const ResizedAxis& resized : axes) {
      const Dim size = x.shape()[resized.axis];
      const bool keeps_scale =
          resized.is_exact || ToDouble(call_.Number(resized.scale).value_or(0.0)) == 1;
      if (resized.length == size && keeps_scale && !resized.region &&
          mapping_ != "tf_half_pixel_for_nn")
        continue;
      const NodeRef places = Places(resized, size);
      if (resized.region) {
        const NodeRef is_after_start = Apply(kGe, places, 0);
        const NodeRef own = Reshape(Apply(kAnd, is_after_start, Apply(kLe, places, Real(size) - 1)),
                                    Line(x.rank(), resized.axis, resized.length));
        is_inside = is_inside ? Apply(kAnd, *is_inside, own) : own;
      }
      SMELT_ASSIGN_OR_RETURN(x, mode_ == "nearest"
                                    ? Take(x, Clamped(Nearest(places, resized), size), resized.axis)
                                    : Interpolated(x, resized, places));
    }
    if (IsInteger(call_.input(0).dtype()) && mode_ != "nearest") x = Apply(kRound, x);
    return One(CastTo(Where(is_inside, x, outside_), call_.input(0).dtype()));
  }

 private:
  // Ties between two neighbours fall as they do in the f32 of other engines.
  DType working() const { return mode_ == "nearest" ? DType::kF32 : DType::kF64; }
  NodeRef Real(const Dim& size) const { return Size(call_.emitter(), size, working()); }

  absl::StatusOr<Dim> Whole(NodeRef x) const {
    SMELT_ASSIGN_OR_RETURN(const Shape sizes, call_.Sizes(CastTo(Apply(kFloor, x), DType::kI64)));
    return sizes.front();
  }

  // An empty tensor counts as none.
  absl::StatusOr<std::optional<NodeRef>> List(int position, size_t length) const {
    const std::optional<NodeRef> list = call_.optional_input(position);
    if (!list || ElementCount(list->shape()) == 0) return std::nullopt;
    if (list->shape() == Shape{static_cast<int64_t>(length)}) return list;
    return UserError("expected ", length, " numbers as input ", position, "; found ",
                     ToString(list->node().type));
  }

  absl::StatusOr<std::vector<ResizedAxis>> ReadAxes() {
    const Shape shape = call_.input(0).shape();
    Axes axes = call_.Integers("axes").value_or(AxisRange(0, std::ssize(shape)));
    for (int64_t& axis : axes) {
      SMELT_ASSIGN_OR_RETURN(axis, WrapAxis(axis, call_.input(0).rank()));
    }
    SMELT_ASSIGN_OR_RETURN(std::optional<NodeRef> scales, List(is_old_ ? 1 : 2, axes.size()));
    SMELT_ASSIGN_OR_RETURN(const std::optional<NodeRef> sizes, List(3, axes.size()));
    if (const std::vector<double> listed =
            call_.opset() < 9 ? call_.Floats("scales") : std::vector<double>();
        !listed.empty()) {
      SMELT_ASSIGN_OR_RETURN(const Tensor value, TensorOf(DType::kF32, listed));
      scales = Reshape(call_.emitter().Add(OpKind::kConstant, {}, {{Attr::kValue, value}}),
                       {std::ssize(axes)});
    }
    if (scales.has_value() == sizes.has_value())
      return UserError("expected either scales or sizes");

    std::vector<ResizedAxis> all;
    for (int64_t i = 0; i < std::ssize(axes); ++i) {
      const NodeRef given = Picked(scales ? *scales : *sizes, 0, i);
      const NodeRef size = Size(call_.emitter(), shape[axes[i]], given.dtype());
      SMELT_ASSIGN_OR_RETURN(const Dim length,
                             Whole(scales ? size * given : CastTo(given, DType::kF64)));
      const NodeRef scale = CastTo(given, working());
      all.push_back({axes[i], length, scales ? scale : scale / Real(shape[axes[i]]), !scales});
    }
    if (sizes && policy_ != "stretch") SMELT_RETURN_IF_ERROR(KeepAspectRatio(shape, all));
    if (mapping_ != "tf_crop_and_resize") return all;
    SMELT_ASSIGN_OR_RETURN(const std::optional<NodeRef> region, List(1, 2 * axes.size()));
    if (!region) return UserError("a crop needs its region");
    for (int64_t i = 0; i < std::ssize(all); ++i) {
      const NodeRef bounds = CastTo(*region, working());
      all[i].region = {Picked(bounds, 0, i), Picked(bounds, 0, std::ssize(all) + i)};
    }
    return all;
  }

  absl::Status KeepAspectRatio(const Shape& shape, std::vector<ResizedAxis>& all) const {
    NodeRef scale = all.front().scale;
    for (const ResizedAxis& own : all)
      scale = Apply(policy_ == "not_larger" ? kMinimum : kMaximum, scale, own.scale);
    for (ResizedAxis& own : all) {
      SMELT_ASSIGN_OR_RETURN(own.length, Whole((scale * Real(shape[own.axis])) + 0.5));
      own.scale = scale;
      own.is_exact = false;
    }
    return absl::OkStatus();
  }

  // Where in the input each result lies.
  NodeRef Places(const ResizedAxis& resized, const Dim& size) const {
    const NodeRef x = formula::Positions(call_.emitter(), working(), 1, 0, resized.length);
    if (mapping_ == "asymmetric") return x / resized.scale;
    if (mapping_ == "tf_half_pixel_for_nn") return (x + 0.5) / resized.scale;
    const NodeRef input = Real(size);
    const NodeRef output = Real(resized.length);
    const NodeRef unrounded = resized.is_exact ? output : input * resized.scale;
    const NodeRef is_long = Apply(kGt, output, 1);
    const NodeRef gaps = unrounded - 1;
    if (mapping_ == "align_corners") return Where(is_long, x * (input - 1) / gaps, 0);
    if (resized.region) {
      const auto [start, end] = *resized.region;
      const NodeRef share = Where(is_long, x / gaps, 0.5);
      const NodeRef within = start + (share * (end - start));
      return within * (input - 1);
    }
    const NodeRef centred = ((x + 0.5) / resized.scale) - 0.5;
    if (mapping_ == "pytorch_half_pixel") return Where(is_long, centred, 0);
    if (mapping_ == "half_pixel") return centred;
    const NodeRef half = input * 0.5;
    return centred + (half * (1 - (output / unrounded)));
  }

  NodeRef Nearest(NodeRef places, const ResizedAxis& resized) const {
    if (is_old_)
      return Apply(ToDouble(call_.Number(resized.scale).value_or(1.0)) < 1 ? kCeil : kFloor,
                   places);
    if (rounding_ == "round_prefer_floor") return Apply(kCeil, places - 0.5);
    if (rounding_ == "round_prefer_ceil") return Apply(kFloor, places + 0.5);
    return Apply(rounding_ == "floor" ? kFloor : kCeil, places);
  }

  NodeRef Clamped(NodeRef places, const Dim& size) const {
    const NodeRef last = Size(call_.emitter(), size, DType::kI64) - 1;
    return Apply(kMaximum, Apply(kMinimum, CastTo(places, DType::kI64), last), 0);
  }

  // Of an element at this distance.
  NodeRef Weight(NodeRef d) const {
    if (mode_ == "linear") return Apply(kMaximum, 1 - d, 0);
    const NodeRef near = (((d * (cubic_ + 2)) - (cubic_ + 3)) * d * d) + 1;
    const NodeRef far = Where(Apply(kLt, d, 2), (((((d - 5) * d) + 8) * d) - 4) * cubic_, 0);
    return Where(Apply(kLe, d, 1), near, far);
  }

  absl::StatusOr<NodeRef> Interpolated(NodeRef x, const ResizedAxis& resized,
                                       NodeRef places) const {
    const int64_t axis = resized.axis;
    const Dim size = x.shape()[axis];
    const NodeRef sharpness = antialiases_ ? Apply(kMinimum, resized.scale, 1) : Real(1);
    SMELT_ASSIGN_OR_RETURN(const Dim before, Whole(Real(mode_ == "linear" ? -1 : -2) / sharpness));
    const Dim taps = before * -2;
    const NodeRef centres = Unsqueeze(places, {1});
    const NodeRef first = Apply(kFloor, centres) + Real(before + 1);
    const NodeRef sources = first + formula::Positions(call_.emitter(), working(), 2, 1, taps);
    NodeRef weights = Weight(Apply(kAbs, sources - centres) * sharpness);
    const NodeRef indices = Clamped(sources, size);
    if (excludes_outside_)
      weights = Where(Apply(kEq, CastTo(indices, working()), sources), weights, 0);
    if (excludes_outside_ || antialiases_)
      weights = weights / Reduce(ReduceKind::kSum, weights, {1});
    weights = CastTo(weights, x.dtype());

    const Shape line = Line(x.rank(), axis, resized.length);
    if (antialiases_) {
      const NodeRef elements = Take(x, indices, axis);
      const NodeRef terms =
          elements * Regrouped(weights, 1, 2, Line(x.rank() - static_cast<int>(axis), 0, taps));
      return call_.emitter().Add(ReduceKind::kSum, {terms}, {{Attr::kAxes, Axes{axis + 1}}});
    }
    // Written out, the few taps fuse with what follows.
    std::optional<NodeRef> sum;
    for (int64_t tap = 0; tap < taps.constant(); ++tap) {
      const NodeRef elements = Take(x, Picked(indices, 1, tap), axis);
      const NodeRef term = elements * Reshape(Picked(weights, 1, tap), line);
      sum = sum ? *sum + term : term;
    }
    return sum.value_or(x);
  }

  Call& call_;
  bool is_old_;
  std::string mode_;
  std::string mapping_;
  std::string rounding_;
  std::string policy_;
  double cubic_;
  double outside_;
  bool excludes_outside_;
  bool antialiases_;
};

Outputs Resize(Call& call) { return Resizer(call).Run(); }

}  // namespace

std::vector<Operator> ResizeOperators() {
  return {
      {"Resize", 1, 4, Resize},
      {"Upsample", 1, 2, Resize},
  };
}

}  // namespace smelt::onnx_import
