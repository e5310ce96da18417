#include <algorithm>
#include <filesystem>
#include <ostream>
#include <set>
#include <utility>

#include "frontends/npy/npy.h"
#include "frontends/report/advice.h"
#include "frontends/report/baseline.h"
#include "frontends/report/measure.h"
#include "frontends/report/page/drawing.h"
#include "frontends/report/page/page.h"
#include "frontends/report/profile_json.h"
#include "frontends/report/summary.h"
#include "ir/interpreter/interpreter.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/output_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/profile/trials.h"

namespace smelt::cli {
namespace {

constexpr int kTracedRuns = 5;

class Profiler {
 public:
  Profiler(Job job, Options options, Console& console)
      : job_(std::move(job)),
        options_(std::move(options)),
        console_(console),
        machine_(options_.cpu) {}

  absl::Status Run(report::Profile& profile) {
    profile.swept = options_.swept;
    for (const int64_t value : options_.sweep_values) {
      SMELT_RETURN_IF_ERROR(SetSwept(value));
      SMELT_ASSIGN_OR_RETURN(report::Measurement point, MeasureNow());
      profile.sweep.push_back({value, std::move(point)});
    }
    SMELT_ASSIGN_OR_RETURN(profile.main,
                           profile.sweep.empty() ? MeasureNow() : profile.sweep.back().measurement);
    if (options_.interpret) return absl::OkStatus();
    if (options_.trace_file || options_.html_file) {
      SMELT_ASSIGN_OR_RETURN(profile.traces, workload_->Trace(kTracedRuns));
    }
    if (options_.compare_unfused) {
      SMELT_ASSIGN_OR_RETURN(profile.unfused, MeasureUnfused());
    }
    if (options_.advice) {
      SMELT_ASSIGN_OR_RETURN(profile.advice, AllAdvice(profile.main));
    }
    return absl::OkStatus();
  }

 private:
  report::Budget budget() const { return report::Budget::Of(options_.seconds); }
  double budget_us() const { return budget().usual_us; }

  absl::Status SetSwept(int64_t value) {
    const std::string& name = options_.swept;
    const std::set<std::string> symbols = SymbolsOf(job_.signature);
    if (!symbols.contains(name)) {
      std::vector<absl::string_view> known(symbols.begin(), symbols.end());
      known.emplace_back("threads");
      if (name != "threads")
        return UsageError(
            absl::StrCat("--sweep: there is no symbol ", Quoted(name), Suggestion(name, known)));
      if (job_.device == Device::kCuda)
        return UsageError("--sweep threads: a GPU's runs do not depend on them");
      if (value < 1 || value > kMaxThreads)
        return UsageError(
            absl::StrCat("--sweep threads: expected 1 to ", kMaxThreads, ", found ", value));
      options_.threads = static_cast<int>(value);
      return absl::OkStatus();
    }
    for (size_t i = 0; i < job_.given.size(); ++i) {
      const Port& port = job_.signature.inputs[i];
      if (!job_.given[i] || std::ranges::count(port.type.shape, Dim::Symbol(name)) == 0) continue;
      return UsageError(
          absl::StrCat("--sweep: the data for input ", Quoted(port.name), " fixes ", Quoted(name)));
    }
    job_.sizes.Set(name, value);
    if (options_.specialize) compiled_ = {};
    return absl::OkStatus();
  }

  absl::Status MakeInputs() {
    console_.Doing("making inputs");
    workload_.reset();
    inputs_.clear();
    SMELT_ASSIGN_OR_RETURN(inputs_, CompleteInputs(job_, /*random=*/true));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!job_.given[i]) continue;
      // Even in the right layout, a mapped file has smaller pages than a caller's memory may.
      const Layout declared = job_.signature.inputs[i].layout;
      SMELT_ASSIGN_OR_RETURN(
          inputs_[i],
          Tensor::CopyOf(inputs_[i],
                         declared == Layout::kStrided ? NearestDenseLayout(inputs_[i]) : declared));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<report::Measurement> MeasureNow() {
    SMELT_RETURN_IF_ERROR(MakeInputs());
    SMELT_ASSIGN_OR_RETURN(report::Measurement measurement,
                           options_.interpret ? MeasureInterpreter() : MeasureCompiled());
    for (const std::string& symbol : SymbolsOf(job_.signature))
      measurement.sizes[symbol] = job_.sizes.Find(symbol).value_or(0);
    return measurement;
  }

  absl::StatusOr<report::Measurement> MeasureInterpreter() {
    console_.Doing("measuring");
    const std::vector<TensorView> views = report::ViewsOf(inputs_);
    const report::Sampler sampler([&] { return Interpret(job_.graph(), views).status(); });
    SMELT_ASSIGN_OR_RETURN(const report::Times times, report::TimeRuns(sampler, budget_us()));
    return report::Measurement{.run_us = times};
  }

  absl::StatusOr<report::Measurement> MeasureCompiled() {
    if (compiled_.handle == nullptr) {
      console_.Doing("compiling");
      SMELT_ASSIGN_OR_RETURN(compiled_, CompileJob(job_, options_, report::Explained::kYes));
    }
    console_.Doing("measuring");
    SMELT_ASSIGN_OR_RETURN(workload_, report::Workload::Make(compiled_, inputs_, options_.threads));
    SMELT_ASSIGN_OR_RETURN(report::Measurement measurement,
                           report::Measure(compiled_, *workload_, budget(), machine_));
    NoteNanOfMadeUpInputs(job_, workload_->outputs(), console_);
    return measurement;
  }

  absl::StatusOr<report::Unfused> MeasureUnfused() {
    console_.Doing("measuring with fusion off");
    SMELT_ASSIGN_OR_RETURN(CompileOptions options, CompileOptionsFor(job_, options_));
    options.fusing = Fusing::kOff;
    SMELT_ASSIGN_OR_RETURN(const report::Compiled compiled,
                           report::CompileGraph(job_.graph(), options));
    SMELT_ASSIGN_OR_RETURN(const auto unfused,
                           report::Workload::Make(compiled, inputs_, options_.threads));
    const absl::StatusOr<double> slowdown =
        report::TimeRatio(unfused->MakeSampler(), workload_->MakeSampler(), budget_us());
    SMELT_RETURN_IF_ERROR(WithContext("with fusion off", slowdown.status()));
    const report::PlanReport report =
        report::ReportOn(compiled, unfused->threads(), unfused->symbols());
    return report::Unfused{*slowdown, report.kernels.size(), report.temp_bytes};
  }

  absl::StatusOr<std::vector<std::string>> AllAdvice(const report::Measurement& measurement) {
    console_.Doing("trying changes");
    std::vector<std::string> advice = report::Advise(measurement);
    SMELT_ASSIGN_OR_RETURN(const std::vector<std::string> copies,
                           TimeLayoutCopies(job_, budget_us()));
    advice.insert(advice.end(), copies.begin(), copies.end());
    // Saved code may be for another CPU, and a change would get the credit for that.
    if (job_.saved || measurement.run_us.runs < report::kEnoughRuns) return advice;
    SMELT_ASSIGN_OR_RETURN(const CompileOptions options, CompileOptionsFor(job_, options_));
    const std::vector<std::string> gains =
        TryChanges(job_, options, inputs_, *workload_, measurement, budget_us());
    advice.insert(advice.end(), gains.begin(), gains.end());
    return advice;
  }

  Job job_;
  Options options_;
  Console& console_;
  report::Machine machine_;
  report::Compiled compiled_;
  std::vector<Tensor> inputs_;
  std::unique_ptr<report::Workload> workload_;
};

// A slip of the hand must not cost the graph.
absl::Status CheckReportPaths(const Options& options) {
  std::set<std::filesystem::path> taken;
  const auto take = [&](const std::string& path) {
    std::error_code unknown;
    return taken
        .insert(
            std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown))
        .second;
  };
  for (const auto& read :
       {std::optional(options.graph), options.inputs_file, options.baseline_file}) {
    if (read) take(*read);
  }
  for (const auto& [name, path] : options.input_files) take(path);
  for (const auto& written : {options.trace_file, options.html_file}) {
    if (written && !take(*written))
      return UsageError(absl::StrCat(Printable(*written),
                                     ": this command also reads or writes it as another file"));
  }
  return absl::OkStatus();
}

absl::Status WriteReports(const report::Profile& profile, const Options& options,
                          Console& console) {
  OutputFiles files;
  if (options.trace_file)
    SMELT_RETURN_IF_ERROR(files.Add(*options.trace_file, report::ChromeTrace(profile)));
  if (options.html_file) {
    console.Doing("drawing the graph");
    const absl::StatusOr<std::string> drawing = report::DrawGraph(profile.main);
    SMELT_RETURN_IF_ERROR(files.Add(*options.html_file, report::HtmlPage(profile, drawing)));
    if (!drawing.ok())
      console.Note(absl::StrCat(Printable(*options.html_file),
                                ": the graph is not drawn: ", drawing.status().message()));
  }
  return files.Commit();
}

}  // namespace

absl::Status ProfileCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_RETURN_IF_ERROR(CheckReportPaths(options));
  report::Profile profile = {options.graph};
  if (options.baseline_file) {
    SMELT_ASSIGN_OR_RETURN(profile.baseline, report::ReadBaseline(*options.baseline_file));
  }
  SMELT_ASSIGN_OR_RETURN(Job job, LoadJob(options, console, CompiledFileUse::kCode));
  SMELT_RETURN_IF_ERROR(Profiler(std::move(job), options, console).Run(profile));
  SMELT_RETURN_IF_ERROR(WriteReports(profile, options, console));
  if (options.json) {
    console.out() << report::ProfileJson(profile);
  } else {
    console.out() << report::ProfileText(
        profile, options.all_rows ? report::kEveryRow : report::Detail(), console.colour());
  }
  if (!profile.baseline || !options.max_slowdown) return absl::OkStatus();
  return report::CheckSlowdown(profile, *profile.baseline, *options.max_slowdown);
}

}  // namespace smelt::cli
