#include "tools/cli/stream/shards.h"

#include <glob.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "ir/interpreter/cursor.h"
#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::cli {
namespace {

// Numbers in the names count as numbers, so part2 comes before part10.
absl::StatusOr<std::vector<std::string>> Matching(const std::string& pattern) {
  if (std::error_code missing; std::filesystem::exists(pattern, missing))
    return std::vector{pattern};
  glob_t found = {};
  const absl::Cleanup release = [&] { globfree(&found); };
  const int status = glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE | GLOB_BRACE, nullptr, &found);
  if (status != 0) return UserError(Printable(pattern), ": no file matches it");
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return paths;
}

absl::Status CheckShard(const TensorView& shard, const Port& port, int axis, SymbolValues& sizes) {
  SMELT_RETURN_IF_ERROR(SymbolValues().Bind({.inputs = {port}}, {shard}));
  for (int other = 0; other < shard.rank(); ++other) {
    const std::optional<absl::string_view> symbol = port.type.shape[other].symbol();
    if (other == axis || !symbol) continue;
    const int64_t earlier = sizes.Find(*symbol).value_or(shard.shape[other]);
    if (earlier != shard.shape[other]) {
      return UserError("input ", Quoted(port.name), ": found ", ToString(shard.type()),
                       ", which makes ", Quoted(*symbol), " ", shard.shape[other],
                       ", but elsewhere it is ", earlier);
    }
    sizes.Set(*symbol, earlier);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shards> Shards::Find(const std::string& pattern, const Port& port, int axis,
                                    SymbolValues& sizes) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<std::string> paths, Matching(pattern));
  Shards shards;
  shards.axis_ = axis;
  for (const std::string& path : paths) {
    if (std::error_code missing; std::filesystem::is_other(path, missing))
      return UserError(Printable(path), ": a shard must be a file, and not a pipe or a device");
    SMELT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
    SMELT_ASSIGN_OR_RETURN(const StoredNpy stored, ViewNpy(file));
    SMELT_RETURN_IF_ERROR(
        WithContext(Printable(path), CheckShard(stored.tensor, port, axis, sizes)));
    const CheckedInt rows = CheckedAdd(shards.rows_, stored.tensor.shape[axis]);
    if (!rows) return UserError(Printable(path), ": the number of rows overflows 64 bits");
    shards.rows_ = *rows;
    shards.files_.push_back({path, stored.tensor.type()});
  }
  SMELT_RETURN_IF_ERROR(shards.OpenNext());
  return shards;
}

Shards Shards::Of(const Tensor& tensor, int axis) {
  Shards shards;
  shards.axis_ = axis;
  shards.rows_ = tensor.shape[axis];
  shards.current_ = {tensor};
  return shards;
}

absl::Status Shards::OpenNext() {
  const File& file = files_[next_file_++];
  SMELT_ASSIGN_OR_RETURN(mapped_, InputFile::Open(file.path));
  SMELT_ASSIGN_OR_RETURN(current_, ViewNpy(mapped_));
  taken_ = 0;
  if (current_.tensor.type() != file.type)
    return UserError(Printable(file.path), ": it changed while the shards before it were read");
  ReadAhead();
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Shards::RowsAtHand() {
  while (taken_ == current_.tensor.shape[axis_] && next_file_ < files_.size())
    SMELT_RETURN_IF_ERROR(OpenNext());
  return current_.tensor.shape[axis_] - taken_;
}

absl::StatusOr<Tensor> Shards::Take(int64_t count) {
  const Tensor rows = SlicedView(current_.tensor, axis_, taken_, count, 1);
  taken_ += count;
  // The pages stay in the system's cache, but no longer count as this process's.
  if (!mapped_.bytes.empty()) madvise(mapped_.owner.get(), mapped_.bytes.size(), MADV_DONTNEED);
  return InNativeForm({rows, current_.swapped_bytes});
}

// With both hints, Linux reads megabytes ahead while the rows before are worked on, and maps them
// in few faults. A refusal is no failure. Rows that do not lie together are left to its own guess.
void Shards::ReadAhead() const {
  const Tensor& all = current_.tensor;
  if (all.strides[axis_] * all.shape[axis_] != all.size() * ByteSize(all.dtype)) return;
  for (const int hint : {MADV_SEQUENTIAL, MADV_HUGEPAGE})
    madvise(mapped_.owner.get(), mapped_.bytes.size(), hint);
}

}  // namespace smelt::cli
