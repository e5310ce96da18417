// The C API's reports.

#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <string>

#include "frontends/api/compile.h"
#include "frontends/api/graph_handle.h"
#include "frontends/report/advice.h"
#include "frontends/report/json_output.h"
#include "frontends/report/measure.h"
#include "frontends/report/page/parts.h"
#include "frontends/report/profile_json.h"
#include "frontends/report/summary.h"

struct smelt_report {  // NOLINT(readability-identifier-naming): the name is C's.
  // By smelt_report_format.
  std::array<std::string, 3> texts;
};

namespace smelt::api {
namespace {

// What both kinds of report start from.
struct Subject {
  smelt_report_options options;
  std::map<std::string, std::string> labels;
  CompileOptions compile_options;
  report::Compiled compiled;
  std::vector<Tensor> inputs;

  int threads() const {
    return compile_options.threads > 0 ? compile_options.threads : DefaultThreadCount();
  }
};

absl::StatusOr<Subject> CompileSubject(const smelt_graph* handle,
                                       const smelt_compile_options* compile_options,
                                       const smelt_report_options* given) {
  Subject subject = {};
  SMELT_RETURN_IF_ERROR(RequireOutputs(handle));
  SMELT_RETURN_IF_ERROR(ReadStruct(given, "smelt_report_options", subject.options));
  const smelt_report_options& options = subject.options;
  if (!std::isfinite(options.seconds) || options.seconds < 0)
    return UserError("expected seconds from 0 up, found ", options.seconds);
  if (options.label_count > 0) SMELT_RETURN_IF_ERROR(Require(options.labels, "labels"));
  for (const auto& [node, label] : absl::MakeSpan(options.labels, options.label_count))
    subject.labels.emplace(absl::NullSafeStringView(node), absl::NullSafeStringView(label));
  const Graph& graph = handle->builder.graph();
  SMELT_ASSIGN_OR_RETURN(subject.compile_options, ReadCompileOptions(graph, compile_options));
  SMELT_ASSIGN_OR_RETURN(subject.compiled, report::CompileGraph(graph, subject.compile_options,
                                                                report::Explained::kYes));
  return subject;
}

absl::Status BindInputs(const smelt_tensor* inputs, size_t count, Subject& subject) {
  PortBinder binder(subject.compiled.program().signature().inputs, "input");
  SMELT_RETURN_IF_ERROR(binder.Bind(inputs, count));
  for (const TensorView& view : binder.views()) subject.inputs.push_back({view});
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<smelt_report>> ExplainSubject(const Subject& subject) {
  SymbolValues symbols;
  if (!subject.inputs.empty())
    SMELT_RETURN_IF_ERROR(
        symbols.Bind(subject.compiled.program().signature(), report::ViewsOf(subject.inputs)));
  report::PlanReport plan = report::ReportOn(subject.compiled, subject.threads(), symbols);
  report::Relabel(subject.labels, plan);
  return std::make_unique<smelt_report>(smelt_report{
      {report::PlanText(plan, report::Colour::kOff), report::JsonText(report::ToJson(plan)),
       report::HtmlTable(report::PlanTable(plan)) + report::HtmlList(report::StoredLines(plan))}});
}

absl::StatusOr<std::unique_ptr<smelt_report>> ProfileSubject(const Subject& subject) {
  for (const Tensor& input : subject.inputs) {
    if (input.size() > 0) SMELT_RETURN_IF_ERROR(Require(input.data, "data"));
  }
  const smelt_report_options& options = subject.options;
  SMELT_ASSIGN_OR_RETURN(
      const auto workload,
      report::Workload::Make(subject.compiled, subject.inputs, subject.threads()));
  report::Machine machine(subject.compile_options.cpu);
  const auto budget =
      report::Budget::Of(options.seconds > 0 ? std::optional(options.seconds) : std::nullopt);
  report::Profile profile = {options.title != nullptr ? options.title : "the graph"};
  SMELT_ASSIGN_OR_RETURN(profile.main,
                         report::Measure(subject.compiled, *workload, budget, machine));
  report::Relabel(subject.labels, profile.main.plan);
  profile.advice = report::Advise(profile.main);
  report::Detail detail;
  if (options.rows > 0) detail.rows = options.rows;
  return std::make_unique<smelt_report>(smelt_report{
      {report::ProfileText(profile, detail, report::Colour::kOff), report::ProfileJson(profile),
       report::HtmlDefinitions(report::Headlines(profile)) +
           report::HtmlTable(report::KernelTable(profile, detail)) +
           report::HtmlList(profile.advice)}});
}

}  // namespace
}  // namespace smelt::api

namespace api = smelt::api;

smelt_status* smelt_explain(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report) {
  return api::GuardedCreate(report, [&]() -> absl::StatusOr<std::unique_ptr<smelt_report>> {
    const api::DefaultFloatEnvironment float_environment;
    SMELT_ASSIGN_OR_RETURN(api::Subject subject,
                           api::CompileSubject(graph, compile_options, options));
    if (input_count > 0) SMELT_RETURN_IF_ERROR(api::BindInputs(inputs, input_count, subject));
    return api::ExplainSubject(subject);
  });
}

smelt_status* smelt_profile(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report) {
  return api::GuardedCreate(report, [&]() -> absl::StatusOr<std::unique_ptr<smelt_report>> {
    const api::DefaultFloatEnvironment float_environment;
    SMELT_ASSIGN_OR_RETURN(api::Subject subject,
                           api::CompileSubject(graph, compile_options, options));
    SMELT_RETURN_IF_ERROR(api::BindInputs(inputs, input_count, subject));
    return api::ProfileSubject(subject);
  });
}

void smelt_report_free(smelt_report* report) { delete report; }

const char* smelt_report_text(const smelt_report* report, smelt_report_format format) {
  const bool is_known = report != nullptr && format >= 0 && format < std::ssize(report->texts);
  return is_known ? report->texts[format].c_str() : nullptr;
}
