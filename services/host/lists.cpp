#include "services/host/lists.hpp"

namespace troupe::services {
namespace {

using protocol::json_view;

std::string text_of(json_view definition, std::string_view key) {
  return definition[key].string().value_or("");
}

}  // namespace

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
