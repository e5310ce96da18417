#ifndef SMELT_FRONTENDS_ONNX_CALL_H_
#define SMELT_FRONTENDS_ONNX_CALL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/emitter.h"
#include "frontends/onnx/tensors.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

using AttributeMap = std::map<std::string, const onnx::AttributeProto*>;
// An input that a node leaves out has no value.
using Inputs = std::vector<std::optional<NodeRef>>;

using Names = google::protobuf::RepeatedPtrField<std::string>;

// One use of an operator: what its importer may ask of the node. A getter with a fallback cannot
// fail; an attribute of the wrong type fails the emitter instead.
class Call {
 public:
  Call(Emitter& emitter, TensorReader& tensors, int64_t opset, Inputs inputs,
       AttributeMap attributes, const Names& outputs)
      : emitter_(emitter),
        tensors_(tensors),
        opset_(opset),
        inputs_(std::move(inputs)),
        attributes_(std::move(attributes)),
        outputs_(outputs) {}

  Emitter& emitter() const { return emitter_; }
  TensorReader& tensors() const { return tensors_; }
  int64_t opset() const { return opset_; }
  int output_count() const { return outputs_.size(); }
  // Whether it names an output from this position on. A blank one is left out.
  bool WantsFrom(int position) const;

  // For the inputs that the operator requires.
  NodeRef input(int position) const;
  std::optional<NodeRef> optional_input(int position) const;
  // Those that are given.
  NodeRefs inputs() const;

  // Null if it is absent.
  const onnx::AttributeProto* Find(const std::string& name,
                                   onnx::AttributeProto::AttributeType type);
  int64_t Integer(const std::string& name, int64_t fallback);
  absl::StatusOr<int64_t> Integer(const std::string& name);
  bool Flag(const std::string& name, bool fallback) { return Integer(name, fallback ? 1 : 0) != 0; }
  double Float(const std::string& name, float fallback);
  std::optional<Axes> Integers(const std::string& name);
  // Empty if it is absent.
  std::vector<double> Floats(const std::string& name);
  // One of `words`, of which the first is the default.
  std::string Word(const std::string& name, absl::Span<const absl::string_view> words);
  // For an attribute that cannot change the result.
  void Ignore(const std::string& name) { read_.insert(name); }

  // The attribute `axis`, from 0 up, as an axis of the first input.
  absl::StatusOr<int64_t> Axis(int64_t fallback);

  // The elements of an input that decides a shape.
  absl::StatusOr<Shape> Sizes(NodeRef node) const;
  // The element of an input that says what the operator does.
  absl::StatusOr<Scalar> Number(NodeRef node) const;
  // A list that was the attribute `name` until opset `since` made it an input.
  absl::StatusOr<std::optional<Shape>> SizeList(const std::string& name, int position,
                                                int64_t since);
  // The same, where no symbol may stand.
  absl::StatusOr<std::optional<Axes>> NumberList(const std::string& name, int position,
                                                 int64_t since);

  // Refuses an attribute that nothing has asked for, as it would be lost.
  absl::Status CheckAllRead() const;

 private:
  Emitter& emitter_;
  TensorReader& tensors_;
  int64_t opset_;
  Inputs inputs_;
  AttributeMap attributes_;
  const Names& outputs_;
  std::set<std::string> read_;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_CALL_H_
