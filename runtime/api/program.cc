// The C API's programs.

#include <utility>

#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"
#include "runtime/api/load_program.h"
#include "runtime/files/output_files.h"

namespace smelt::api {
namespace {

absl::StatusOr<std::unique_ptr<smelt_program>> LoadForThisCpu(const InputFile& file) {
  SMELT_ASSIGN_OR_RETURN(std::unique_ptr<smelt_program> loaded, LoadProgram(file));
  SMELT_RETURN_IF_ERROR(loaded->program->CheckCpu());
  return loaded;
}

smelt_status* CopyPort(const smelt_program* program,
                       std::vector<smelt_port> smelt_program::* member, size_t position,
                       smelt_port* port) {
  return Guarded([&] {
    SMELT_RETURN_IF_ERROR(Require(program, "program"));
    const std::vector<smelt_port>& ports = program->*member;
    if (position >= ports.size())
      return UserError("expected a position below ", ports.size(), ", found ", position);
    return WritePort(ports[position], port);
  });
}

}  // namespace
}  // namespace smelt::api

namespace api = smelt::api;

smelt_program::smelt_program(std::shared_ptr<const smelt::Program> loaded, FileWriter writer)
    : program(std::move(loaded)), write(std::move(writer)) {
  for (const smelt::Port& port : program->signature().inputs)
    inputs.push_back(ports_.Describe(port));
  for (const smelt::Port& port : program->signature().outputs) {
    outputs.push_back(ports_.Describe(port));
    if (port.alias) outputs.back().alias = inputs[*port.alias].name;
  }
}

smelt_status* smelt_program_load(const char* path, smelt_program** program) {
  return api::GuardedCreate(program, [&]() -> absl::StatusOr<std::unique_ptr<smelt_program>> {
    SMELT_RETURN_IF_ERROR(api::Require(path, "path"));
    SMELT_ASSIGN_OR_RETURN(const smelt::InputFile file, api::OpenCompiledFile(path));
    return api::LoadForThisCpu(file);
  });
}

smelt_status* smelt_program_load_memory(const void* bytes, size_t size, smelt_program** program) {
  return api::GuardedCreate(program, [&]() -> absl::StatusOr<std::unique_ptr<smelt_program>> {
    if (size > 0) SMELT_RETURN_IF_ERROR(api::Require(bytes, "bytes"));
    SMELT_ASSIGN_OR_RETURN(const std::shared_ptr<void> copy,
                           smelt::AllocateBytes(static_cast<int64_t>(size)));
    char* const own = static_cast<char*>(copy.get());
    std::copy_n(static_cast<const char*>(bytes), size, own);
    return api::LoadForThisCpu({.bytes = {own, size}, .owner = copy});
  });
}

smelt_status* smelt_program_save(const smelt_program* program, const char* path) {
  return api::Guarded([&] {
    SMELT_RETURN_IF_ERROR(api::Require(program, "program"));
    SMELT_RETURN_IF_ERROR(api::Require(path, "path"));
    smelt::OutputFiles files;
    SMELT_RETURN_IF_ERROR(files.Add(path, program->write));
    return files.Commit();
  });
}

void smelt_program_free(smelt_program* program) { delete program; }

int32_t smelt_program_device(const smelt_program* program) {
  const bool is_cuda =
      program != nullptr && program->program->plan().device == smelt::Device::kCuda;
  return is_cuda ? SMELT_DEVICE_CUDA : SMELT_DEVICE_CPU;
}

size_t smelt_program_input_count(const smelt_program* program) {
  return program != nullptr ? program->inputs.size() : 0;
}

size_t smelt_program_output_count(const smelt_program* program) {
  return program != nullptr ? program->outputs.size() : 0;
}

smelt_status* smelt_program_input(const smelt_program* program, size_t position, smelt_port* port) {
  return api::CopyPort(program, &smelt_program::inputs, position, port);
}

smelt_status* smelt_program_output(const smelt_program* program, size_t position,
                                   smelt_port* port) {
  return api::CopyPort(program, &smelt_program::outputs, position, port);
}
