#include "frontends/json/json.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "frontends/npy/header.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "nlohmann/json.hpp"

namespace smelt {
namespace {

using Kind = Json::Kind;

// nlohmann's SAX events carry no position. Its lexer advances this iterator, which shares one.
class SharedCursor {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  explicit SharedCursor(const char** position) : position_(position) {}

  reference operator*() const { return **position_; }
  SharedCursor& operator++() {
    ++*position_;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *position_ == *other.position_; }

 private:
  const char** position_;
};

// nlohmann's explanation, without its own numbering and without the text that it quotes.
absl::string_view Explanation(absl::string_view message) {
  for (const absl::string_view end_of_prefix : {"] ", " - "}) {
    const size_t at = message.find(end_of_prefix);
    if (at != absl::string_view::npos) message.remove_prefix(at + end_of_prefix.size());
  }
  constexpr size_t kLongest = 200;
  return message.substr(0, std::min(message.find("; last read"), kLongest));
}

// For the slips that people make most. `rest` starts at the last character read.
absl::string_view Hint(absl::string_view before, absl::string_view rest) {
  if (absl::StartsWithIgnoreCase(rest, "nan") || absl::StartsWithIgnoreCase(rest, "inf") ||
      (absl::EndsWith(before, "n") && absl::StartsWith(rest, "an"))) {
    return R"(; write NaN and infinities as the strings "nan", "inf" and "-inf")";
  }
  if (absl::StartsWith(rest, "```")) return "; remove the Markdown fence";
  if (absl::StartsWith(rest, "'")) return "; strings take double quotes";
  if (rest.find_first_of("]}") == 0 &&
      absl::EndsWith(absl::StripTrailingAsciiWhitespace(before), ",")) {
    return "; remove the comma before it";
  }
  return "";
}

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  // Lists and objects deeper than `kept_depth` are checked, but left empty.
  TreeBuilder(absl::string_view text, absl::string_view source, const Limits& limits,
              size_t kept_depth = SIZE_MAX)
      : text_(text),
        source_(source),
        limits_(limits),
        kept_depth_(kept_depth),
        position_(text.data()),
        counted_(text.data()) {}

  absl::StatusOr<Json> Parse() {
    const char* end = text_.data() + text_.size();
    open_.emplace_back();
    if (!nlohmann::json::sax_parse(SharedCursor(&position_), SharedCursor(&end), this,
                                   nlohmann::json::input_format_t::json, /*strict=*/true,
                                   /*ignore_comments=*/true)) {
      return error_;
    }
    return std::move(open_[0].items[0]);
  }

  bool null() override { return Add(Kind::kNull, "null"); }
  bool boolean(bool value) override { return Add(Kind::kBool, value ? "true" : "false"); }
  // Called only for text with a minus sign.
  bool number_integer(int64_t value) override {
    return Add(Kind::kNumber, value == 0 ? "-0" : absl::StrCat(value));
  }
  bool number_unsigned(uint64_t value) override { return Add(Kind::kNumber, absl::StrCat(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    std::string number = text;
    std::replace(number.begin(), number.end(), ',', '.');  // It has the locale's decimal point.
    return Add(Kind::kNumber, std::move(number));
  }
  bool string(std::string& text) override { return Add(Kind::kString, text); }
  bool key(std::string& text) override { return Add(Kind::kString, text); }
  bool binary(binary_t& /*bytes*/) override { return Fail(Line(), "binary data"); }
  bool start_object(size_t /*size*/) override { return Open(Kind::kObject); }
  bool end_object() override { return CheckKeys(open_.back()) && Close(); }
  bool start_array(size_t /*size*/) override { return Open(Kind::kList); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const bool at_end = read > text_.size();
    if (at_end && open_.size() > 1) {
      return Fail(Line(), "the file is truncated: the ",
                  open_.back().is(Kind::kList) ? "list" : "object", " that opens on line ",
                  open_.back().line, " never closes");
    }
    const size_t last = std::min(read, text_.size()) - 1;
    const absl::string_view before = text_.substr(0, last);
    const size_t column = last - before.rfind('\n');  // npos is -1, just before the first line.
    return Fail(Line(), "invalid JSON at column ", column, ": ",
                Printable(Explanation(error.what())), Hint(before, text_.substr(last)));
  }

 private:
  // Leaves out the last character read: after a number that is one too many, and may end the line.
  int Line() {
    const char* last = std::max(counted_, position_ - 1);
    line_ += static_cast<int>(std::count(std::exchange(counted_, last), last, '\n'));
    return line_;
  }

  template <typename... Parts>
  bool Fail(int line, const Parts&... parts) {
    error_ = UserError(Printable(source_), ":", line, ": ", parts...);
    return false;
  }

  bool Refuse(Limit limit, absl::string_view subject) {
    error_ = WithContext(absl::StrCat(Printable(source_), ":", Line()),
                         PastLimit(limits_, limit, subject));
    return false;
  }

  // Under the holder, the graph's object is open, and in that the list.
  bool IsInListOfNodes() const {
    return open_.size() == 3 && open_[1].is(Kind::kObject) && open_[1].items.back().text == "nodes";
  }

  bool Add(Kind kind, std::string text) {
    if (open_.size() - 1 <= kept_depth_)
      open_.back().items.push_back({kind, Line(), std::move(text)});
    return true;
  }

  bool Open(Kind kind) {
    if (std::ssize(open_) > limits_.nesting)
      return Refuse(&Limits::nesting, "nested lists and objects");
    // Reading the rest of a huge graph, only to refuse it, would take long.
    if (std::ssize(open_.back().items) >= limits_.nodes && IsInListOfNodes())
      return Refuse(&Limits::nodes, "the graph");
    open_.push_back({kind, Line()});
    return true;
  }

  bool Close() {
    const size_t parent = open_.size() - 2;
    if (parent <= kept_depth_) open_[parent].items.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  bool CheckKeys(const Json& object) {
    HashSet<absl::string_view> seen;
    for (size_t i = 0; i < object.member_count(); ++i) {
      const Json& key = object.key(i);
      if (seen.insert(key.text).second) continue;
      const Json* name = object.Find("name");
      return Fail(key.line, "the key ", Quoted(key.text), " is given twice",
                  name != nullptr && name->is(Kind::kString) ? " in " + Quoted(name->text) : "");
    }
    return true;
  }

  absl::string_view text_;
  absl::string_view source_;
  const Limits& limits_;
  size_t kept_depth_;
  const char* position_;
  const char* counted_;
  int line_ = 1;
  // The containers being read, under a holder for the whole value.
  std::vector<Json> open_;
  absl::Status error_;
};

// Why `text` cannot be JSON at all; empty if it may be.
absl::string_view WrongKindOfFile(absl::string_view text) {
  if (absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")).empty()) {
    return "the file is empty";
  }
  if (HasNpyMagic(text)) return "expected JSON, found an .npy file";
  if (HasZipMagic(text)) return "expected JSON, found an .npz or other zip archive";
  const size_t first_zero = text.find('\0');
  const bool alternates = first_zero < 2 && text.find('\0', first_zero + 1) <= first_zero + 2;
  if (alternates || absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF")) {
    return "the file is in UTF-16 or UTF-32; save it as UTF-8";
  }
  // The parser would take a zero byte for the end of the text.
  return first_zero == absl::string_view::npos ? "" : "expected JSON, found binary data";
}

void Append(const Json& json, std::string& out) {
  const bool is_object = json.is(Kind::kObject);
  if (!is_object && !json.is(Kind::kList)) {
    out += json.is(Kind::kString) ? JsonString(json.text) : json.text;
    return;
  }
  out += is_object ? '{' : '[';
  for (size_t i = 0; i < json.items.size(); ++i) {
    if (i > 0) out += is_object && i % 2 == 1 ? ": " : ", ";
    Append(json.items[i], out);
  }
  out += is_object ? '}' : ']';
}

}  // namespace

const Json* Json::Find(absl::string_view name) const {
  for (size_t i = 0; i < member_count(); ++i) {
    if (key(i).text == name) return value(i).is(Kind::kNull) ? nullptr : &value(i);
  }
  return nullptr;
}

absl::StatusOr<Json> ParseJson(absl::string_view text, absl::string_view source,
                               const Limits& limits) {
  SMELT_RETURN_IF_ERROR(WithContext(
      Printable(source), CheckLimit(limits, &Limits::json_bytes, std::ssize(text), "the file")));
  const absl::string_view problem = WrongKindOfFile(text);
  if (!problem.empty()) return UserError(Printable(source), ": ", problem);
  // Counting a graph's nodes is quicker than storing them, and takes little memory.
  if (std::ranges::count(text, '{') > limits.nodes)
    SMELT_RETURN_IF_ERROR(TreeBuilder(text, source, limits, /*kept_depth=*/2).Parse().status());
  return TreeBuilder(text, source, limits).Parse();
}

std::string ToString(const Json& json) {
  std::string out;
  Append(json, out);
  return out;
}

std::string JsonString(absl::string_view text) {
  return nlohmann::json(std::string(text))
      .dump(/*indent=*/-1, ' ', /*ensure_ascii=*/Printable(text) != text,
            nlohmann::json::error_handler_t::replace);
}

}  // namespace smelt
