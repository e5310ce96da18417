#include "frontends/json/error_list.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace smelt {
namespace {

constexpr size_t kMostErrors = 100;

}  // namespace

bool ErrorList::Check(int line, absl::Status status) {
  if (status.ok()) return true;
  if (is_closed_) return false;
  is_closed_ = absl::IsResourceExhausted(status) || absl::IsOutOfRange(status) ||
               errors_.size() + 1 == kMostErrors;
  errors_.emplace_back(line, std::move(status));
  return false;
}

absl::Status ErrorList::Joined() && {
  if (errors_.empty()) return absl::OkStatus();
  const absl::StatusCode code = (is_closed_ ? errors_.back() : errors_.front()).second.code();
  std::ranges::stable_sort(errors_, {}, [](const auto& error) { return error.first; });
  std::string message;
  for (const auto& [line, status] : errors_)
    absl::StrAppend(&message, message.empty() ? "" : "\n", status.message());
  if (errors_.size() == kMostErrors)
    absl::StrAppend(&message, "\nstopped after ", kMostErrors, " errors");
  return {code, message};
}

}  // namespace smelt
