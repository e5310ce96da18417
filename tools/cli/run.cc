#include <ostream>
#include <utility>

#include "frontends/json/json.h"
#include "frontends/json/tensor_writer.h"
#include "frontends/npy/npy.h"
#include "ir/interpreter/interpreter.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/output_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/compiled.h"
#include "tools/cli/job.h"
#include "tools/cli/tensor_text.h"

namespace smelt::cli {
namespace {

absl::StatusOr<std::vector<Tensor>> CompileAndRun(Job& job, const Options& options,
                                                  const std::vector<Tensor>& inputs) {
  SMELT_ASSIGN_OR_RETURN(const Compiled compiled, CompileJob(job, options));
  SMELT_ASSIGN_OR_RETURN(const Handle<smelt_context> context, CreateContext(compiled, options));
  SMELT_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                         compiled.program().AllocateOutputs(ViewsOf(inputs)));
  SMELT_RETURN_IF_ERROR(RunArguments(inputs, outputs).Run(context.get()));
  return outputs;
}

absl::Status SaveOutputs(const std::vector<Port>& ports, const std::vector<Tensor>& outputs,
                         const std::string& folder) {
  SMELT_RETURN_IF_ERROR(MakeFolder(folder));
  OutputFiles files;
  for (size_t i = 0; i < ports.size(); ++i) {
    SMELT_RETURN_IF_ERROR(
        files.Add(absl::StrCat(folder, "/", EncodeFileName(ports[i].name), ".npy"),
                  [&](std::ostream& file) { return WriteNpy(outputs[i], file); }));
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

absl::Status RunCommand(const Options& options, std::ostream& out) {
  SMELT_ASSIGN_OR_RETURN(Job job, LoadJob(options, CompiledFileUse::kCode));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, CompleteInputs(job, options.random));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                         options.interpret ? Interpret(job.graph(), ViewsOf(inputs))
                                           : CompileAndRun(job, options, inputs));
  if (options.output_folder) {
    SMELT_RETURN_IF_ERROR(SaveOutputs(job.signature.outputs, outputs, *options.output_folder));
  }
  (options.json ? PrintJson : PrintText)(job.signature.outputs, outputs, out);
  return absl::OkStatus();
}

}  // namespace smelt::cli
