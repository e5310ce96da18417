#include "frontends/json/tensor_writer.h"

#include <cmath>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/json/json.h"

namespace smelt {
namespace {

std::string FloatJson(double value, DType dtype) {
  const std::string text = ToString(value, dtype);
  if (!std::isfinite(value)) return absl::StrCat("\"", text, "\"");
  // Readers take "-0" for the integer 0.
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void WriteAxis(const TensorView& tensor, int axis, int64_t& next, std::ostream& out) {
  if (axis == tensor.rank()) {
    out << ElementJson(tensor.Get(next++), tensor.dtype);
    return;
  }
  out << '[';
  for (int64_t i = 0; i < tensor.shape[axis] && out; ++i) {
    if (i > 0) out << ", ";
    WriteAxis(tensor, axis + 1, next, out);
  }
  out << ']';
}

}  // namespace

std::string ElementJson(const Scalar& value, DType dtype) {
  const Scalar element = Cast(value, dtype);
  if (const auto* real = std::get_if<double>(&element)) return FloatJson(*real, dtype);
  if (const auto* complex = std::get_if<std::complex<double>>(&element)) {
    return absl::StrCat(R"({"re": )", FloatJson(complex->real(), RealPart(dtype)), R"(, "im": )",
                        FloatJson(complex->imag(), RealPart(dtype)), "}");
  }
  return ToString(element, dtype);
}

std::string DimJson(const Dim& dim) {
  return dim.is_constant() ? dim.ToString() : JsonString(dim.ToString());
}

std::string ShapeJson(const Shape& shape) {
  const auto append = [](std::string* out, const Dim& dim) { *out += DimJson(dim); };
  return absl::StrCat("[", absl::StrJoin(shape, ", ", append), "]");
}

std::string TypeMembersJson(const TensorType& type) {
  return absl::StrCat(R"("dtype": ")", Name(type.dtype), R"(", "shape": )", ShapeJson(type.shape));
}

void WriteTensorValue(const TensorView& tensor, std::ostream& out) {
  int64_t next = 0;
  WriteAxis(tensor, 0, next, out);
}

void WriteTensor(const TensorView& tensor, std::ostream& out) {
  out << '{' << TypeMembersJson(tensor.type()) << R"(, "value": )";
  WriteTensorValue(tensor, out);
  out << '}';
}

}  // namespace smelt
