#ifndef SMELT_TOOLS_CLI_STREAM_SHARDS_H_
#define SMELT_TOOLS_CLI_STREAM_SHARDS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/npy/npy.h"
#include "ir/types/signature.h"

namespace smelt::cli {

// One input's rows, in .npy files that follow each other along an axis. Of their elements, only
// those last taken are kept in memory.
class Shards {
 public:
  // Reads the header of every file that `pattern` matches, and checks it against `port` and the
  // other symbols' `sizes`, which it adds to.
  static absl::StatusOr<Shards> Find(const std::string& pattern, const Port& port, int axis,
                                     SymbolValues& sizes);
  // Rows that are in memory already.
  static Shards Of(const Tensor& tensor, int axis);

  int64_t rows() const { return rows_; }

  // Moves on to the next file if this one is used up, and gives the rows that are left in it.
  absl::StatusOr<int64_t> RowsAtHand();
  // The next rows, which must be at hand.
  absl::StatusOr<Tensor> Take(int64_t count);

 private:
  struct File {
    std::string path;
    TensorType type;
  };

  absl::Status OpenNext();
  void ReadAhead() const;

  int axis_ = 0;
  int64_t rows_ = 0;
  std::vector<File> files_;
  size_t next_file_ = 0;
  // No bytes for rows in memory.
  InputFile mapped_;
  StoredNpy current_;
  int64_t taken_ = 0;
};

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_STREAM_SHARDS_H_
