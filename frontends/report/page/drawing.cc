#include "frontends/report/page/drawing.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "frontends/report/page/markup.h"
#include "frontends/text/words.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/input_file.h"

namespace smelt::report {
namespace {

// Graphviz takes long over many more, and nobody could read the result.
constexpr size_t kMostVertices = 120;
constexpr size_t kLabelLength = 40;

constexpr const char* kDotStyle = R"(digraph smelt {
  graph [fontname="sans-serif", fontsize=11, nodesep=0.2, ranksep=0.28, bgcolor=transparent,
         newrank=true, nslimit=4, mclimit=0.5, labeljust=l, tooltip=" "];
  node [fontname="sans-serif", fontsize=10, shape=box, style="rounded,filled", fillcolor=white,
        color="#777777", height=0.3, margin="0.1,0.04"];
  edge [color="#777777", arrowsize=0.6];
)";

std::string KernelCaption(const Measurement& measurement, const LikeKernels& group) {
  const double time = measurement.TimeOf(group).median;
  return absl::StrCat("kernel ", group.front(),
                      group.size() > 1 ? absl::StrCat(" × ", group.size()) : "", ": ",
                      TimeText(time), ", ", PercentText(time / measurement.run_us.median));
}

// The more of the time it takes, the deeper its colour.
std::string KernelStyle(const Measurement& measurement, const LikeKernels& group) {
  const double share = std::min(1.0, measurement.TimeOf(group).median / measurement.run_us.median);
  const int first = measurement.plan.kernels[group.front()].first_alike;
  return absl::StrFormat(
      R"(style="rounded,filled"; color="%s"; fillcolor="%s%02x"; URL="#kernel%d"; tooltip="kernel %d";)",
      KernelColour(first), KernelColour(first), static_cast<int>(24 + (96 * share)), first,
      group.front());
}

std::string VertexDot(const FlowVertex& vertex, size_t position) {
  return absl::StrFormat("  v%d [label=\"%s\\n%s %s\"%s];\n", position,
                         DotText(ShortText(vertex.name, kLabelLength)),
                         DotText(ShortText(vertex.op, kLabelLength)),
                         DotText(ShortText(ToString(vertex.type), kLabelLength)),
                         vertex.kernel ? "" : R"(, style=filled, fillcolor="#eeeeee")");
}

std::string NodesDot(const Measurement& measurement) {
  const std::vector<FlowVertex>& flow = measurement.plan.flow;
  std::string text = kDotStyle;
  std::vector<std::string> clusters(measurement.kernels.size());
  for (size_t i = 0; i < flow.size(); ++i) {
    const std::optional<int> kernel = flow[i].kernel;
    (kernel ? clusters[*kernel] : text) += VertexDot(flow[i], i);
  }
  for (int kernel = 0; kernel < std::ssize(clusters); ++kernel) {
    absl::StrAppend(&text, "  subgraph cluster", kernel, " { label=\"",
                    KernelCaption(measurement, {kernel}), "\"; ",
                    KernelStyle(measurement, {kernel}), "\n", clusters[kernel], "  }\n");
  }
  for (size_t i = 0; i < flow.size(); ++i) {
    for (const int from : flow[i].operands) {
      const bool is_stored =
          flow[from].kernel && flow[i].kernel && flow[from].kernel != flow[i].kernel;
      absl::StrAppend(&text, "  v", from, " -> v", i,
                      is_stored ? R"( [color="#b00020", penwidth=1.8])" : "", ";\n");
    }
  }
  return text + "}\n";
}

// A repeated layer is drawn once, with a dashed arrow back to its start.
std::string KernelsDot(const Measurement& measurement) {
  const PlanReport& plan = measurement.plan;
  std::vector<LikeKernels> groups = measurement.GroupsByTime();
  std::string text = kDotStyle;
  if (groups.size() > kMostVertices) {
    absl::StrAppend(&text, "  labelloc=t; label=\"The ", kMostVertices, " slowest of ",
                    groups.size(), "\";\n");
    groups.resize(kMostVertices);
  }
  std::set<int> drawn;
  for (const LikeKernels& group : groups) {
    drawn.insert(group.front());
    absl::StrAppend(&text, "  k", group.front(), " [label=\"", KernelCaption(measurement, group),
                    "\\n", DotText(NameOf(group, plan, kLabelLength)), "\"; ",
                    KernelStyle(measurement, group), "];\n");
  }
  std::set<std::pair<int, int>> edges;
  for (const StoredReport& stored : plan.stored) {
    const int from = plan.kernels[stored.value.writers.back()].first_alike;
    for (const int reader : stored.value.readers) {
      const int to = plan.kernels[reader].first_alike;
      if (drawn.contains(from) && drawn.contains(to)) edges.emplace(from, to);
    }
  }
  for (const auto& [from, to] : edges) {
    if (from < to) {
      absl::StrAppend(&text, "  k", from, " -> k", to, " [color=\"#b00020\"];\n");
    } else {
      absl::StrAppend(&text, "  k", to, " -> k", from,
                      " [color=\"#b00020\", style=dashed, dir=back];\n");
    }
  }
  return text + "}\n";
}

// The text goes in and out through files in memory, so no shell sees it and no pipe can fill up.
absl::StatusOr<std::string> RunDot(const std::string& source) {
  const std::array files = {memfd_create("dot", 0), memfd_create("svg", 0)};
  const absl::Cleanup closer = [&] { std::ranges::for_each(files, close); };
  const std::string in = absl::StrCat("/proc/self/fd/", files[0]);
  const std::string out = absl::StrCat("/proc/self/fd/", files[1]);
  std::ofstream(in) << source;
  const auto arguments =
      std::to_array<const char*>({"dot", "-q", "-Tsvg", "-o", out.c_str(), in.c_str(), nullptr});
  pid_t process = 0;
  if (const int error = posix_spawnp(&process, "dot", nullptr, nullptr,
                                     const_cast<char* const*>(arguments.data()), environ)) {
    return UserError("cannot run Graphviz's \"dot\": ", std::generic_category().message(error));
  }
  int status = 0;
  if (waitpid(process, &status, 0) < 0 || status != 0)
    return UserError("Graphviz's \"dot\" failed");
  SMELT_ASSIGN_OR_RETURN(const InputFile svg,
                         InputFile::Open(out, InputFile::Access::kShareOrRead));
  return std::string(svg.bytes.substr(std::min(svg.bytes.find("<svg"), svg.bytes.size())));
}

}  // namespace

absl::StatusOr<std::string> DrawGraph(const Measurement& measurement) {
  const size_t vertices = measurement.plan.flow.size();
  const bool repeats =
      std::ranges::any_of(GroupLikeKernels(measurement.plan),
                          [](const LikeKernels& group) { return group.size() > 3; });
  return RunDot(vertices > 0 && vertices <= kMostVertices && !repeats ? NodesDot(measurement)
                                                                      : KernelsDot(measurement));
}

}  // namespace smelt::report
