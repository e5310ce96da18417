#include <algorithm>
#include <ostream>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/json/json.h"
#include "frontends/json/tensor_writer.h"
#include "frontends/npy/npy.h"
#include "frontends/text/json_output.h"
#include "frontends/text/words.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/find_nan.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/compare.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/output_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/request.h"
#include "tools/cli/stream/sweep.h"
#include "tools/cli/tensor_text.h"

namespace smelt::cli {
namespace {

absl::StatusOr<std::vector<Tensor>> RunOnce(const smelt_program* program,
                                            const Signature& signature,
                                            const std::vector<Tensor>& inputs, int threads) {
  SMELT_ASSIGN_OR_RETURN(const auto context, api::CreateContext(program, threads));
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, AllocateOutputs(signature, ViewsOf(inputs)));
  SMELT_RETURN_IF_ERROR(api::RunArguments(inputs, outputs).Run(context.get()));
  return outputs;
}

absl::StatusOr<std::vector<Tensor>> CompileAndRun(const smelt_graph& graph, const Request& request,
                                                  const std::vector<Tensor>& inputs, int threads,
                                                  Console& console) {
  console.Doing("compiling");
  SMELT_ASSIGN_OR_RETURN(const auto program, api::Create<smelt_program>(smelt_compile, &graph,
                                                                        request.compile_options()));
  console.Doing("running");
  return RunOnce(program.get(), SignatureOf(graph.builder.graph()), inputs, threads);
}

// The nodes whose whole value one kernel writes and others only read.
absl::StatusOr<std::set<std::string>> StoredNodes(const Request& request, Console& console) {
  SMELT_ASSIGN_OR_RETURN(const auto report, request.Report(smelt_explain, {}, console));
  const JsonValue plan = JsonValue::parse(smelt_report_text(report.get(), SMELT_REPORT_JSON));
  std::set<std::string> names;
  for (const JsonValue& value : plan["stored"]) {
    const auto computes_it = [&](const JsonValue& kernel) {
      const JsonValue& nodes = plan["kernels"][kernel.get<size_t>()]["nodes"];
      return std::count(nodes.begin(), nodes.end(), value["node"]) > 0;
    };
    if (std::ranges::none_of(value["readers"], computes_it))
      names.insert(value["node"].get<std::string>());
  }
  return names;
}

absl::Status VerifyRun(const Job& job, const Request& request, int threads,
                       const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                       Console& console) {
  const auto run = [&](const Graph& graph) {
    auto results = CompileAndRun({NamedBuilder(graph)}, request, inputs, threads, console);
    console.Doing("verifying");
    return results;
  };
  SMELT_ASSIGN_OR_RETURN(const std::set<std::string> stored, StoredNodes(request, console));
  console.Doing("verifying");
  SMELT_ASSIGN_OR_RETURN(
      const Agreement agreement,
      CompareWithInterpreter(job.graph(), ViewsOf(inputs), outputs, run, stored));
  const int64_t checked = agreement.elements - agreement.unbounded;
  if (agreement.elements == 0)
    return WithSource(job.signature, UserError("not verified: the outputs have no elements"));
  std::vector<std::string> parts;
  if (checked > 0)
    parts.push_back(absl::StrCat("verified: ", checked, " of ",
                                 CountText(agreement.elements, "element"),
                                 " agree with the interpreter"));
  if (agreement.unbounded > 0)
    parts.push_back(absl::StrCat("not verified: ", CountText(agreement.unbounded, "element"),
                                 ", for which rounding allows any value"));
  if (checked == 0) return WithSource(job.signature, UserError(parts.back()));
  console.Note(absl::StrJoin(parts, "; "));
  return absl::OkStatus();
}

absl::Status RefuseNan(const Job& job, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs, Console& console) {
  console.Doing("looking for NaN");
  SMELT_ASSIGN_OR_RETURN(const std::optional<NanSource> source,
                         FindNan(job.graph(), ViewsOf(inputs)));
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

absl::Status RequireValues(const Job& job) {
  for (size_t i = 0; i < job.given.size(); ++i) {
    if (job.given[i]) continue;
    const Port& port = job.signature.inputs[i];
    return UserError(Printable(job.graph().source), ": input ", Quoted(port.name), " (",
                     ToString(port.type), ") has no value; give one with --input or --inputs, ",
                     "or use --random");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Compute(const Job& job, const Options& options,
                                            const Request& request,
                                            const std::vector<Tensor>& inputs, Console& console) {
  console.Doing(options.interpret ? "interpreting" : "running");
  if (options.interpret) return Interpret(job.graph(), ViewsOf(inputs));
  return job.saved ? RunOnce(job.saved.get(), job.signature, inputs, options.threads)
                   : CompileAndRun(*job.graph_handle, request, inputs, options.threads, console);
}

absl::StatusOr<Results> RunWhole(const Job& job, const Options& options, Console& console) {
  if (!options.random) SMELT_RETURN_IF_ERROR(RequireValues(job));
  SMELT_RETURN_IF_ERROR(RequireSizes(job, job.sizes));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, CompleteInputs(job.graph(), job));
  SMELT_ASSIGN_OR_RETURN(const SymbolValues fixed, Request::FixedSizes(job, options, job.sizes));
  const Request request(job, options, fixed);
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                         Compute(job, options, request, inputs, console));
  if (options.find_nan) SMELT_RETURN_IF_ERROR(RefuseNan(job, inputs, outputs, console));
  if (const auto warning = NanWarning(job, outputs)) console.Note(*warning);
  if (options.verify)
    SMELT_RETURN_IF_ERROR(VerifyRun(job, request, options.threads, inputs, outputs, console));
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
