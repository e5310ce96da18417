#include "tools/cli/command_line.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frontends/api/client.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "smelt/smelt.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/cli/written_paths.h"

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
        Examples({"run model.json --input x=x.npy --output-dir out",
                  "profile model.json --dim batch=64", "profile --help   # a command's flags"}));

    AddGraphCommand("check", CheckCommand, kTakesData,
                    "List a graph's mistakes, or else its inputs and outputs")
        ->footer(Examples({"check model.json", "check model.onnx --input x=x.npy"}));
    CLI::App* convert =
        AddGraphCommand("convert", ConvertCommand, 0, "Write a graph as canonical JSON");
    convert->add_option("-o,--output", options_.output_file, "The file to write")
        ->type_name("FILE.json")
        ->required();
    convert->footer(Examples({"convert model.onnx -o model.json"}));
    AddRun();
    AddCompile();
    AddProfile();
    AddOps();
    AddCommand("schema", SchemaCommand, "Print the graph format's JSON Schema, for editors")
        ->footer(Examples({"schema > graph.schema.json"}));
  }

  absl::Status Run(int argc, const char* const* argv, Console& console) {
    if (argc > 1 && argv[1][0] != '-') SMELT_RETURN_IF_ERROR(CheckCommandName(argv[1]));
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request, console.out(), console.out());
      return absl::OkStatus();
    } catch (const CLI::ParseError& error) {
      return UsageError(Printable(error.what()));
    }
    if (app_.get_subcommands().empty()) {
      return UsageError("expected a command: check, convert, run, compile, profile, ops or schema");
    }
    SMELT_RETURN_IF_ERROR(FinishOptions());
    SMELT_RETURN_IF_ERROR(ChooseDevice(console));
    const std::string& command = app_.get_subcommands()[0]->get_name();
    SMELT_RETURN_IF_ERROR(CheckWrittenPaths(options_, command == "compile" ? ".smelt" : ".json"));
    return commands_.at(command)(options_, console);
  }

 private:
  using Command = absl::Status (*)(const Options&, Console&);

  static std::string Examples(const std::vector<std::string>& arguments) {
    return "Examples:\n  smelt " + absl::StrJoin(arguments, "\n  smelt ");
  }

  void AddRun() {
    CLI::App* run = AddGraphCommand("run", RunCommand, kTakesData | kCompiles | kRuns,
                                    "Run a graph once and print its outputs");
    run->add_option("--output-dir", options_.output_folder, "Write each output to DIR/NAME.npy")
        ->type_name("DIR");
    run->add_flag("--verify", options_.verify,
                  "Fail at the first node that differs from the interpreter")
        ->excludes("--interpret");
    run->add_flag("--find-nan", options_.find_nan, "Name the first node that makes a NaN");
    run->add_option("--stream", options_.streamed,
                    "Go through the inputs in chunks along a symbol; FILE may then be a pattern")
        ->type_name("DIM")
        ->excludes("--interpret")
        ->excludes("--verify")
        ->excludes("--find-nan")
        ->excludes("--random");
    run->footer(Examples({"run model.json --input x=x.npy --output-dir out",
                          "run model.json --random --dim batch=8 --verify",
                          "run model.json --inputs batch.npz --find-nan",
                          "run model.json --stream rows --input x='shards/*.npy'"}));
  }

  void AddCompile() {
    CLI::App* compile = AddGraphCommand("compile", CompileCommand, kTakesData | kCompiles,
                                        "Compile a graph, and explain its kernels");
    compile
        ->add_option("--emit", stage_,
                     "Print graph, kernels, schedule, loops, llvm, asm, ptx or dot instead")
        ->type_name("STAGE")
        ->excludes("--json");
    compile->add_option("-o,--output", options_.output_file, "Also save the compiled program")
        ->type_name("FILE.smelt")
        ->excludes("--emit");
    compile->footer(Examples({"compile model.json --dim batch=64",
                              "compile model.json -o model.smelt --cpu x86-64-v3",
                              "compile model.json --emit asm"}));
  }

  void AddProfile() {
    CLI::App* profile = AddGraphCommand("profile", ProfileCommand, kTakesData | kCompiles | kRuns,
                                        "Say where a graph's time goes, and what to change");
    profile
        ->add_option("--seconds", options_.seconds,
                     "About how long to time runs (default: 0.5, or up to 10 for slow ones)")
        ->type_name("S");
    profile->add_flag("--all", options_.all_rows, "Show every row of the table, with longer names");
    profile->add_flag_callback(
        "--no-advice", [this] { options_.advice = false; },
        "Skip the advice, and the trials behind it");
    profile
        ->add_option("--sweep", sweep_, "Repeat for each size of a symbol, or count of \"threads\"")
        ->type_name("NAME=N,N,...")
        ->excludes("--interpret");
    profile->add_flag("--compare-unfused", options_.compare_unfused, "Also time it with fusion off")
        ->excludes("--interpret")
        ->excludes("--no-fusion");
    profile
        ->add_option("--baseline", options_.baseline_file, "Compare with an earlier --json result")
        ->type_name("FILE");
    profile
        ->add_option("--max-slowdown", max_slowdown_, "Fail if this much slower than the baseline")
        ->type_name("N%")
        ->needs("--baseline");
    profile->add_option("--trace", options_.trace_file, "Write a Chrome trace")
        ->type_name("FILE")
        ->excludes("--interpret");
    profile->add_option("--html", options_.html_file, "Write the report as one page")
        ->type_name("FILE")
        ->excludes("--interpret");
    profile->footer(
        Examples({"profile model.json --dim batch=64 --html report.html",
                  "profile model.json --sweep batch=1,16,256",
                  "profile model.json --dim batch=64 --json > before.json",
                  "profile model.json --dim batch=64 --baseline before.json --max-slowdown 10%"}));
  }

  void AddOps() {
    CLI::App* ops = AddCommand("ops", OpsCommand, "List the ops, or describe one");
    ops->add_option("NAME", options_.op, "An op")->type_name("");
    ops->add_flag("--json", options_.json, "Print the result as one JSON object");
    ops->add_flag("--markdown", options_.markdown, "Print a table of their dtypes")
        ->excludes("--json");
    ops->footer(Examples({"ops", "ops reduce_variance"}));
  }

  CLI::App* AddCommand(const std::string& name, Command function, const char* about) {
    commands_[name] = function;
    return app_.add_subcommand(name, about);
  }

  CLI::App* AddGraphCommand(const std::string& name, Command function, int flags,
                            const char* about) {
    CLI::App* command = AddCommand(name, function, about);
    command
        ->add_option("GRAPH", options_.graph,
                     "A JSON graph, an ONNX model or a compiled .smelt file")
        ->type_name("")
        ->required();
    command->add_flag("--json", options_.json, "Print the result as one JSON object");
    AddPairs(command, "--constant", constants_, "NAME=FILE",
             "Fix an input at compile time to an .npy file");
    AddPairs(command, "--keep", options_.outputs, "NAME",
             "Give this value, and no output that is not kept");
    AddPairs(command, "--limit", limits_, "NAME=N",
             "Change a limit on files and graphs, such as nodes");
    if ((flags & kTakesData) != 0) AddDataFlags(command);
    if ((flags & kCompiles) != 0) AddCompileFlags(command);
    if ((flags & kRuns) != 0) {
      command->add_flag("--interpret", options_.interpret, "Use the reference interpreter");
      command
          ->add_option("--symbols", symbols_folder_,
                       "Name the kernels for perf and gdb, by a file in DIR")
          ->type_name("DIR");
    }
    return command;
  }

  void AddDataFlags(CLI::App* command) {
    AddPairs(command, "--input", inputs_, "NAME=FILE",
             "An input from an .npy, .npz, .safetensors or .csv file");
    command
        ->add_option("--inputs", options_.inputs_file,
                     "Inputs from a JSON, .npz, .safetensors or .csv file")
        ->type_name("FILE");
    command->add_flag("--random", options_.random, "Seeded random values for inputs not given");
    AddPairs(command, "--dim", dims_, "NAME=N", "A symbol's size, for inputs that are made up");
  }

  void AddCompileFlags(CLI::App* command) {
    command->add_flag("--specialize", options_.specialize, "Compile for exactly the sizes at hand");
    AddPairs(command, "--typical", typical_sizes_, "NAME=N",
             "Tune the code for this size of a symbol");
    command->add_flag("--no-fusion", options_.unfused, "Compute each node on its own");
    command->add_flag("--as-declared", options_.as_declared,
                      "Compile sooner, and copy inputs in other layouts");
    command->add_flag("--checked", options_.checked, "Test each load and store against its buffer");
    command->add_option("--threads", threads_, "Default: the cores that this process may use")
        ->type_name("N");
    command
        ->add_option("--cpu", options_.cpu,
                     "Such as x86-64-v3, or several between commas (default: this machine's)")
        ->type_name("NAME")
        ->multi_option_policy(CLI::MultiOptionPolicy::Join)
        ->delimiter(',');
    command->add_option("--cache", options_.cache, "Keep compiled programs in DIR, and reuse them")
        ->type_name("DIR");
    command
        ->add_option("--device", device_,
                     "Where to run; auto takes a GPU if there is one (default: cpu)")
        ->type_name("cpu|cuda|auto");
  }

  static void AddPairs(CLI::App* command, const char* flag, std::vector<std::string>& pairs,
                       const char* form, const char* about) {
    command->add_option(flag, pairs, about)->type_name(form)->allow_extra_args(false);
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

  static absl::StatusOr<int64_t> ParseSize(const std::string& flag, absl::string_view text) {
    int64_t size = 0;
    if (absl::SimpleAtoi(text, &size) && size >= 0) return size;
    return UsageError(
        absl::StrCat(Printable(flag), ": expected a whole number from 0 up, found ", Quoted(text)));
  }

  absl::Status ParseSweep(const std::string& sweep) {
    SMELT_ASSIGN_OR_RETURN(const auto pairs, SplitPairs("--sweep", "NAME=N,N,...", {sweep}));
    const auto& [name, values] = *pairs.begin();
    if (options_.dims.contains(name))
      return UsageError(absl::StrCat(Quoted(name), " is given to both --dim and --sweep"));
    options_.swept = name;
    for (const absl::string_view value : absl::StrSplit(values, ',')) {
      SMELT_ASSIGN_OR_RETURN(options_.sweep_values.emplace_back(),
                             ParseSize("--sweep " + name, value));
    }
    return absl::OkStatus();
  }

  absl::Status ParseSlowdown(absl::string_view text) {
    // With no sign, 1.1 could mean 10% or 1.1%.
    double percent = 0;
    if (absl::string_view number = text;
        absl::ConsumeSuffix(&number, "%") && absl::SimpleAtod(number, &percent) && percent >= 0) {
      options_.max_slowdown = percent / 100;
      return absl::OkStatus();
    }
    return UsageError(
        absl::StrCat("--max-slowdown: expected a percentage such as 10%, found ", Quoted(text)));
  }

  absl::Status ParseNumbers() {
    SMELT_ASSIGN_OR_RETURN(const auto dims, SplitPairs("--dim", "NAME=N", dims_));
    for (const auto& [name, text] : dims) {
      SMELT_ASSIGN_OR_RETURN(options_.dims[name], ParseSize("--dim " + name, text));
    }
    SMELT_ASSIGN_OR_RETURN(const auto typical, SplitPairs("--typical", "NAME=N", typical_sizes_));
    for (const auto& [name, text] : typical) {
      SMELT_ASSIGN_OR_RETURN(options_.typical_sizes[name], ParseSize("--typical " + name, text));
    }
    SMELT_ASSIGN_OR_RETURN(const auto limits, SplitPairs("--limit", "NAME=N", limits_));
    for (const auto& [name, text] : limits) {
      SMELT_ASSIGN_OR_RETURN(const int64_t value, ParseSize("--limit " + name, text));
      const absl::Status status = SetLimit(name, value, options_.limits);
      if (!status.ok()) return UsageError(absl::StrCat("--limit: ", status.message()));
    }
    if (sweep_) SMELT_RETURN_IF_ERROR(ParseSweep(*sweep_));
    if (max_slowdown_) SMELT_RETURN_IF_ERROR(ParseSlowdown(*max_slowdown_));
    if (threads_ && (!absl::SimpleAtoi(*threads_, &options_.threads) || options_.threads < 1 ||
                     options_.threads > SMELT_MAX_THREADS)) {
      return UsageError(absl::StrCat("--threads: expected a whole number from 1 to ",
                                     SMELT_MAX_THREADS, ", found ", Quoted(*threads_)));
    }
    const double seconds = options_.seconds.value_or(0);
    if (seconds >= 0 && seconds <= kMaxSeconds) return absl::OkStatus();
    return UsageError(absl::StrCat("--seconds: expected 0 to ", kMaxSeconds, ", found ", seconds));
  }

  absl::Status ParseStage(const std::string& name) {
    // In the order of smelt_level.
    constexpr std::array<absl::string_view, 7> kStages = {"graph", "kernels", "schedule", "loops",
                                                          "llvm",  "asm",     "dot"};
    const auto* found = std::find(kStages.begin(), kStages.end(), name);
    if (found != kStages.end()) {
      options_.emit = static_cast<smelt_level>(found - kStages.begin());
    } else if (name == "ptx") {
      if (device_.value_or("cuda") != "cuda") return UsageError("--emit ptx is for --device cuda");
      device_ = "cuda";
      options_.emit = SMELT_LEVEL_ASSEMBLY;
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
    if (symbols_folder_) setenv("SMELT_SYMBOLS", symbols_folder_->c_str(), 1);
    return stage_ ? ParseStage(*stage_) : absl::OkStatus();
  }

  absl::Status ChooseDevice(Console& console) {
    if (!device_ && !options_.cpu.empty()) device_ = "cpu";
    if (!device_) return absl::OkStatus();
    if (device_ != "cpu" && device_ != "cuda" && device_ != "auto")
      return UsageError("--device: expected cpu, cuda or auto, found " + Quoted(*device_));
    if (device_ == "cuda" && (options_.interpret || !options_.cpu.empty()))
      return UsageError("--interpret and --cpu are for the CPU, and each excludes --device cuda");
    options_.device = device_ == "cuda" ? Device::kCuda : Device::kCpu;
    if (device_ != "auto" || options_.interpret) return absl::OkStatus();
    const absl::Status usable = api::FromC(smelt_device_check({SMELT_DEVICE_CUDA, 0}));
    if (usable.ok()) options_.device = Device::kCuda;
    console.Note(usable.ok() ? "using GPU 0" : absl::StrCat("using the CPU: ", usable.message()));
    return absl::OkStatus();
  }

  CLI::App app_;
  std::map<std::string, Command> commands_;
  Options options_;
  // As typed.
  std::vector<std::string> inputs_;
  std::vector<std::string> constants_;
  std::vector<std::string> dims_;
  std::vector<std::string> typical_sizes_;
  std::vector<std::string> limits_;
  std::optional<std::string> threads_;
  std::optional<std::string> stage_;
  std::optional<std::string> sweep_;
  std::optional<std::string> max_slowdown_;
  std::optional<std::string> symbols_folder_;
  std::optional<std::string> device_;
};

}  // namespace

absl::Status RunCommandLine(int argc, const char* const* argv) {
  Console console;
  return Parser().Run(argc, argv, console);
}

}  // namespace smelt::cli
