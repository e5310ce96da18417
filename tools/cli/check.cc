#include <ostream>

#include "absl/strings/str_join.h"
#include "frontends/json/json.h"
#include "frontends/json/tensor_writer.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/job.h"

namespace smelt::cli {
namespace {

void PrintOtherNames(const Equalities& equalities, std::ostream& out) {
  std::map<std::string, std::vector<std::string>> others;
  for (const std::string& symbol : equalities.symbols()) {
    if (const std::string first = equalities.FirstEqual(symbol); first != symbol)
      others[first].push_back(Printable(symbol));
  }
  if (!others.empty()) out << "other names of a size:\n";
  for (const auto& [first, names] : others)
    out << "  " << Printable(first) << ": " << absl::StrJoin(names, " ") << '\n';
}

std::string PortsJson(const std::vector<Port>& ports) {
  const auto append = [](std::string* out, const Port& port) {
    absl::StrAppend(out, R"({"name": )", JsonString(port.name), ", ", TypeMembersJson(port.type),
                    "}");
  };
  return absl::StrCat("[", absl::StrJoin(ports, ", ", append), "]");
}

void PrintPorts(absl::string_view heading, std::vector<Port> ports, const Equalities& equalities,
                std::ostream& out) {
  for (Port& port : ports) {
    for (Dim& size : port.type.shape)
      size = size.Replace([&](absl::string_view name) {
        return Dim::Symbol(equalities.FirstEqual(std::string(name)));
      });
  }
  out << heading << ":\n";
  for (const Port& port : ports) {
    out << "  " << Printable(port.name) << ": " << ToString(port.type) << '\n';
  }
}

}  // namespace

absl::Status CheckCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options, console));
  // With every size at hand, what would be left to a run can be checked too.
  if (UnknownSymbols(job.graph(), job.sizes).empty())
    SMELT_RETURN_IF_ERROR(SymbolsOfRun(job).status());
  std::ostream& out = console.out();
  if (options.json) {
    out << R"({"inputs": )" << PortsJson(job.signature.inputs) << R"(, "outputs": )"
        << PortsJson(job.signature.outputs) << "}\n";
  } else {
    const Equalities equalities(job.graph());
    PrintPorts("inputs", job.signature.inputs, equalities, out);
    PrintPorts("outputs", job.signature.outputs, equalities, out);
    PrintOtherNames(equalities, out);
  }
  return absl::OkStatus();
}

}  // namespace smelt::cli
