// What the JSON of several reports has in common.
#pragma once

#include <nlohmann/json.hpp>

#include "ir/rename.h"
#include "ir/save.h"

namespace onnxhone::api {

using Json = nlohmann::ordered_json;

inline Json or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class Item>
Json list_of(const std::vector<Item>& items, Json (*describe)(const Item&)) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json data_file_json(const std::optional<SavedModel>& saved);
Json renaming_json(const Renaming& renaming);

// The whole text of a report: the version of the format, the command, `fields` and the notes.
std::string document(std::string_view command, const Json& fields, const Strings& notes);

}  // namespace onnxhone::api
