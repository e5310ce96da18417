#include "frontends/json/graph_reader.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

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

absl::StatusOr<Layout> ReadLayout(const Json& json, const Place& place) {
  SMELT_ASSIGN_OR_RETURN(const size_t position, place.ReadWord(json, "layout", kLayoutNames));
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
              const ConstantStore* store)
      : json_(json), place_(std::move(place)), path_(path), fixed_(fixed), store_(store) {}

  absl::StatusOr<Graph> Read() {
    SMELT_RETURN_IF_ERROR(
        place_.CheckObject(json_, {"smelt", "name", "metadata", "$schema", "inputs", "nodes",
                                   "outputs", "output_layouts", "aliases"}));
    std::string name;
    if (const Json* given = json_.Find("name")) {
      SMELT_ASSIGN_OR_RETURN(name, place_.AtKey("name").ReadString(*given));
    }
    builder_ = GraphBuilder(name, path_, MetadataOf(json_));
    SMELT_RETURN_IF_ERROR(Declare("inputs"));
    input_count_ = entries_.size();
    SMELT_RETURN_IF_ERROR(Declare("nodes"));
    SMELT_RETURN_IF_ERROR(AddInputs());
    SMELT_RETURN_IF_ERROR(AddNodes());
    SMELT_RETURN_IF_ERROR(AddOutputs());
    return std::move(builder_).Finish();
  }

 private:
  // An input or a node, as the file has it.
  struct Entry {
    const Json* json;
    NodeId node = -1;
    // A position in Graph::inputs, for an input that is not fixed.
    std::optional<int> input;
    // A position in Graph::outputs.
    std::optional<int> output;
  };

  absl::Status Declare(absl::string_view key) {
    SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> items, place_.ReadList(json_, key));
    const Place place = place_.AtKey(key);
    for (const Json& item : items) {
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
    }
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
    SMELT_RETURN_IF_ERROR(
        place.CheckObject(json, {"name", "dtype", "shape", "layout", "metadata"}));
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

  absl::Status AddInputs() {
    std::vector<Port> ports;
    for (size_t i = 0; i < input_count_; ++i) {
      SMELT_ASSIGN_OR_RETURN(ports.emplace_back(), ReadPort(i));
    }
    SMELT_RETURN_IF_ERROR(fixed_.Bind(path_, ports));
    for (size_t i = 0; i < input_count_; ++i) {
      const auto& [name, type, layout, alias] = ports[i];
      if (const auto fixed = fixed_.values.find(name); fixed != fixed_.values.end()) {
        SMELT_ASSIGN_OR_RETURN(entries_[i].node,
                               builder_.Add(OpKind::kConstant, {},
                                            {{Attr::kValue, fixed->second.tensor}}, OriginOf(i)));
        continue;
      }
      entries_[i].input = builder_.graph().inputs.size();
      SMELT_ASSIGN_OR_RETURN(
          entries_[i].node,
          builder_.AddInput(OriginOf(i), {type.dtype, Substitute(type.shape, fixed_.sizes)},
                            layout));
    }
    return absl::OkStatus();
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

  absl::Status AddNodes() {
    std::vector<std::vector<int>> uses(entries_.size());
    for (size_t i = input_count_; i < entries_.size(); ++i) {
      const Place place = PlaceOf(i);
      for (const Json* name : NamesUsedBy(*entries_[i].json)) {
        SMELT_ASSIGN_OR_RETURN(uses[i].emplace_back(), Find(*name, place));
      }
    }
    const NodeOrder order = OrderNodes(uses);
    if (!order.cycle.empty()) return CycleError(order.cycle);

    const auto find = [this](const Json& name) { return entries_[positions_.at(name.text)].node; };
    const auto read_subgraph = [this](const Json& json, const Place& place) {
      return ReadSubgraph(json, place, path_, store_);
    };
    const NodeScope scope = {builder_, fixed_.sizes, find, read_subgraph, store_};
    for (const int i : order.nodes) {
      if (i < input_count_) continue;
      SMELT_ASSIGN_OR_RETURN(entries_[i].node,
                             ReadNode(*entries_[i].json, OriginOf(i), PlaceOf(i), scope));
    }
    return absl::OkStatus();
  }

  // Reads an object whose keys are outputs.
  absl::Status ForEachOutputIn(
      absl::string_view key,
      absl::FunctionRef<absl::Status(GraphOutput&, const Json&, const Place&)> read) {
    const Json* object = json_.Find(key);
    if (object == nullptr) return absl::OkStatus();
    const Place place = place_.AtKey(key);
    if (!object->is(Kind::kObject)) return place.Expected("an object", *object);
    for (size_t i = 0; i < object->member_count(); ++i) {
      SMELT_ASSIGN_OR_RETURN(const int entry, Find(object->key(i), place));
      const std::optional<int> output = entries_[entry].output;
      if (!output) return place.Error(object->key(i), Quoted(names_[entry]), " is not an output");
      SMELT_RETURN_IF_ERROR(read(outputs_[*output], object->value(i), place));
    }
    return absl::OkStatus();
  }

  absl::Status ReadAlias(GraphOutput& output, const Json& name, const Place& place) const {
    SMELT_ASSIGN_OR_RETURN(const int entry, Find(name, place));
    if (entry >= input_count_) return place.Error(name, Quoted(name.text), " is not an input");
    output.alias = entries_[entry].input;  // A fixed input has no buffer to share.
    return absl::OkStatus();
  }

  absl::Status AddOutputs() {
    SMELT_ASSIGN_OR_RETURN(const Json* list, place_.Require(json_, "outputs"));
    const Place place = place_.AtKey("outputs");
    if (!list->is(Kind::kList) || list->items.empty()) {
      return place.Expected("a list of at least one name", *list);
    }
    for (const Json& name : list->items) {
      SMELT_ASSIGN_OR_RETURN(const int entry, Find(name, place));
      if (entries_[entry].output) return place.Error(name, Quoted(name.text), " is listed twice");
      entries_[entry].output = outputs_.size();
      outputs_.push_back({name.text, entries_[entry].node});
    }
    SMELT_RETURN_IF_ERROR(ForEachOutputIn(
        "output_layouts", [](GraphOutput& output, const Json& json, const Place& at) {
          SMELT_ASSIGN_OR_RETURN(output.layout, ReadLayout(json, at));
          return absl::OkStatus();
        }));
    SMELT_RETURN_IF_ERROR(
        ForEachOutputIn("aliases", std::bind_front(&GraphReader::ReadAlias, this)));
    for (GraphOutput& output : outputs_) {
      SMELT_RETURN_IF_ERROR(builder_.AddOutput(std::move(output)));
    }
    return absl::OkStatus();
  }

  const Json& json_;
  const Place place_;
  const std::string& path_;
  FixedInputs& fixed_;
  const ConstantStore* store_;
  GraphBuilder builder_;
  // Inputs first, then nodes. `names_` runs alongside.
  std::vector<Entry> entries_;
  std::vector<absl::string_view> names_;
  HashMap<absl::string_view, int> positions_;
  size_t input_count_ = 0;
  std::vector<GraphOutput> outputs_;
};

}  // namespace

absl::StatusOr<Graph> ReadSubgraph(const Json& json, const Place& place, const std::string& path,
                                   const ConstantStore* store) {
  SMELT_RETURN_IF_ERROR(CheckVersion(json, place, /*is_required=*/false));
  FixedInputs none;
  return GraphReader(json, place, path, none, store).Read();
}

absl::StatusOr<Graph> ParseGraph(absl::string_view text, const std::string& path,
                                 FixedInputs* fixed, const ConstantStore* store) {
  const absl::string_view source = path.empty() ? "<text>" : absl::string_view(path);
  SMELT_ASSIGN_OR_RETURN(const Json json, ParseJson(text, source));
  const Place place(source);
  SMELT_RETURN_IF_ERROR(CheckVersion(json, place, /*is_required=*/true));
  FixedInputs none;
  return GraphReader(json, place, path, fixed != nullptr ? *fixed : none, store).Read();
}

}  // namespace smelt
