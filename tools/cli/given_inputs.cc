#include "tools/cli/given_inputs.h"

#include <set>
#include <utility>

#include "frontends/data/csv.h"
#include "frontends/data/narrowing.h"
#include "frontends/data/npz.h"
#include "frontends/data/python_json.h"
#include "frontends/data/safetensors.h"
#include "frontends/json/tensor_reader.h"
#include "frontends/npy/header.h"
#include "frontends/npy/npy.h"
#include "frontends/text/words.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/input_file.h"

namespace smelt::cli {
namespace {

bool IsArchive(absl::string_view bytes) {
  return HasZipMagic(bytes) || LooksLikeSafetensors(bytes);
}

class InputLoader {
 public:
  InputLoader(const Options& options, Job& job, Console& console)
      : options_(options), job_(job), console_(console) {
    for (const Port& port : job.signature.inputs) {
      positions_.emplace(port.name, names_.size());
      names_.emplace_back(port.name);
    }
    job.given.resize(names_.size());
  }

  absl::Status Load() {
    SMELT_RETURN_IF_ERROR(LoadDims());
    if (options_.streamed) SMELT_RETURN_IF_ERROR(CheckSymbol("--stream", *options_.streamed));
    for (const auto& [name, path] : options_.input_files) {
      SMELT_ASSIGN_OR_RETURN(const size_t input, Find(name, Printable(options_.graph)));
      if (options_.streamed && AxisAlong(job_.signature.inputs[input], *options_.streamed))
        continue;
      SMELT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
      SMELT_ASSIGN_OR_RETURN(Tensor tensor, ReadOne(file, job_.signature.inputs[input]));
      SMELT_RETURN_IF_ERROR(GiveArray(input, std::move(tensor), file));
    }
    if (!options_.inputs_file) return absl::OkStatus();
    const auto check_size = [&](absl::string_view start, int64_t size) {
      return CheckLimit(options_.limits,
                        IsArchive(start) || HasCsvName(*options_.inputs_file) ? &Limits::file_bytes
                                                                              : &Limits::json_bytes,
                        size, "the file");
    };
    SMELT_ASSIGN_OR_RETURN(
        const InputFile file,
        InputFile::Open(*options_.inputs_file, InputFile::Access::kMap, check_size));
    if (IsArchive(file.bytes)) return LoadArchive(file);
    return HasCsvName(file.name) ? LoadColumns(file) : LoadJson(file);
  }

 private:
  absl::Status CheckSymbol(absl::string_view flag, const std::string& name) const {
    const std::set<std::string> symbols = SymbolsOf(job_.signature);
    if (symbols.contains(name)) return absl::OkStatus();
    const std::vector<absl::string_view> known(symbols.begin(), symbols.end());
    return UsageError(absl::StrCat(flag, ": ", Printable(options_.graph), " has no symbol ",
                                   Quoted(name), Suggestion(name, known)));
  }

  absl::Status LoadDims() {
    for (const auto& [name, size] : options_.dims) {
      if (!job_.sizes.Find(name)) SMELT_RETURN_IF_ERROR(CheckSymbol("--dim", name));
      SMELT_RETURN_IF_ERROR(SetSize(name, size, "--dim"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<NamedArray>> ReadArchive(const InputFile& file,
                                                      IsWanted is_wanted) const {
    return HasZipMagic(file.bytes) ? ParseNpz(file, options_.limits, is_wanted)
                                   : ParseSafetensors(file, options_.limits, is_wanted);
  }

  absl::StatusOr<Tensor> ReadOne(const InputFile& file, const Port& port) const {
    if (HasCsvName(file.name)) {
      SMELT_ASSIGN_OR_RETURN(const Csv table, Csv::Read(file));
      NoteDoubts(file, table);
      return table.Matrix(port.type);
    }
    if (!IsArchive(file.bytes)) return ParseNpy(file);
    std::vector<std::string> names;
    SMELT_ASSIGN_OR_RETURN(std::vector<NamedArray> arrays,
                           ReadArchive(file, [&](const std::string& name) {
                             return names.emplace_back(name) == port.name;
                           }));
    if (arrays.empty() && names.size() == 1) {
      console_.Note(absl::StrCat(Printable(file.name), ": its only array, ", Quoted(names.front()),
                                 ", is used for ", Quoted(port.name)));
      SMELT_ASSIGN_OR_RETURN(arrays, ReadArchive(file, [](const std::string&) { return true; }));
    }
    if (!arrays.empty()) return arrays.front().tensor;
    const std::vector<absl::string_view> known(names.begin(), names.end());
    return UserError(Printable(file.name), ": it has no array ", Quoted(port.name),
                     Suggestion(port.name, known));
  }

  // Whether to read this array or column. One that names no input joins `unused`.
  bool Wants(const std::string& name, std::vector<std::string>& unused) const {
    if (IsOverridden(name)) return false;
    if (!positions_.contains(name)) unused.push_back(name);
    return positions_.contains(name);
  }

  void NoteDoubts(const InputFile& file, const Csv& table) const {
    for (const std::string& doubt : table.doubts())
      console_.Note(absl::StrCat(Printable(file.name), ": ", doubt));
  }

  void NoteUnused(const InputFile& file, const std::vector<std::string>& unused) const {
    constexpr size_t kListLength = 80;
    if (unused.empty()) return;
    console_.Note(absl::StrCat(Printable(file.name), ": not used, as the graph has no such input: ",
                               NamesText(unused, kListLength)));
  }

  absl::Status LoadArchive(const InputFile& file) {
    std::vector<std::string> unused;
    SMELT_ASSIGN_OR_RETURN(
        std::vector<NamedArray> arrays,
        ReadArchive(file, [&](const std::string& name) { return Wants(name, unused); }));
    NoteUnused(file, unused);
    for (auto& [name, tensor] : arrays)
      SMELT_RETURN_IF_ERROR(GiveArray(positions_.at(name), std::move(tensor), file));
    return absl::OkStatus();
  }

  absl::Status LoadColumns(const InputFile& file) {
    SMELT_ASSIGN_OR_RETURN(const Csv table, Csv::Read(file));
    if (!table.has_header())
      return UserError(Printable(file.name),
                       ": it has no header to name the inputs; for the whole table as one input, "
                       "use --input NAME=FILE");
    NoteDoubts(file, table);
    std::vector<std::string> unused;
    for (size_t column = 0; column < table.names().size(); ++column) {
      const std::string& name = table.names()[column];
      if (name.empty() || !Wants(name, unused)) continue;
      const size_t input = positions_.at(name);
      if (job_.given[input])
        return UserError(Printable(file.name), ": two columns are named ", Quoted(name));
      SMELT_ASSIGN_OR_RETURN(Tensor tensor,
                             table.Column(column, job_.signature.inputs[input].type));
      SMELT_RETURN_IF_ERROR(Give(input, std::move(tensor), Printable(file.name)));
    }
    NoteUnused(file, unused);
    return absl::OkStatus();
  }

  absl::Status GiveArray(size_t input, Tensor tensor, const InputFile& file) {
    const Port& port = job_.signature.inputs[input];
    const std::string where = Printable(file.name);
    if (tensor.dtype != DType::kF64 || port.type.dtype != DType::kF32)
      return Give(input, std::move(tensor), where);
    const std::string subject = absl::StrCat(where, ": input ", Quoted(port.name));
    const absl::StatusOr<Tensor> narrow = NarrowedToF32(tensor);
    SMELT_RETURN_IF_ERROR(WithContext(subject, narrow.status()));
    console_.Note(subject + " is f32, so its f64 data is rounded to that");
    return Give(input, *narrow, where);
  }

  absl::Status LoadJson(const InputFile& file) {
    SMELT_ASSIGN_OR_RETURN(Json json, ParsePythonJson(file.bytes, file.name, options_.limits));
    const Place place(file.name);
    if (!json.is(Json::Kind::kObject)) return place.Expected("an object of name to tensor", json);
    for (size_t i = 0; i < json.member_count(); ++i) {
      const Json& name = json.key(i);
      if (IsOverridden(name.text)) continue;
      const std::string where = absl::StrCat(Printable(file.name), ":", name.line);
      SMELT_ASSIGN_OR_RETURN(const size_t input, Find(name.text, where));
      ListPandasColumn(json.items[(2 * i) + 1]);
      if (IsFloat(job_.signature.inputs[input].type.dtype))
        ReplaceNullElementsByNan(json.items[(2 * i) + 1]);
      SMELT_ASSIGN_OR_RETURN(Tensor tensor,
                             ReadInputTensor(json.value(i), job_.signature.inputs[input].type,
                                             place.Inside("input " + Quoted(name.text))));
      SMELT_RETURN_IF_ERROR(Give(input, std::move(tensor), where));
    }
    return absl::OkStatus();
  }

  bool IsOverridden(const std::string& name) const {
    return options_.input_files.contains(name) || options_.constant_files.contains(name);
  }

  absl::StatusOr<size_t> Find(const std::string& name, absl::string_view where) const {
    if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
    return UserError(where, ": the graph has no input ", Quoted(name), Suggestion(name, names_));
  }

  absl::Status Give(size_t input, Tensor tensor, const std::string& where) {
    const Port& port = job_.signature.inputs[input];
    SMELT_RETURN_IF_ERROR(WithContext(where, SymbolValues().Bind({.inputs = {port}}, {tensor})));
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (const auto symbol = port.type.shape[axis].symbol()) {
        const std::string giver = "input " + Quoted(port.name);
        SMELT_RETURN_IF_ERROR(
            WithContext(where, SetSize(std::string(*symbol), tensor.shape[axis], giver)));
      }
    }
    job_.given[input] = std::move(tensor);
    return absl::OkStatus();
  }

  absl::Status SetSize(const std::string& symbol, int64_t size, const std::string& giver) {
    const std::optional<int64_t> earlier = job_.sizes.Find(symbol);
    if (!earlier) {
      job_.sizes.Set(symbol, size);
      givers_[symbol] = giver;
    } else if (*earlier != size) {
      return UserError(giver, " makes ", Quoted(symbol), " ", size, ", but ",
                       givers_.try_emplace(symbol, job_.saved ? "the compiled file" : "--constant")
                           .first->second,
                       " makes it ", *earlier);
    }
    return absl::OkStatus();
  }

  const Options& options_;
  Job& job_;
  Console& console_;
  std::vector<absl::string_view> names_;
  HashMap<absl::string_view, size_t> positions_;
  // What gave each symbol its size.
  HashMap<std::string, std::string> givers_;
};

}  // namespace

absl::Status LoadGivenInputs(const Options& options, Job& job, Console& console) {
  return InputLoader(options, job, console).Load();
}

}  // namespace smelt::cli
