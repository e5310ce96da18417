// The C API's reports.

#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "frontends/api/compile.h"
#include "frontends/api/graph_handle.h"
#include "frontends/report/baseline.h"
#include "frontends/report/page/drawing.h"
#include "frontends/report/page/page.h"
#include "frontends/report/page/parts.h"
#include "frontends/report/profile_json.h"
#include "frontends/report/profiler.h"
#include "frontends/report/summary.h"
#include "frontends/text/json_output.h"
#include "ir/shapes/equalities.h"

struct smelt_report {  // NOLINT(readability-identifier-naming): the name is C's.
  std::map<smelt_report_format, std::string> texts;
  std::shared_ptr<const smelt_program> program;
  std::optional<smelt::report::Profile> profile;
};

namespace smelt::api {
namespace {

static_assert(static_cast<int>(CompileStage::kSchedule) == SMELT_LEVEL_SCHEDULE &&
              static_cast<int>(CompileStage::kDot) == SMELT_LEVEL_DOT &&
              static_cast<int>(report::Advice::kNone) == SMELT_ADVICE_NONE);

// The arguments that smelt_explain and smelt_profile share.
struct Request {
  Colour colour() const { return options.colour != 0 ? Colour::kOn : Colour::kOff; }

  smelt_report_options options;
  report::Subject subject;
};

absl::Status ReadInputs(const smelt_tensor* tensors, size_t count, PartialInputs& inputs) {
  const std::vector<Port>& ports = inputs.signature.inputs;
  PortBinder binder(ports, "input");
  SMELT_RETURN_IF_ERROR(binder.BindSome(tensors, count));
  inputs.given.resize(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!binder.is_bound(i)) continue;
    const TensorView& view = binder.views()[i];
    SMELT_RETURN_IF_ERROR(SymbolValues().Bind({.inputs = {ports[i]}}, {view}));
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (const auto symbol = ports[i].type.shape[axis].symbol())
        inputs.sizes.Set(*symbol, view.shape[axis]);
    }
    inputs.given[i] = Tensor{view};
  }
  return absl::OkStatus();
}

absl::StatusOr<Request> ReadRequest(const smelt_graph* handle,
                                    const smelt_compile_options* compile_options,
                                    const smelt_tensor* inputs, size_t input_count,
                                    const smelt_report_options* given) {
  Request request = {};
  SMELT_RETURN_IF_ERROR(RequireOutputs(handle));
  SMELT_RETURN_IF_ERROR(ReadStruct(given, "smelt_report_options", request.options));
  const smelt_report_options& options = request.options;
  const Graph& graph = handle->builder.graph();
  report::Subject& subject = request.subject = {.graph = &graph, .saved = options.program};
  if (options.label_count > 0) SMELT_RETURN_IF_ERROR(Require(options.labels, "labels"));
  for (const auto& [node, label] : absl::MakeSpan(options.labels, options.label_count))
    subject.labels.emplace(absl::NullSafeStringView(node), absl::NullSafeStringView(label));
  subject.progress = [tell = options.progress, state = options.progress_state](const char* step) {
    if (tell != nullptr) tell(state, step);
  };
  SMELT_ASSIGN_OR_RETURN(subject.options, ReadCompileOptions(graph, compile_options));
  SMELT_ASSIGN_OR_RETURN(subject.cache, ReadCacheOptions(compile_options));
  subject.inputs.signature = SignatureOf(graph);
  SMELT_ASSIGN_OR_RETURN(subject.inputs.sizes, ReadSizes(graph, options.sizes, options.size_count));
  for (const std::string& symbol : SymbolsOf(subject.inputs.signature)) {
    const std::optional<int64_t> fixed = subject.options.fixed_symbols.Find(symbol);
    // A sweep moves the sizes that follow from its symbol, so those must stay open.
    if (fixed && options.sweep_count == 0) subject.inputs.sizes.Set(symbol, *fixed);
  }
  SMELT_RETURN_IF_ERROR(ReadInputs(inputs, input_count, subject.inputs));
  return request;
}

absl::StatusOr<smelt_report> ExplainRequest(Request request) {
  report::Subject& subject = request.subject;
  SymbolValues& symbols = subject.inputs.sizes;
  DeduceSizes(*subject.graph, symbols);
  if (UnknownSymbols(*subject.graph, symbols).empty()) {
    SMELT_ASSIGN_OR_RETURN(symbols, SymbolsOfRun(subject.inputs));
  }
  SMELT_ASSIGN_OR_RETURN(const report::Compiled compiled, subject.Compile());
  report::PlanReport plan = report::ReportOn(compiled, subject.options.threads, symbols);
  report::Relabel(subject.labels, plan);
  return smelt_report{{{SMELT_REPORT_TEXT, report::PlanText(plan, request.colour())},
                       {SMELT_REPORT_JSON, JsonText(report::ToJson(plan))},
                       {SMELT_REPORT_HTML, report::HtmlTable(report::PlanTable(plan)) +
                                               report::HtmlList(report::StoredLines(plan))}},
                      compiled.handle};
}

absl::StatusOr<report::Questions> ReadQuestions(const smelt_report_options& options) {
  if (!std::isfinite(options.seconds) || options.seconds < 0)
    return UserError("expected seconds from 0 up, found ", options.seconds);
  if (options.advice < 0 || options.advice > SMELT_ADVICE_NONE)
    return UserError("expected advice such as SMELT_ADVICE_PLAIN, found ", options.advice);
  if (options.sweep_count > 0) SMELT_RETURN_IF_ERROR(Require(options.sweep_values, "sweep_values"));
  const bool traces = options.trace != 0 || options.page != 0;
  if (traces && options.interpret != 0) return UserError("the interpreter has no trace or page");
  return report::Questions{
      report::Budget::Of(options.seconds > 0 ? std::optional(options.seconds) : std::nullopt),
      static_cast<report::Advice>(options.advice),
      std::string(absl::NullSafeStringView(options.swept)),
      {options.sweep_values, options.sweep_values + options.sweep_count},
      options.compare_unfused != 0,
      options.interpret != 0,
      traces};
}

smelt_report DescribeProfile(report::Profile profile, const Request& request) {
  const smelt_report_options& options = request.options;
  report::Detail detail = options.rows == SIZE_MAX ? report::kEveryRow : report::Detail();
  if (options.rows > 0) detail.rows = options.rows;
  std::map<smelt_report_format, std::string> texts = {
      {SMELT_REPORT_TEXT, report::ProfileText(profile, detail, request.colour())},
      {SMELT_REPORT_JSON, report::ProfileJson(profile)},
      {SMELT_REPORT_HTML, report::HtmlDefinitions(report::Headlines(profile)) +
                              report::HtmlTable(report::KernelTable(profile, detail)) +
                              report::HtmlList(profile.advice)},
      {SMELT_REPORT_NOTES, profile.warning ? *profile.warning + "\n" : ""}};
  if (options.trace != 0) texts[SMELT_REPORT_TRACE] = report::ChromeTrace(profile);
  if (options.page != 0) {
    request.subject.progress("drawing the graph");
    const absl::StatusOr<std::string> drawing = report::DrawGraph(profile.main);
    texts[SMELT_REPORT_PAGE] = report::HtmlPage(profile, drawing);
    if (!drawing.ok())
      absl::StrAppend(&texts[SMELT_REPORT_NOTES],
                      "the graph is not drawn: ", drawing.status().message(), "\n");
  }
  return {.texts = std::move(texts), .profile = std::move(profile)};
}

absl::StatusOr<smelt_report> ProfileRequest(const Request& request) {
  const smelt_report_options& options = request.options;
  SMELT_ASSIGN_OR_RETURN(const report::Questions questions, ReadQuestions(options));
  for (const std::optional<Tensor>& input : request.subject.inputs.given) {
    if (input && input->size() > 0) SMELT_RETURN_IF_ERROR(Require(input->data, "data"));
  }
  std::optional<report::Baseline> baseline;
  if (options.baseline != nullptr) {
    SMELT_ASSIGN_OR_RETURN(baseline, report::ReadBaseline(options.baseline));
  }
  SMELT_ASSIGN_OR_RETURN(report::Profile profile, report::MakeProfile(request.subject, questions));
  profile.file = options.title != nullptr ? options.title : "the graph";
  profile.baseline = std::move(baseline);
  return DescribeProfile(std::move(profile), request);
}

template <typename Make>
smelt_status* CreateReport(smelt_report** report, Make make) {
  return GuardedCreate(report, [&]() -> absl::StatusOr<std::unique_ptr<smelt_report>> {
    const DefaultFloatEnvironment float_environment;
    SMELT_ASSIGN_OR_RETURN(smelt_report made, make());
    return std::make_unique<smelt_report>(std::move(made));
  });
}

}  // namespace
}  // namespace smelt::api

namespace api = smelt::api;

smelt_status* smelt_explain(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report) {
  return api::CreateReport(report, [&]() -> absl::StatusOr<smelt_report> {
    SMELT_ASSIGN_OR_RETURN(api::Request request,
                           api::ReadRequest(graph, compile_options, inputs, input_count, options));
    return api::ExplainRequest(std::move(request));
  });
}

smelt_status* smelt_profile(const smelt_graph* graph, const smelt_compile_options* compile_options,
                            const smelt_tensor* inputs, size_t input_count,
                            const smelt_report_options* options, smelt_report** report) {
  return api::CreateReport(report, [&]() -> absl::StatusOr<smelt_report> {
    SMELT_ASSIGN_OR_RETURN(const api::Request request,
                           api::ReadRequest(graph, compile_options, inputs, input_count, options));
    return api::ProfileRequest(request);
  });
}

smelt_status* smelt_emit(const smelt_graph* graph, const smelt_compile_options* compile_options,
                         smelt_level level, smelt_report** report) {
  return api::CreateReport(report, [&]() -> absl::StatusOr<smelt_report> {
    SMELT_RETURN_IF_ERROR(api::RequireOutputs(graph));
    if (level < 0 || level > SMELT_LEVEL_DOT)
      return smelt::UserError("expected a level such as SMELT_LEVEL_GRAPH, found ", level);
    SMELT_ASSIGN_OR_RETURN(const smelt::CompileOptions options,
                           api::ReadCompileOptions(graph->builder.graph(), compile_options));
    SMELT_ASSIGN_OR_RETURN(
        std::string text,
        CompileToText(graph->builder.graph(), options, static_cast<smelt::CompileStage>(level)));
    if (!text.ends_with('\n')) text += '\n';
    return smelt_report{{{SMELT_REPORT_TEXT, std::move(text)}}};
  });
}

void smelt_report_free(smelt_report* report) { delete report; }

const char* smelt_report_text(const smelt_report* report, smelt_report_format format) {
  if (report == nullptr) return nullptr;
  const auto found = report->texts.find(format);
  return found != report->texts.end() ? found->second.c_str() : nullptr;
}

const smelt_program* smelt_report_program(const smelt_report* report) {
  return report != nullptr ? report->program.get() : nullptr;
}

smelt_status* smelt_report_check_slowdown(const smelt_report* report, double most) {
  return api::Guarded([&] {
    SMELT_RETURN_IF_ERROR(api::Require(report, "report"));
    if (!report->profile || !report->profile->baseline)
      return smelt::UserError("the report has no baseline");
    return smelt::report::CheckSlowdown(*report->profile, *report->profile->baseline, most);
  });
}
