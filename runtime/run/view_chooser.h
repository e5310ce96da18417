#ifndef SMELT_RUNTIME_RUN_VIEW_CHOOSER_H_
#define SMELT_RUNTIME_RUN_VIEW_CHOOSER_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "runtime/plan.h"
#include "runtime/run/arguments.h"

namespace smelt {

// Decides which inputs need no copy although they do not lie as declared: those for whose strides
// every call that reads them has a variant. Only the constructor allocates.
class ViewChooser {
 public:
  // The plan must outlive this. It adds the symbols that it will set.
  ViewChooser(const Plan& plan, SymbolValues& symbols);

  // After Arguments::SetGeometry. It tells the arguments, and sets the inputs' stride symbols.
  absl::Span<const int> Choose(Arguments& arguments, SymbolValues& symbols);

 private:
  // An input that some variant takes as a view.
  struct Candidate {
    int input;
    std::vector<const Call*> readers;
    std::vector<std::string> stride_symbols;

    void SetStrides(const Extents& strides, SymbolValues& symbols) const;
  };

  bool IsLeftOut(const Candidate& candidate, const SymbolValues& symbols) const;

  std::vector<Candidate> candidates_;
  std::vector<int> views_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_VIEW_CHOOSER_H_
