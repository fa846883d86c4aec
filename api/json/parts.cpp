#include "api/json/parts.h"

#include "api/json.h"

namespace onnxhone::api {

Json data_file_json(const std::optional<SavedModel>& saved) {
  return saved ? or_null(saved->data_path) : Json();
}

// The first holder of an old name has the key, and the others are listed apart.
Json renaming_json(const Renaming& renaming) {
  Json shadowed = Json::array();
  const auto map_of = [&](std::string_view kind, const std::vector<Renaming::Entry>& entries) {
    std::map<std::string, std::string> names;
    for (const auto& [old_name, new_name] : entries) {
      if (!old_name.empty() && !names.emplace(old_name, new_name).second)
        shadowed.push_back({{"kind", kind}, {"old", old_name}, {"new", new_name}});
    }
    return names;
  };
  Json json{{"values", map_of("value", renaming.values)}, {"nodes", map_of("node", renaming.nodes)}};
  json["shadowed"] = std::move(shadowed);
  json["unnamed_nodes"] = Json::array();
  for (size_t position = 0; position < renaming.nodes.size(); ++position) {
    const auto& [old_name, new_name] = renaming.nodes[position];
    if (old_name.empty()) json["unnamed_nodes"].push_back({{"position", position}, {"new", new_name}});
  }
  return json;
}

std::string document(std::string_view command, const Json& fields, const Strings& notes) {
  Json json{{"format_version", json_format_version}, {"command", command}};
  json.update(fields);
  json["notes"] = notes;
  // In ASCII, names reach a script unchanged and cannot steer a terminal.
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace onnxhone::api
