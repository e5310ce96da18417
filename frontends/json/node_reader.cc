#include "frontends/json/node_reader.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "frontends/json/tensor_reader.h"
#include "frontends/npy/npy.h"
#include "ir/types/text.h"
#include "runtime/files/input_file.h"

namespace smelt {
namespace {

using Kind = Json::Kind;

template <typename T>
absl::StatusOr<AttrValue> AsAttribute(absl::StatusOr<T> value) {
  if (!value.ok()) return value.status();
  return AttrValue(std::in_place_type<T>, *std::move(value));
}

bool IsTensorObject(const Json& json) {
  return json.is(Kind::kObject) && json.Find("re") == nullptr;
}

// Reductions, and their gradient.
bool TakesAxesMask(const OpInfo& info) {
  return std::ranges::count(info.attributes, Attr::kAxes) > 0 &&
         std::ranges::count(info.attributes, Attr::kKeepDims) > 0;
}

// Reads the op, and checks the keys against it.
absl::StatusOr<Op> ReadOp(const Json& node, const Place& place) {
  SMELT_ASSIGN_OR_RETURN(const Json* name, place.Require(node, "op"));
  const std::optional<Op> op = FindOp(name->text);
  if (!op) return place.ReadWord(*name, "op", OpNames()).status();
  SMELT_RETURN_IF_ERROR(place.CheckObject(node, KeysOf(Info(*op))));
  return *op;
}

class NodeReader {
 public:
  NodeReader(const Json& json, const Place& place, const NodeScope& scope)
      : json_(json), place_(place), scope_(scope) {}

  absl::StatusOr<NodeId> Read(Origin origin) const {
    SMELT_ASSIGN_OR_RETURN(const Op op, ReadOp(json_, place_));
    SMELT_ASSIGN_OR_RETURN(std::vector<NodeId> operands, ReadOperands(op));
    SMELT_ASSIGN_OR_RETURN(Attributes attributes, op == OpKind::kConstant
                                                      ? ReadConstant(json_, place_)
                                                      : ReadAttributes(op, operands));
    if (op == OpKind::kSlice) origin.slice = attributes;
    return scope_.builder.Add(op, std::move(operands), std::move(attributes), std::move(origin));
  }

 private:
  const Graph& graph() const { return scope_.builder.graph(); }

  absl::StatusOr<std::vector<NodeId>> ReadOperands(Op op) const {
    const Place place = place_.AtKey("inputs");
    SMELT_ASSIGN_OR_RETURN(const absl::Span<const Json> items, place_.ReadList(json_, "inputs"));
    std::vector<NodeId> operands(items.size());
    std::vector<std::optional<DType>> dtypes(items.size());
    // Bare numbers come second, since they take their dtypes from the others.
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i].is(Kind::kString)) {
        operands[i] = scope_.find(items[i]);
      } else if (IsTensorObject(items[i])) {
        SMELT_RETURN_IF_ERROR(place.CheckObject(items[i], {"dtype", "shape", "value", "file"}));
        SMELT_ASSIGN_OR_RETURN(Attributes constant, ReadConstant(items[i], place));
        SMELT_ASSIGN_OR_RETURN(operands[i], AddLiteral(items[i], std::move(constant)));
      } else {
        continue;
      }
      dtypes[i] = graph()[operands[i]].type.dtype;
    }
    for (int i = 0; i < items.size(); ++i) {
      if (dtypes[i]) continue;
      const DType dtype = items[i].is(Kind::kBool) ? DType::kBool : LiteralDType(op, i, dtypes);
      SMELT_ASSIGN_OR_RETURN(Tensor value, ReadTensorValue(items[i], dtype, std::nullopt, place));
      SMELT_ASSIGN_OR_RETURN(operands[i], AddLiteral(items[i], {{Attr::kValue, std::move(value)}}));
    }
    return operands;
  }

  absl::StatusOr<NodeId> AddLiteral(const Json& literal, Attributes attributes) const {
    return scope_.builder.Add(OpKind::kConstant, {}, std::move(attributes), {.line = literal.line});
  }

  absl::StatusOr<Attributes> ReadConstant(const Json& json, const Place& place) const {
    Attributes attributes;
    for (const Attr attr : {Attr::kDType, Attr::kShape}) {
      SMELT_RETURN_IF_ERROR(ReadAttribute(json, attr, place, attributes));
    }
    const DType* dtype = attributes.Find<DType>(Attr::kDType);
    const Shape* shape = attributes.Find<Shape>(Attr::kShape);
    const Json* value = json.Find("value");
    const Json* file = json.Find("file");
    if ((value == nullptr) == (file == nullptr)) {
      return place.Error(json, R"(expected one of "value" and "file", found )",
                         value == nullptr ? "neither" : "both");
    }
    if (file != nullptr) {
      SMELT_ASSIGN_OR_RETURN(Tensor tensor, ReadFile(*file, dtype, shape, place.AtKey("file")));
      return Attributes{{Attr::kValue, std::move(tensor)}};
    }
    if (dtype == nullptr) return place.Missing(json, "dtype");
    // One element stays a scalar beside the shape that it fills, which may be symbolic.
    const bool is_nested = shape != nullptr && value->is(Kind::kList);
    SMELT_ASSIGN_OR_RETURN(
        Tensor tensor,
        ReadTensorValue(*value, *dtype, is_nested ? std::optional(*shape) : std::nullopt,
                        place.AtKey("value")));
    attributes.Set(Attr::kValue, std::move(tensor));
    return attributes;
  }

  absl::StatusOr<Tensor> ReadFile(const Json& json, const DType* dtype, const Shape* shape,
                                  const Place& place) const {
    SMELT_ASSIGN_OR_RETURN(const std::string name, place.ReadString(json));
    if (scope_.store != nullptr) {
      if (dtype == nullptr || shape == nullptr)
        return place.Missing(json, dtype == nullptr ? "dtype" : "shape");
      SMELT_ASSIGN_OR_RETURN(const Extents extents, SymbolValues().Evaluate(*shape));
      SMELT_RETURN_IF_ERROR(place.Locate(json, scope_.builder.AdmitConstant({*dtype, extents})));
      return (*scope_.store)(name, *dtype, extents);
    }
    if (graph().source.empty()) return place.Error(json, "this graph has no folder to look in");
    const absl::StatusOr<InputFile> file = InputFile::OpenBeside(graph().source, name);
    const absl::StatusOr<Tensor> tensor = file.ok() ? ParseNpy(*file) : file.status();
    if (!tensor.ok()) return place.Locate(json, tensor.status());
    SMELT_RETURN_IF_ERROR(place.Locate(json, scope_.builder.AdmitConstant(*tensor)));
    const TensorType found = tensor->type();
    const TensorType expected = {dtype != nullptr ? *dtype : found.dtype,
                                 shape != nullptr ? *shape : found.shape};
    // A program may live long, and must not change or crash when the file does.
    if (found == expected) return Tensor::CopyOf(*tensor);
    return place.Error(json, Printable(file->name), ": expected ", ToString(expected), ", found ",
                       ToString(found));
  }

  absl::StatusOr<Attributes> ReadAttributes(Op op, const std::vector<NodeId>& operands) const {
    Attributes attributes;
    for (const Attr attr : Info(op).attributes) {
      SMELT_RETURN_IF_ERROR(ReadAttribute(json_, attr, place_, attributes));
    }
    const Json* mask = json_.Find("axes_mask");
    const size_t reduced = op == OpKind::kReduceGrad ? 1 : 0;
    // Too few operands are for the builder to report.
    if (mask == nullptr || reduced >= operands.size()) return attributes;
    if (attributes.Has(Attr::kAxes)) {
      return place_.Error(*mask, R"(expected one of "axes" and "axes_mask", found both)");
    }
    SMELT_ASSIGN_OR_RETURN(Axes axes, ReadAxesMask(*mask, graph()[operands[reduced]].type));
    attributes.Set(Attr::kAxes, std::move(axes));
    return attributes;
  }

  absl::Status ReadAttribute(const Json& object, Attr attr, const Place& place,
                             Attributes& attributes) const {
    const Json* json = object.Find(Name(attr));
    if (json == nullptr) return absl::OkStatus();
    if (attr == Attr::kAccumulate && absl::EqualsIgnoreCase(json->text, "native")) {
      return absl::OkStatus();
    }
    SMELT_ASSIGN_OR_RETURN(AttrValue value,
                           ReadValue(*json, KindOf(attr), place.AtKey(Name(attr))));
    attributes.Set(attr, std::move(value));
    return absl::OkStatus();
  }

  absl::StatusOr<AttrValue> ReadValue(const Json& json, AttrKind kind, const Place& place) const {
    switch (kind) {
      case AttrKind::kBool:
        return AsAttribute(place.ReadBool(json));
      case AttrKind::kInteger:
        return AsAttribute(place.ReadInteger(json));
      case AttrKind::kScalar:
        return AsAttribute(place.ReadScalar(json));
      case AttrKind::kDType:
        return AsAttribute(place.ReadDType(json));
      case AttrKind::kString:
        return AsAttribute(place.ReadString(json));
      case AttrKind::kAxes:
        return AsAttribute(ReadAxes(json, place));
      case AttrKind::kDim: {
        SMELT_ASSIGN_OR_RETURN(const Dim dim, place.ReadDim(json));
        return AttrValue(Substitute(dim, scope_.sizes));
      }
      case AttrKind::kShape: {
        SMELT_ASSIGN_OR_RETURN(Shape shape, place.ReadShape(json));
        return AttrValue(Substitute(std::move(shape), scope_.sizes));
      }
      case AttrKind::kSubgraph: {
        SMELT_ASSIGN_OR_RETURN(Graph subgraph, scope_.read_subgraph(json, place));
        return AttrValue(std::make_shared<const Graph>(std::move(subgraph)));
      }
      case AttrKind::kTensor:
        break;
    }
    return Bug("only a constant has a tensor for an attribute");
  }

  absl::StatusOr<Axes> ReadAxes(const Json& json, const Place& place) const {
    if (json.is(Kind::kString)) return AxesHeldBy(json, place);
    Axes axes;
    for (const Json& item :
         json.is(Kind::kList) ? absl::MakeConstSpan(json.items) : absl::MakeConstSpan(&json, 1)) {
      SMELT_ASSIGN_OR_RETURN(axes.emplace_back(), place.ReadInteger(item));
    }
    return axes;
  }

  absl::StatusOr<Axes> AxesHeldBy(const Json& name, const Place& place) const {
    const Node& holder = graph()[scope_.find(name)];
    if (holder.op != OpKind::kConstant) {
      return place.Error(name, Quoted(name.text), " must be a constant, or an input whose value ",
                         "is fixed at compile time (--constant)");
    }
    const int64_t count = ElementCount(holder.type.shape).constant().value_or(kMaxRank + 1);
    if (!IsInteger(holder.type.dtype) || holder.type.rank() > 1 || count > kMaxRank) {
      return place.Error(name, "expected an integer or a list of at most ", kMaxRank, ", but ",
                         Quoted(name.text), " is ", ToString(holder.type));
    }
    const auto& value = holder.attributes.Get<Tensor>(Attr::kValue);
    Axes axes;
    for (int64_t i = 0; i < count; ++i) {
      const Scalar axis = value.Get(value.rank() == 0 ? 0 : i);
      if (!Fits(axis, DType::kI64)) {
        return place.Error(name, "axis ", ToString(axis, value.dtype), " is out of range");
      }
      axes.push_back(std::get<int64_t>(Cast(axis, DType::kI64)));
    }
    return axes;
  }

  absl::StatusOr<Axes> ReadAxesMask(const Json& mask, const TensorType& reduced) const {
    const Place place = place_.AtKey("axes_mask");
    if (!mask.is(Kind::kList) || mask.items.size() != reduced.rank()) {
      return place.Expected(absl::StrCat("a 0 or 1 for each of the ", reduced.rank(),
                                         " dimensions of ", ToString(reduced)),
                            mask);
    }
    Axes axes;
    for (int axis = 0; axis < reduced.rank(); ++axis) {
      SMELT_ASSIGN_OR_RETURN(const bool is_reduced, place.ReadBool(mask.items[axis]));
      if (is_reduced) axes.push_back(axis);
    }
    return axes;
  }

  const Json& json_;
  const Place& place_;
  const NodeScope& scope_;
};

}  // namespace

std::vector<absl::string_view> KeysOf(const OpInfo& info) {
  std::vector<absl::string_view> keys;
  for (const Attr attr : info.attributes) keys.push_back(Name(attr));
  if (TakesAxesMask(info)) keys.emplace_back("axes_mask");
  if (info.op == OpKind::kConstant) keys.emplace_back("file");
  keys.insert(keys.end(), {"name", "op", "inputs", "metadata"});
  return keys;
}

absl::Status CheckSpelling(const Json& node, const Place& place) {
  return ReadOp(node, place).status();
}

std::vector<const Json*> NamesUsedBy(const Json& node) {
  std::vector<const Json*> names;
  const auto add = [&names](const Json* json) {
    if (json != nullptr && json->is(Kind::kString)) names.push_back(json);
  };
  if (const Json* inputs = node.Find("inputs"); inputs != nullptr && inputs->is(Kind::kList)) {
    for (const Json& operand : inputs->items) add(&operand);
  }
  const Json* op_name = node.Find("op");
  if (const std::optional<Op> op = FindOp(op_name != nullptr ? op_name->text : "")) {
    for (const Attr attr : Info(*op).attributes) {
      if (KindOf(attr) == AttrKind::kAxes) add(node.Find(Name(attr)));
    }
  }
  return names;
}

absl::StatusOr<NodeId> ReadNode(const Json& node, Origin origin, const Place& place,
                                const NodeScope& scope) {
  return NodeReader(node, place, scope).Read(std::move(origin));
}

Dim Substitute(const Dim& dim, const SymbolValues& sizes) {
  return dim.Substitute([&sizes](absl::string_view name) { return sizes.Find(name); });
}

Shape Substitute(Shape shape, const SymbolValues& sizes) {
  for (Dim& dim : shape) dim = Substitute(dim, sizes);
  return shape;
}

}  // namespace smelt
