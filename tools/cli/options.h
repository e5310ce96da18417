#ifndef SMELT_TOOLS_CLI_OPTIONS_H_
#define SMELT_TOOLS_CLI_OPTIONS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"
#include "ir/types/device.h"
#include "smelt/smelt.h"

namespace smelt::cli {

// The command line, parsed. docs/command-line.md describes each flag.
struct Options {
  std::string graph;
  // Name to file.
  std::map<std::string, std::string> input_files;
  std::map<std::string, std::string> constant_files;
  std::optional<std::string> inputs_file;
  // In place of the graph's own.
  std::vector<std::string> outputs;
  std::map<std::string, int64_t> dims;
  std::map<std::string, int64_t> typical_sizes;
  Limits limits;
  bool random = false;
  bool specialize = false;
  bool checked = false;
  bool interpret = false;
  bool json = false;
  // 0 means the default.
  int threads = 0;
  std::string cpu;
  std::optional<std::string> cache;
  // Nothing means a compiled file's own, or else the CPU.
  std::optional<Device> device;
  std::optional<std::string> output_file;
  std::optional<std::string> output_folder;
  std::optional<smelt_level> emit;
  bool unfused = false;
  bool as_declared = false;
  // The symbol along which `run` takes its inputs in chunks.
  std::optional<std::string> streamed;
  bool verify = false;
  bool find_nan = false;

  std::optional<double> seconds;
  bool all_rows = false;
  bool advice = true;
  bool compare_unfused = false;
  // A symbol or "threads", and the values to give it. None if there is no sweep.
  std::string swept;
  std::vector<int64_t> sweep_values;
  std::optional<std::string> baseline_file;
  // As a fraction.
  std::optional<double> max_slowdown;
  std::optional<std::string> trace_file;
  std::optional<std::string> html_file;

  std::optional<std::string> op;
  bool markdown = false;
};

// A mistake in the command line itself, for which the exit status is 2.
absl::Status UsageError(absl::string_view message);
bool IsUsageError(const absl::Status& status);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_OPTIONS_H_
