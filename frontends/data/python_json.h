#ifndef SMELT_FRONTENDS_DATA_PYTHON_JSON_H_
#define SMELT_FRONTENDS_DATA_PYTHON_JSON_H_

#include "frontends/json/json.h"

namespace smelt {

// As ParseJson, but it also takes the NaN, Infinity and -Infinity that Python writes. They become
// the strings "nan", "inf" and "-inf".
absl::StatusOr<Json> ParsePythonJson(absl::string_view text, absl::string_view source,
                                     const Limits& limits);

// pandas writes a column as {"0": 1.5, "1": 2.5}, which this makes a list.
void ListPandasColumn(Json& json);

// pandas and JavaScript write a NaN as null.
void ReplaceNullElementsByNan(Json& json);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_PYTHON_JSON_H_
