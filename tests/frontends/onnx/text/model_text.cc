#include "tests/frontends/onnx/text/model_text.h"

#include <regex>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "frontends/onnx/import.h"
#include "frontends/onnx/tensors.h"
#include "gtest/gtest.h"
#include "ir/interpreter/interpreter.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

std::vector<std::string> Words(const std::string& text, const char* separators = ", ") {
  return absl::StrSplit(text, absl::ByAnyChar(separators), absl::SkipWhitespace());
}

int DataTypeOf(std::optional<DType> dtype) {
  int data_type = 1;
  while (!onnx_import::DTypeOf(data_type).ok() || *onnx_import::DTypeOf(data_type) != dtype)
    ++data_type;
  return data_type;
}

void SetTensor(const std::string& text, onnx::TensorProto& proto) {
  const Tensor tensor = Tensor::CopyOf(ParseTensor(text)).value();
  proto.set_data_type(DataTypeOf(tensor.dtype));
  proto.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
  proto.set_raw_data(tensor.data, tensor.size() * ByteSize(tensor.dtype));
}

void SetInput(const std::string& dtype, const std::string& sizes, onnx::TypeProto::Tensor& type) {
  type.set_elem_type(DataTypeOf(ParseDType(dtype)));
  type.mutable_shape();
  for (const std::string& size : Words(sizes, ",")) {
    onnx::TensorShapeProto::Dimension& dim = *type.mutable_shape()->add_dim();
    if (absl::ascii_isdigit(size.front())) {
      dim.set_dim_value(std::stoll(size));
    } else if (size != "?") {
      dim.set_dim_param(size);
    }
  }
}

void SetAttribute(const std::string& text, onnx::AttributeProto& attribute) {
  attribute.set_name(text.substr(0, text.find('=')));
  const std::string value = text.substr(text.find('=') + 1);
  if (value.front() == '@') {
    attribute.set_ref_attr_name(value.substr(1));
  } else if (value.front() == '[') {
    attribute.set_type(onnx::AttributeProto::INTS);
    for (const std::string& number : Words(value, "[,]")) attribute.add_ints(std::stoll(number));
  } else if (value.back() == '}') {
    attribute.set_type(onnx::AttributeProto::TENSOR);
    SetTensor(value, *attribute.mutable_t());
  } else if (absl::ascii_isalpha(value.front())) {
    attribute.set_type(onnx::AttributeProto::STRING);
    attribute.set_s(value);
  } else if (value.find('.') != std::string::npos) {
    attribute.set_type(onnx::AttributeProto::FLOAT);
    attribute.set_f(std::stof(value));
  } else {
    attribute.set_type(onnx::AttributeProto::INT);
    attribute.set_i(std::stoll(value));
  }
}

std::string Interpreted(const absl::StatusOr<Graph>& graph,
                        const std::vector<std::string>& inputs) {
  if (!graph.ok()) return std::string(graph.status().message());
  std::vector<Tensor> tensors;
  for (const std::string& input : inputs) tensors.push_back(ParseTensor(input));
  const auto outputs = Interpret(*graph, std::vector<TensorView>(tensors.begin(), tensors.end()));
  if (!outputs.ok()) return std::string(outputs.status().message());
  return absl::StrJoin(*outputs, " ",
                       [](std::string* out, const Tensor& tensor) { *out += TensorText(tensor); });
}

}  // namespace

onnx::ModelProto ParseModel(int opset, const std::string& text) {
  static const std::regex kValue(R"( *(\w+) = ((\w+)\[(.*)\](\{.*\})?))");
  static const std::regex kNode(R"( *([\w,]+) = (?:(\w+)\.)?(\w+)\((.*)\)(.*))");
  onnx::ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(opset);
  onnx::GraphProto& graph = *model.mutable_graph();
  std::vector<std::string> outputs;
  for (const std::string& statement : Words(text, ";\n")) {
    std::smatch parts;
    if (std::regex_match(statement, parts, kNode)) {
      onnx::NodeProto& node = *graph.add_node();
      outputs = Words(parts[1]);
      for (const std::string& name : outputs) node.add_output(name == "_" ? "" : name);
      node.set_domain(parts[2]);
      node.set_op_type(parts[3]);
      for (const std::string& name : Words(parts[4])) node.add_input(name == "_" ? "" : name);
      for (const std::string& attribute : Words(parts[5], " "))
        SetAttribute(attribute, *node.add_attribute());
    } else if (!std::regex_match(statement, parts, kValue)) {
      outputs = Words(statement);
      EXPECT_EQ(outputs.front(), "return");
      outputs.erase(outputs.begin());
    } else if (parts[5].matched) {
      onnx::TensorProto& tensor = *graph.add_initializer();
      tensor.set_name(parts[1]);
      SetTensor(parts[2], tensor);
    } else {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(parts[1]);
      SetInput(parts[3], parts[4], *input.mutable_type()->mutable_tensor_type());
    }
  }
  for (const std::string& name : outputs) {
    if (name != "_") graph.add_output()->set_name(name);
  }
  return model;
}

onnx::FunctionProto& AddFunction(onnx::ModelProto& model, const std::string& name,
                                 const std::string& body) {
  const onnx::GraphProto graph = ParseModel(18, body).graph();
  onnx::FunctionProto& function = *model.add_functions();
  function.set_domain("my");
  function.set_name(name);
  for (const auto& input : graph.input()) function.add_input(input.name());
  for (const auto& output : graph.output()) function.add_output(output.name());
  *function.mutable_node() = graph.node();
  return function;
}

absl::StatusOr<Graph> Import(const onnx::ModelProto& model, const std::string& path,
                             FixedInputs* fixed) {
  return ImportOnnx({path, model.SerializeAsString()}, fixed);
}

std::string Results(const absl::StatusOr<Graph>& graph, const std::vector<std::string>& inputs) {
  std::string results = Interpreted(graph, inputs);
  if (!graph.ok() || results.back() != '}') return results;
  std::ostringstream json;
  WriteGraph(*graph, json);
  EXPECT_EQ(Interpreted(ParseGraph(json.str(), "m.json"), inputs), results) << json.str();
  return results;
}

}  // namespace smelt
