#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "ir/op.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

constexpr auto kAwkwardNumbers =
    std::to_array<absl::string_view>({"0",
                                      "1",
                                      "-1",
                                      "2",
                                      "3",
                                      "-2",
                                      "17",
                                      "64",
                                      "4096",
                                      "65537",
                                      "2147483647",
                                      "2147483648",
                                      "4294967297",
                                      "1099511627776",
                                      "1152921504606846975",
                                      "4611686018427387904",
                                      "9223372036854775807",
                                      "-9223372036854775807",
                                      "-9223372036854775808",
                                      "0.5",
                                      "1e308",
                                      R"("n0")",
                                      R"("n0*n0")",
                                      R"("n0/2")",
                                      R"("3-n0")",
                                      R"("n0*1099511627776")",
                                      R"x("max(n0,4611686018427387904)")x",
                                      R"("nan")",
                                      "[]"});

// The numbers and the strings that are not keys.
std::vector<absl::string_view> WordsOf(absl::string_view text) {
  std::vector<absl::string_view> words;
  for (size_t at = 0, end = 0; at < text.size(); at = std::max(end, at + 1)) {
    if (text[at] == '"') {
      end = std::min(text.find('"', at + 1), text.size() - 1) + 1;
    } else if (absl::ascii_isdigit(text[at]) || text[at] == '-') {
      end = std::min(text.find_first_not_of("-+.e0123456789", at), text.size());
    }
    if (end > at && text.substr(end, 1) != ":") words.push_back(text.substr(at, end - at));
  }
  return words;
}

std::string LikeWord(absl::string_view word, const std::vector<absl::string_view>& words,
                     Random& random) {
  if (word.size() < 2 || word.front() != '"') return std::string(random.Pick(kAwkwardNumbers));
  const absl::string_view inside = word.substr(1, word.size() - 2);
  if (FindOp(inside)) return absl::StrCat("\"", random.Pick(OpNames()), "\"");
  if (ParseDType(inside)) return absl::StrCat("\"", random.Pick(kDTypes).name, "\"");
  return std::string(random.Chance(0.7) ? random.Pick(words) : random.Pick(kAwkwardNumbers));
}

}  // namespace

std::string WithOneWordChanged(const std::string& text, unsigned seed) {
  const std::vector<absl::string_view> words = WordsOf(text);
  if (words.empty()) return text;
  Random random(seed);
  const absl::string_view word = random.Pick(words);
  return std::string(text).replace(word.data() - text.data(), word.size(),
                                   LikeWord(word, words, random));
}

}  // namespace smelt
