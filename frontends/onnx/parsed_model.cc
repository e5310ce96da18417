#include "frontends/onnx/parsed_model.h"

#include <google/protobuf/arena.h>

#include <array>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

// For a node with its attributes and the types of its values.
constexpr int64_t kMessageBytesPerNode = 768;
constexpr int64_t kMessageBytesOfAnyModel = 16 << 20;
// A larger block is one list of numbers.
constexpr size_t kArenaBlockBytes = 1 << 16;

struct Budget {
  int64_t for_messages;
  int64_t for_numbers;
};

struct OverBudget : std::exception {};

// The arena's hook takes no argument of ours. Null unless this thread is parsing.
thread_local Budget* budget = nullptr;

void* AllocateBlock(size_t bytes) {
  if (budget != nullptr) {
    int64_t& left = bytes > kArenaBlockBytes ? budget->for_numbers : budget->for_messages;
    left -= static_cast<int64_t>(bytes);
    if (left < 0) throw OverBudget();
  }
  return ::operator new(bytes);
}

// The message, with each field of this number replaced by its edit. From where the message is
// damaged it is left as it is, for the parser to refuse.
std::string Edited(absl::string_view message, int number,
                   absl::FunctionRef<std::string(absl::string_view)> edit) {
  using google::protobuf::internal::WireFormatLite;
  using google::protobuf::io::CodedOutputStream;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  std::string edited;
  int copied = 0;
  while (const uint32_t tag = input.ReadTag()) {
    if (tag != WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (WireFormatLite::SkipField(&input, tag)) continue;
      break;
    }
    const int start = input.CurrentPosition();
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) break;
    const std::string field = edit(message.substr(input.CurrentPosition() - size, size));
    std::array<uint8_t, 10> length = {};
    edited.append(message.data() + copied, start - copied)
        .append(length.data(), CodedOutputStream::WriteVarint64ToArray(field.size(), length.data()))
        .append(field);
    copied = input.CurrentPosition();
  }
  return edited.append(message.data() + copied, message.size() - copied);
}

// The parser would copy every weight. They go to `weights` by their initializers' positions.
std::string WithoutWeights(absl::string_view model, std::map<int, absl::string_view>& weights) {
  int position = -1;
  return Edited(model, onnx::ModelProto::kGraphFieldNumber, [&](absl::string_view graph) {
    return Edited(graph, onnx::GraphProto::kInitializerFieldNumber, [&](absl::string_view tensor) {
      ++position;
      return Edited(tensor, onnx::TensorProto::kRawDataFieldNumber, [&](absl::string_view data) {
        weights[position] = data;
        return std::string();
      });
    });
  });
}

}  // namespace

absl::StatusOr<ParsedModel> ParseModel(absl::string_view bytes, const Limits& limits) {
  if (bytes.empty()) return UserError("the file is empty");
  std::map<int, absl::string_view> weights;
  const std::string rest = WithoutWeights(bytes, weights);
  google::protobuf::ArenaOptions options;
  options.max_block_size = kArenaBlockBytes;
  options.block_alloc = AllocateBlock;
  options.block_dealloc = [](void* block, size_t) { ::operator delete(block); };
  const auto arena = std::make_shared<google::protobuf::Arena>(options);
  auto* const model = google::protobuf::Arena::CreateMessage<onnx::ModelProto>(arena.get());

  Budget left = {kMessageBytesOfAnyModel + (limits.nodes * kMessageBytesPerNode),
                 limits.unpacked_bytes};
  budget = &left;
  const absl::Cleanup end_budget = [] { budget = nullptr; };
  try {
    // A file that ends between two fields still parses. The opsets come after the graph.
    if (model->ParseFromString(rest) && model->has_graph() && !model->opset_import().empty()) {
      ParsedModel parsed = {{arena, model}};
      for (const auto& [position, data] : weights)
        parsed.weights[&model->graph().initializer(position)] = data;
      return parsed;
    }
  } catch (const OverBudget&) {
    return PastLimit(limits, left.for_numbers < 0 ? &Limits::unpacked_bytes : &Limits::nodes,
                     "the model");
  }
  return UserError("the file is truncated, or is not an ONNX model");
}

}  // namespace smelt::onnx_import
