#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/cuda/simulator/ptx.h"

namespace smelt::simulator {
namespace {

using Words = std::vector<std::string>;

// No result may depend on a register that nothing wrote.
constexpr uint64_t kRubbish = 0x7b7b7b7b7b7b7b7b;

const std::map<std::string, Op> kOps = {{"mov", Op::kMov},         {"add", Op::kAdd},
                                        {"sub", Op::kSub},         {"mul", Op::kMul},
                                        {"mad", Op::kMad},         {"fma", Op::kMad},
                                        {"div", Op::kDiv},         {"rem", Op::kRem},
                                        {"rcp", Op::kRcp},         {"sqrt", Op::kSqrt},
                                        {"abs", Op::kAbs},         {"neg", Op::kNeg},
                                        {"min", Op::kMin},         {"max", Op::kMax},
                                        {"and", Op::kAnd},         {"copysign", Op::kCopySign},
                                        {"or", Op::kOr},           {"xor", Op::kXor},
                                        {"not", Op::kNot},         {"shl", Op::kShl},
                                        {"shr", Op::kShr},         {"shf", Op::kFunnelShift},
                                        {"bfe", Op::kBitExtract},  {"bfi", Op::kBitInsert},
                                        {"prmt", Op::kPermute},    {"clz", Op::kLeadingZeros},
                                        {"selp", Op::kSelect},     {"setp", Op::kCompare},
                                        {"cvt", Op::kConvert},     {"ld", Op::kLoad},
                                        {"st", Op::kStore},        {"atom", Op::kAtomicMin},
                                        {"bra", Op::kBranch},      {"ret", Op::kReturn},
                                        {"barrier", Op::kBarrier}, {"shfl", Op::kShuffle},
                                        {"cvta", Op::kMov},        {"exit", Op::kUnreachable}};

const std::map<std::string, Mode> kModes = {
    {"hi", Mode::kHigh},    {"wide", Mode::kWide},     {"l", Mode::kLeft},
    {"rni", Mode::kToEven}, {"rzi", Mode::kToZero},    {"rmi", Mode::kDown},
    {"rpi", Mode::kUp},     {"shared", Mode::kShared}, {"local", Mode::kFrame}};

const std::map<std::string, int> kComparisons = {{"eq", kEqual},
                                                 {"ne", kLess | kGreater},
                                                 {"lt", kLess},
                                                 {"le", kLess | kEqual},
                                                 {"gt", kGreater},
                                                 {"ge", kGreater | kEqual},
                                                 {"lo", kLess},
                                                 {"ls", kLess | kEqual},
                                                 {"hi", kGreater},
                                                 {"hs", kGreater | kEqual},
                                                 {"num", kLess | kEqual | kGreater},
                                                 {"nan", kUnordered}};

// These say only what is taken for granted.
const std::set<std::string> kIdleModifiers = {"rn", "lo", "r",   "wrap", "global", "param", "nc",
                                              "v2", "v4", "uni", "sync", "idx",    "min"};

Words WordsOf(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n,(){}[]="), absl::SkipEmpty());
}

Type TypeOf(const std::string& word) {
  if (word == "pred") return {'p', 1};
  const bool is_type = word.size() > 1 && absl::StrContains("busf", word.front()) &&
                       std::all_of(word.begin() + 1, word.end(), absl::ascii_isdigit);
  return is_type ? Type{word.front(), std::stoi(word.substr(1))} : Type{};
}

class Parser {
 public:
  Kernel Run(const std::string& ptx) && {
    kernel_.registers.resize(kSpecialRegisters);
    std::string text;
    for (const absl::string_view line : absl::StrSplit(ptx, '\n'))
      text.append(std::string(line.substr(0, line.find("//")))).push_back('\n');
    const size_t entry = text.find(".entry");
    const size_t body = text.find('{', entry);
    if (body == std::string::npos) throw Fault("the module has no kernel");
    for (const absl::string_view global : absl::StrSplit(text.substr(0, entry), ';'))
      Declare(WordsOf(global));
    ReadHead(WordsOf(text.substr(entry, body - entry)));
    const double version = std::strtod(&text[std::min(text.find(".version") + 8, entry)], nullptr);
    if (kernel_.parameters.size() * sizeof(uint64_t) > (version >= 8.1 ? 32764 : 4096))
      throw Fault("the parameters take too much room");
    for (const absl::string_view statement : absl::StrSplit(text.substr(body), ';'))
      ReadStatement(statement);
    kernel_.code.push_back({Op::kReturn});
    for (const auto& [position, label] : branches_)
      kernel_.code[position].target = labels_.at(label);
    return std::move(kernel_);
  }

 private:
  int NewRegister(const std::string& name, uint64_t value) {
    kernel_.registers.push_back(value);
    return registers_[name] = static_cast<int>(kernel_.registers.size()) - 1;
  }

  // Such as: .global .align 8 .b8 table[3] = {1, 2, 3}
  void Declare(const Words& words) {
    const auto type = std::ranges::find(words, ".b8");
    if (type == words.end()) return;
    const int address = NewRegister(type[1], 0);
    if (std::ranges::count(words, ".shared") > 0) return;
    Table table{address, std::vector<uint8_t>(std::stoi(type[2]))};
    std::transform(type + 3, words.end(), table.bytes.begin(),
                   [](const std::string& byte) { return std::stoi(byte); });
    kernel_.tables.push_back(std::move(table));
  }

  // Such as: .local .align 2 .b8 depot[8]. LLVM 19 takes a pair of bytes apart there.
  void DeclareFrame(const Words& words) {
    if (kernel_.frame_bytes > 0) throw Fault("a second local array");
    NewRegister(words.at(4), kFrameAddress);
    kernel_.frame_bytes = std::stoi(words.at(5));
  }

  void ReadHead(const Words& words) {
    kernel_.name = words[1];
    for (size_t i = 2; i < words.size(); ++i) {
      if (words[i] == ".maxntid") kernel_.most_threads = std::stoi(words[i + 1]);
      if (words[i] == ".param" && TypeOf(words[i + 1].substr(1)).bits != 64)
        throw Fault("a parameter does not have 64 bits");
      if (absl::ascii_isalpha(words[i].front()))
        kernel_.parameters.push_back(NewRegister(words[i], 0));
    }
  }

  int Operand(const std::string& word) {
    if (const auto known = registers_.find(word); known != registers_.end()) return known->second;
    if (absl::StartsWithIgnoreCase(word, "0f") || absl::StartsWithIgnoreCase(word, "0d"))
      return NewRegister(word, std::stoull(word.substr(2), nullptr, 16));
    if (absl::ascii_isdigit(word.front()) || word.front() == '-')
      return NewRegister(word, std::stoull(word, nullptr, 0));
    if (absl::StrContains(word, '.')) throw Fault("an unknown register: " + word);
    return NewRegister(word, kRubbish);
  }

  void ReadStatement(absl::string_view statement) {
    Words words = WordsOf(statement);
    while (!words.empty() && words.front().back() == ':') {
      words.front().pop_back();
      labels_[words.front()] = static_cast<int>(kernel_.code.size());
      words.erase(words.begin());
    }
    if (words.empty() || words.front() == ".reg" || words.front() == ".pragma") return;
    // It changes no result, whatever the address.
    if (words.front() == "prefetch.global.L2") return;
    if (words.front() == ".local") return DeclareFrame(words);
    Instruction in = {.text = absl::StrJoin(words, " ")};
    if (words.front().front() == '@') {
      in.runs_if = words.front()[1] != '!';
      in.guard = Operand(words.front().substr(in.runs_if ? 1 : 2));
      words.erase(words.begin());
    }
    const Words modifiers = absl::StrSplit(words.front(), '.');
    words.erase(words.begin());
    ReadModifiers(modifiers, in);
    if (in.op == Op::kBranch) {
      branches_.emplace_back(kernel_.code.size(), words.front());
    } else {
      ReadOperands(words, in);
    }
    if (std::ranges::count(modifiers, "param") > 0) {
      in.op = Op::kMov;
      in.operands.pop_back();
    }
    if (in.op == Op::kMov && in.operands.size() > 2) {
      const size_t brace = statement.rfind('{');
      in.op = statement.find(',') > brace ? Op::kUnpack : Op::kPack;
    }
    kernel_.code.push_back(std::move(in));
  }

  static void ReadModifiers(const Words& modifiers, Instruction& in) {
    const auto refuse = [&] { throw Fault("an instruction that is not allowed: " + in.text); };
    const auto has = [&](const char* word) { return std::ranges::count(modifiers, word) > 0; };
    if (!kOps.contains(modifiers.front())) refuse();
    in.op = kOps.at(modifiers.front());
    for (size_t i = 1; i < modifiers.size(); ++i) {
      std::string word = modifiers[i];
      if (const Type type = TypeOf(word); type.bits > 0) {
        (in.type.bits == 0 ? in.type : in.from) = type;
      } else if (word == "f16x2" && (in.op == Op::kAbs || in.op == Op::kNeg)) {
        in.type = {'f', 16};
        in.mode = Mode::kPair;
      } else if (in.op == Op::kCompare && i == 1) {
        if (word.back() == 'u') word.pop_back();
        in.orders = kComparisons.at(word) | (word == modifiers[i] ? 0 : kUnordered);
      } else if (kModes.contains(word)) {
        in.mode = kModes.at(word);
      } else if (!kIdleModifiers.contains(word)) {
        refuse();
      }
    }
    const bool rounds = in.type.kind == 'f' && in.op >= Op::kAdd && in.op <= Op::kSqrt;
    const bool is_access = in.op >= Op::kLoad && in.op <= Op::kAtomicMin;
    if (is_access && !has("global") && !has("shared") && !has("param")) in.mode = Mode::kFrame;
    if ((rounds && !has("rn")) || (has("cvta") && !has("local")) ||
        (in.op == Op::kAtomicMin && (!has("min") || !has("u64"))) ||
        (in.op == Op::kShuffle && !has("idx")))
      refuse();
  }

  void ReadOperands(const Words& words, Instruction& in) {
    size_t address = words.size();
    if (in.op == Op::kLoad) address = words.size() - 1;
    if (in.op == Op::kStore) address = 0;
    if (in.op == Op::kAtomicMin) address = 1;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(words[i], '+');
      in.operands.push_back(Operand(parts.first));
      if (i == address) in.operands.push_back(Operand(parts.second.empty() ? "0" : parts.second));
    }
  }

  Kernel kernel_;
  std::map<std::string, int> registers_ = {
      {"%tid.x", kThreadIndex}, {"%ctaid.x", kBlockIndex}, {"%ntid.x", kBlockSize}};
  std::map<std::string, int> labels_;
  std::vector<std::pair<size_t, std::string>> branches_;
};

}  // namespace

Kernel Parse(const std::string& ptx) { return Parser().Run(ptx); }

}  // namespace smelt::simulator
