#include "frontends/json/tensor_reader.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace smelt {
namespace {

using Kind = Json::Kind;

// By the first item at each depth.
Shape NestingOf(const Json& value) {
  Shape shape;
  for (const Json* list = &value; list != nullptr && list->is(Kind::kList);
       list = list->items.empty() ? nullptr : list->items.data()) {
    shape.emplace_back(static_cast<int64_t>(list->items.size()));
  }
  return shape;
}

absl::Status CheckNesting(const Json& json, const Extents& shape, size_t axis, const Place& place) {
  const bool is_element = axis == shape.size();
  if (is_element ? json.is(Kind::kList)
                 : !json.is(Kind::kList) || json.items.size() != shape[axis]) {
    return place.Expected(
        absl::StrCat(is_element ? "one element" : absl::StrCat("a list of ", shape[axis]),
                     " at depth ", axis, " of shape [", absl::StrJoin(shape, ","), "]"),
        json);
  }
  if (is_element) return absl::OkStatus();
  for (const Json& item : json.items) {
    SMELT_RETURN_IF_ERROR(CheckNesting(item, shape, axis + 1, place));
  }
  return absl::OkStatus();
}

absl::Status StoreElements(const Json& json, DType dtype, const Place& place, std::byte*& next) {
  if (json.is(Kind::kList)) {
    for (const Json& item : json.items) {
      SMELT_RETURN_IF_ERROR(StoreElements(item, dtype, place, next));
    }
    return absl::OkStatus();
  }
  SMELT_ASSIGN_OR_RETURN(const Scalar element, place.ReadElement(json, dtype));
  StoreScalar(element, dtype, next);
  next += ByteSize(dtype);
  return absl::OkStatus();
}

// `[]` cannot show the sizes after its own, so it takes them from the declaration.
Shape CompleteEmptyShape(Shape shape, const Shape& declared) {
  if (shape.empty() || shape.back() != 0 || shape.size() >= declared.size()) return shape;
  const auto rest = declared.begin() + std::ssize(shape);
  if (std::all_of(rest, declared.end(), [](const Dim& dim) { return dim.is_constant(); })) {
    shape.insert(shape.end(), rest, declared.end());
  }
  return shape;
}

}  // namespace

absl::StatusOr<Tensor> ReadTensorValue(const Json& value, DType dtype,
                                       const std::optional<Shape>& shape, const Place& place) {
  TensorView view = {dtype};
  for (const Dim& dim : shape ? *shape : NestingOf(value)) {
    const std::optional<int64_t> size = dim.constant();
    if (!size) return place.Error(value, "expected a fixed shape, found the size ", dim.ToString());
    view.shape.push_back(*size);
  }
  if (view.rank() > kMaxRank) return place.Error(value, "the rank is more than ", kMaxRank);
  SetDenseStrides(Layout::kRowMajor, view);
  SMELT_RETURN_IF_ERROR(place.Locate(value, CheckView(view)));

  if (!value.is(Kind::kList)) {
    SMELT_ASSIGN_OR_RETURN(const Scalar element, place.ReadElement(value, dtype));
    return Tensor::Filled(dtype, view.shape, element);
  }
  // Checked first, so that a wrong shape allocates nothing. `[]` will do for any empty tensor.
  if (view.size() != 0 || !value.items.empty()) {
    SMELT_RETURN_IF_ERROR(CheckNesting(value, view.shape, 0, place));
  }
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, view.shape));
  std::byte* next = tensor.data;
  SMELT_RETURN_IF_ERROR(StoreElements(value, dtype, place, next));
  return tensor;
}

absl::StatusOr<Tensor> ReadInputTensor(const Json& json, const TensorType& declared,
                                       const Place& place) {
  const Json* value = &json;
  DType dtype = declared.dtype;
  std::optional<Shape> shape;
  if (json.is(Kind::kObject) && json.Find("re") == nullptr) {
    SMELT_RETURN_IF_ERROR(place.CheckObject(json, {"dtype", "shape", "value"}));
    SMELT_ASSIGN_OR_RETURN(value, place.Require(json, "value"));
    if (const Json* given = json.Find("dtype")) {
      SMELT_ASSIGN_OR_RETURN(dtype, place.AtKey("dtype").ReadDType(*given));
    }
    if (const Json* given = json.Find("shape")) {
      SMELT_ASSIGN_OR_RETURN(shape, place.AtKey("shape").ReadShape(*given));
    }
  }
  if (!shape) shape = CompleteEmptyShape(NestingOf(*value), declared.shape);
  return ReadTensorValue(*value, dtype, shape, place);
}

}  // namespace smelt
