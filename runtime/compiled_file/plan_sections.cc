// The order of the members here, and the numbers of their enums, are part of the file format.
// It is not JSON because nlohmann's values allocate as they are destroyed, which would end a
// process that has run out of memory.

#include "runtime/compiled_file/plan_sections.h"

#include <algorithm>
#include <concepts>
#include <cstring>
#include <map>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "ir/types/dim_algebra.h"
#include "ir/types/status.h"
#include "runtime/code/cpu_features.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;

constexpr int kAbsent = -1;

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// One list of members serves both directions.
void Members(Is<Port> auto& port, auto&& visit) {
  visit(port.name, port.type.dtype, port.type.shape, port.layout, port.alias);
}
void Members(Is<Guard> auto& guard, auto&& visit) {
  visit(guard.kind, guard.left, guard.right, guard.message);
}
void Members(Is<Buffer> auto& buffer, auto&& visit) {
  visit(buffer.kind, buffer.index, buffer.bytes);
}
void Members(Is<Phase> auto& phase, auto&& visit) {
  visit(phase.entry, phase.buffers, phase.sizes, phase.units, phase.cycles, phase.scratch_bytes);
}
void Members(Is<Variant> auto& variant, auto&& visit) {
  visit(variant.condition, variant.phases, variant.schedule);
}
void Members(Is<Call> auto& call, auto&& visit) {
  visit(call.nodes, call.dependencies, call.variants, call.failures, call.bytes_moved);
}
void Members(Is<Plan> auto& plan, auto&& visit) {
  visit(plan.signature.inputs, plan.signature.outputs, plan.signature.guards, plan.cpu_features,
        plan.constants, plan.buffers, plan.calls);
}

// They follow the plan in kGpuVersion, and from kAlignedVersion on.
void GpuMembers(Is<Plan> auto& plan, auto&& visit) {
  visit(plan.device);
  for (auto& call : plan.calls) {
    for (auto& variant : call.variants) {
      for (auto& phase : variant.phases) visit(phase.block_threads);
    }
  }
}

// They follow those, from kViewVersion on.
void ViewMembers(Is<Plan> auto& plan, auto&& visit) {
  for (auto& call : plan.calls) {
    for (auto& variant : call.variants) visit(variant.views);
  }
}

constexpr Device Last(Device /*tag*/) { return Device::kCuda; }
constexpr DType Last(DType /*tag*/) { return kDTypes.back().dtype; }
constexpr Layout Last(Layout /*tag*/) { return Layout::kStrided; }
constexpr Guard::Kind Last(Guard::Kind /*tag*/) { return Guard::Kind::kAtMost; }
constexpr Buffer::Kind Last(Buffer::Kind /*tag*/) { return Buffer::Kind::kTemporary; }
constexpr Atom::Kind Last(Atom::Kind /*tag*/) { return Atom::Kind::kRealPower; }

// A Dim is a list of terms, each a coefficient and a list of atoms. An atom is numbered, and
// spelled out only the first time. Unlike text, that loads with no simplifying, so it is quick and
// means the same to every version.
class Encoder {
 public:
  explicit Encoder(SectionWriter& file) : file_(file) {}

  std::string Run(absl::Span<const Plan* const> plans) && {
    Encode(plans.front()->device);
    Encode(plans.size());
    for (const Plan* plan : plans) {
      Encode(*plan);
      GpuMembers(*plan, [&](const auto& member) { Encode(member); });
      ViewMembers(*plan, [&](const auto& member) { Encode(member); });
      Encode(plan->code.size());
    }
    return std::move(bytes_);
  }

 private:
  template <typename T>
  void Encode(const T& value) {
    if constexpr (std::is_class_v<T>) {
      Members(value, [&](const auto&... members) { (Encode(members), ...); });
    } else {
      const auto number = static_cast<int64_t>(value);
      bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
    }
  }

  template <typename T>
  void Encode(const std::vector<T>& items) {
    Encode(items.size());
    for (const T& item : items) Encode(item);
  }

  void Encode(const std::string& text) {
    Encode(text.size());
    bytes_ += text;
  }

  void Encode(const std::optional<int>& position) { Encode(position.value_or(kAbsent)); }

  void Encode(const Tensor& tensor) {
    Encode(tensor.dtype);
    Encode(std::vector(tensor.shape.begin(), tensor.shape.end()));
    Encode(file_.AddTensor(tensor));
  }

  void Encode(const Dim& dim) {
    if (!dim.valid()) return Encode(kAbsent);
    const std::vector<DimAlgebra::Term> terms = DimAlgebra::AllTerms(dim);
    Encode(terms.size());
    for (const auto& [coefficient, factors] : terms) {
      Encode(coefficient);
      Encode(factors.size());
      for (const auto& atom : factors) Encode(*atom);
    }
  }

  void Encode(const Atom& atom) {
    if (const auto known = numbers_.find(atom.text); known != numbers_.end())
      return Encode(known->second);
    Encode(kAbsent);
    Encode(atom.kind);
    if (atom.kind == Atom::Kind::kSymbol) {
      Encode(atom.text);
    } else {
      Encode(atom.left);
      Encode(atom.right);
    }
    numbers_.emplace(atom.text, numbers_.size());
  }

  SectionWriter& file_;
  std::string bytes_;
  std::map<std::string, size_t> numbers_;
};

// It throws std::out_of_range at anything that is not as expected.
class Decoder {
 public:
  explicit Decoder(const Sections& file) : file_(file), rest_(file[kPlanSection]) {}

  absl::StatusOr<Plan> Run() && {
    const bool has_several = file_.version() >= kAlignedVersion;
    if (has_several) Next<Device>();
    absl::string_view code = file_[kCodeSection];
    std::optional<Plan> nearest;
    for (int64_t left = has_several ? Next() : 1; left > 0; --left) {
      auto plan = Next<Plan>();
      if (has_several || file_.version() == kGpuVersion)
        GpuMembers(plan, [&](auto& member) { Decode(member); });
      if (file_.version() >= kViewVersion) ViewMembers(plan, [&](auto& member) { Decode(member); });
      SMELT_RETURN_IF_ERROR(tensors_status_);
      const size_t code_size = has_several ? Next() : code.size();
      Expect(code_size <= code.size());
      const auto* own = reinterpret_cast<const std::byte*>(code.data());
      plan.code.assign(own, own + code_size);
      code.remove_prefix(code_size);
      if (std::ranges::all_of(plan.cpu_features, HostHasFeature)) return plan;
      if (!nearest || std::ranges::any_of(plan.cpu_features, HostHasFeature))
        nearest = std::move(plan);
    }
    if (nearest) return *std::move(nearest);
    return DamagedFile("it has no plan");
  }

 private:
  static void Expect(bool holds) {
    if (!holds) throw std::out_of_range("a malformed plan");
  }

  absl::string_view Take(size_t size) {
    Expect(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename T = int64_t>
  T Next() {
    T value = {};
    Decode(value);
    return value;
  }

  template <typename T>
  void Decode(T& value) {
    if constexpr (std::is_class_v<T>) {
      Members(value, [&](auto&... members) { (Decode(members), ...); });
    } else {
      uint64_t number = 0;
      std::memcpy(&number, Take(sizeof(number)).data(), sizeof(number));
      if constexpr (std::is_enum_v<T>) Expect(number <= static_cast<uint64_t>(Last(value)));
      value = static_cast<T>(number);
    }
  }

  template <typename T>
  void Decode(std::vector<T>& items) {
    for (int64_t left = Next(); left > 0; --left) Decode(items.emplace_back());
  }

  void Decode(std::string& text) { text = std::string(Take(Next())); }

  void Decode(std::optional<int>& position) {
    if (const int given = Next<int>(); given != kAbsent) position = given;
  }

  void Decode(Tensor& tensor) {
    const auto dtype = Next<DType>();
    const auto shape = Next<std::vector<int64_t>>();
    absl::StatusOr<Tensor> read =
        file_.ReadTensor(Next(), dtype, Extents(shape.begin(), shape.end()));
    tensors_status_.Update(read.status());
    if (read.ok()) tensor = *std::move(read);
  }

  void Decode(Dim& dim) {
    const int64_t count = Next();
    std::vector<DimAlgebra::Term> terms;
    while (std::ssize(terms) < count) {
      const int64_t coefficient = Next();
      DimAlgebra::Factors factors;
      for (int64_t left = Next(); left > 0; --left) factors.push_back(NextAtom());
      std::ranges::sort(factors, DimAlgebra::AtomBefore);
      terms.push_back({coefficient, std::move(factors)});
    }
    dim = count == kAbsent ? DimAlgebra::Invalid(DimAlgebra::Fault::kOverflow)
                           : DimAlgebra::Sum(std::move(terms));
  }

  DimAlgebra::Factors::value_type NextAtom() {
    if (const int64_t number = Next(); number != kAbsent) return atoms_.at(number);
    const auto kind = Next<Atom::Kind>();
    Expect(++depth_ <= DimAlgebra::kMaxDepth + 1);
    Dim dim = kind == Atom::Kind::kSymbol ? Dim::Symbol(Next<std::string>()) : Next<Dim>();
    if (kind != Atom::Kind::kSymbol) dim = DimAlgebra::Opaque(kind, dim, Next<Dim>());
    --depth_;
    Expect(dim.valid());
    return atoms_.emplace_back(DimAlgebra::Terms(dim).front().factors.front());
  }

  const Sections& file_;
  absl::string_view rest_;
  DimAlgebra::Factors atoms_;
  int depth_ = 0;
  absl::Status tensors_status_;
};

}  // namespace

void WritePlans(absl::Span<const Plan* const> plans, SectionWriter& file) {
  file.Set(kPlanSection, Encoder(file).Run(plans));
  std::string code;
  for (const Plan* plan : plans)
    code.append(reinterpret_cast<const char*>(plan->code.data()), plan->code.size());
  file.Set(kCodeSection, std::move(code));
}

Device DeviceOf(const Sections& file) {
  const absl::string_view plans = file[kPlanSection];
  const bool is_gpu = file.version() >= kAlignedVersion
                          ? !plans.empty() && plans.front() == static_cast<char>(Device::kCuda)
                          : file.version() == kGpuVersion;
  return is_gpu ? Device::kCuda : Device::kCpu;
}

absl::StatusOr<Plan> ReadPlan(const Sections& file) {
  try {
    return Decoder(file).Run();
  } catch (const std::out_of_range&) {
    return DamagedFile("its plan is malformed");
  }
}

}  // namespace smelt
