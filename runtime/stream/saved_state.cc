#include "runtime/stream/saved_state.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "runtime/compiled_file/checksum.h"

namespace smelt {
namespace {

constexpr absl::string_view kStateMagic = "\x89STATE\r\n";
constexpr uint64_t kStateVersion = 2;
constexpr size_t kWord = sizeof(uint64_t);
// The magic, the version and the fingerprint.
constexpr size_t kHeadBytes = 3 * kWord;

void AppendWord(uint64_t word, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&word), kWord);
}

uint64_t TakeWord(absl::string_view& bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), kWord);
  bytes.remove_prefix(kWord);
  return word;
}

absl::Status DamagedState(absl::string_view reason) {
  return absl::DataLossError(absl::StrCat("the saved state is damaged: ", reason));
}

bool MayBeOf(const Stream& stream, uint64_t version, uint64_t fingerprint) {
  if (version > 1) return fingerprint == stream.fingerprint;
  const std::vector<uint64_t>& known = stream.version_1.fingerprints;
  return known.empty() || std::ranges::count(known, fingerprint) > 0;
}

// Before anything is allocated for them.
bool PartsFill(const Stream& stream, const std::vector<bool>& has_part,
               const std::vector<int64_t>& sizes, size_t bytes) {
  const SymbolValues values = stream.ValuesOf(sizes);
  CheckedInt total = 0;
  for (size_t i = 0; i < has_part.size(); ++i) {
    if (!has_part[i]) continue;
    const TensorType& type = stream.parts()[i].type;
    const absl::StatusOr<Extents> shape = values.Evaluate(type.shape);
    total = CheckedAdd(total, shape.ok() ? DenseBytes(type.dtype, *shape) : std::nullopt);
  }
  return total == bytes && std::ranges::min(sizes) >= 0;
}

}  // namespace

std::string SaveSummary(const Stream& stream, const StreamSummary& summary) {
  std::string bytes(kStateMagic);
  AppendWord(kStateVersion, bytes);
  AppendWord(stream.fingerprint, bytes);
  for (const int64_t size : summary.sizes) AppendWord(size, bytes);
  for (const Tensor& part : summary.parts)
    bytes.append(reinterpret_cast<const char*>(part.data), part.size() * ByteSize(part.dtype));
  AppendWord(Checksum(bytes), bytes);
  return bytes;
}

absl::StatusOr<StreamSummary> RestoreSummary(const Stream& stream, absl::string_view bytes) {
  if (!absl::StartsWith(bytes, kStateMagic)) return UserError("these bytes are not a saved state");
  if (bytes.size() < kHeadBytes + kWord) return DamagedState("it is cut short");
  const absl::string_view checked = bytes.substr(0, bytes.size() - kWord);
  absl::string_view end = bytes.substr(checked.size());
  absl::string_view rest = checked.substr(kStateMagic.size());
  const uint64_t version = TakeWord(rest);
  if (version < 1 || version > kStateVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the saved state is in version ", version,
                     " of its format, but this build reads versions 1 to ", kStateVersion));
  }
  if (Checksum(checked) != TakeWord(end))
    return DamagedState("its checksum does not match its contents");
  if (!MayBeOf(stream, version, TakeWord(rest)))
    return UserError("the saved state is of another graph, or of another dimension");
  if (rest.empty()) return StreamSummary();

  const std::vector<bool> has_part =
      version == 1 ? stream.version_1.has_part : std::vector(stream.parts().size(), true);
  std::vector<int64_t> sizes;
  while (sizes.size() < stream.symbols.size() && rest.size() >= kWord)
    sizes.push_back(static_cast<int64_t>(TakeWord(rest)));
  if (sizes.size() < stream.symbols.size() || !PartsFill(stream, has_part, sizes, rest.size()))
    return DamagedState("its sizes do not match its length");
  SMELT_ASSIGN_OR_RETURN(StreamSummary summary, AllocateSummary(stream, std::move(sizes)));
  for (size_t i = 0; i < has_part.size(); ++i) {
    if (!has_part[i]) continue;
    const Tensor& part = summary.parts[i];
    rest.remove_prefix(
        rest.copy(reinterpret_cast<char*>(part.data), part.size() * ByteSize(part.dtype)));
  }
  return summary;
}

}  // namespace smelt
