#ifndef SMELT_FRONTENDS_DATA_CSV_H_
#define SMELT_FRONTENDS_DATA_CSV_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/types/tensor.h"
#include "runtime/files/input_file.h"

namespace smelt {

bool HasCsvName(absl::string_view path);

// A table of values between commas. Its first line names the columns, unless it holds only values.
class Csv {
 public:
  static absl::StatusOr<Csv> Read(const InputFile& file);

  bool has_header() const { return !names_.empty(); }
  // What was read one way, and could have been meant in another.
  const std::set<std::string>& doubts() const { return doubts_; }
  const std::vector<std::string>& names() const { return names_; }

  // Each has the dtype of `declared`. A lone column also takes its rank, if that is 1 or 2.
  absl::StatusOr<Tensor> Column(size_t column, const TensorType& declared) const;
  // Without a first column that has no name, which is how pandas writes its index.
  absl::StatusOr<Tensor> Matrix(const TensorType& declared) const;

 private:
  absl::Status AddLine(int line, std::vector<std::string> cells);
  absl::StatusOr<Tensor> Columns(size_t first, size_t count, const TensorType& declared) const;

  std::string source_;
  std::vector<std::string> names_;
  std::set<std::string> doubts_;
  size_t width_ = 0;
  // Row after row, and each row's line.
  std::vector<std::string> cells_;
  std::vector<int> lines_;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_CSV_H_
