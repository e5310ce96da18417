#ifndef SMELT_FRONTENDS_ONNX_FUNCTIONS_H_
#define SMELT_FRONTENDS_ONNX_FUNCTIONS_H_

#include <map>
#include <string>
#include <tuple>

#include "absl/status/status.h"
#include "frontends/onnx/needed_nodes.h"
#include "newer_fields.pb.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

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

  // Fails with a list of every operator that `nodes` need and smelt lacks. It does not look
  // into the branches of an If.
  absl::Status CheckSupport(std::vector<const onnx::NodeProto*> nodes) const;

 private:
  // By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
};

bool IsStandardDomain(const std::string& domain);

// Such as "Add", or "ai.onnx.ml.Scaler" outside the standard domain.
std::string OperatorOf(const onnx::NodeProto& node);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_FUNCTIONS_H_
