// The outside of a .smelt file: numbered sections of bytes, under a version and a checksum.
// docs/compiled-files.md gives the layout.

#ifndef SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_
#define SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/tensor.h"

namespace smelt {

// A file has the oldest version that can hold it. The second is for a GPU. In the third, for a CPU,
// a phase may be a Routine.
enum FileVersion : uint8_t {
  kFirstVersion = 1,
  kGpuVersion = 2,
  kRoutineVersion = 3,
  kLatestVersion = kRoutineVersion
};

// Those that every file has. Tensors' elements follow, one tensor to a section.
enum FixedSection : uint8_t { kGraphSection, kPlanSection, kCodeSection, kFixedSectionCount };

bool HasCompiledFileMagic(absl::string_view bytes);
// By its first bytes alone. Any other file is not.
bool IsCompiledForGpu(absl::string_view bytes);

class Sections {
 public:
  // Checks the version and the checksum. The bytes must outlive the result.
  static absl::StatusOr<Sections> Parse(absl::string_view bytes);

  FileVersion version() const { return version_; }
  absl::string_view operator[](FixedSection section) const { return sections_[section]; }
  // A copy, which outlives the bytes.
  absl::StatusOr<Tensor> ReadTensor(size_t section, DType dtype, const Extents& shape) const;

 private:
  FileVersion version_ = kFirstVersion;
  std::vector<absl::string_view> sections_;
};

class SectionWriter {
 public:
  void SetVersion(FileVersion version) { version_ = version; }
  void Set(FixedSection section, std::string bytes);
  // Returns the section. Row-major tensors that share their memory share one.
  size_t AddTensor(const Tensor& tensor);

  // The stream's state is for the caller to check.
  absl::Status Write(std::ostream& out) const;

 private:
  FileVersion version_ = kFirstVersion;
  std::vector<std::string> fixed_{kFixedSectionCount};
  std::vector<Tensor> tensors_;
  // By address and size.
  std::map<std::pair<const std::byte*, int64_t>, size_t> known_;
};

// `reason` completes "the file is damaged: ".
absl::Status DamagedFile(absl::string_view reason);

}  // namespace smelt

#endif  // SMELT_RUNTIME_COMPILED_FILE_SECTIONS_H_
