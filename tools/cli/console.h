#ifndef SMELT_TOOLS_CLI_CONSOLE_H_
#define SMELT_TOOLS_CLI_CONSOLE_H_

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <mutex>
#include <string>
#include <thread>

#include "absl/strings/string_view.h"
#include "frontends/text/table.h"

namespace smelt::cli {

// Standard output and standard error. Colour and progress go only to a terminal.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Ends the progress line, which the result would run into.
  std::ostream& out();
  // Whether what goes to out() may have colour.
  Colour colour() const { return has_colour_ ? Colour::kOn : Colour::kOff; }

  // A line on standard error.
  void Note(absl::string_view text);
  // What the progress line says, once the command has taken long enough to show one.
  void Doing(std::string activity);

 private:
  void ShowProgress(const std::stop_token& stop);

  const bool has_colour_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::string activity_;
  bool is_shown_ = false;
  std::jthread ticker_;
};

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_CONSOLE_H_
