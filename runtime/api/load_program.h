#ifndef SMELT_RUNTIME_API_LOAD_PROGRAM_H_
#define SMELT_RUNTIME_API_LOAD_PROGRAM_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/api/handles.h"
#include "runtime/files/input_file.h"

namespace smelt::api {

// Code is trusted, so a file of any size is opened.
absl::StatusOr<InputFile> OpenCompiledFile(const std::string& path);

// The program keeps the file, which must have an owner. Its messages begin with the file's name.
absl::StatusOr<std::unique_ptr<smelt_program>> LoadProgram(const InputFile& file);

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_LOAD_PROGRAM_H_
