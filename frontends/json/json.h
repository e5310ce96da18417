#ifndef SMELT_FRONTENDS_JSON_JSON_H_
#define SMELT_FRONTENDS_JSON_JSON_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/limits.h"

namespace smelt {

// A parsed JSON value that knows its line.
struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };

  Kind kind = Kind::kNull;
  int line = 0;
  // A string's contents; null, a bool or a number as written, so that no digit is lost.
  std::string text;
  // A list's items. An object's keys and values, in turn.
  std::vector<Json> items;

  bool is(Kind other) const { return kind == other; }

  // An object's members, in the file's order.
  size_t member_count() const { return is(Kind::kObject) ? items.size() / 2 : 0; }
  const Json& key(size_t member) const { return items[2 * member]; }
  const Json& value(size_t member) const { return items[(2 * member) + 1]; }

  // Null if the key is absent or, as Python writes an option left out, has the value null.
  const Json* Find(absl::string_view name) const;
};

// Allows comments and a byte-order mark, and refuses a key given twice. `source` is for messages.
absl::StatusOr<Json> ParseJson(absl::string_view text, absl::string_view source,
                               const Limits& limits = {});

// On one line.
std::string ToString(const Json& json);

// `text` as a JSON string that is safe on a terminal.
std::string JsonString(absl::string_view text);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_JSON_H_
