// What `compile` says of a program, and `profile` starts from.

#ifndef SMELT_FRONTENDS_REPORT_PLAN_REPORT_H_
#define SMELT_FRONTENDS_REPORT_PLAN_REPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/report/compiled.h"
#include "frontends/text/table.h"
#include "nlohmann/json_fwd.hpp"

namespace smelt::report {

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
  // As in KernelFacts.
  int64_t multiply_adds = 0;
  bool multiplies_f64 = false;
  // The first kernel that does the same work, as those of a repeated layer do. It may be this one.
  int first_alike = 0;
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

// Calls each node that has a label by that instead.
void Relabel(const std::map<std::string, std::string>& labels, PlanReport& report);

nlohmann::ordered_json ToJson(const PlanReport& report);
std::string PlanText(const PlanReport& report, Colour colour);

// Such as "41.2 ms (passes 310 us, ...)".
std::string CompileTimeText(const PlanReport& report);
// Such as `"mean" (3.07 kB) goes through memory from kernel 0 to kernel 1: ` and the reason.
std::string StoredText(const StoredReport& stored);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PLAN_REPORT_H_
