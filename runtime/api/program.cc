// The C API's programs.

#include <utility>

#include "ir/types/text.h"
#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/files/input_file.h"

namespace smelt::api {
namespace {

absl::StatusOr<std::shared_ptr<const Program>> ParseProgram(const InputFile& file) {
  SMELT_ASSIGN_OR_RETURN(const Sections sections, Sections::Parse(file.bytes));
  SMELT_ASSIGN_OR_RETURN(Plan plan, ReadPlan(sections));
  plan.signature.source = file.name;
  absl::StatusOr<std::shared_ptr<const Program>> program = Program::Load(std::move(plan));
  return absl::IsInternal(program.status()) ? DamagedFile("its plan contradicts itself") : program;
}

absl::StatusOr<std::unique_ptr<smelt_program>> LoadProgram(const InputFile& file) {
  absl::StatusOr<std::shared_ptr<const Program>> program = ParseProgram(file);
  if (!program.ok()) return WithContext(Printable(file.name), program.status());
  SMELT_RETURN_IF_ERROR((*program)->CheckCpu());
  return std::make_unique<smelt_program>(*std::move(program));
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

smelt_program::smelt_program(std::shared_ptr<const smelt::Program> loaded)
    : program(std::move(loaded)) {
  for (const smelt::Port& port : program->signature().inputs)
    inputs.push_back(ports_.Describe(port));
  for (const smelt::Port& port : program->signature().outputs) {
    outputs.push_back(ports_.Describe(port));
    if (port.alias) outputs.back().alias = inputs[*port.alias].name;
  }
}

smelt_status* smelt_program_load(const char* path, smelt_program** program) {
  return api::GuardedCreate(program, [&]() -> absl::StatusOr<std::unique_ptr<smelt_program>> {
    using smelt::InputFile;
    SMELT_RETURN_IF_ERROR(api::Require(path, "path"));
    // Code is trusted, so its size is too.
    const auto any_size = [](absl::string_view, int64_t) { return absl::OkStatus(); };
    SMELT_ASSIGN_OR_RETURN(const InputFile file,
                           InputFile::Open(path, InputFile::Access::kRead, any_size));
    return api::LoadProgram(file);
  });
}

smelt_status* smelt_program_load_memory(const void* bytes, size_t size, smelt_program** program) {
  return api::GuardedCreate(program, [&]() -> absl::StatusOr<std::unique_ptr<smelt_program>> {
    if (size > 0) SMELT_RETURN_IF_ERROR(api::Require(bytes, "bytes"));
    return api::LoadProgram({.bytes = {static_cast<const char*>(bytes), size}});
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
