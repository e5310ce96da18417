#include "frontends/report/profiler.h"

#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/report/advice.h"
#include "frontends/report/trials.h"
#include "ir/interpreter/interpreter.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::report {
namespace {

constexpr int kTracedRuns = 5;

class Profiler {
 public:
  Profiler(Subject subject, const Questions& questions)
      : subject_(std::move(subject)),
        questions_(questions),
        given_sizes_(subject_.inputs.sizes),
        machine_(subject_.options.cpu) {}

  absl::StatusOr<Profile> Run() && {
    profile_.swept = questions_.swept;
    for (const int64_t value : questions_.sweep_values) {
      SMELT_RETURN_IF_ERROR(SetSwept(value));
      SMELT_ASSIGN_OR_RETURN(Measurement point, MeasureNow());
      profile_.sweep.push_back({value, std::move(point)});
    }
    SMELT_ASSIGN_OR_RETURN(
        profile_.main, profile_.sweep.empty() ? MeasureNow() : profile_.sweep.back().measurement);
    if (questions_.interprets) return std::move(profile_);
    if (questions_.traces) {
      SMELT_ASSIGN_OR_RETURN(profile_.traces, workload_->Trace(kTracedRuns));
    }
    if (questions_.compares_unfused) {
      SMELT_ASSIGN_OR_RETURN(profile_.unfused, MeasureUnfused());
    }
    if (questions_.advice != Advice::kNone) profile_.advice = Advise(profile_.main);
    if (questions_.advice == Advice::kMeasured) SMELT_RETURN_IF_ERROR(AddMeasuredAdvice());
    return std::move(profile_);
  }

 private:
  const Graph& graph() const { return *subject_.graph; }
  double budget_us() const { return questions_.budget.usual_us; }

  absl::Status SetSwept(int64_t value) {
    const std::string& name = questions_.swept;
    const std::set<std::string> symbols = SymbolsOf(subject_.inputs.signature);
    if (!symbols.contains(name)) {
      if (name != "threads") return UserError("there is no symbol ", Quoted(name), " to sweep");
      SMELT_ASSIGN_OR_RETURN(subject_.options.threads, ResolveThreadCount(value));
      return absl::OkStatus();
    }
    SymbolValues& sizes = subject_.inputs.sizes = given_sizes_;
    sizes.Set(name, value);
    DeduceSizes(graph(), sizes);
    SymbolValues& fixed = subject_.options.fixed_symbols;
    for (const std::string& symbol : symbols) {
      const std::optional<int64_t> size = sizes.Find(symbol);
      if (!size || fixed.Find(symbol).value_or(*size) == *size) continue;
      fixed.Set(symbol, *size);
      compiled_ = {};
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> MeasureNow() {
    subject_.progress("making inputs");
    SymbolValues& sizes = subject_.inputs.sizes;
    DeduceSizes(graph(), sizes);
    if (const auto unknown = UnknownSymbols(graph(), sizes); !unknown.empty())
      return UserError("no size is known for ", absl::StrJoin(unknown, ", "));
    workload_.reset();
    inputs_.clear();
    SMELT_ASSIGN_OR_RETURN(inputs_, CompleteInputs(graph(), subject_.inputs));
    SMELT_ASSIGN_OR_RETURN(Measurement measurement,
                           questions_.interprets ? MeasureInterpreter() : MeasureCompiled());
    for (const std::string& symbol : SymbolsOf(subject_.inputs.signature))
      measurement.sizes[symbol] = sizes.Find(symbol).value_or(0);
    return measurement;
  }

  absl::StatusOr<Measurement> MeasureInterpreter() {
    subject_.progress("measuring");
    const std::vector<TensorView> views = ViewsOf(inputs_);
    const Sampler sampler([&] { return Interpret(graph(), views).status(); });
    SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(sampler, budget_us()));
    return Measurement{.run_us = times};
  }

  absl::StatusOr<Measurement> MeasureCompiled() {
    if (compiled_.handle == nullptr) {
      SMELT_ASSIGN_OR_RETURN(compiled_, subject_.Compile());
    }
    subject_.progress("measuring");
    SMELT_ASSIGN_OR_RETURN(workload_, Workload::Make(compiled_, inputs_, subject_.options.threads));
    SMELT_ASSIGN_OR_RETURN(Measurement measurement,
                           Measure(compiled_, *workload_, questions_.budget, machine_));
    Relabel(subject_.labels, measurement.plan);
    if (!profile_.warning) profile_.warning = NanWarning(subject_.inputs, workload_->outputs());
    return measurement;
  }

  absl::StatusOr<Unfused> MeasureUnfused() {
    subject_.progress("measuring with fusion off");
    CompileOptions options = subject_.options;
    options.fusing = Fusing::kOff;
    SMELT_ASSIGN_OR_RETURN(const Compiled compiled, CompileGraph(graph(), options));
    SMELT_ASSIGN_OR_RETURN(const auto unfused, Workload::Make(compiled, inputs_, options.threads));
    const absl::StatusOr<double> slowdown =
        TimeRatio(unfused->MakeSampler(), workload_->MakeSampler(), budget_us());
    SMELT_RETURN_IF_ERROR(WithContext("with fusion off", slowdown.status()));
    const PlanReport report = ReportOn(compiled, unfused->threads(), unfused->symbols());
    return Unfused{*slowdown, report.kernels.size(), report.temp_bytes};
  }

  absl::Status AddMeasuredAdvice() {
    subject_.progress("trying changes");
    std::vector<std::string>& advice = profile_.advice;
    SMELT_ASSIGN_OR_RETURN(const auto copies, TimeLayoutCopies(subject_.inputs, budget_us()));
    advice.insert(advice.end(), copies.begin(), copies.end());
    // Saved code may be for another CPU, and a change would get the credit for that.
    if (subject_.saved != nullptr || profile_.main.run_us.runs < kEnoughRuns)
      return absl::OkStatus();
    const std::vector<std::string> gains =
        TryChanges(graph(), subject_.options, inputs_, *workload_, profile_.main, budget_us());
    advice.insert(advice.end(), gains.begin(), gains.end());
    return absl::OkStatus();
  }

  Subject subject_;
  const Questions& questions_;
  // Without those that follow from a swept one.
  const SymbolValues given_sizes_;
  Machine machine_;
  Compiled compiled_;
  std::vector<Tensor> inputs_;
  std::unique_ptr<Workload> workload_;
  Profile profile_;
};

}  // namespace

absl::StatusOr<Profile> MakeProfile(Subject subject, const Questions& questions) {
  if (questions.interprets) subject.saved = nullptr;
  return Profiler(std::move(subject), questions).Run();
}

}  // namespace smelt::report
