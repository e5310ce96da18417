// Embeds sentences with a BERT model, and prints how like the first each one is. docs/onnx.md says
// where to get the files.
//
//   embed model.onnx vocab.txt "A sentence" "Another one" ...

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <map>
#include <numeric>
#include <regex>
#include <smelt/smelt.hpp>
#include <string>
#include <vector>

namespace {

using Vocabulary = std::map<std::string, int64_t>;

constexpr int64_t kWidth = 384;

// Each word is cut into the longest pieces that the vocabulary has. This is right for ASCII; other
// text needs the model's own tokenizer.
std::vector<int64_t> Tokens(std::string text, Vocabulary& vocabulary) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::vector<int64_t> tokens = {vocabulary["[CLS]"]};
  const std::regex word_or_mark("[a-z0-9]+|[^\\s]");
  for (std::sregex_iterator word(text.begin(), text.end(), word_or_mark), end; word != end;
       ++word) {
    std::string prefix;
    for (std::string rest = word->str(); !rest.empty(); prefix = "##") {
      size_t length = rest.size();
      while (length > 0 && !vocabulary.contains(prefix + rest.substr(0, length))) --length;
      tokens.push_back(vocabulary[length > 0 ? prefix + rest.substr(0, length) : "[UNK]"]);
      rest.erase(0, length > 0 ? length : rest.size());
    }
  }
  tokens.push_back(vocabulary["[SEP]"]);
  return tokens;
}

// The model gives a vector for each token. The embedding is their sum, scaled to length 1.
smelt::Program WithPooling(const char* path) {
  smelt::Graph graph = smelt::Graph::Load(path);
  graph.AddNode("sum", "reduce_sum", {"last_hidden_state"}, R"({"axes": [1]})")
      .AddNode("squares", "einsum", {"sum", "sum"}, R"({"equation": "bw,bw->"})")
      .AddNode("scale", "rsqrt", {"squares"})
      .AddNode("embedding", "mul", {"sum", "scale"})
      .AddOutput("embedding");
  return smelt::Program::Compile(std::move(graph));
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  Vocabulary vocabulary;
  std::ifstream lines(argc > 3 ? argv[2] : "");
  int64_t number = 0;
  for (std::string piece; std::getline(lines, piece);) vocabulary[piece] = number++;
  if (vocabulary.empty()) {
    std::puts("usage: embed MODEL.onnx VOCAB.txt SENTENCE...");
    return 2;
  }

  const smelt::Program program = WithPooling(argv[1]);
  smelt::Context context(program);
  std::vector<float> first;
  for (int i = 3; i < argc; ++i) {
    const std::vector<int64_t> tokens = Tokens(argv[i], vocabulary);
    const auto count = static_cast<int64_t>(tokens.size());
    const std::vector<int64_t> ones(count, 1);
    const std::vector<int64_t> zeros(count, 0);
    std::vector<float> hidden(count * kWidth);
    std::vector<float> embedding(kWidth);
    const smelt::Status status =
        context.Run({{"input_ids", tokens.data(), {1, count}},
                     {"attention_mask", ones.data(), {1, count}},
                     {"token_type_ids", zeros.data(), {1, count}}},
                    {{"last_hidden_state", hidden.data(), {1, count, kWidth}},
                     {"embedding", embedding.data(), {1, kWidth}}});
    if (!status.ok()) {
      std::puts(status.message());
      return status.code();
    }
    if (first.empty()) first = embedding;
    std::printf("%.3f %s\n", std::inner_product(first.begin(), first.end(), embedding.begin(), 0.0),
                argv[i]);
  }
}
