#include "tools/cli/written_paths.h"

#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ir/types/text.h"

namespace smelt::cli {

absl::Status CheckWrittenPaths(const Options& options, absl::string_view own_ending) {
  std::set<std::filesystem::path> taken;
  const auto take = [&](const std::string& path) {
    std::error_code unknown;
    const auto whole = std::filesystem::absolute(path, unknown);
    // A terminal may well be both read and written.
    return std::filesystem::is_other(whole, unknown) ||
           taken.insert(std::filesystem::weakly_canonical(whole, unknown)).second;
  };
  if (!options.output_file || !absl::EndsWithIgnoreCase(options.graph, own_ending))
    take(options.graph);
  for (const auto& read : {options.inputs_file, options.baseline_file}) {
    if (read) take(*read);
  }
  for (const auto* files : {&options.input_files, &options.constant_files}) {
    for (const auto& [name, path] : *files) take(path);
  }
  for (const auto& written : {options.output_file, options.trace_file, options.html_file}) {
    if (written && !take(*written))
      return UsageError(absl::StrCat(Printable(*written),
                                     ": this command also reads or writes it as another file"));
  }
  return absl::OkStatus();
}

}  // namespace smelt::cli
