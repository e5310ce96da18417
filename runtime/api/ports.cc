#include "runtime/api/ports.h"

#include <algorithm>
#include <cstring>

#include "runtime/api/boundary.h"
#include "runtime/api/tensors.h"

namespace smelt::api {

smelt_port PortStore::Describe(const Port& port) {
  std::vector<smelt_dim>& dims = dims_.emplace_back();
  for (const Dim& dim : port.type.shape)
    dims.push_back({dim.constant().value_or(-1),
                    dim.is_constant() ? nullptr : texts_.emplace_back(dim.ToString()).c_str()});
  return {.name = texts_.emplace_back(port.name).c_str(),
          .dtype = ToC(port.type.dtype),
          .rank = port.type.rank(),
          .dims = dims.data(),
          .layout = static_cast<smelt_layout>(port.layout)};
}

absl::Status WritePort(const smelt_port& known, smelt_port* port) {
  SMELT_RETURN_IF_ERROR(Require(port, "port"));
  const size_t size = port->struct_size;
  SMELT_RETURN_IF_ERROR(CheckStructSize(port, sizeof(smelt_port), size, "smelt_port"));
  std::memset(port, 0, size);
  std::memcpy(port, &known, std::min(size, sizeof(smelt_port)));
  port->struct_size = size;
  return absl::OkStatus();
}

}  // namespace smelt::api
