#include "runtime/code/build_id.h"

#include <link.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace smelt {
namespace {

absl::string_view FindBuildId(const char* notes, size_t size, size_t alignment) {
  const auto padded = [&](size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; };
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
    const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes + at);
    const size_t contents = padded(at + sizeof(note) + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return {notes + contents, note.n_descsz};
    at = padded(contents + note.n_descsz);
  }
  return {};
}

int SearchObject(dl_phdr_info* object, size_t /*size*/, void* result) {
  const absl::Span<const Elf64_Phdr> segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t here = reinterpret_cast<uintptr_t>(&SearchObject) - object->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  auto& id = *static_cast<absl::string_view*>(result);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
    id = FindBuildId(reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr),
                     segment.p_memsz, std::max<size_t>(segment.p_align, 4));
  }
  return 1;
}

}  // namespace

std::string BuildId() {
  absl::string_view id;
  dl_iterate_phdr(SearchObject, &id);
  return std::string(id);
}

}  // namespace smelt
