// Bounds on what a stranger's file may ask of the process. docs/limits.md describes each.

#ifndef SMELT_IR_TYPES_LIMITS_H_
#define SMELT_IR_TYPES_LIMITS_H_

#include <array>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/types/tensor_type.h"

namespace smelt {

// It bounds every recursion over a file's contents.
inline constexpr int kMaxFileNesting = 256;

struct Limits {
  int64_t file_bytes = int64_t{16} << 30;
  int64_t json_bytes = int64_t{128} << 20;
  int64_t unpacked_bytes = int64_t{4} << 30;
  int64_t constant_bytes = int64_t{16} << 30;
  int64_t tensor_bytes = int64_t{16} << 40;
  int64_t nodes = 250'000;
  int64_t added_nodes = 100'000;
  int64_t nesting = kMaxFileNesting;
  int64_t rank = kMaxRank;
};

using Limit = int64_t Limits::*;

struct LimitInfo {
  Limit limit;
  absl::string_view name;
  absl::string_view unit;
  // What it may be raised to.
  int64_t most;
};

inline constexpr int64_t kMostLimitBytes = int64_t{1} << 62;
// Even after growth, a node's number must fit in an int.
inline constexpr int64_t kMostLimitNodes = 100'000'000;

inline constexpr auto kLimits = std::to_array<LimitInfo>({
    {&Limits::file_bytes, "file_bytes", "bytes", kMostLimitBytes},
    {&Limits::json_bytes, "json_bytes", "bytes", kMostLimitBytes},
    {&Limits::unpacked_bytes, "unpacked_bytes", "bytes", kMostLimitBytes},
    {&Limits::constant_bytes, "constant_bytes", "bytes", kMostLimitBytes},
    {&Limits::tensor_bytes, "tensor_bytes", "bytes", kMostLimitBytes},
    {&Limits::nodes, "nodes", "nodes", kMostLimitNodes},
    {&Limits::added_nodes, "added_nodes", "nodes", kMostLimitNodes},
    {&Limits::nesting, "nesting", "levels", kMaxFileNesting},
    {&Limits::rank, "rank", "axes", kMaxRank},
});

// Refuses an unknown name, and a value out of range.
absl::Status SetLimit(absl::string_view name, int64_t value, Limits& limits);

// Such as `the file would pass the limit "json_bytes", of 1000 bytes`, with the code kOutOfRange.
absl::Status PastLimit(const Limits& limits, Limit limit, absl::string_view subject);

inline absl::Status CheckLimit(const Limits& limits, Limit limit, int64_t amount,
                               absl::string_view subject) {
  return amount <= limits.*limit ? absl::OkStatus() : PastLimit(limits, limit, subject);
}

// A limit on a total.
class Allowance {
 public:
  Allowance(const Limits& limits, Limit limit) : limits_(limits), limit_(limit) {}

  // Spends nothing if it fails.
  absl::Status Spend(int64_t amount, absl::string_view subject) {
    if (amount > limits_.*limit_ - spent_) return PastLimit(limits_, limit_, subject);
    spent_ += amount;
    return absl::OkStatus();
  }

 private:
  Limits limits_;
  Limit limit_;
  int64_t spent_ = 0;
};

}  // namespace smelt

#endif  // SMELT_IR_TYPES_LIMITS_H_
