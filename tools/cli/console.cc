#include "tools/cli/console.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"

namespace smelt::cli {
namespace {

constexpr auto kTick = std::chrono::seconds(1);
constexpr absl::string_view kEraseLine = "\r\x1b[K";

absl::string_view Variable(const char* name) { return absl::NullSafeStringView(std::getenv(name)); }

bool TakesEscapes(int descriptor) { return isatty(descriptor) != 0 && Variable("TERM") != "dumb"; }

}  // namespace

Console::Console() : has_colour_(TakesEscapes(STDOUT_FILENO) && Variable("NO_COLOR").empty()) {
  if (!TakesEscapes(STDERR_FILENO)) return;
  std::cerr.tie(nullptr);  // The ticker must not flush what this thread is printing.
  ticker_ = std::jthread([this](const std::stop_token& stop) { ShowProgress(stop); });
}

Console::~Console() { Doing(""); }

std::ostream& Console::out() {
  Doing("");
  return std::cout;
}

void Console::Note(absl::string_view text) {
  out().flush();
  std::cerr << text << '\n';
}

void Console::Doing(std::string activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = std::move(activity);
  if (activity_.empty() && std::exchange(is_shown_, false)) std::cerr << kEraseLine;
}

void Console::ShowProgress(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex_);
  while (!stopping.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    if (activity_.empty()) continue;
    const auto seconds = (std::chrono::steady_clock::now() - start_) / std::chrono::seconds(1);
    std::cerr << absl::StrCat(kEraseLine, activity_, " (", seconds, " s)");
    is_shown_ = true;
  }
}

}  // namespace smelt::cli
