#include "runtime/code/symbol_library.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "ir/types/text.h"
#include "runtime/code/host.h"

namespace smelt {
namespace {

// A kernel's last nodes say most about it.
constexpr size_t kMostNodesNamed = 4;
constexpr size_t kLongestNodeName = 48;

enum SectionNumber : uint8_t { kNoSection, kText, kDynamic, kSymbols, kNames, kSectionCount };

// The first page, which the loader may write to.
struct LibraryHead {
  Elf64_Ehdr file;
  std::array<Elf64_Phdr, 4> segments;
  std::array<Elf64_Shdr, kSectionCount> sections;
  std::array<Elf64_Dyn, 5> dynamic;
  // The loader wants a table of symbols and one of their names. This is both, empty.
  Elf64_Sym nothing;
};

// One word that gdb takes without quotes.
std::string KernelSymbol(const Call& call, size_t position) {
  std::string symbol = absl::StrCat("smelt_kernel", position);
  const size_t first = call.nodes.size() - std::min(call.nodes.size(), kMostNodesNamed);
  for (const absl::string_view name : absl::MakeSpan(call.nodes).subspan(first))
    absl::StrAppend(&symbol, "_",
                    Printable(name.substr(name.size() - std::min(name.size(), kLongestNodeName))));
  std::ranges::replace_if(
      symbol, [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c); }, '_');
  return symbol;
}

// Variants for views come first, and are numbered on their own.
std::string SuffixOf(const Call& call, int64_t variant) {
  const int64_t for_views =
      std::ranges::count_if(call.variants, [](const Variant& own) { return !own.views.empty(); });
  if (variant < for_views) return absl::StrCat("_view", variant);
  return std::ssize(call.variants) > for_views + 1 ? absl::StrCat("_variant", variant - for_views)
                                                   : "";
}

// By entry. Equal kernels share their code, which takes the name of the first.
std::map<int64_t, std::string> FunctionNames(const Plan& plan) {
  std::map<int64_t, std::string> names;
  for (size_t position = 0; position < plan.calls.size(); ++position) {
    const Call& call = plan.calls[position];
    for (int64_t variant = 0; variant < std::ssize(call.variants); ++variant) {
      const std::vector<Phase>& phases = call.variants[variant].phases;
      const std::string suffix = SuffixOf(call, variant);
      for (size_t phase = 0; phase < phases.size(); ++phase) {
        if (phases[phase].is_routine()) continue;
        names.try_emplace(phases[phase].entry, absl::StrCat(KernelSymbol(call, position), suffix,
                                                            phase > 0 ? "_merge" : ""));
      }
    }
  }
  return names;
}

class NameTable {
 public:
  Elf64_Word Add(absl::string_view name) {
    const size_t offset = bytes_.size();
    bytes_.append(name.data(), name.size()).push_back('\0');
    return static_cast<Elf64_Word>(offset);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_ = std::string(1, '\0');
};

std::vector<Elf64_Sym> SymbolTable(const Plan& plan, NameTable& names) {
  std::vector<Elf64_Sym> symbols(1);
  for (const auto& [entry, name] : FunctionNames(plan)) {
    const size_t start = kLibraryCodeOffset + entry;
    if (symbols.size() > 1) symbols.back().st_size = start - symbols.back().st_value;
    symbols.push_back({names.Add(name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT, kText,
                       start, plan.code.size() - entry});
  }
  return symbols;
}

}  // namespace

std::string SymbolLibrary(const Plan& plan) {
  constexpr size_t kPage = kLibraryCodeOffset;
  constexpr size_t kDynamicAt = offsetof(LibraryHead, dynamic);
  constexpr size_t kDynamicSize = sizeof(LibraryHead::dynamic);
  constexpr size_t kNothingAt = offsetof(LibraryHead, nothing);
  NameTable names;
  const std::vector<Elf64_Sym> symbols = SymbolTable(plan, names);
  const size_t code_size = plan.code.size();
  const size_t symbols_at = kPage + ((code_size + kPage - 1) / kPage * kPage);
  const size_t symbols_size = symbols.size() * sizeof(Elf64_Sym);

  LibraryHead head = {};
  head.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = kHostElfMachine,
               .e_version = EV_CURRENT,
               .e_phoff = offsetof(LibraryHead, segments),
               .e_shoff = offsetof(LibraryHead, sections),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = head.segments.size(),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = kSectionCount,
               .e_shstrndx = kNames};
  const auto segment = [](Elf64_Word type, Elf64_Word flags, size_t at, size_t size, size_t align) {
    return Elf64_Phdr{type, flags, at, at, at, size, size, align};
  };
  // Without the last, the loader would make every stack executable.
  head.segments = {segment(PT_LOAD, PF_R | PF_W, 0, sizeof(head), kPage),
                   segment(PT_LOAD, PF_R | PF_X, kPage, code_size, kPage),
                   segment(PT_DYNAMIC, PF_R | PF_W, kDynamicAt, kDynamicSize, alignof(Elf64_Dyn)),
                   segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 0)};
  head.dynamic = {{{DT_SYMTAB, {kNothingAt}},
                   {DT_SYMENT, {sizeof(Elf64_Sym)}},
                   {DT_STRTAB, {kNothingAt}},
                   {DT_STRSZ, {1}},
                   {DT_NULL, {0}}}};
  head.sections[kText] = {names.Add(".text"),
                          SHT_PROGBITS,
                          SHF_ALLOC | SHF_EXECINSTR,
                          kPage,
                          kPage,
                          code_size,
                          0,
                          0,
                          kPage};
  head.sections[kDynamic] = {names.Add(".dynamic"),
                             SHT_DYNAMIC,
                             SHF_ALLOC | SHF_WRITE,
                             kDynamicAt,
                             kDynamicAt,
                             kDynamicSize,
                             kNames,
                             0,
                             alignof(Elf64_Dyn),
                             sizeof(Elf64_Dyn)};
  head.sections[kSymbols] = {names.Add(".symtab"), SHT_SYMTAB,       0,      0,
                             symbols_at,           symbols_size,     kNames, 1,
                             alignof(Elf64_Sym),   sizeof(Elf64_Sym)};
  head.sections[kNames] = {names.Add(".strtab"), SHT_STRTAB, 0, 0, symbols_at + symbols_size};
  head.sections[kNames].sh_size = names.bytes().size();

  std::string file(symbols_at + symbols_size, '\0');
  std::memcpy(file.data(), &head, sizeof(head));
  std::memcpy(file.data() + kPage, plan.code.data(), code_size);
  std::memcpy(file.data() + symbols_at, symbols.data(), symbols_size);
  return file + names.bytes();
}

}  // namespace smelt
