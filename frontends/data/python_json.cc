#include "frontends/data/python_json.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/strings/match.h"

namespace smelt {
namespace {

constexpr std::array<std::pair<absl::string_view, absl::string_view>, 3> kSpecialNumbers = {
    {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};

// The length of the string or comment that `text` starts with, or else 1.
size_t LengthOfVerbatim(absl::string_view text) {
  const auto through = [&](absl::string_view end) {
    const size_t found = text.find(end, 2);
    return found == absl::string_view::npos ? text.size() : found + end.size();
  };
  if (absl::StartsWith(text, "//")) return through("\n");
  if (absl::StartsWith(text, "/*")) return through("*/");
  if (text[0] != '"') return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

}  // namespace

absl::StatusOr<Json> ParsePythonJson(absl::string_view text, absl::string_view source,
                                     const Limits& limits) {
  std::string standard;
  while (!text.empty()) {
    const auto* special = std::ranges::find_if(
        kSpecialNumbers, [&](const auto& each) { return absl::StartsWith(text, each.first); });
    const bool is_special = special != kSpecialNumbers.end();
    const size_t length = is_special ? special->first.size() : LengthOfVerbatim(text);
    const absl::string_view piece = is_special ? special->second : text.substr(0, length);
    standard.append(piece.data(), piece.size());
    text.remove_prefix(length);
  }
  return ParseJson(standard, source, limits);
}

void ListPandasColumn(Json& json) {
  for (size_t row = 0; row < json.member_count(); ++row) {
    if (json.key(row).text != std::to_string(row)) return;
  }
  if (json.member_count() == 0) return;
  Json list = {Json::Kind::kList, json.line};
  for (size_t row = 0; row < json.member_count(); ++row) list.items.push_back(json.value(row));
  json = std::move(list);
}

void ReplaceNullElementsByNan(Json& json) {
  if (json.is(Json::Kind::kNull)) json = {Json::Kind::kString, json.line, "nan"};
  for (Json& item : json.items) {
    // In an object, null is an option that is left out.
    if (json.is(Json::Kind::kList) || !item.is(Json::Kind::kNull)) ReplaceNullElementsByNan(item);
  }
}

}  // namespace smelt
