#include "frontends/data/npz.h"

#include <zip.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "frontends/npy/npy.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

absl::StatusOr<Archive> OpenArchive(const InputFile& file) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup finish = [&error] { zip_error_fini(&error); };
  zip_source_t* source = zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, &error);
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
  if (archive != nullptr) return Archive(archive, zip_discard);
  zip_source_free(source);
  return UserError(Printable(file.name),
                   ": the .npz archive is truncated or damaged: ", zip_error_strerror(&error));
}

absl::StatusOr<InputFile> Unpack(zip_t* archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (stream == nullptr) return UserError("cannot unpack it: ", zip_strerror(archive));

  // libzip checks the CRC only when a read meets the end, so there is room to ask for more.
  const int64_t room = static_cast<int64_t>(entry.size) + 1;
  SMELT_ASSIGN_OR_RETURN(const std::shared_ptr<void> memory, AllocateBytes(room));
  char* bytes = static_cast<char*>(memory.get());
  int64_t filled = 0;
  while (const int64_t count = zip_fread(stream.get(), bytes + filled, room - filled)) {
    if (count < 0) return UserError("it is damaged: ", zip_file_strerror(stream.get()));
    filled += count;
  }
  if (filled != entry.size) return UserError("it is damaged: its size is not the one recorded");
  return InputFile{"", {bytes, entry.size}, memory};
}

// What archivers add when a user zips a folder of arrays.
bool IsClutter(absl::string_view name) {
  return absl::EndsWith(name, "/") || absl::StartsWith(name, "__MACOSX/");
}

// Their sizes are as the archive claims, and Unpack holds them to that.
absl::StatusOr<std::vector<zip_stat_t>> ListMembers(zip_t* archive, const Limits& limits) {
  std::vector<zip_stat_t> members;
  Allowance allowance(limits, &Limits::unpacked_bytes);
  for (int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive, index, 0, &entry) != 0)
      return UserError("it is damaged: ", zip_strerror(archive));
    if (IsClutter(entry.name)) continue;
    SMELT_RETURN_IF_ERROR(
        allowance.Spend(std::min<uint64_t>(entry.size, kMostLimitBytes + 1), "unpacking it"));
    members.push_back(entry);
  }
  return members;
}

}  // namespace

absl::StatusOr<std::vector<NamedArray>> ParseNpz(const InputFile& file, const Limits& limits,
                                                 IsWanted is_wanted) {
  SMELT_ASSIGN_OR_RETURN(const Archive archive, OpenArchive(file));
  const absl::StatusOr<std::vector<zip_stat_t>> members = ListMembers(archive.get(), limits);
  SMELT_RETURN_IF_ERROR(WithContext(Printable(file.name), members.status()));
  std::vector<NamedArray> entries;
  for (const zip_stat_t& entry : *members) {
    std::string keyword(absl::StripSuffix(entry.name, ".npy"));
    if (!is_wanted(keyword)) continue;
    const std::string name = absl::StrCat(file.name, ": ", entry.name);
    absl::StatusOr<InputFile> member = Unpack(archive.get(), entry);
    if (!member.ok()) return WithContext(Printable(name), member.status());
    member->name = name;
    SMELT_ASSIGN_OR_RETURN(Tensor tensor, ParseNpy(*member));
    entries.push_back({std::move(keyword), std::move(tensor)});
  }
  return entries;
}

absl::StatusOr<std::vector<NamedArray>> ParseNpz(const InputFile& file, const Limits& limits) {
  return ParseNpz(file, limits, [](const std::string&) { return true; });
}

}  // namespace smelt
