#ifndef SMELT_FRONTENDS_ONNX_BROADCASTS_H_
#define SMELT_FRONTENDS_ONNX_BROADCASTS_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/shapes/equalities.h"

namespace smelt::onnx_import {

// In ONNX a size that is 1 in some run broadcasts. That costs speed and makes long expressions, so
// a model is imported twice: a *trial* finds out which sizes must be equal anyway.
class Broadcasts {
 public:
  // For the trial.
  Broadcasts() = default;
  // For the import after it.
  Broadcasts(const Broadcasts& trial, const Graph& of_trial);

  // The size that two broadcast to. In the trial it may be a new symbol.
  Dim Result(const Dim& a, const Dim& b);
  // Whether `size` may be 1 in a run in which `other` is not.
  bool MayBeOneAlone(const Dim& size, const Dim& other) const;

  const Equalities& equalities() const { return equalities_; }

 private:
  struct Pair {
    Dim a;
    Dim b;
    Dim result;
  };

  Dim ResultOfEither(const Dim& a, const Dim& b);

  bool is_trial_ = true;
  Equalities equalities_{std::vector<std::string>()};
  // Those of which either may be 1.
  std::vector<Pair> pairs_;
  std::vector<Pair> pairs_of_trial_;
  // For the result of each such pair, all the sizes that went into it. They go by their text.
  std::map<std::string, std::set<std::string>> sources_;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_BROADCASTS_H_
