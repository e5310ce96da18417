#include "frontends/report/trials.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_format.h"
#include "frontends/json/format.h"
#include "frontends/text/words.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

// A smaller gain may be noise.
constexpr double kClearGain = 1.25;
// Of the measurement's budget.
constexpr double kTrialShare = 0.3;
constexpr double kAllTrialsShare = 4;
constexpr double kAllTrialsExtraUs = 1e6;
constexpr size_t kMostOfAKind = 3;

struct Change {
  std::string words;
  std::function<void(Graph&, CompileOptions&)> make;
};

std::string LayoutText(Layout layout) { return Quoted(kLayoutNames[static_cast<int>(layout)]); }

Layout OtherLayout(Layout layout) {
  return layout == Layout::kRowMajor ? Layout::kColumnMajor : Layout::kRowMajor;
}

// The shortest first, as those gain most.
void AddFixedSizes(const Measurement& measurement, const SymbolValues& fixed,
                   std::vector<Change>& changes) {
  std::multimap<int64_t, std::string> by_size;
  for (const auto& [symbol, size] : measurement.sizes) {
    if (!fixed.Find(symbol)) by_size.emplace(size, symbol);
  }
  while (by_size.size() > kMostOfAKind) by_size.erase(std::prev(by_size.end()));
  for (const auto& [size, symbol] : by_size) {
    changes.push_back({absl::StrCat("write ", size, " for ", Quoted(symbol),
                                    " in the inputs' shapes, if it never changes"),
                       [size = size, symbol = symbol](Graph&, CompileOptions& options) {
                         options.fixed_symbols.Set(symbol, size);
                       }});
  }
}

// The positions of the largest ports whose layout matters.
std::vector<int> LargestPorts(const std::vector<Port>& ports, const SymbolValues& symbols) {
  std::multimap<int64_t, int, std::greater<>> by_bytes;
  for (int i = 0; i < std::ssize(ports); ++i) {
    if (ports[i].type.rank() < 2 && ports[i].layout != Layout::kStrided) continue;
    by_bytes.emplace(symbols.Evaluate(ByteSize(ports[i].type)).value_or(0), i);
  }
  std::vector<int> positions;
  for (const auto& [bytes, position] : by_bytes) {
    if (positions.size() < kMostOfAKind) positions.push_back(position);
  }
  return positions;
}

void AddLayouts(const Signature& signature, const SymbolValues& symbols,
                std::vector<Change>& changes) {
  for (const int i : LargestPorts(signature.inputs, symbols)) {
    const Layout layout = OtherLayout(signature.inputs[i].layout);
    changes.push_back({absl::StrCat("give input ", Quoted(signature.inputs[i].name), " the layout ",
                                    LayoutText(layout), ", if its data can lie that way"),
                       [=](Graph& graph, CompileOptions&) { graph.inputs[i].layout = layout; }});
  }
  for (const int i : LargestPorts(signature.outputs, symbols)) {
    const Layout layout = OtherLayout(signature.outputs[i].layout);
    changes.push_back({absl::StrCat("give output ", Quoted(signature.outputs[i].name),
                                    " the layout ", LayoutText(layout), R"( in "output_layouts")"),
                       [=](Graph& graph, CompileOptions&) { graph.outputs[i].layout = layout; }});
  }
}

// Whether the run would be clearly faster if each kernel reached the machine's rates and no
// intermediate were stored.
bool HasRoomToGain(const Measurement& measurement) {
  double stored_bytes = 0;
  for (const StoredReport& stored : measurement.plan.stored)
    stored_bytes += 2 * static_cast<double>(stored.bytes.value_or(0));
  const double kept_share = 1 - std::min(1.0, stored_bytes / (1 + measurement.bytes_moved()));
  double least = 0;
  for (const KernelTime& kernel : measurement.kernels)
    least += std::max(kernel.moving * kept_share, kernel.computing);
  return !measurement.kernels.empty() &&
         measurement.run_us.median > kClearGain * kClearGain * least;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> TimeLayoutCopies(const PartialInputs& inputs,
                                                          double budget_us) {
  std::vector<std::string> advice;
  for (size_t i = 0; i < inputs.given.size(); ++i) {
    const Port& port = inputs.signature.inputs[i];
    const std::optional<Tensor>& given = inputs.given[i];
    if (!given || given->HasLayout(port.layout)) continue;
    SMELT_ASSIGN_OR_RETURN(const Tensor copy,
                           Tensor::Allocate(given->dtype, given->shape, port.layout));
    const Sampler copying([&] {
      CopyElements(*given, copy);
      return absl::OkStatus();
    });
    SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(copying, budget_us * kTrialShare));
    const std::string actual = LayoutText(OtherLayout(port.layout));
    advice.push_back(absl::StrCat(
        "Input ", Quoted(port.name), " is declared ", LayoutText(port.layout), ", but its data is ",
        actual, ". Each run on such data starts with a copy, which takes ", TimeText(times.median),
        R"( on top of the times above. Declare "layout": )", actual, "."));
  }
  return advice;
}

std::vector<std::string> TryChanges(const Graph& original, const CompileOptions& options,
                                    const std::vector<Tensor>& inputs, const Workload& workload,
                                    const Measurement& measurement, double budget_us) {
  std::vector<Change> changes;
  if (HasRoomToGain(measurement)) {
    AddFixedSizes(measurement, options.fixed_symbols, changes);
    AddLayouts(SignatureOf(original), workload.symbols(), changes);
  }
  const auto gain_of = [&](const Change& change) -> absl::StatusOr<double> {
    Graph graph = original;
    CompileOptions changed_options = options;
    change.make(graph, changed_options);
    SMELT_ASSIGN_OR_RETURN(const Compiled compiled, CompileGraph(graph, changed_options));
    SMELT_ASSIGN_OR_RETURN(const auto changed,
                           Workload::Make(compiled, inputs, workload.threads()));
    return TimeRatio(workload.MakeSampler(), changed->MakeSampler(), budget_us * kTrialShare);
  };

  const double one_trial_us =
      (measurement.plan.compile_ms * 1e3) + (4 * kSittings * measurement.run_us.median);
  const Stopwatch stopwatch;
  std::multimap<double, std::string, std::greater<>> gains;
  size_t tried = 0;
  for (; tried < changes.size() && stopwatch.microseconds() + one_trial_us <
                                       kAllTrialsExtraUs + (kAllTrialsShare * budget_us);
       ++tried) {
    // A change that does not compile or run is no advice.
    const double gain = gain_of(changes[tried]).value_or(0);
    if (gain >= kClearGain) gains.emplace(gain, changes[tried].words);
  }
  std::vector<std::string> advice;
  for (const auto& [gain, words] : gains)
    advice.push_back(absl::StrFormat("Measured %.1fx as fast: %s.", gain, words));
  if (tried < changes.size()) {
    advice.push_back(absl::StrCat("There was no time to try ",
                                  CountText(static_cast<int64_t>(changes.size() - tried), "change"),
                                  " of sizes or layouts. A larger --seconds gives more."));
  }
  return advice;
}

}  // namespace smelt::report
