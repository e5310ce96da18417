#include "frontends/json/place.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Kind = Json::Kind;

std::string Summary(const Json& json) {
  constexpr size_t kLongest = 60;
  if (json.is(Kind::kList)) return absl::StrCat("a list of ", json.items.size());
  if (json.is(Kind::kObject)) return "an object";
  const std::string text =
      json.text.substr(0, kLongest) + (json.text.size() > kLongest ? "..." : "");
  return json.is(Kind::kString) ? Quoted(text) : text;
}

// Takes "nan" and "inf" too. What is too small for a double gives 0.
std::optional<double> ParseDouble(absl::string_view text) {
  double value = 0;
  return absl::SimpleAtod(text, &value) ? std::optional(value) : std::nullopt;
}

Scalar ParseNumber(const std::string& text) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  const double value = ParseDouble(text).value_or(0);
  const bool is_negative_zero = value == 0 && std::signbit(value);
  if (value != std::trunc(value) || is_negative_zero) return value;
  if (std::abs(value) < 0x1p53) return static_cast<int64_t>(value);
  long double exact = 0;
  std::from_chars(text.data(), text.data() + text.size(), exact);
  if (exact != std::trunc(exact) || exact < -0x1p63L || exact >= 0x1p64L) return value;
  if (exact < 0x1p63L) return static_cast<int64_t>(exact);
  return static_cast<uint64_t>(exact);
}

std::optional<double> ReadReal(const Json& json) {
  if (!json.is(Kind::kNumber) && !json.is(Kind::kString)) return std::nullopt;
  if (json.is(Kind::kString) && json.text.find_first_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return ParseDouble(json.text);
}

}  // namespace

Place Place::Inside(absl::string_view part) const {
  return Place(source_, absl::StrCat(subject_, subject_.empty() ? "" : ": ", part));
}

Place Place::AtKey(absl::string_view key) const { return Inside(Quoted(key)); }

absl::Status Place::Locate(const Json& at, const absl::Status& status) const {
  if (status.ok()) return status;
  const std::string line = at.line > 0 ? absl::StrCat(":", at.line) : "";
  return WithContext(Printable(source_) + line, WithContext(subject_, status));
}

absl::Status Place::Expected(absl::string_view expected, const Json& found) const {
  return Error(found, "expected ", expected, ", found ", Summary(found));
}

absl::Status Place::Missing(const Json& object, absl::string_view key) const {
  return Error(object, "the key ", Quoted(key), " is missing");
}

absl::Status Place::CheckObject(const Json& json, absl::Span<const absl::string_view> known) const {
  if (!json.is(Kind::kObject)) return Expected("an object", json);
  for (size_t i = 0; i < json.member_count(); ++i) {
    SMELT_RETURN_IF_ERROR(ReadWord(json.key(i), "key", known).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<const Json*> Place::Require(const Json& object, absl::string_view key) const {
  if (const Json* value = object.Find(key)) return value;
  return Missing(object, key);
}

absl::StatusOr<size_t> Place::ReadWord(const Json& json, absl::string_view what,
                                       absl::Span<const absl::string_view> words) const {
  if (!json.is(Kind::kString)) return Expected("a string", json);
  const auto* found = std::find(words.begin(), words.end(), json.text);
  if (found != words.end()) return found - words.begin();
  return Error(json, "unknown ", what, " ", Summary(json), Suggestion(json.text, words));
}

absl::StatusOr<absl::Span<const Json>> Place::ReadList(const Json& object,
                                                       absl::string_view key) const {
  const Json* list = object.Find(key);
  if (list == nullptr) return absl::Span<const Json>();
  if (!list->is(Kind::kList)) return AtKey(key).Expected("a list", *list);
  return absl::MakeConstSpan(list->items);
}

absl::StatusOr<std::string> Place::ReadString(const Json& json) const {
  if (!json.is(Kind::kString)) return Expected("a string", json);
  return json.text;
}

absl::StatusOr<bool> Place::ReadBool(const Json& json) const {
  const absl::StatusOr<Scalar> value = ReadScalar(json);
  if (!value.ok() || !Fits(*value, DType::kBool)) return Expected("true or false", json);
  return ToDouble(*value) != 0;
}

absl::StatusOr<int64_t> Place::ReadInteger(const Json& json) const {
  const absl::StatusOr<Scalar> value = ReadElement(json, DType::kI64);
  if (!value.ok()) return Expected("a whole number that fits in 64 bits", json);
  return std::get<int64_t>(*value);
}

absl::StatusOr<Scalar> Place::ReadScalar(const Json& json) const {
  if (json.is(Kind::kNumber)) return ParseNumber(json.text);
  if (json.is(Kind::kBool)) return int64_t{json.text == "true" ? 1 : 0};
  if (const std::optional<double> special = ReadReal(json)) return *special;
  if (!json.is(Kind::kObject)) return Expected(R"(a number, "nan", "inf" or "-inf")", json);

  SMELT_RETURN_IF_ERROR(CheckObject(json, {"re", "im"}));
  SMELT_ASSIGN_OR_RETURN(const Json* re, Require(json, "re"));
  SMELT_ASSIGN_OR_RETURN(const Json* im, Require(json, "im"));
  const std::optional<double> real = ReadReal(*re);
  const std::optional<double> imaginary = ReadReal(*im);
  if (!real || !imaginary) return Expected("a real number", real ? *im : *re);
  return std::complex<double>(*real, *imaginary);
}

absl::StatusOr<Scalar> Place::ReadElement(const Json& json, DType dtype) const {
  if (dtype == DType::kBool) {
    SMELT_ASSIGN_OR_RETURN(const bool value, ReadBool(json));
    return int64_t{value ? 1 : 0};
  }
  SMELT_ASSIGN_OR_RETURN(const Scalar value, ReadScalar(json));
  if (json.is(Kind::kBool) || (json.is(Kind::kObject) && !IsComplex(dtype))) {
    return Expected(absl::StrCat("a number of dtype ", Name(dtype)), json);
  }
  // NumPy takes every number in a float tensor through a double.
  if (!IsInteger(dtype)) return Cast(json.is(Kind::kObject) ? value : ToDouble(value), dtype);
  // A double here is no 64-bit integer, even if it has rounded to one.
  const bool is_whole = !std::holds_alternative<double>(value) || ToDouble(value) == 0;
  if (is_whole && Fits(value, dtype)) return Cast(value, dtype);
  return Error(json, Name(dtype), " cannot hold ", Summary(json));
}

absl::StatusOr<DType> Place::ReadDType(const Json& json) const {
  SMELT_ASSIGN_OR_RETURN(const std::string name, ReadString(json));
  if (const std::optional<DType> dtype = ParseDType(name)) return *dtype;
  std::vector<absl::string_view> names;
  for (const DTypeInfo& info : kDTypes) names.insert(names.end(), {info.name, info.numpy_name});
  return ReadWord(json, "dtype", names).status();
}

absl::StatusOr<Dim> Place::ReadDim(const Json& json) const {
  if (json.is(Kind::kNumber)) return ReadInteger(json);
  if (!json.is(Kind::kString)) return Expected("a whole number or a symbol", json);
  absl::StatusOr<Dim> dim = Dim::Parse(json.text);
  if (!dim.ok()) return Locate(json, dim.status());
  return dim;
}

absl::StatusOr<Shape> Place::ReadShape(const Json& json) const {
  if (!json.is(Kind::kList) || json.items.size() > kMaxRank) {
    return Expected(absl::StrCat("a list of at most ", kMaxRank, " dimensions"), json);
  }
  Shape shape;
  for (const Json& item : json.items) {
    SMELT_ASSIGN_OR_RETURN(shape.emplace_back(), ReadDim(item));
  }
  return shape;
}

}  // namespace smelt
