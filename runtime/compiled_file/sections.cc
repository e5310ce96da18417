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

absl::Status CutShort(size_t size) {
  return DamagedFile(absl::StrCat("it ends after ", size, " bytes, before its contents do"));
}

}  // namespace

absl::Status DamagedFile(absl::string_view reason) {
  return absl::DataLossError(absl::StrCat("the file is damaged: ", reason));
}

bool HasCompiledFileMagic(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

bool IsCompiledForGpu(absl::string_view bytes) {
  return HasCompiledFileMagic(bytes) && bytes.size() >= kCountOffset &&
         NumberAt<uint32_t>(bytes, kVersionOffset) == kGpuVersion;
}

absl::StatusOr<Sections> Sections::Parse(absl::string_view bytes) {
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
  for (size_t section = 0; section < count; ++section) {
    const auto size = NumberAt<uint64_t>(bytes, kSizesOffset + (section * sizeof(uint64_t)));
    if (size > checked.size() - offset) return CutShort(bytes.size());
    result.sections_.push_back(checked.substr(offset, size));
    offset += size;
  }
  if (Checksum(checked) != NumberAt<uint64_t>(bytes, checked.size())) {
    return DamagedFile("its checksum does not match its contents");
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
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  sections_[section].copy(reinterpret_cast<char*>(tensor.data), sections_[section].size());
  return tensor;
}

void SectionWriter::Set(FixedSection section, std::string bytes) {
  fixed_[section] = std::move(bytes);
}

size_t SectionWriter::AddTensor(const Tensor& tensor) {
  const size_t next = fixed_.size() + tensors_.size();
  if (tensor.HasLayout(Layout::kRowMajor)) {
    const auto [known, is_new] = known_.try_emplace({tensor.data, ByteCount(tensor)}, next);
    if (!is_new) return known->second;
  }
  tensors_.push_back(tensor);
  return next;
}

absl::Status SectionWriter::Write(std::ostream& out) const {
  XXH3_state_t checksum = {};
  XXH3_64bits_reset(&checksum);
  const auto write = [&](absl::string_view bytes) {
    XXH3_64bits_update(&checksum, bytes.data(), bytes.size());
    out.write(bytes.data(), std::ssize(bytes));
  };
  write(kMagic);
  write(BytesOf<uint32_t>(version_));
  write(BytesOf<uint32_t>(fixed_.size() + tensors_.size()));
  for (const std::string& bytes : fixed_) write(BytesOf<uint64_t>(bytes.size()));
  for (const Tensor& tensor : tensors_) write(BytesOf<uint64_t>(ByteCount(tensor)));
  for (const std::string& bytes : fixed_) write(bytes);
  for (const Tensor& tensor : tensors_) {
    SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(tensor, Layout::kRowMajor));
    write({reinterpret_cast<const char*>(dense.data), ByteCount(dense)});
  }
  write(BytesOf<uint64_t>(XXH3_64bits_digest(&checksum)));
  return absl::OkStatus();
}

}  // namespace smelt
