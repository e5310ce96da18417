#include "frontends/onnx/parsed_model.h"

#include <google/protobuf/arena.h>

#include <exception>

#include "absl/cleanup/cleanup.h"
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

}  // namespace

absl::StatusOr<std::shared_ptr<const onnx::ModelProto>> ParseModel(absl::string_view bytes,
                                                                   const Limits& limits) {
  if (bytes.empty()) return UserError("the file is empty");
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
    if (model->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && model->has_graph() &&
        !model->opset_import().empty())
      return std::shared_ptr<const onnx::ModelProto>(arena, model);
  } catch (const OverBudget&) {
    return PastLimit(limits, left.for_numbers < 0 ? &Limits::unpacked_bytes : &Limits::nodes,
                     "the model");
  }
  return UserError("the file is truncated, or is not an ONNX model");
}

}  // namespace smelt::onnx_import
