#include <functional>
#include <ostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "frontends/npy/npy.h"
#include "ir/interpreter/interpreter.h"
#include "ir/types/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/compiled.h"
#include "tools/cli/job.h"
#include "tools/cli/timing.h"

namespace smelt::cli {
namespace {

// Of the time allowed; the rest goes to whole runs.
constexpr double kKernelShare = 0.15;
constexpr size_t kMostKernelSamples = 1000;

struct Profile {
  Times run_us;
  // Nothing for the interpreter.
  std::optional<PlanReport> report;
};

// The tensors of a caller who runs a program again and again and copies nothing: inputs lie in
// their declared layouts, and an output shares the buffer of the input that it aliases.
class Buffers {
 public:
  static absl::StatusOr<Buffers> Make(const Job& job, const Program& program,
                                      const std::vector<Tensor>& values) {
    Buffers buffers;
    std::vector<Tensor> inputs = values;
    SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, program.AllocateOutputs(ViewsOf(values)));
    std::vector<bool> is_updated(inputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::optional<int> alias = job.signature.outputs[i].alias;
      if (!alias || !outputs[i].HasLayout(job.signature.inputs[*alias].layout)) continue;
      inputs[*alias] = outputs[i];
      is_updated[*alias] = true;
      buffers.updated_.emplace_back(values[*alias], outputs[i]);
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!job.given[i] || is_updated[i]) continue;
      // Even in the right layout, a mapped file has smaller pages than a caller's memory may.
      const Layout declared = job.signature.inputs[i].layout;
      const Layout layout = declared == Layout::kStrided ? NearestDenseLayout(values[i]) : declared;
      SMELT_ASSIGN_OR_RETURN(inputs[i], Tensor::Allocate(values[i].dtype, values[i].shape, layout));
      CopyElements(values[i], inputs[i]);
    }
    buffers.inputs_ = std::move(inputs);
    buffers.outputs_ = std::move(outputs);
    return buffers;
  }

  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }
  bool updates_in_place() const { return !updated_.empty(); }

  // Without it, values updated in place would drift to infinities, denormals or bad indices.
  void Reset() const {
    for (const auto& [original, buffer] : updated_) CopyElements(original, buffer);
  }

 private:
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<std::pair<Tensor, Tensor>> updated_;
};

absl::Status TimeKernels(Context& context, const Buffers& buffers, double budget_us,
                         std::vector<KernelReport>& kernels) {
  std::vector<std::vector<double>> samples(kernels.size());
  const Stopwatch total;
  size_t runs = 0;
  do {
    buffers.Reset();
    SMELT_ASSIGN_OR_RETURN(const std::vector<double> times,
                           context.RunTimed(ViewsOf(buffers.inputs()), ViewsOf(buffers.outputs())));
    for (size_t i = 0; i < kernels.size(); ++i) samples[i].push_back(times[i]);
  } while (++runs < kMostKernelSamples && total.microseconds() < budget_us);
  for (size_t i = 0; i < kernels.size(); ++i) {
    kernels[i].median_us = Summarise(std::move(samples[i])).median;
  }
  return absl::OkStatus();
}

absl::StatusOr<Profile> ProfileCompiled(Job& job, const Options& options,
                                        const std::vector<Tensor>& inputs) {
  SMELT_ASSIGN_OR_RETURN(const Compiled compiled, CompileJob(job, options));
  SMELT_ASSIGN_OR_RETURN(const Handle<smelt_context> handle, CreateContext(compiled, options));
  SMELT_ASSIGN_OR_RETURN(const Buffers buffers, Buffers::Make(job, compiled.program(), inputs));
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(job.signature, ViewsOf(buffers.inputs())));
  Context& context = *handle->context;
  PlanReport report =
      ReportOn(compiled.program().plan(), compiled.milliseconds, context.threads(), symbols);

  const double budget_us = options.seconds * 1e6;
  const RunArguments arguments(buffers.inputs(), buffers.outputs());
  const auto run = [&] { return arguments.Run(handle.get()); };
  std::function<void()> reset;
  if (buffers.updates_in_place()) reset = [&buffers] { buffers.Reset(); };
  SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(run, reset, budget_us * (1 - kKernelShare)));
  SMELT_RETURN_IF_ERROR(TimeKernels(context, buffers, budget_us * kKernelShare, report.kernels));
  return Profile{times, std::move(report)};
}

absl::StatusOr<Profile> ProfileInterpreted(const Job& job, const Options& options,
                                           const std::vector<Tensor>& inputs) {
  const std::vector<TensorView> views = ViewsOf(inputs);
  const auto run = [&] { return Interpret(job.graph(), views).status(); };
  SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(run, nullptr, options.seconds * 1e6));
  return Profile{times};
}

}  // namespace

absl::Status ProfileCommand(const Options& options, std::ostream& out) {
  SMELT_ASSIGN_OR_RETURN(Job job, LoadJob(options, CompiledFileUse::kCode));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, CompleteInputs(job, /*random=*/true));
  SMELT_ASSIGN_OR_RETURN(const Profile profile, options.interpret
                                                    ? ProfileInterpreted(job, options, inputs)
                                                    : ProfileCompiled(job, options, inputs));
  const Times& us = profile.run_us;
  if (options.json) {
    out << absl::StrFormat(
        "{\"run_us\": {\"min\": %.4f, \"median\": %.4f, \"p99\": %.4f}, \"runs\": %d, %s}\n",
        us.min, us.median, us.p99, us.runs,
        ReportMembersJson(profile.report.value_or(PlanReport())));
  } else {
    out << absl::StrFormat("run: median %.2f us, min %.2f us, p99 %.2f us, over %d runs\n",
                           us.median, us.min, us.p99, us.runs);
    if (profile.report) out << ReportText(*profile.report);
  }
  return absl::OkStatus();
}

}  // namespace smelt::cli
