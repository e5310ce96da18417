#include "tests/compiler/hunt/miscompile.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/reference.h"
#include "ir/types/status.h"
#include "runtime/cpu_features.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/fast_reference/fast_reference.h"

namespace smelt {
namespace {

using Tensors = std::vector<Tensor>;

absl::Status Blame(size_t output, absl::string_view when, const std::string& mismatch) {
  return mismatch.empty() ? absl::OkStatus() : Bug("output ", output, " ", when, ": ", mismatch);
}

absl::Status CheckSameBits(const Tensors& first, const Tensors& again, absl::string_view when) {
  for (size_t i = 0; i < first.size(); ++i) {
    const size_t bytes = first[i].size() * ByteSize(first[i].dtype);
    if (first[i].strides == again[i].strides &&
        std::memcmp(first[i].data, again[i].data, bytes) == 0)
      continue;
    SMELT_RETURN_IF_ERROR(Blame(i, when, FindBitMismatch(first[i], again[i])));
  }
  return absl::OkStatus();
}

absl::Status CheckValues(const Example& example, Judge judge, const Tensors& found, Trial& trial) {
  std::vector<Reference> interpreted;
  if (judge != Judge::kFastReference) {
    SMELT_ASSIGN_OR_RETURN(interpreted, References(example.graph, example.views()));
    for (size_t i = 0; i < found.size(); ++i)
      SMELT_RETURN_IF_ERROR(
          Blame(i, "beside the interpreter", FindMismatch(interpreted[i], found[i])));
  }
  if (judge == Judge::kInterpreter) return absl::OkStatus();
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> fast,
                         FastReferences(example.graph, example.views()));
  for (size_t i = 0; i < interpreted.size(); ++i)
    SMELT_RETURN_IF_ERROR(
        Blame(i, "of the interpreter", FindFastMismatch(fast[i], interpreted[i].value)));
  for (size_t i = 0; i < found.size(); ++i) {
    SMELT_RETURN_IF_ERROR(
        Blame(i, "beside the fast reference", FindFastMismatch(fast[i], found[i])));
    ++trial.outputs;
    trial.tight_outputs += IsTight(fast[i]) ? 1 : 0;
  }
  return absl::OkStatus();
}

std::vector<RunSetup> SetupsFor(const Setting& setting) {
  // Only an aligned tensor in a GPU's memory is used where it lies.
  if (setting.device == Device::kCuda)
    return {{}, {2, 0, true, true}, {setting.threads, 3, false, true}};
  return {{.threads = RunSetup::kStepwise},
          {.threads = RunSetup::kStepwise, .in_place = true, .edge = Edge::kEnd},
          {.threads = setting.threads, .misalignment = 1, .in_place = setting.threads % 2 == 0}};
}

absl::Status CheckCompiled(const Example& example, const Setting& setting, Trial& trial) {
  CompileOptions options = OptionsFor(example, setting);
  std::optional<Tensors> first;
  if (setting.is_checked) {
    // It names a stray access, where plain code would only crash.
    CompileOptions checked = options;
    checked.checked = true;
    SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(example.graph, checked));
    SMELT_ASSIGN_OR_RETURN(first, RunFenced(program, example.inputs));
  }
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(example.graph), example.views()));
  options.adjust_schedules = [&](const std::vector<Schedule>& variants) {
    trial.schedules.push_back(FeaturesOf(variants, symbols));
  };
  SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(example.graph, options));
  int run = 0;
  for (const RunSetup& setup : SetupsFor(setting)) {
    SMELT_ASSIGN_OR_RETURN(const Tensors found, RunFenced(program, example.inputs, setup));
    if (!first) first = found;
    SMELT_RETURN_IF_ERROR(CheckSameBits(*first, found, absl::StrCat("in run ", run++)));
  }
  return CheckValues(example, setting.judge, *first, trial);
}

}  // namespace

CompileOptions OptionsFor(const Example& example, const Setting& setting) {
  const bool mimics_avx512 = setting.cpu == "x86-64-v4" && !HostHasFeature("avx512bw");
  const auto adjust = [mimics_avx512, thresholds = setting.thresholds](Target& target) {
    target.thresholds = thresholds.value_or(target.thresholds);
    if (!mimics_avx512) return;
    target.vector_bytes = 64;
    target.vector_registers = 32;
    target.has_mask_registers = true;
  };
  return {.cpu = mimics_avx512 ? "" : setting.cpu,
          .fixed_symbols = setting.fixes_symbols ? example.sizes() : SymbolValues(),
          .threads = 1,
          .fusing = setting.fusing,
          .device = setting.device,
          .adjust_target = adjust};
}

std::string FindMiscompile(const Example& example, const Setting& setting, Trial* trial) {
  Trial unwanted;
  return std::string(
      CheckCompiled(example, setting, trial != nullptr ? *trial : unwanted).message());
}

}  // namespace smelt
