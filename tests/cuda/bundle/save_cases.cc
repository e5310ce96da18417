// Writes the graphs of the GPU's schedule tests, each with its inputs. Usage: save_cases FOLDER

#include <iostream>

#include "absl/strings/str_cat.h"
#include "tests/compiler/hunt/saved_example.h"
#include "tests/cuda/kernels/cases.h"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  absl::Status status;
  for (const smelt::GpuCase& own : smelt::GpuCases()) {
    for (const int64_t size : own.sizes)
      status.Update(
          SaveExample(own.WithSize(size), absl::StrCat(arguments[1], "/", own.name, size)));
  }
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
