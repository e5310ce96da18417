#include "frontends/api/compile_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <sstream>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "compiler/jit/digest.h"
#include "frontends/json/graph_writer.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/api/load_program.h"
#include "runtime/code/build_id.h"
#include "runtime/files/file_error.h"
#include "runtime/files/output_files.h"

namespace smelt::api {
namespace {

namespace fs = std::filesystem;

// A temporary file this old is of a process that was killed.
constexpr std::chrono::hours kLongestWrite(1);

// Each user has a folder that nobody else can enter.
absl::StatusOr<std::string> MakeOwnFolder(const std::string& cache) {
  SMELT_RETURN_IF_ERROR(MakeFolder(cache));
  std::string folder = fs::path(cache) / absl::StrCat("smelt-", geteuid());
  struct stat info = {};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &info) != 0)
    return FileError("make", folder);
  if (S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
      (info.st_mode & (S_IWGRP | S_IWOTH)) == 0)
    return folder;
  return UserError(Printable(folder),
                   ": a cache holds machine code, so it must be a folder of your own that nobody "
                   "else can write");
}

absl::Status DescribeGraph(const Graph& graph, std::ostream& out) {
  absl::Status status;
  WriteGraph(graph, out, [&](const Tensor& value) {
    const absl::StatusOr<Tensor> dense = Tensor::WithLayout(value, Layout::kRowMajor);
    status.Update(dense.status());
    const size_t bytes = dense.ok() ? dense->size() * ByteSize(dense->dtype) : 0;
    return Digest({dense.ok() ? reinterpret_cast<const char*>(dense->data) : "", bytes});
  });
  // The program's messages name these.
  for (const Node& node : graph.nodes) out << Describe(graph.source, node.origin) << '\n';
  for (const Guard& guard : graph.guards)
    out << guard.left.ToString() << guard.message << guard.right.ToString() << '\n';
  for (const LimitInfo& limit : kLimits) out << graph.limits.*limit.limit << ' ';
  return status;
}

absl::StatusOr<std::string> KeyOf(const Graph& graph, const CompileOptions& options) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  text << smelt_version() << BuildId() << static_cast<int>(options.fusing) << options.checked
       << options.as_declared;
  SMELT_ASSIGN_OR_RETURN(const std::vector<Target> targets, TargetsFor(options));
  for (const Target& target : targets)
    text << target.cpu << ':' << absl::StrJoin(target.features, ",") << '\n';
  for (const std::string& symbol : SymbolsOf(SignatureOf(graph)))
    text << symbol << '=' << options.fixed_symbols.Find(symbol).value_or(-1) << '\n';
  for (const auto& [input, axis, bytes] : options.fixed_strides)
    text << Quoted(input) << axis << '=' << bytes.ToString() << '\n';
  SMELT_RETURN_IF_ERROR(DescribeGraph(graph, text));
  return Digest(std::move(text).str());
}

// Other processes may be adding and removing entries, so every error is ignored.
void RemoveOldest(const fs::path& folder, int64_t most_bytes) {
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; file != end; file.increment(error)) {
    const fs::file_time_type used = file->last_write_time(error);
    const uintmax_t bytes = file->file_size(error);
    if (error) continue;
    if (file->path().extension() == ".entry") entries.emplace_back(used, bytes, file->path());
    if (file->path().extension() == ".tmp" &&
        used + kLongestWrite < fs::file_time_type::clock::now())
      fs::remove(file->path(), error);
  }
  std::ranges::sort(entries, std::greater());
  uintmax_t kept = 0;
  for (const auto& [used, bytes, path] : entries) {
    if (std::cmp_greater(kept + bytes, most_bytes)) {
      fs::remove(path, error);
    } else {
      kept += bytes;
    }
  }
}

}  // namespace

absl::StatusOr<CacheEntry> CacheEntry::For(const CacheOptions& cache, const Graph& graph,
                                           const CompileOptions& options) {
  CacheEntry entry;
  entry.cache_ = cache;
  entry.source_ = graph.source;
  SMELT_ASSIGN_OR_RETURN(entry.cache_.folder, MakeOwnFolder(cache.folder));
  SMELT_ASSIGN_OR_RETURN(entry.key_, KeyOf(graph, options));
  entry.path_ = absl::StrCat(entry.cache_.folder, "/", entry.key_, ".entry");
  return entry;
}

// An entry is a compiled file and then its key, so that one under a wrong name is never taken.
std::unique_ptr<smelt_program> CacheEntry::Load() const {
  absl::StatusOr<InputFile> file = OpenCompiledFile(path_);
  if (!file.ok() || !absl::ConsumeSuffix(&file->bytes, key_)) return nullptr;
  file->name = source_;
  absl::StatusOr<std::unique_ptr<smelt_program>> program = LoadProgram(*file);
  if (!program.ok()) return nullptr;
  utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return *std::move(program);
}

void CacheEntry::Store(const smelt_program& program) const {
  OutputFiles files;
  const auto write = [&](std::ostream& out) {
    SMELT_RETURN_IF_ERROR(program.write(out));
    out << key_;
    return absl::OkStatus();
  };
  if (files.Add(path_, write).ok()) files.Commit().IgnoreError();
  RemoveOldest(cache_.folder, cache_.most_bytes);
}

}  // namespace smelt::api
