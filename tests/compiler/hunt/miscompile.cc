#include "tests/compiler/hunt/miscompile.h"

#include "absl/strings/str_cat.h"
#include "ir/tolerance/reference.h"
#include "ir/types/status.h"
#include "tests/compiler/hunt/compiled_graph.h"

namespace smelt {
namespace {

absl::Status Blame(size_t output, int threads, const std::string& mismatch) {
  return mismatch.empty() ? absl::OkStatus()
                          : Bug("output ", output, " at ", threads, " threads: ", mismatch);
}

absl::Status CheckCompiled(const Example& example, const Setting& setting) {
  const CompileOptions options = {setting.cpu,
                                  setting.fixes_symbols ? example.sizes() : SymbolValues(), 1,
                                  setting.fusing, setting.device};
  SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(example.graph, options));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> first, RunFenced(program, example.inputs));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> expected,
                         References(example.graph, example.views()));
  for (size_t i = 0; i < first.size(); ++i)
    SMELT_RETURN_IF_ERROR(Blame(i, 1, FindMismatch(expected[i], first[i])));
  // Only an aligned tensor in a GPU's memory is used where it lies.
  const bool on_gpu = setting.device == Device::kCuda;
  for (const RunSetup setup :
       {RunSetup{2, on_gpu ? 0 : 1, true, on_gpu}, RunSetup{setting.threads, 3, false, on_gpu}}) {
    SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> again,
                           RunFenced(program, example.inputs, setup));
    for (size_t i = 0; i < again.size(); ++i)
      SMELT_RETURN_IF_ERROR(Blame(i, setup.threads, FindBitMismatch(first[i], again[i])));
  }
  return absl::OkStatus();
}

}  // namespace

std::string FindMiscompile(const Example& example, const Setting& setting) {
  return std::string(CheckCompiled(example, setting).message());
}

}  // namespace smelt
