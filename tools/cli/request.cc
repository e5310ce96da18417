#include "tools/cli/request.h"

#include "ir/types/status.h"

namespace smelt::cli {

Request::Request(const Job& job, const Options& options, const SymbolValues& fixed)
    : job_(job),
      symbols_(SymbolsOf(job.signature)),
      fixed_(DimsOf(fixed)),
      compile_options_{.struct_size = sizeof(compile_options_),
                       .cpu = options.cpu.c_str(),
                       .threads = options.threads,
                       .sizes = fixed_.data(),
                       .size_count = fixed_.size(),
                       .device = job.device == Device::kCuda ? SMELT_DEVICE_CUDA : SMELT_DEVICE_CPU,
                       .checked = options.checked ? 1 : 0,
                       .cache = options.cache ? options.cache->c_str() : nullptr,
                       .unfused = options.unfused ? 1 : 0,
                       .as_declared = options.as_declared ? 1 : 0} {}

absl::StatusOr<SymbolValues> Request::FixedSizes(const Job& job, const Options& options,
                                                 const SymbolValues& sizes) {
  if (!options.specialize) return job.fixed_by_saved;
  SMELT_RETURN_IF_ERROR(RequireSizes(job, sizes));
  return sizes;
}

absl::StatusOr<api::Handle<smelt_report>> Request::Report(decltype(&smelt_explain) make,
                                                          smelt_report_options options,
                                                          Console& console) const {
  const std::vector<smelt_dim> sizes = DimsOf(job_.sizes);
  options.struct_size = sizeof(options);
  options.sizes = sizes.data();
  options.size_count = sizes.size();
  options.program = job_.saved.get();
  options.colour = console.colour() == Colour::kOn ? 1 : 0;
  options.progress = [](void* state, const char* step) {
    static_cast<Console*>(state)->Doing(step);
  };
  options.progress_state = &console;
  std::vector<smelt_tensor> inputs;
  for (size_t i = 0; i < job_.given.size(); ++i) {
    if (const std::optional<Tensor>& given = job_.given[i])
      inputs.emplace_back(api::ToC(*given)).name = job_.signature.inputs[i].name.c_str();
  }
  return api::Create<smelt_report>(make, job_.graph_handle.get(), &compile_options_, inputs.data(),
                                   inputs.size(), &options);
}

std::vector<smelt_dim> Request::DimsOf(const SymbolValues& sizes) const {
  std::vector<smelt_dim> dims;
  for (const std::string& symbol : symbols_) {
    if (const std::optional<int64_t> size = sizes.Find(symbol))
      dims.push_back({*size, symbol.c_str()});
  }
  return dims;
}

}  // namespace smelt::cli
