#include "frontends/json/graph_reader.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "frontends/json/error_list.h"
#include "frontends/json/format.h"
#include "frontends/json/json.h"
#include "frontends/json/node_order.h"
#include "frontends/json/node_reader.h"
#include "frontends/json/place.h"
#include "ir/graph_builder.h"
#include "ir/types/hash_tables.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Kind = Json::Kind;

std::string MetadataOf(const Json& object) {
  const Json* metadata = object.Find("metadata");
  return metadata != nullptr ? ToString(*metadata) : "";
}

absl::StatusOr<Layout> ReadLayout(const Json& json, const Place& place,
                                  absl::Span<const absl::string_view> names = kLayoutNames) {
  SMELT_ASSIGN_OR_RETURN(const size_t position, place.ReadWord(json, "layout", names));
  return static_cast<Layout>(position);
}

// Comes before all other checks, since a newer version may differ in anything.
absl::Status CheckVersion(const Json& graph, const Place& place, bool is_required) {
  if (!graph.is(Kind::kObject)) return place.Expected("a graph, which is an object", graph);
  const Json* json = graph.Find("smelt");
  if (json == nullptr && !is_required) return absl::OkStatus();
  if (json == nullptr) {
    return place.Error(graph, R"(the format's version is missing: a graph starts with "smelt": )",
                       kGraphFormatVersion);
  }
  SMELT_ASSIGN_OR_RETURN(const int64_t version, place.AtKey("smelt").ReadInteger(*json));
  if (version == kGraphFormatVersion) return absl::OkStatus();
  return place.Error(*json, "the graph is in version ", version,
                     " of the format, but this build reads version ", kGraphFormatVersion);
}

class GraphReader {
 public:
  GraphReader(const Json& json, Place place, const std::string& path, FixedInputs& fixed,
              const ConstantStore* store, const Limits& limits)
      : json_(json),
        place_(std::move(place)),
        path_(path),
        fixed_(fixed),
        store_(store),
        limits_(limits) {}

  // It goes on after a mistake, leaving out whatever depends on the part at fault.
  absl::StatusOr<Graph> Read(absl::Span<const std::string> chosen = {}) {
    CheckKeys(json_, place_, kGraphKeys);
    const bool has_known_keys = errors_.empty();
    std::string name;
    if (const Json* given = json_.Find("name");
        given != nullptr && Passes(*given, place_.AtKey("name").ReadString(*given).status())) {
      name = given->text;
    }
    builder_ = GraphBuilder(name, path_, MetadataOf(json_), limits_);
    const bool has_inputs = Declare("inputs");
    input_count_ = entries_.size();
    const bool has_nodes = Declare("nodes");
    // If a whole list is missing, so are all the names in it.
    const bool lacks_list =
        !has_known_keys && (json_.Find("inputs") == nullptr || json_.Find("nodes") == nullptr ||
                            json_.Find("outputs") == nullptr);
    if (has_inputs && has_nodes && !lacks_list && AddInputs()) {
      AddTypicalSizes();
      const std::vector<int> kept = FindChosen(chosen);
      AddNodes(kept);
      if (chosen.empty()) AddOutputs();
      for (const int entry : kept) {
        if (entries_[entry].node)
          Passes(json_, builder_.AddOutput({std::string(names_[entry]), *entries_[entry].node}));
      }
    }
    SMELT_RETURN_IF_ERROR(std::move(errors_).Joined());
    Graph graph = std::move(builder_).Finish();
    if (!chosen.empty()) DropUnusedInputs(graph);
    return graph;
  }

 private:
  // An input or a node, as the file has it.
  struct Entry {
    const Json* json;
    // Nothing if it is at fault, or depends on one that is.
    std::optional<NodeId> node;
    // A position in Graph::inputs, for an input that is not fixed.
    std::optional<int> input;
    // A position in Graph::outputs.
    std::optional<int> output;
  };

  bool Passes(const Json& at, absl::Status status) {
    return errors_.Check(at.line, std::move(status));
  }

  void CheckKeys(const Json& object, const Place& place,
                 absl::Span<const absl::string_view> known) {
    for (size_t i = 0; i < object.member_count() && !errors_.is_closed(); ++i)
      Passes(object.key(i), place.ReadWord(object.key(i), "key", known).status());
  }

  // Returns whether there is such a list.
  bool Declare(absl::string_view key) {
    const absl::StatusOr<absl::Span<const Json>> items = place_.ReadList(json_, key);
    if (!Passes(json_, items.status())) return false;
    const Place place = place_.AtKey(key);
    for (const Json& item : *items) {
      if (errors_.is_closed()) return false;
      Passes(item, DeclareEntry(item, place));
    }
    return true;
  }

  absl::Status DeclareEntry(const Json& item, const Place& place) {
    if (!item.is(Kind::kObject)) return place.Expected("an object", item);
    SMELT_ASSIGN_OR_RETURN(const Json* name, place.Require(item, "name"));
    if (!name->is(Kind::kString) || name->text.empty()) {
      return place.Expected("a name, which is a string that is not empty", *name);
    }
    const auto [found, is_new] = positions_.emplace(name->text, entries_.size());
    if (!is_new) {
      return place_.Error(*name, "the name ", Quoted(name->text), " is already used on line ",
                          entries_[found->second].json->line);
    }
    entries_.push_back({&item});
    names_.emplace_back(name->text);
    return absl::OkStatus();
  }

  Origin OriginOf(size_t entry) const {
    const Json& json = *entries_[entry].json;
    return {.name = std::string(names_[entry]), .line = json.line, .metadata = MetadataOf(json)};
  }

  Place PlaceOf(size_t entry) const {
    const Json* op = entries_[entry].json->Find("op");
    Origin origin = {.name = std::string(names_[entry]), .op = op != nullptr ? op->text : ""};
    if (entry < input_count_) origin.op = std::string(Name(OpKind::kInput));
    return place_.Inside(Describe("", origin));
  }

  absl::StatusOr<Port> ReadPort(size_t entry) const {
    const Json& json = *entries_[entry].json;
    const Place place = PlaceOf(entry);
    SMELT_RETURN_IF_ERROR(place.CheckObject(json, kInputKeys));
    Port port = {std::string(names_[entry])};
    SMELT_ASSIGN_OR_RETURN(const Json* dtype, place.Require(json, "dtype"));
    SMELT_ASSIGN_OR_RETURN(port.type.dtype, place.AtKey("dtype").ReadDType(*dtype));
    SMELT_ASSIGN_OR_RETURN(const Json* shape, place.Require(json, "shape"));
    SMELT_ASSIGN_OR_RETURN(port.type.shape, place.AtKey("shape").ReadShape(*shape));
    if (const Json* layout = json.Find("layout")) {
      SMELT_ASSIGN_OR_RETURN(port.layout, ReadLayout(*layout, place));
    }
    return port;
  }

  // Returns whether the nodes can be read.
  bool AddInputs() {
    std::vector<Port> ports;
    std::vector<size_t> port_entries;
    for (size_t i = 0; i < input_count_ && !errors_.is_closed(); ++i) {
      absl::StatusOr<Port> port = ReadPort(i);
      if (!Passes(*entries_[i].json, port.status())) continue;
      ports.push_back(*std::move(port));
      port_entries.push_back(i);
    }
    if (ports.size() < input_count_ && !fixed_.values.empty()) return false;
    if (!Passes(json_, fixed_.Bind(path_, ports))) return false;
    for (size_t i = 0; i < ports.size() && !errors_.is_closed(); ++i)
      Passes(*entries_[port_entries[i]].json, AddInput(port_entries[i], ports[i]));
    for (size_t i = 0; i < input_count_ && !errors_.is_closed(); ++i) {
      if (!entries_[i].node) KeepSymbolsOf(*entries_[i].json);
    }
    return true;
  }

  absl::Status AddInput(size_t entry, const Port& port) {
    if (const auto fixed = fixed_.values.find(port.name); fixed != fixed_.values.end()) {
      SMELT_ASSIGN_OR_RETURN(entries_[entry].node,
                             builder_.Add(OpKind::kConstant, {},
                                          {{Attr::kValue, fixed->second.tensor}}, OriginOf(entry)));
      return absl::OkStatus();
    }
    entries_[entry].input = builder_.graph().inputs.size();
    const TensorType type = {port.type.dtype, Substitute(port.type.shape, fixed_.sizes)};
    SMELT_ASSIGN_OR_RETURN(entries_[entry].node,
                           builder_.AddInput(OriginOf(entry), type, port.layout));
    return absl::OkStatus();
  }

  // A node that uses a faulty input's symbol is not itself at fault.
  void KeepSymbolsOf(const Json& input) {
    const Json* shape = input.Find("shape");
    if (shape == nullptr) return;
    for (const Json& size : shape->items) {
      if (const absl::StatusOr<Dim> dim = place_.ReadDim(size); dim.ok())
        builder_.AddSymbols({*dim});
    }
  }

  absl::Status AddTypicalSize(const Json& symbol, const Json& value, const Place& place) {
    SMELT_ASSIGN_OR_RETURN(const int64_t size, place.ReadInteger(value));
    // A fixed input may have given the symbol its size.
    if (fixed_.sizes.Find(symbol.text)) return absl::OkStatus();
    const absl::Status status = builder_.SetTypicalSize(symbol.text, size);
    return status.ok() ? status : place.Locate(symbol, status);
  }

  void AddTypicalSizes() {
    const Json* sizes = json_.Find("typical_sizes");
    if (sizes == nullptr) return;
    const Place place = place_.AtKey("typical_sizes");
    if (!sizes->is(Kind::kObject)) Passes(*sizes, place.Expected("an object", *sizes));
    for (size_t i = 0; i < sizes->member_count() && !errors_.is_closed(); ++i)
      Passes(sizes->key(i), AddTypicalSize(sizes->key(i), sizes->value(i), place));
  }

  absl::StatusOr<int> Find(const Json& name, const Place& place) const {
    const auto found = positions_.find(name.text);
    if (name.is(Kind::kString) && found != positions_.end()) return found->second;
    return place.ReadWord(name, "node or input", names_).status();
  }

  absl::Status CycleError(const std::vector<int>& cycle) const {
    constexpr size_t kMostNamed = 8;
    std::string names;
    for (size_t i = 0; i < std::min(cycle.size(), kMostNamed); ++i) {
      absl::StrAppend(&names, Quoted(names_[cycle[i]]), " -> ");
    }
    if (cycle.size() > kMostNamed) absl::StrAppend(&names, cycle.size() - kMostNamed, " more -> ");
    return PlaceOf(cycle[0]).Error(*entries_[cycle[0]].json,
                                   "it uses its own result, in the cycle ", names,
                                   Quoted(names_[cycle[0]]));
  }

  // For each entry, those that it names. One that names nothing known is marked as `broken`.
  std::vector<std::vector<int>> FindUses(std::vector<bool>& broken) {
    std::vector<std::vector<int>> uses(entries_.size());
    for (size_t i = input_count_; i < entries_.size(); ++i) {
      const Place place = PlaceOf(i);
      for (const Json* name : NamesUsedBy(*entries_[i].json)) {
        if (errors_.is_closed()) return uses;
        const absl::StatusOr<int> used = Find(*name, place);
        if (Passes(*name, used.status())) {
          uses[i].push_back(*used);
        } else {
          broken[i] = true;
        }
      }
    }
    return uses;
  }

  std::vector<int> FindChosen(absl::Span<const std::string> names) {
    std::vector<int> chosen;
    for (const std::string& name : names) {
      const absl::StatusOr<int> entry = Find({Kind::kString, 0, name}, place_);
      if (Passes(json_, entry.status()) && std::ranges::count(chosen, *entry) == 0)
        chosen.push_back(*entry);
    }
    return chosen;
  }

  // All of them, or those that the `chosen` entries need.
  void AddNodes(const std::vector<int>& chosen) {
    std::vector<bool> broken(entries_.size());
    const std::vector<std::vector<int>> uses = FindUses(broken);
    const std::vector<bool> is_needed =
        chosen.empty() ? std::vector(uses.size(), true) : ReachedFrom(chosen, uses);
    const NodeOrder order = OrderNodes(uses);
    for (const std::vector<int>& cycle : order.cycles)
      Passes(*entries_[cycle[0]].json, CycleError(cycle));

    const auto find = [this](const Json& name) { return *entries_[positions_.at(name.text)].node; };
    const auto read_subgraph = [this](const Json& json, const Place& place) {
      return ReadSubgraph(json, place, limits_, path_, store_);
    };
    const NodeScope scope = {builder_, fixed_.sizes, find, read_subgraph, store_};
    for (const int i : order.nodes) {
      if (errors_.is_closed()) return;
      if (i < input_count_ || !is_needed[i]) continue;
      const Json& json = *entries_[i].json;
      if (broken[i] || !std::ranges::all_of(
                           uses[i], [&](int used) { return entries_[used].node.has_value(); })) {
        Passes(json, CheckSpelling(json, PlaceOf(i)));
        continue;
      }
      const absl::StatusOr<NodeId> node = ReadNode(json, OriginOf(i), PlaceOf(i), scope);
      if (Passes(json, node.status())) entries_[i].node = *node;
    }
  }

  // An output, and the line of its alias or else of its name.
  struct Output {
    GraphOutput output;
    int line;
  };
  using OutputReader = absl::FunctionRef<absl::Status(Output&, const Json&, const Place&)>;

  // Reads an object whose keys are outputs.
  void ForEachOutputIn(absl::string_view key, OutputReader read) {
    const Json* object = json_.Find(key);
    if (object == nullptr) return;
    const Place place = place_.AtKey(key);
    if (!object->is(Kind::kObject)) Passes(*object, place.Expected("an object", *object));
    const auto read_member = [&](const Json& name, const Json& value) {
      SMELT_ASSIGN_OR_RETURN(const int entry, Find(name, place));
      const std::optional<int> output = entries_[entry].output;
      if (!output) return place.Error(name, Quoted(name.text), " is not an output");
      return read(outputs_[*output], value, place);
    };
    for (size_t i = 0; i < object->member_count() && !errors_.is_closed(); ++i)
      Passes(object->key(i), read_member(object->key(i), object->value(i)));
  }

  absl::Status ReadAlias(Output& output, const Json& name, const Place& place) const {
    SMELT_ASSIGN_OR_RETURN(const int entry, Find(name, place));
    if (entry >= input_count_) return place.Error(name, Quoted(name.text), " is not an input");
    // A fixed input has no buffer to share.
    if (entries_[entry].node) output.output.alias = entries_[entry].input;
    output.line = name.line;
    return absl::OkStatus();
  }

  absl::Status ListOutput(const Json& name, const Place& place) {
    SMELT_ASSIGN_OR_RETURN(const int entry, Find(name, place));
    if (entries_[entry].output) return place.Error(name, Quoted(name.text), " is listed twice");
    entries_[entry].output = outputs_.size();
    outputs_.push_back({{name.text, entries_[entry].node.value_or(-1)}, name.line});
    return absl::OkStatus();
  }

  void AddOutputs() {
    const Json* list = json_.Find("outputs");
    const Place place = place_.AtKey("outputs");
    if (list == nullptr || !list->is(Kind::kList) || list->items.empty()) {
      Passes(json_, list == nullptr ? place_.Missing(json_, "outputs")
                                    : place.Expected("a list of at least one name", *list));
      return;
    }
    for (const Json& name : list->items) {
      if (!errors_.is_closed()) Passes(name, ListOutput(name, place));
    }
    ForEachOutputIn("output_layouts", [](Output& output, const Json& json, const Place& at) {
      // An output cannot be strided.
      SMELT_ASSIGN_OR_RETURN(output.output.layout,
                             ReadLayout(json, at, absl::MakeSpan(kLayoutNames).first(2)));
      return absl::OkStatus();
    });
    ForEachOutputIn("aliases", std::bind_front(&GraphReader::ReadAlias, this));
    for (auto& [output, line] : outputs_) {
      if (output.node >= 0) errors_.Check(line, builder_.AddOutput(std::move(output), line));
    }
  }

  const Json& json_;
  const Place place_;
  const std::string& path_;
  FixedInputs& fixed_;
  const ConstantStore* store_;
  const Limits& limits_;
  GraphBuilder builder_;
  // Inputs first, then nodes. `names_` runs alongside.
  std::vector<Entry> entries_;
  std::vector<absl::string_view> names_;
  HashMap<absl::string_view, int> positions_;
  size_t input_count_ = 0;
  std::vector<Output> outputs_;
  ErrorList errors_;
};

}  // namespace

absl::StatusOr<Graph> ReadSubgraph(const Json& json, const Place& place, Limits limits,
                                   const std::string& path, const ConstantStore* store) {
  SMELT_RETURN_IF_ERROR(CheckVersion(json, place, /*is_required=*/false));
  // It works on scalars, and there may be many such graphs.
  limits.constant_bytes = std::min<int64_t>(limits.constant_bytes, 4096);
  FixedInputs none;
  return GraphReader(json, place, path, none, store, limits).Read();
}

absl::StatusOr<Graph> ParseGraph(absl::string_view text, const std::string& path,
                                 FixedInputs* fixed, const ConstantStore* store,
                                 const Limits& limits, absl::Span<const std::string> outputs) {
  const absl::string_view source = path.empty() ? "<text>" : absl::string_view(path);
  SMELT_ASSIGN_OR_RETURN(const Json json, ParseJson(text, source, limits));
  const Place place(source);
  SMELT_RETURN_IF_ERROR(CheckVersion(json, place, /*is_required=*/true));
  FixedInputs none;
  return GraphReader(json, place, path, fixed != nullptr ? *fixed : none, store, limits)
      .Read(outputs);
}

}  // namespace smelt
