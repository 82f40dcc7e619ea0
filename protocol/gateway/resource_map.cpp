#include "protocol/gateway/resource_map.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/gateway/translate.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/serving/uri_template.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view qualifier = "troupe://";

std::string qualified(std::string_view server, std::string_view uri) {
  return std::string{qualifier}.append(percent_encode(server)).append("/").append(uri);
}

std::string_view uri_key(list_kind kind) {
  return kind == list_kind::resources ? "uri" : "uriTemplate";
}

/// Scores how likely it is that a server which lists `listed` has `uri`. Tools link to resources
/// that are in no list, so even a shared scheme counts for something.
int likeness(std::string_view uri, const std::string& listed, bool is_template) {
  if (uri == listed) return 4;
  // Matching costs the length of the URI for each template.
  constexpr std::size_t longest_matched = 8'192;
  if (is_template && uri.size() <= longest_matched) {
    const auto pattern = uri_template::parse(listed);
    if (pattern ? pattern->match(uri).has_value()
                : uri.starts_with(listed.substr(0, listed.find('{'))))
      return pattern ? 3 : 2;
  }
  const auto scheme = uri.substr(0, uri.find(':') + 1);
  return !scheme.empty() && listed.starts_with(scheme) ? 1 : 0;
}

}  // namespace

resource_map::resource_map(const client_view& view, const server_lists& lists) : view_(view) {
  for (const auto& [server, kinds] : lists) {
    if (!view.may_use(server)) continue;
    for (const auto kind : {list_kind::resources, list_kind::resource_templates})
      if (const auto& definitions = kinds.at(static_cast<std::size_t>(kind)))
        for (const auto& definition : *definitions)
          if (auto uri = json_view{definition}[uri_key(kind)].string())
            items_.push_back({server, kind, std::move(*uri), definition});
  }
}

std::string resource_map::list(list_kind kind) const {
  std::map<std::string_view, int> uses;
  for (const auto& each : items_) ++uses[each.uri];
  std::string listed = "[]";
  for (const auto& each : items_) {
    if (each.kind != kind) continue;
    if (view_.only_server.empty() && (uses[each.uri] > 1 || each.uri.starts_with(qualifier)))
      append_element(listed,
                     with_member(each.definition, uri_key(kind), qualified(each.server, each.uri)));
    else
      append_element(listed, each.definition.text());
  }
  return object_writer{}
      .raw(kind == list_kind::resources ? "resources" : "resourceTemplates", listed)
      .str();
}

std::vector<server_item> resource_map::owners(std::string_view uri) const {
  std::string named{view_.only_server};
  if (const auto end = uri.find('/', qualifier.size());
      named.empty() && uri.starts_with(qualifier) && end != std::string_view::npos) {
    named = percent_decode(uri.substr(qualifier.size(), end - qualifier.size()));
    uri.remove_prefix(end + 1);
  }
  std::set<std::string_view> best;
  if (!named.empty()) {
    if (view_.may_use(named)) best.insert(named);
  } else {
    int highest = 1;
    for (const auto& each : items_) {
      const int score = likeness(uri, each.uri, each.kind == list_kind::resource_templates);
      if (score > highest) best.clear();
      highest = std::max(highest, score);
      if (score == highest) best.insert(each.server);
    }
  }
  std::vector<server_item> found;
  found.reserve(best.size());
  for (const auto server : best) found.push_back({std::string{server}, std::string{uri}});
  return found;
}

rpc_error resource_map::unroutable(std::string_view uri, const std::vector<server_item>& owners) {
  auto data = object_writer{}.string("uri", uri).str();
  if (owners.empty())
    return {rpc_code::resource_not_found, "unknown resource " + json_string(uri), std::move(data)};
  std::string choices;
  for (const auto& owner : owners)
    choices.append(choices.empty() ? "" : " or ").append(qualified(owner.server, owner.name));
  return {rpc_code::invalid_params, "several servers may have this resource; ask for " + choices,
          std::move(data)};
}

}  // namespace troupe::protocol
