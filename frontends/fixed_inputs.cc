#include "frontends/fixed_inputs.h"

#include <vector>

#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {

absl::Status FixedInputs::Bind(const std::string& source, absl::Span<const Port> inputs) {
  std::map<absl::string_view, const Port*> declared;
  for (const Port& port : inputs) declared.emplace(port.name, &port);
  Signature signature = {.source = source};
  std::vector<TensorView> views;
  for (const auto& [name, value] : values) {
    const auto found = declared.find(name);
    if (found == declared.end()) {
      std::vector<absl::string_view> known;
      for (const Port& port : inputs) known.emplace_back(port.name);
      return WithSource(signature, UserError("there is no input ", Quoted(name), " to fix",
                                             Suggestion(name, known)));
    }
    const Port port = {name, found->second->type};
    // Alone first, so that a wrong type is blamed on its own file.
    SMELT_RETURN_IF_ERROR(SymbolValues().Bind({value.source, {port}}, {value.tensor}));
    signature.inputs.push_back(port);
    views.push_back(value.tensor);
  }
  return sizes.Bind(signature, views);
}

}  // namespace smelt
