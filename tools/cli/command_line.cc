#include "tools/cli/command_line.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/thread_count.h"
#include "smelt/smelt.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"

namespace smelt::cli {
namespace {

constexpr double kMaxSeconds = 600;

// Which groups of flags a command takes, one bit each.
enum Flags : uint8_t { kTakesData = 1, kCompiles = 2, kRuns = 4 };

class Parser {
 public:
  Parser() : app_("Compiles and runs static computation graphs.", "smelt") {
    app_.set_version_flag("--version", absl::StrCat("smelt ", smelt_version()));
    app_.require_subcommand(0, 1);
    app_.footer(
        "Examples:\n"
        "  smelt run model.json --input x=x.npy --output-dir out\n"
        "  smelt profile model.json --dim batch=64\n"
        "\"smelt COMMAND --help\" lists a command's flags.");

    AddCommand("check", CheckCommand, kTakesData,
               "Validate a graph and print its inputs and outputs");
    AddCommand("convert", ConvertCommand, 0, "Write a graph as canonical JSON")
        ->add_option("-o,--output", options_.output_file, "The file to write")
        ->type_name("FILE.json")
        ->required();
    AddCommand("run", RunCommand, kTakesData | kCompiles | kRuns,
               "Run a graph once and print its outputs")
        ->add_option("--output-dir", options_.output_folder, "Write each output to DIR/NAME.npy")
        ->type_name("DIR");

    CLI::App* compile = AddCommand("compile", CompileCommand, kTakesData | kCompiles,
                                   "Compile a graph and print its kernels");
    compile->add_option("--emit", stage_, "Print graph, kernels, loops, llvm, asm or dot instead")
        ->type_name("STAGE")
        ->excludes("--json");
    compile->add_option("-o,--output", options_.output_file, "Also save the compiled program")
        ->type_name("FILE.smelt")
        ->excludes("--emit");

    CLI::App* profile = AddCommand("profile", ProfileCommand, kTakesData | kCompiles | kRuns,
                                   "Time a graph, as a whole and kernel by kernel");
    profile->add_option("--seconds", options_.seconds, "About how long to measure (default: 0.5)")
        ->type_name("S");
    AddUnavailable(profile, "--trace", "writing a trace");
    AddUnavailable(profile, "--html", "writing an HTML report");
  }

  absl::Status Run(int argc, const char* const* argv, std::ostream& out) {
    if (argc > 1 && argv[1][0] != '-') SMELT_RETURN_IF_ERROR(CheckCommandName(argv[1]));
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request, out, out);
      return absl::OkStatus();
    } catch (const CLI::ParseError& error) {
      return UsageError(Printable(error.what()));
    }
    if (app_.get_subcommands().empty()) {
      return UsageError("expected a command: check, convert, run, compile or profile");
    }
    SMELT_RETURN_IF_ERROR(FinishOptions());
    return commands_.at(app_.get_subcommands()[0]->get_name())(options_, out);
  }

 private:
  using Command = absl::Status (*)(const Options&, std::ostream&);

  CLI::App* AddCommand(const std::string& name, Command function, int flags, const char* about) {
    commands_[name] = function;
    CLI::App* command = app_.add_subcommand(name, about);
    command
        ->add_option("GRAPH", options_.graph,
                     "A JSON graph, an ONNX model or a compiled .smelt file")
        ->type_name("")
        ->required();
    command->add_flag("--json", options_.json, "Print the result as one JSON object");
    AddPairs(command, "--constant", constants_, "NAME=FILE",
             "Fix an input at compile time to an .npy file");
    if ((flags & kTakesData) != 0) AddDataFlags(command);
    if ((flags & kCompiles) != 0) AddCompileFlags(command);
    if ((flags & kRuns) != 0) {
      command->add_flag("--interpret", options_.interpret, "Use the reference interpreter");
    }
    return command;
  }

  void AddDataFlags(CLI::App* command) {
    AddPairs(command, "--input", inputs_, "NAME=FILE", "An input from an .npy file");
    command->add_option("--inputs", options_.inputs_file, "Inputs from a JSON or .npz file")
        ->type_name("FILE");
    command->add_flag("--random", options_.random, "Seeded random values for inputs not given");
    AddPairs(command, "--dim", dims_, "NAME=N", "A symbol's size, for inputs that are made up");
  }

  void AddCompileFlags(CLI::App* command) {
    command->add_flag("--specialize", options_.specialize, "Compile for exactly the sizes at hand");
    command->add_option("--threads", threads_, "Default: the cores that this process may use")
        ->type_name("N");
    command->add_option("--cpu", options_.cpu, "Such as x86-64-v3 (default: this machine's)")
        ->type_name("NAME");
    command->add_option("--device", device_, "Where to run")->type_name("cpu");
  }

  static void AddPairs(CLI::App* command, const char* flag, std::vector<std::string>& pairs,
                       const char* form, const char* about) {
    command->add_option(flag, pairs, about)->type_name(form)->allow_extra_args(false);
  }

  // A flag that scripts may know, which gets a better answer than "not expected".
  void AddUnavailable(CLI::App* command, const char* flag, const char* feature) {
    const auto note = [this, feature](const std::string&) { unavailable_ = feature; };
    command->add_option_function<std::string>(flag, note)->group("");
  }

  absl::Status CheckCommandName(const std::string& name) const {
    if (commands_.contains(name)) return absl::OkStatus();
    std::vector<absl::string_view> names;
    for (const auto& [known, function] : commands_) names.emplace_back(known);
    return UsageError(absl::StrCat("unknown command ", Quoted(name), Suggestion(name, names)));
  }

  static absl::StatusOr<std::map<std::string, std::string>> SplitPairs(
      absl::string_view flag, absl::string_view form, const std::vector<std::string>& pairs) {
    std::map<std::string, std::string> values;
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=', 1);
      if (equals == std::string::npos || equals + 1 == pair.size()) {
        return UsageError(absl::StrCat(flag, ": expected ", form, ", found ", Quoted(pair)));
      }
      const std::string name = pair.substr(0, equals);
      if (!values.emplace(name, pair.substr(equals + 1)).second) {
        return UsageError(absl::StrCat(flag, ": ", Quoted(name), " is given twice"));
      }
    }
    return values;
  }

  absl::Status ParseNumbers() {
    SMELT_ASSIGN_OR_RETURN(const auto dims, SplitPairs("--dim", "NAME=N", dims_));
    for (const auto& [name, text] : dims) {
      if (!absl::SimpleAtoi(text, &options_.dims[name]) || options_.dims[name] < 0) {
        return UsageError(absl::StrCat("--dim ", Printable(name),
                                       ": expected a whole number from 0 up, found ",
                                       Quoted(text)));
      }
    }
    if (threads_ && (!absl::SimpleAtoi(*threads_, &options_.threads) || options_.threads < 1 ||
                     options_.threads > kMaxThreads)) {
      return UsageError(absl::StrCat("--threads: expected a whole number from 1 to ", kMaxThreads,
                                     ", found ", Quoted(*threads_)));
    }
    if (options_.seconds >= 0 && options_.seconds <= kMaxSeconds) return absl::OkStatus();
    return UsageError(
        absl::StrCat("--seconds: expected 0 to ", kMaxSeconds, ", found ", options_.seconds));
  }

  absl::Status ParseStage(const std::string& name) {
    // In the order of CompileStage.
    constexpr std::array<absl::string_view, 6> kStages = {"graph", "kernels", "loops",
                                                          "llvm",  "asm",     "dot"};
    const auto* found = std::find(kStages.begin(), kStages.end(), name);
    if (found != kStages.end()) {
      options_.emit = static_cast<CompileStage>(found - kStages.begin());
    } else if (name == "ptx") {
      unavailable_ = "emitting PTX";
    } else {
      return UsageError(
          absl::StrCat("--emit: unknown stage ", Quoted(name), Suggestion(name, kStages)));
    }
    return absl::OkStatus();
  }

  absl::Status FinishOptions() {
    SMELT_ASSIGN_OR_RETURN(options_.input_files, SplitPairs("--input", "NAME=FILE", inputs_));
    SMELT_ASSIGN_OR_RETURN(options_.constant_files,
                           SplitPairs("--constant", "NAME=FILE", constants_));
    for (const auto& [name, file] : options_.constant_files) {
      if (!options_.input_files.contains(name)) continue;
      return UsageError(absl::StrCat(Quoted(name), " is given to both --input and --constant"));
    }
    SMELT_RETURN_IF_ERROR(ParseNumbers());
    if (stage_) SMELT_RETURN_IF_ERROR(ParseStage(*stage_));
    if (device_ == "cuda") {
      unavailable_ = "running on a CUDA device";
    } else if (device_ != "cpu") {
      return UsageError(absl::StrCat("--device: expected cpu, found ", Quoted(device_)));
    }

    if (unavailable_.empty()) return absl::OkStatus();
    return UserError(Printable(options_.graph), ": this version of smelt does not support ",
                     unavailable_);
  }

  CLI::App app_;
  std::map<std::string, Command> commands_;
  Options options_;
  // As typed.
  std::vector<std::string> inputs_;
  std::vector<std::string> constants_;
  std::vector<std::string> dims_;
  std::optional<std::string> threads_;
  std::optional<std::string> stage_;
  std::string device_ = "cpu";
  absl::string_view unavailable_;
};

}  // namespace

absl::Status RunCommandLine(int argc, const char* const* argv, std::ostream& out) {
  return Parser().Run(argc, argv, out);
}

}  // namespace smelt::cli
