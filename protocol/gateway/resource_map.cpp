#include "protocol/gateway/resource_map.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/gateway/apps.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/serving/uri_template.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view qualifier = "troupe://";
constexpr std::string_view app_qualifier = "ui://troupe/";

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
  for (const auto& item : view.tools->entries)
    if (const auto& uri = view.tools->tool_of(item).app_uri; !uri.empty() && view.may_call(item))
      items_.push_back({view.tools->source_of(item).server, list_kind::tools, uri});
}

std::string resource_map::qualified(std::string_view server, std::string_view uri) {
  const bool is_app = uri.starts_with(app_scheme);
  return std::string{is_app ? app_qualifier : qualifier} + percent_encode(server) + '/' +
         std::string{uri.substr(is_app ? app_scheme.size() : 0)};
}

bool resource_map::looks_qualified(std::string_view uri) {
  return uri.starts_with(qualifier) || uri.starts_with(app_qualifier);
}

std::string resource_map::list(list_kind kind) const {
  // Empty for a URI that several servers have.
  std::map<std::string_view, std::string_view> owner;
  for (const auto& each : items_)
    if (auto& known = owner.try_emplace(each.uri, each.server).first->second; known != each.server)
      known = {};
  std::string listed = "[]";
  for (const auto& each : items_) {
    if (each.kind != kind) continue;
    if (view_.only_server.empty() && (owner[each.uri].empty() || looks_qualified(each.uri)))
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
  std::string own_uri{uri};
  const bool is_app = uri.starts_with(app_qualifier);
  const auto start = (is_app ? app_qualifier : qualifier).size();
  if (const auto end = uri.find('/', start);
      named.empty() && looks_qualified(uri) && end != std::string_view::npos) {
    named = percent_decode(uri.substr(start, end - start));
    own_uri = std::string{is_app ? app_scheme : ""}.append(uri.substr(end + 1));
  }
  std::set<std::string_view> best;
  if (!named.empty()) {
    if (view_.may_use(named)) best.insert(named);
  } else {
    int highest = 1;
    for (const auto& each : items_) {
      // A tool names its app, so that server is meant even if another lists the same URI.
      const int score = each.kind == list_kind::tools && each.uri == uri
                            ? 5
                            : likeness(uri, each.uri, each.kind == list_kind::resource_templates);
      if (score >= highest && !view_.may_use(each.server)) continue;
      if (score > highest) best.clear();
      highest = std::max(highest, score);
      if (score == highest) best.insert(each.server);
    }
  }
  std::vector<server_item> found;
  found.reserve(best.size());
  for (const auto server : best) found.push_back({std::string{server}, own_uri});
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
