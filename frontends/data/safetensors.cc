#include "frontends/data/safetensors.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "frontends/json/place.h"
#include "frontends/npy/npy.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

constexpr size_t kLengthBytes = sizeof(uint64_t);

absl::StatusOr<Tensor> ViewEntry(const Json& entry, const InputFile& file, absl::string_view data,
                                 const Place& place) {
  SMELT_ASSIGN_OR_RETURN(const Json* name, place.Require(entry, "dtype"));
  const std::optional<DType> dtype = ParseDType(absl::AsciiStrToLower(name->text));
  if (!dtype) return place.Error(*name, "smelt has no dtype ", Quoted(name->text));
  Tensor tensor = {{*dtype}, file.owner};
  SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> sizes, place.ReadList(entry, "shape"));
  for (const Json& size : sizes) {
    SMELT_ASSIGN_OR_RETURN(tensor.shape.emplace_back(), place.ReadInteger(size));
  }
  const std::optional<int64_t> bytes = DenseBytes(*dtype, tensor.shape);
  if (!bytes || tensor.rank() > kMaxRank) return place.Error(entry, "no tensor has its shape");

  SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> offsets,
                         place.ReadList(entry, "data_offsets"));
  if (offsets.size() != 2) return place.Error(entry, "expected two data_offsets");
  SMELT_ASSIGN_OR_RETURN(const int64_t begin, place.ReadInteger(offsets[0]));
  SMELT_ASSIGN_OR_RETURN(const int64_t end, place.ReadInteger(offsets[1]));
  if (begin < 0 || end < begin || end - begin != *bytes)
    return place.Error(entry, "its data_offsets do not span its ", *bytes, " bytes");
  if (end > std::ssize(data)) return place.Error(entry, "the file is truncated");
  SetDenseStrides(Layout::kRowMajor, tensor);
  tensor.data = reinterpret_cast<std::byte*>(const_cast<char*>(data.data() + begin));
  return InNativeForm({tensor});
}

}  // namespace

bool LooksLikeSafetensors(absl::string_view start) {
  // The format allows no header of over 100 MB. JSON in UTF-32 has a character in the fifth byte.
  return start.size() > kLengthBytes && start.substr(4, 5) == absl::string_view("\0\0\0\0{", 5);
}

absl::StatusOr<std::vector<NamedArray>> ParseSafetensors(const InputFile& file,
                                                         const Limits& limits, IsWanted is_wanted) {
  uint64_t length = 0;
  std::memcpy(&length, file.bytes.data(), kLengthBytes);
  const absl::string_view rest = file.bytes.substr(kLengthBytes);
  if (length > rest.size())
    return UserError(Printable(file.name), ": the safetensors file is truncated");
  SMELT_ASSIGN_OR_RETURN(const Json header, ParseJson(rest.substr(0, length), file.name, limits));
  std::vector<NamedArray> arrays;
  for (size_t i = 0; i < header.member_count(); ++i) {
    const std::string& name = header.key(i).text;
    if (name == "__metadata__" || !is_wanted(name)) continue;
    SMELT_ASSIGN_OR_RETURN(Tensor tensor, ViewEntry(header.value(i), file, rest.substr(length),
                                                    Place(file.name).AtKey(name)));
    arrays.push_back({name, std::move(tensor)});
  }
  return arrays;
}

}  // namespace smelt
