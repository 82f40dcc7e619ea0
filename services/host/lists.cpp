#include "services/host/lists.hpp"

#include "protocol/json/writer.hpp"

namespace troupe::services {
namespace {

using protocol::json_view;

std::string text_of(json_view definition, std::string_view key) {
  return definition[key].string().value_or("");
}

}  // namespace

json_text read_params(std::string_view uri) {
  return protocol::object_writer{}.string("uri", uri).finish();
}

json_text prompt_params(std::string_view name, const string_map& arguments) {
  protocol::object_writer values;
  for (const auto& [key, value] : arguments) values.string(key, value);
  return protocol::object_writer{}.string("name", name).raw("arguments", values.str()).finish();
}

resource_list to_resources(const std::vector<actors::server_list>& lists) {
  resource_list all;
  for (const auto& [server, kind, items, failure] : lists) {
    if (!items) continue;
    const bool templates = kind == list_kind::resource_templates;
    for (const auto& item : *items) {
      resource found{server,
                     text_of(item, templates ? "uriTemplate" : "uri"),
                     text_of(item, "name"),
                     text_of(item, "description"),
                     text_of(item, "mimeType"),
                     item};
      if (!found.uri.empty())
        (templates ? all.templates : all.resources).push_back(std::move(found));
    }
  }
  return all;
}

std::vector<prompt> to_prompts(const std::vector<actors::server_list>& lists) {
  std::vector<prompt> all;
  for (const auto& [server, kind, items, failure] : lists) {
    if (!items) continue;
    for (const auto& item : *items) {
      prompt found{server, text_of(item, "name"), text_of(item, "description"), {}, item};
      for (const auto& [key, argument] : json_view{item}["arguments"].elements())
        found.arguments.push_back({text_of(argument, "name"), text_of(argument, "description"),
                                   argument["required"].is_true()});
      if (!found.name.empty()) all.push_back(std::move(found));
    }
  }
  return all;
}

}  // namespace troupe::services
