#include "tools/cli/options.h"

#include "absl/strings/cord.h"
#include "ir/types/status.h"

namespace smelt::cli {
namespace {

constexpr absl::string_view kUsageMark = "smelt/usage";

}  // namespace

absl::Status UsageError(absl::string_view message) {
  absl::Status status = UserError(message, "\nRun \"smelt --help\" for the commands and flags.");
  status.SetPayload(kUsageMark, absl::Cord());
  return status;
}

bool IsUsageError(const absl::Status& status) { return status.GetPayload(kUsageMark).has_value(); }

}  // namespace smelt::cli
