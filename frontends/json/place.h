#ifndef SMELT_FRONTENDS_JSON_PLACE_H_
#define SMELT_FRONTENDS_JSON_PLACE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontends/json/json.h"
#include "ir/types/status.h"
#include "ir/types/tensor.h"

namespace smelt {

// A part of a JSON file, such as a node or one of its keys. It reads values that stand there, and
// its errors say where that is: `model.json:14: node "total" (add): "axes": expected ...`.
class Place {
 public:
  // `source` must outlive the place.
  explicit Place(absl::string_view source, std::string subject = "")
      : source_(source), subject_(std::move(subject)) {}

  Place Inside(absl::string_view part) const;
  Place AtKey(absl::string_view key) const;

  template <typename... Parts>
  absl::Status Error(const Json& at, const Parts&... parts) const {
    return Locate(at, UserError(parts...));
  }
  absl::Status Locate(const Json& at, const absl::Status& status) const;
  absl::Status Expected(absl::string_view expected, const Json& found) const;
  absl::Status Missing(const Json& object, absl::string_view key) const;

  // Refuses anything but an object with no other keys than these.
  absl::Status CheckObject(const Json& json, absl::Span<const absl::string_view> known) const;
  absl::StatusOr<const Json*> Require(const Json& object, absl::string_view key) const;

  // The position of the string among `words`. `what` names them in an error: "layout".
  absl::StatusOr<size_t> ReadWord(const Json& json, absl::string_view what,
                                  absl::Span<const absl::string_view> words) const;

  // The items under `key`, or none if it is left out.
  absl::StatusOr<absl::Span<const Json>> ReadList(const Json& object, absl::string_view key) const;
  absl::StatusOr<std::string> ReadString(const Json& json) const;
  // Also takes 0 and 1.
  absl::StatusOr<bool> ReadBool(const Json& json) const;
  absl::StatusOr<int64_t> ReadInteger(const Json& json) const;
  // A number, a bool, "nan", "inf", "-inf" or {"re", "im"}. A whole number that 64 bits hold comes
  // back as an integer, however it is written.
  absl::StatusOr<Scalar> ReadScalar(const Json& json) const;
  // The same, refused unless it is an element of `dtype`.
  absl::StatusOr<Scalar> ReadElement(const Json& json, DType dtype) const;
  absl::StatusOr<DType> ReadDType(const Json& json) const;
  absl::StatusOr<Dim> ReadDim(const Json& json) const;
  absl::StatusOr<Shape> ReadShape(const Json& json) const;

 private:
  absl::string_view source_;
  std::string subject_;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_PLACE_H_
