#ifndef SMELT_FRONTENDS_ONNX_FUNCTIONS_H_
#define SMELT_FRONTENDS_ONNX_FUNCTIONS_H_

#include <map>
#include <string>
#include <tuple>

#include "absl/status/status.h"
#include "newer_fields.pb.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// An operator that the model defines by others.
struct Function {
  const onnx::FunctionProto* proto;
  NewerFunctionFields newer;
  int64_t bytes = 0;
};

// A model's functions. The model must outlive it.
class Functions {
 public:
  explicit Functions(const onnx::ModelProto& model);

  // Null if the node calls none.
  const Function* Find(const onnx::NodeProto& node) const;

  // Fails with a list of every operator that `nodes` need and smelt lacks.
  absl::Status CheckSupport(const Nodes& nodes) const;

 private:
  // By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
};

bool IsStandardDomain(const std::string& domain);

// A node need have no name, and then goes by its first output.
std::string NameOf(const onnx::NodeProto& node);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_FUNCTIONS_H_
