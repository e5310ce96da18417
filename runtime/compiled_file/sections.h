// The outside of a .smelt file: numbered sections of bytes, under a version and a checksum.
// docs/compiled-files.md gives the layout.

#ifndef SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_
#define SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/tensor.h"
#include "runtime/files/input_file.h"

namespace smelt {

// The first three hold one plan each: for a CPU, for a GPU, and for a CPU with phases that are a
// Routine. The fourth holds several and aligns its sections. The fifth, the only one that is
// written, also has variants for views.
enum FileVersion : uint8_t {
  kFirstVersion = 1,
  kGpuVersion = 2,
  kRoutineVersion = 3,
  kAlignedVersion = 4,
  kViewVersion = 5,
  kLatestVersion = kViewVersion
};

// Those that every file has. Tensors' elements follow, one tensor to a section.
enum FixedSection : uint8_t { kGraphSection, kPlanSection, kCodeSection, kFixedSectionCount };

bool HasCompiledFileMagic(absl::string_view bytes);

class Sections {
 public:
  // Checks the version and the checksum. If the file has an owner, its bytes must never change. If
  // it has none, they must outlive the result.
  static absl::StatusOr<Sections> Parse(const InputFile& file);
  // The same without the checksum, and so without reading the whole file.
  static absl::StatusOr<Sections> Locate(const InputFile& file);

  FileVersion version() const { return version_; }
  absl::string_view operator[](FixedSection section) const { return sections_[section]; }
  // It outlives the file. It is a copy only if the file has no owner, or the section is not
  // aligned.
  absl::StatusOr<Tensor> ReadTensor(size_t section, DType dtype, const Extents& shape) const;

 private:
  FileVersion version_ = kFirstVersion;
  std::vector<absl::string_view> sections_;
  std::shared_ptr<void> owner_;
};

class SectionWriter {
 public:
  void Set(FixedSection section, std::string bytes);
  // Returns the section. Row-major tensors with equal bytes share one.
  size_t AddTensor(const Tensor& tensor);

  // The stream's state is for the caller to check.
  absl::Status Write(std::ostream& out) const;

 private:
  std::vector<std::string> fixed_{kFixedSectionCount};
  std::vector<Tensor> tensors_;
  // Positions in `tensors_`, by the checksums of their bytes.
  std::multimap<uint64_t, size_t> known_;
};

// `reason` completes "the file is damaged: ".
absl::Status DamagedFile(absl::string_view reason);

}  // namespace smelt

#endif  // SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_
