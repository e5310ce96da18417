#ifndef SMELT_FRONTENDS_TEXT_JSON_OUTPUT_H_
#define SMELT_FRONTENDS_TEXT_JSON_OUTPUT_H_

#include <optional>
#include <string>

#include "nlohmann/json.hpp"

namespace smelt {

using JsonValue = nlohmann::ordered_json;

template <typename T>
JsonValue OrNull(const std::optional<T>& value) {
  return value ? JsonValue(*value) : JsonValue();
}

// In ASCII, so that no name can drive a terminal. An indent of -1 gives one line.
inline std::string JsonText(const JsonValue& value, int indent = 1) {
  return value.dump(indent, ' ', /*ensure_ascii=*/true, JsonValue::error_handler_t::replace) + "\n";
}

}  // namespace smelt

#endif  // SMELT_FRONTENDS_TEXT_JSON_OUTPUT_H_
