#include <cerrno>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <system_error>

#include "ir/types/status.h"
#include "ir/types/text.h"
#include "tools/cli/command_line.h"
#include "tools/cli/options.h"

namespace {

absl::Status Execute(int argc, char** argv) {
  try {
    SMELT_RETURN_IF_ERROR(smelt::cli::RunCommandLine(argc, argv));
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::UnknownError(smelt::Printable(error.what()));
  }
  // A reader that closes the pipe, as `head` does, has all that it wants.
  if (std::cout.flush() || errno == EPIPE) return absl::OkStatus();
  return smelt::UserError("cannot write to standard output: ",
                          std::generic_category().message(errno));
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe and a limit on file size then fail the write, rather than end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::ios::sync_with_stdio(false);

  const absl::Status status = Execute(argc, argv);
  if (status.ok()) return 0;
  std::cout.flush();
  std::cerr << status.message() << '\n';
  return smelt::cli::IsUsageError(status) ? 2 : 1;
}
