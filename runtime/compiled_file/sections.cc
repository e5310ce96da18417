#include "runtime/compiled_file/sections.h"

#include <bit>
#include <cstring>
#include <ostream>

#include "absl/strings/match.h"
#include "ir/types/status.h"
#include "runtime/compiled_file/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace smelt {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x89SMELT\r\n";
constexpr size_t kVersionOffset = kMagic.size();
constexpr size_t kCountOffset = kVersionOffset + sizeof(uint32_t);
constexpr size_t kSizesOffset = kCountOffset + sizeof(uint32_t);
constexpr size_t kChecksumBytes = sizeof(uint64_t);

template <typename Number>
Number NumberAt(absl::string_view bytes, size_t offset) {
  Number number;
  std::memcpy(&number, bytes.data() + offset, sizeof(number));
  return number;
}

template <typename Number>
absl::string_view BytesOf(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

size_t ByteCount(const Tensor& tensor) { return tensor.size() * ByteSize(tensor.dtype); }

absl::string_view ElementBytes(const Tensor& dense) {
  return {reinterpret_cast<const char*>(dense.data), ByteCount(dense)};
}

size_t PaddingAfter(size_t offset) { return -offset % kCacheLine; }

absl::Status CutShort(size_t size) {
  return DamagedFile(absl::StrCat("it ends after ", size, " bytes, before its contents do"));
}

}  // namespace

absl::Status DamagedFile(absl::string_view reason) {
  return absl::DataLossError(absl::StrCat("the file is damaged: ", reason));
}

bool HasCompiledFileMagic(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

absl::StatusOr<Sections> Sections::Parse(const InputFile& file) {
  SMELT_ASSIGN_OR_RETURN(Sections sections, Locate(file));
  const size_t checked = file.bytes.size() - kChecksumBytes;
  if (Checksum(file.bytes.substr(0, checked)) == NumberAt<uint64_t>(file.bytes, checked))
    return sections;
  return DamagedFile("its checksum does not match its contents");
}

absl::StatusOr<Sections> Sections::Locate(const InputFile& file) {
  const absl::string_view bytes = file.bytes;
  if (absl::StartsWith(kMagic, bytes)) return CutShort(bytes.size());
  if (!HasCompiledFileMagic(bytes)) {
    return UserError("this is not a compiled file; \"smelt compile -o\" makes one from a graph");
  }
  if (bytes.size() < kSizesOffset + kChecksumBytes) return CutShort(bytes.size());
  const auto version = NumberAt<uint32_t>(bytes, kVersionOffset);
  if (version < kFirstVersion || version > kLatestVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the file is in version ", version,
                     " of the compiled format, but this build reads versions ", kFirstVersion,
                     " to ", kLatestVersion));
  }

  const absl::string_view checked = bytes.substr(0, bytes.size() - kChecksumBytes);
  const size_t count = NumberAt<uint32_t>(bytes, kCountOffset);
  size_t offset = kSizesOffset + (count * sizeof(uint64_t));
  if (offset > checked.size()) return CutShort(bytes.size());
  Sections result;
  result.version_ = static_cast<FileVersion>(version);
  result.owner_ = file.owner;
  for (size_t section = 0; section < count; ++section) {
    const auto size = NumberAt<uint64_t>(bytes, kSizesOffset + (section * sizeof(uint64_t)));
    if (version >= kAlignedVersion) offset += PaddingAfter(offset);
    if (offset > checked.size() || size > checked.size() - offset) return CutShort(bytes.size());
    result.sections_.push_back(checked.substr(offset, size));
    offset += size;
  }
  if (count < kFixedSectionCount) return DamagedFile("it lacks a section");
  return result;
}

absl::StatusOr<Tensor> Sections::ReadTensor(size_t section, DType dtype,
                                            const Extents& shape) const {
  if (section >= sections_.size() || DenseBytes(dtype, shape) != sections_[section].size()) {
    return DamagedFile(
        absl::StrCat("section ", section, " does not hold the tensor that it should"));
  }
  const TensorView view = {
      dtype, shape, DenseStrides(dtype, shape),
      reinterpret_cast<std::byte*>(const_cast<char*>(sections_[section].data()))};
  if (owner_ == nullptr || reinterpret_cast<uintptr_t>(view.data) % kCacheLine != 0)
    return Tensor::CopyOf(view);
  return Tensor{view, owner_};
}

void SectionWriter::Set(FixedSection section, std::string bytes) {
  fixed_[section] = std::move(bytes);
}

size_t SectionWriter::AddTensor(const Tensor& tensor) {
  if (tensor.HasLayout(Layout::kRowMajor)) {
    const uint64_t checksum = Checksum(ElementBytes(tensor));
    for (auto [known, end] = known_.equal_range(checksum); known != end; ++known) {
      if (ElementBytes(tensors_[known->second]) == ElementBytes(tensor))
        return fixed_.size() + known->second;
    }
    known_.emplace(checksum, tensors_.size());
  }
  tensors_.push_back(tensor);
  return fixed_.size() + tensors_.size() - 1;
}

absl::Status SectionWriter::Write(std::ostream& out) const {
  XXH3_state_t checksum = {};
  XXH3_64bits_reset(&checksum);
  size_t written = 0;
  const auto write = [&](absl::string_view bytes) {
    written += bytes.size();
    XXH3_64bits_update(&checksum, bytes.data(), bytes.size());
    out.write(bytes.data(), std::ssize(bytes));
  };
  const auto write_section = [&](absl::string_view bytes) {
    write(std::string(PaddingAfter(written), '\0'));
    write(bytes);
  };
  write(kMagic);
  write(BytesOf<uint32_t>(kLatestVersion));
  write(BytesOf<uint32_t>(fixed_.size() + tensors_.size()));
  for (const std::string& bytes : fixed_) write(BytesOf<uint64_t>(bytes.size()));
  for (const Tensor& tensor : tensors_) write(BytesOf<uint64_t>(ByteCount(tensor)));
  for (const std::string& bytes : fixed_) write_section(bytes);
  for (const Tensor& tensor : tensors_) {
    SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(tensor, Layout::kRowMajor));
    write_section(ElementBytes(dense));
  }
  write(BytesOf<uint64_t>(XXH3_64bits_digest(&checksum)));
  return absl::OkStatus();
}

}  // namespace smelt
