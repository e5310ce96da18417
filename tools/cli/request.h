#ifndef SMELT_TOOLS_CLI_REQUEST_H_
#define SMELT_TOOLS_CLI_REQUEST_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/job.h"

namespace smelt::cli {

// A job and its flags, as the arguments of the C API. Both must outlive it.
class Request {
 public:
  // The code is for the `fixed` sizes.
  Request(const Job& job, const Options& options, const SymbolValues& fixed);
  // What --specialize or saved code fixes of `sizes`.
  static absl::StatusOr<SymbolValues> FixedSizes(const Job& job, const Options& options,
                                                 const SymbolValues& sizes);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  const smelt_compile_options* compile_options() const { return &compile_options_; }

  // Calls smelt_explain or smelt_profile, after adding the job's own part to `options`.
  absl::StatusOr<api::Handle<smelt_report>> Report(decltype(&smelt_explain) make,
                                                   smelt_report_options options,
                                                   Console& console) const;

 private:
  std::vector<smelt_dim> DimsOf(const SymbolValues& sizes) const;

  const Job& job_;
  const std::set<std::string> symbols_;
  const std::vector<smelt_dim> fixed_;
  smelt_compile_options compile_options_;
};

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_REQUEST_H_
