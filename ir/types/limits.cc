#include "ir/types/limits.h"

#include <algorithm>
#include <vector>

#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {

absl::Status SetLimit(absl::string_view name, int64_t value, Limits& limits) {
  std::vector<absl::string_view> names;
  for (const LimitInfo& info : kLimits) {
    names.push_back(info.name);
    if (info.name != name) continue;
    if (value < 1 || value > info.most)
      return UserError("the limit ", Quoted(name), " must be from 1 to ", info.most, "; found ",
                       value);
    limits.*info.limit = value;
    return absl::OkStatus();
  }
  return UserError("there is no limit ", Quoted(name), Suggestion(name, names));
}

absl::Status PastLimit(const Limits& limits, Limit limit, absl::string_view subject) {
  const LimitInfo& info = *std::ranges::find(kLimits, limit, &LimitInfo::limit);
  return absl::OutOfRangeError(absl::StrCat(subject, " would pass the limit ", Quoted(info.name),
                                            ", of ", limits.*limit, " ", info.unit));
}

}  // namespace smelt
