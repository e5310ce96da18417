#include "frontends/npy/header.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr size_t kVersionBytes = 2;
constexpr size_t kAlignment = 64;

// NumPy's letter and size, without the byte order.
std::string TypeCode(DType dtype) {
  constexpr absl::string_view kLetterOfKind = "biufc";
  if (dtype == DType::kBF16) return "V2";
  return absl::StrCat(kLetterOfKind.substr(static_cast<int>(Info(dtype).kind), 1), ByteSize(dtype));
}

absl::string_view DescribeForeignType(absl::string_view code) {
  if (absl::StartsWith(code, "O")) return "an object array";
  if (absl::StartsWith(code, "U") || absl::StartsWith(code, "S")) return "an array of strings";
  if (absl::StartsWithIgnoreCase(code, "M")) return "an array of dates or durations";
  return "an unsupported dtype";
}

// Reads the Python dict literal, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2,), }.
class DictParser {
 public:
  explicit DictParser(absl::string_view text) : rest_(text) {}

  absl::StatusOr<NpyHeader> Parse() {
    if (!Take("{")) return Malformed("\"{\"");
    while (!Take("}")) {
      SMELT_RETURN_IF_ERROR(ParseEntry());
      if (!Take(",") && !absl::StartsWith(rest_, "}")) return Malformed("\",\" or \"}\"");
    }
    if (!has_dtype_ || !has_layout_ || !has_shape_) {
      return UserError("malformed .npy header: it needs descr, fortran_order and shape");
    }
    return header_;
  }

 private:
  absl::Status Malformed(absl::string_view expected) const {
    constexpr size_t kShownBytes = 20;
    return UserError("malformed .npy header: expected ", expected, ", found ",
                     Quoted(rest_.substr(0, kShownBytes)));
  }

  bool Take(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::optional<absl::string_view> TakeString() {
    if (!Take("'") && !Take("\"")) return std::nullopt;
    const size_t end = rest_.find_first_of("'\"");
    if (end == absl::string_view::npos) return std::nullopt;
    const absl::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  absl::Status ParseEntry() {
    const std::optional<absl::string_view> key = TakeString();
    if (!key || !Take(":")) return Malformed("a key");
    if (*key == "descr") return ParseDescr();
    if (*key == "fortran_order") return ParseOrder();
    if (*key == "shape") return ParseShape();
    return UserError("malformed .npy header: unknown key ", Quoted(*key));
  }

  absl::Status ParseDescr() {
    if (Take("[")) return UserError("expected an array of numbers, found a structured array");
    const std::optional<absl::string_view> descr = TakeString();
    if (!descr) return Malformed("a dtype");
    const absl::string_view code = descr->substr(descr->find_first_of("<>|=") == 0 ? 1 : 0);
    for (const DTypeInfo& info : kDTypes) {
      if (code != TypeCode(info.dtype)) continue;
      header_.dtype = info.dtype;
      header_.swapped_bytes = absl::StartsWith(*descr, ">") && info.bytes > 1;
      has_dtype_ = true;
      return absl::OkStatus();
    }
    return UserError("expected an array of numbers, found ", DescribeForeignType(code), " (",
                     Quoted(*descr), ")");
  }

  absl::Status ParseOrder() {
    if (Take("True")) {
      header_.layout = Layout::kColumnMajor;
    } else if (!Take("False")) {
      return Malformed("True or False");
    }
    has_layout_ = true;
    return absl::OkStatus();
  }

  absl::Status ParseShape() {
    if (has_shape_ || !Take("(")) return Malformed("one shape");
    while (!Take(")")) {
      const absl::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      int64_t size = 0;
      if (!absl::SimpleAtoi(digits, &size)) return Malformed("a size");
      if (header_.shape.size() == kMaxRank) {
        return UserError("the array has more than ", kMaxRank, " dimensions");
      }
      header_.shape.push_back(size);
      rest_.remove_prefix(digits.size());
      Take("L");  // Python 2 wrote long integers so.
      if (!Take(",") && !absl::StartsWith(rest_, ")")) return Malformed("\",\" or \")\"");
    }
    has_shape_ = true;
    return absl::OkStatus();
  }

  absl::string_view rest_;
  NpyHeader header_;
  bool has_dtype_ = false;
  bool has_layout_ = false;
  bool has_shape_ = false;
};

absl::StatusOr<absl::string_view> ConsumeBytes(absl::string_view& bytes, size_t count) {
  if (bytes.size() < count) return UserError("the file is truncated: it ends inside its header");
  const absl::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

}  // namespace

bool HasNpyMagic(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

bool HasZipMagic(absl::string_view bytes) {
  return absl::StartsWith(bytes, "PK\3\4") || absl::StartsWith(bytes, "PK\5\6");
}

absl::StatusOr<NpyHeader> ConsumeNpyHeader(absl::string_view& bytes) {
  if (bytes.empty()) return UserError("the file is empty");
  if (HasZipMagic(bytes)) return UserError("expected an .npy file, found an .npz archive");
  if (!absl::StartsWith(kMagic, bytes.substr(0, kMagic.size()))) {
    return UserError("not an .npy file: it does not start as numpy.save's files do");
  }
  SMELT_ASSIGN_OR_RETURN(const auto start, ConsumeBytes(bytes, kMagic.size() + kVersionBytes));
  const int version = static_cast<uint8_t>(start[kMagic.size()]);
  if (version < 1 || version > 3) {
    return UserError("expected .npy version 1, 2 or 3, found version ", version);
  }
  SMELT_ASSIGN_OR_RETURN(const auto length_bytes, ConsumeBytes(bytes, version == 1 ? 2 : 4));
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  SMELT_ASSIGN_OR_RETURN(const auto dict, ConsumeBytes(bytes, length));
  return DictParser(dict).Parse();
}

std::string FormatNpyHeader(DType dtype, const Extents& shape, Layout layout) {
  std::string dict = absl::StrCat(
      "{'descr': '", ByteSize(dtype) == 1 ? "|" : "<", TypeCode(dtype),
      "', 'fortran_order': ", layout == Layout::kColumnMajor ? "True" : "False", ", 'shape': (",
      absl::StrJoin(shape, ", "), shape.size() == 1 ? "," : "", "), }");
  const size_t unpadded = kMagic.size() + kVersionBytes + sizeof(uint16_t) + dict.size() + 1;
  dict.append((kAlignment - (unpadded % kAlignment)) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size() & 0xFF),
                                          static_cast<char>(dict.size() >> 8)};
  return absl::StrCat(kMagic, version_and_length, dict);
}

}  // namespace smelt
