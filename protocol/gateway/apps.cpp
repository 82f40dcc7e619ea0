#include "protocol/gateway/apps.hpp"

#include <algorithm>

#include "protocol/gateway/translate.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {

std::string with_app_uri(json_view definition, std::string_view uri) {
  std::string text{definition.text()};
  const auto replace = [&](json_view named) {
    if (named.is_string()) text = with_value(json_view{text}, named, json_string(uri));
  };
  replace(json_view{text}["_meta"]["ui"]["resourceUri"]);
  replace(json_view{text}["_meta"]["ui/resourceUri"]);
  return text;
}

json_text with_content_uri(const json_text& result, std::string_view own_uri, json_view asked) {
  for (const auto& content : json_view{result}["contents"].elements())
    if (const auto uri = content.value["uri"]; uri.is(own_uri))
      return unchecked_json(with_value(result, uri, asked.text()));
  return result;
}

std::vector<const catalog::entry*> tools_meant_by_view(const client_view& view,
                                                       std::string_view name,
                                                       const std::set<std::string>& opened) {
  std::vector<const catalog::entry*> all;
  std::vector<const catalog::entry*> in_opened;
  for (const auto& source : view.tools->sources) {
    const auto* item = view.tools->find(source.server, name);
    if (item == nullptr || !view.may_call(*item) ||
        std::ranges::all_of(source.offer->tools, &std::string::empty, &offered_tool::app_uri))
      continue;
    all.push_back(item);
    if (opened.contains(source.server)) in_opened.push_back(item);
  }
  return in_opened.empty() ? all : in_opened;
}

}  // namespace troupe::protocol
