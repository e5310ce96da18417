#include "ir/shapes/context.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "absl/strings/str_join.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/inference.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

std::string Clash(const Dim& a, const Dim& b, int axis, int rank) {
  return absl::StrCat(a.ToString(), " against ", b.ToString(), " on ",
                      axis == rank - 1 ? "the last axis" : absl::StrCat("axis ", axis - rank));
}

// Such as " ddof=-1".
std::string Given(Attr attr, const Scalar& value) { return ToString(Attributes{{attr, value}}); }

}  // namespace

absl::StatusOr<int64_t> ShapeContext::Axis(int rank, std::optional<int64_t> fallback) {
  if (fallback) Default(Attr::kAxis, *fallback);
  SMELT_ASSIGN_OR_RETURN(const int64_t given, Required<int64_t>(Attr::kAxis));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, WrapAxis(given, rank));
  attributes().Set(Attr::kAxis, axis);
  return axis;
}

absl::StatusOr<Axes> ShapeContext::DistinctAxes(Attr attr, int rank) {
  SMELT_ASSIGN_OR_RETURN(const Axes given, Required<Axes>(attr));
  Axes axes;
  for (const int64_t written : given) {
    SMELT_ASSIGN_OR_RETURN(const int64_t axis, WrapAxis(written, rank));
    if (Contains(axes, axis)) {
      return UserError("axis ", axis, " is named twice in ", Name(attr), " [",
                       absl::StrJoin(given, ","), "]");
    }
    axes.push_back(axis);
  }
  attributes().Set(attr, axes);
  return axes;
}

absl::StatusOr<Axes> ShapeContext::SortedAxes(int rank) {
  SMELT_ASSIGN_OR_RETURN(Axes axes, DistinctAxes(Attr::kAxes, rank));
  std::ranges::sort(axes);
  attributes().Set(Attr::kAxes, axes);
  return axes;
}

absl::StatusOr<double> ShapeContext::FiniteNumber(Attr attr, double fallback) {
  const Scalar given = Default(attr, Scalar(fallback));
  const double value = ToDouble(given);
  if (std::holds_alternative<std::complex<double>>(given) || !std::isfinite(value)) {
    return UserError("expected a finite real number; found", Given(attr, given));
  }
  attributes().Set(attr, Scalar(value));
  return value;
}

absl::StatusOr<double> ShapeContext::NonNegativeNumber(Attr attr, double fallback) {
  SMELT_ASSIGN_OR_RETURN(const double value, FiniteNumber(attr, fallback));
  if (value < 0) return UserError("expected a number from 0 up; found", Given(attr, value));
  return value;
}

absl::Status ShapeContext::Element(Attr attr, DType dtype) {
  SMELT_ASSIGN_OR_RETURN(const Scalar value, Required<Scalar>(attr));
  if (!Fits(value, dtype)) return UserError(Name(dtype), " cannot hold", Given(attr, value));
  attributes().Set(attr, Cast(value, dtype));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ShapeContext::Word(Attr attr,
                                               absl::Span<const absl::string_view> words) {
  std::string word = Default(attr, std::string(words.front()));
  if (std::ranges::count(words, word) > 0) return word;
  return UserError(Quoted(Name(attr)), " must be one of ", absl::StrJoin(words, " "), "; found ",
                   Quoted(word));
}

absl::StatusOr<Dim> ShapeContext::SizeFrom(Attr attr, int64_t least) {
  SMELT_ASSIGN_OR_RETURN(Dim size, Required<Dim>(attr));
  SMELT_RETURN_IF_ERROR(CheckAtMost(least, size, [&] {
    return absl::StrCat(Quoted(Name(attr)), " must be ", least, " or more; found ",
                        size.ToString());
  }));
  return size;
}

absl::Status ShapeContext::CheckAtMost(const Dim& left, const Dim& right, Message message) {
  if (left.is_constant() && right.is_constant() && *left.constant() > *right.constant())
    return UserError(message());
  RequireAtMost(left, right, message);
  return absl::OkStatus();
}

absl::StatusOr<Shape> ShapeContext::Sizes() {
  SMELT_ASSIGN_OR_RETURN(Shape shape, Required<Shape>(Attr::kShape));
  for (const Dim& dim : shape) {
    const auto message = [&] {
      return absl::StrCat("the size ", dim.ToString(), " in shape ", ShapeText(shape),
                          " is negative");
    };
    if (dim.constant().value_or(0) < 0) return UserError(message());
    RequireAtMost(0, dim, message);
  }
  return shape;
}

void ShapeContext::RequireAtMost(const Dim& left, const Dim& right, Message message) {
  Require({Guard::Kind::kAtMost, left, right}, message);
}

absl::StatusOr<Dim> ShapeContext::Unify(const Dim& a, const Dim& b, Message message) {
  if (a == b) return a;
  if (a.is_constant() && b.is_constant()) return UserError(message());
  Require({Guard::Kind::kEqual, a, b}, message);
  return b.is_constant() ? b : a;
}

absl::StatusOr<Shape> ShapeContext::Broadcast(const Shape& a, const Shape& b, int i, int j) {
  const int rank = static_cast<int>(std::max(a.size(), b.size()));
  Shape result = PadToRank(a, rank);
  const Shape other = PadToRank(b, rank);
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (other[axis] == 1) continue;
    if (result[axis] == 1) result[axis] = other[axis];
    const auto message = [&] {
      return absl::StrCat("shapes ", ToString(operand(i)), " and ", ToString(operand(j)),
                          " do not broadcast: ", Clash(result[axis], other[axis], axis, rank));
    };
    SMELT_ASSIGN_OR_RETURN(result[axis], Unify(result[axis], other[axis], message));
  }
  return result;
}

absl::Status ShapeContext::BroadcastsTo(int i, absl::string_view what, const Shape& target) {
  const int rank = static_cast<int>(target.size());
  const auto subject = [&] {
    return absl::StrCat(what, " ", ToString(operand(i)), " does not broadcast to ",
                        ShapeText(target), ": ");
  };
  if (operand(i).rank() > rank) return UserError(subject(), "it has more axes");
  const Shape shape = PadToRank(operand(i).shape, rank);
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    const auto message = [&] { return subject() + Clash(shape[axis], target[axis], axis, rank); };
    SMELT_RETURN_IF_ERROR(Unify(shape[axis], target[axis], message).status());
  }
  return absl::OkStatus();
}

absl::Status ShapeContext::Missing(Attr attr) {
  return UserError("the attribute ", Quoted(Name(attr)), " is missing");
}

void ShapeContext::Require(Guard guard, Message message) {
  if (guards_ == nullptr || AlwaysHolds(guard)) return;
  guard.message = message();
  guards_->push_back(std::move(guard));
}

std::string ShapeText(const Shape& shape) {
  const auto append = [](std::string* out, const Dim& dim) { out->append(dim.ToString()); };
  return absl::StrCat("[", absl::StrJoin(shape, ",", append), "]");
}

}  // namespace smelt
