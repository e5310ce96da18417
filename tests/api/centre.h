// The graph in data/centre.json, with data whose results are exact.

#ifndef SMELT_TESTS_API_CENTRE_H_
#define SMELT_TESTS_API_CENTRE_H_

#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <vector>

#include "smelt/smelt.hpp"
#include "tests/frontends/test_files.h"

namespace smelt {

inline std::string CentreGraph() { return SourcePath("tests/api/data/centre.json"); }
inline std::string CentreFile() { return SourcePath("tests/api/data/centre.v1.smelt"); }

// Enough for many tasks on every thread.
inline constexpr int64_t kManyRows = 1 << 20;

// Its rows are `base` and `base + 2` in turn, so their number must be even.
struct Centre {
  explicit Centre(int64_t rows, float base = 1) : rows(rows), base(base), x(rows * 4), y(rows * 4) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = base + (i / 4 % 2 == 0 ? 0.0F : 2.0F);
  }

  Tensor Input() const { return {x.data(), {rows, 4}}; }
  Status Run(Context& context, const RunOptions& options = {}) {
    return context.Run({Input()}, {{y.data(), {rows, 4}}, {mean.data(), {4}}}, options);
  }

  // It wipes the outputs, so that the next run must write them again.
  bool IsRight() {
    bool is_right = true;
    for (size_t i = 0; i < y.size(); ++i) {
      const auto weight = static_cast<float>((i % 4) + 1);
      is_right &= y[i] == (i / 4 % 2 == 0 ? -weight : weight) && mean[i % 4] == (base + 1) * weight;
      y[i] = 0;
    }
    mean = {};
    return is_right;
  }

  int64_t rows;
  float base;
  std::vector<float> x;
  std::vector<float> y;
  std::array<float, 4> mean = {};
};

inline testing::AssertionResult IsOk(const Status& status) {
  return status.ok() ? testing::AssertionSuccess()
                     : testing::AssertionFailure() << status.message();
}

inline testing::AssertionResult Fails(const Status& status, smelt_code code,
                                      const std::string& part) {
  if (status.code() == code) return Mentions(status.message(), {part});
  return testing::AssertionFailure() << "code " << status.code() << ": " << status.message();
}

inline testing::AssertionResult RunsRight(Context& context, int64_t rows = 2) {
  Centre centre(rows);
  if (const Status status = centre.Run(context); !status.ok()) return IsOk(status);
  return centre.IsRight() ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << "wrong values";
}

inline testing::AssertionResult RunsRight(const Program& program, int64_t rows = 2) {
  Context context(program);
  return RunsRight(context, rows);
}

inline std::string LayerFile() { return SourcePath("tests/api/data/layer.v4.smelt"); }

// As data/layer.json, whose weights count up from 0.
inline testing::AssertionResult RunsAsLayer(const Program& program) {
  std::array<float, 32> x = {};
  x[3] = 2;
  std::array<float, 20> y = {};
  if (const Status status = Context(program).Run({{x.data(), {1, 32}}}, {{y.data(), {1, 20}}});
      !status.ok())
    return IsOk(status);
  for (int column = 0; column < 20; ++column) {
    if (y[column] != static_cast<float>(2 * (60 + column)))
      return testing::AssertionFailure() << "wrong values";
  }
  return testing::AssertionSuccess();
}

// The wait status of a child process, which is 0 if `body` returns true.
inline int InChild(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

inline int64_t ThreadsInProcess() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

}  // namespace smelt

#endif  // SMELT_TESTS_API_CENTRE_H_
