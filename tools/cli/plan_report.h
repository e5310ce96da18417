// What `compile` says of a program, and `profile` starts from.

#ifndef SMELT_TOOLS_CLI_PLAN_REPORT_H_
#define SMELT_TOOLS_CLI_PLAN_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nlohmann/json_fwd.hpp"
#include "tools/cli/compiled.h"
#include "tools/cli/console.h"

namespace smelt::cli {

// A figure is absent where it needs a size that is unknown, or an explanation that is missing.
struct KernelReport {
  std::vector<std::string> nodes;
  std::string schedule;
  std::optional<int64_t> bytes_moved;
  std::optional<int64_t> bytes_written;
  std::optional<int64_t> operations;
  // The vertex of Explanation::flow with the most of those, and how many it has.
  std::optional<int> costliest;
  int64_t costliest_operations = 0;
};

struct StoredReport {
  StoredValue value;
  std::optional<int64_t> bytes;
};

struct PlanReport {
  double compile_ms = 0;
  std::vector<CompilePhase> phases;
  Device device = Device::kCpu;
  // On a GPU, the one that launches the kernels.
  int threads = 1;
  std::optional<int64_t> temp_bytes;
  std::vector<KernelReport> kernels;
  std::vector<StoredReport> stored;
  std::vector<FlowVertex> flow;
};

// `symbols` may lack some or all of the plan's.
PlanReport ReportOn(const Compiled& compiled, int threads, const SymbolValues& symbols);

nlohmann::ordered_json ToJson(const PlanReport& report);
void Print(const PlanReport& report, Console& console);

// Such as "41.2 ms (passes 310 us, ...)".
std::string CompileTimeText(const PlanReport& report);
// Such as `"mean" (3.07 kB) goes through memory from kernel 0 to kernel 1: ` and the reason.
std::string StoredText(const StoredReport& stored);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PLAN_REPORT_H_
