#include <algorithm>
#include <ostream>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/json/json.h"
#include "frontends/json/tensor_writer.h"
#include "frontends/npy/npy.h"
#include "frontends/report/compiled.h"
#include "frontends/report/words.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/find_nan.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/compare.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/output_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/job.h"
#include "tools/cli/stream/sweep.h"
#include "tools/cli/tensor_text.h"

namespace smelt::cli {
namespace {

absl::StatusOr<std::vector<Tensor>> Compute(const Job& job, const Options& options,
                                            const std::vector<Tensor>& inputs, Console& console) {
  console.Doing(options.interpret ? "interpreting" : "compiling");
  if (options.interpret) return Interpret(job.graph(), report::ViewsOf(inputs));
  SMELT_ASSIGN_OR_RETURN(const report::Compiled compiled,
                         CompileJob(job, options, report::Explained::kNo));
  console.Doing("running");
  return report::RunOnce(compiled, inputs, options.threads);
}

// The nodes whose whole value one kernel writes and others only read.
std::set<std::string> StoredNodes(const Explanation& explanation) {
  std::set<std::string> names;
  for (const StoredValue& value : explanation.stored) {
    const auto computes_it = [&](int kernel) {
      return std::ranges::count(explanation.kernels[kernel].nodes, value.name) > 0;
    };
    if (std::ranges::none_of(value.readers, computes_it)) names.insert(value.name);
  }
  return names;
}

absl::Status VerifyRun(const Job& job, const Options& options, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs, Console& console) {
  console.Doing("verifying");
  SMELT_ASSIGN_OR_RETURN(const CompileOptions compile_options, CompileOptionsFor(job, options));
  const auto run = [&](const Graph& graph) -> absl::StatusOr<std::vector<Tensor>> {
    SMELT_ASSIGN_OR_RETURN(const report::Compiled compiled,
                           report::CompileGraph(graph, compile_options));
    return report::RunOnce(compiled, inputs, options.threads);
  };
  SMELT_ASSIGN_OR_RETURN(const Explanation explanation, Explain(job.graph(), compile_options));
  SMELT_ASSIGN_OR_RETURN(const Agreement agreement,
                         CompareWithInterpreter(job.graph(), report::ViewsOf(inputs), outputs, run,
                                                StoredNodes(explanation)));
  const int64_t checked = agreement.elements - agreement.unbounded;
  std::vector<std::string> parts;
  if (checked > 0 || agreement.unbounded == 0)
    parts.push_back(absl::StrCat("verified: ", checked, " of ",
                                 report::CountText(agreement.elements, "element"),
                                 " agree with the interpreter"));
  if (agreement.unbounded > 0)
    parts.push_back(
        absl::StrCat("not verified: ", report::CountText(agreement.unbounded, "element"),
                     ", for which rounding allows any value"));
  if (checked == 0 && agreement.unbounded > 0)
    return WithSource(job.signature, UserError(parts.back()));
  console.Note(absl::StrJoin(parts, "; "));
  return absl::OkStatus();
}

absl::Status RefuseNan(const Job& job, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs, Console& console) {
  console.Doing("looking for NaN");
  SMELT_ASSIGN_OR_RETURN(const std::optional<NanSource> source,
                         FindNan(job.graph(), report::ViewsOf(inputs)));
  if (source && source->reaches_output) return UserError(source->message);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<int64_t> position = FirstNan(outputs[i]);
    if (!position) continue;
    return WithSource(job.signature,
                      UserError("output ", Quoted(job.signature.outputs[i].name), " has a NaN at ",
                                IndexText(outputs[i].shape, *position),
                                " that the interpreter does not make. A sum or a product may "
                                "overflow on its way; try \"accumulate\": \"f64\""));
  }
  console.Note(source ? source->message : "no node makes a NaN");
  return absl::OkStatus();
}

absl::StatusOr<Results> RunWhole(const Job& job, const Options& options, Console& console) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, CompleteInputs(job, options.random));
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, Compute(job, options, inputs, console));
  if (options.find_nan) SMELT_RETURN_IF_ERROR(RefuseNan(job, inputs, outputs, console));
  NoteNanOfMadeUpInputs(job, outputs, console);
  if (options.verify) SMELT_RETURN_IF_ERROR(VerifyRun(job, options, inputs, outputs, console));
  return Results{job.signature.outputs, std::move(outputs)};
}

absl::Status SaveOutputs(const Results& results, const std::string& folder, OutputFiles& files) {
  SMELT_RETURN_IF_ERROR(MakeFolder(folder));
  for (size_t i = 0; i < results.ports.size(); ++i) {
    SMELT_RETURN_IF_ERROR(files.Add(OutputPath(folder, results.ports[i]), [&](std::ostream& file) {
      return WriteNpy(results.tensors[i], file);
    }));
  }
  return files.Commit();
}

void PrintJson(const std::vector<Port>& ports, const std::vector<Tensor>& outputs,
               std::ostream& out) {
  out << '{';
  for (size_t i = 0; i < ports.size(); ++i) {
    out << (i > 0 ? ",\n " : "") << JsonString(ports[i].name) << ": ";
    WriteTensor(outputs[i], out);
  }
  out << "}\n";
}

void PrintText(const std::vector<Port>& ports, const std::vector<Tensor>& outputs,
               std::ostream& out) {
  for (size_t i = 0; i < ports.size(); ++i) {
    out << Printable(ports[i].name) << ": " << ToString(outputs[i].type()) << '\n';
    PrintTensor(outputs[i], out);
    out << '\n';
  }
}

}  // namespace

absl::Status RunCommand(const Options& options, Console& console) {
  console.Doing("reading");
  SMELT_ASSIGN_OR_RETURN(const Job job, LoadJob(options, console, CompiledFileUse::kCode));
  OutputFiles files;
  SMELT_ASSIGN_OR_RETURN(const Results results, options.streamed
                                                    ? SweepInChunks(job, options, files, console)
                                                    : RunWhole(job, options, console));
  if (options.output_folder) {
    console.Doing("writing");
    SMELT_RETURN_IF_ERROR(SaveOutputs(results, *options.output_folder, files));
  }
  (options.json ? PrintJson : PrintText)(results.ports, results.tensors, console.out());
  return absl::OkStatus();
}

}  // namespace smelt::cli
