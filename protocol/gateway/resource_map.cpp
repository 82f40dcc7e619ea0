#include "protocol/gateway/resource_map.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "protocol/gateway/apps.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view qualifier = "troupe://";
constexpr std::string_view app_qualifier = "ui://troupe/";

std::string_view uri_key(list_kind kind) {
  return kind == list_kind::resources ? "uri" : "uriTemplate";
}

/// With its colon; empty if there is none.
std::string_view scheme_of(std::string_view uri) {
  return uri.substr(0, uri.find(':') + 1);
}

/// Calls `visit` with the server, the URI and the definition of each item of that kind.
template <class Visit>
void for_each_listed(const server_lists& lists, list_kind kind, const Visit& visit) {
  for (const auto& [server, kinds] : lists)
    if (const auto& definitions = kinds.at(static_cast<std::size_t>(kind)))
      for (const auto& definition : *definitions)
        if (const auto uri = json_view{definition}[uri_key(kind)].string())
          visit(server, *uri, definition);
}

}  // namespace

resource_map::resource_map(const catalog& tools, const server_lists& lists) : lists_(lists) {
  for (const auto kind : {list_kind::resources, list_kind::resource_templates})
    for_each_listed(lists, kind, [&](std::string_view server, const std::string& uri, json_view) {
      listed_[uri].insert(server);
      schemes_[std::string{scheme_of(uri)}].insert(server);
      if (kind == list_kind::resources) return;
      auto& added =
          templates_.emplace_back(listed_template{server, {}, uri.substr(0, uri.find('{'))});
      if (auto pattern = uri_template::parse(uri)) added.pattern = std::move(*pattern);
    });
  for (std::size_t index = 0; index < tools.entries.size(); ++index)
    if (const auto& uri = tools.tool_of(tools.entries[index]).app_uri; !uri.empty())
      apps_.emplace(uri, index);
}

std::string resource_map::qualified(std::string_view server, std::string_view uri) {
  const bool is_app = uri.starts_with(app_scheme);
  return std::string{is_app ? app_qualifier : qualifier} + percent_encode(server) + '/' +
         std::string{uri.substr(is_app ? app_scheme.size() : 0)};
}

bool resource_map::looks_qualified(std::string_view uri) {
  return uri.starts_with(qualifier) || uri.starts_with(app_qualifier);
}

auto resource_map::servers_with_app(const client_view& view, std::string_view uri) const
    -> server_set {
  server_set servers;
  for (auto [at, end] = apps_.equal_range(uri); at != end; ++at)
    if (const auto& item = view.tools->entries.at(at->second); view.may_call(item))
      servers.insert(view.tools->source_of(item).server);
  return servers;
}

std::string resource_map::list(const client_view& view, list_kind kind) const {
  const auto is_ambiguous = [&](const std::string& uri) {
    auto servers = servers_with_app(view, uri);
    for (const auto server : listed_.at(uri))
      if (servers.size() < 2 && view.may_use(server)) servers.insert(server);
    return servers.size() > 1 || looks_qualified(uri);
  };
  std::string items = "[]";
  for_each_listed(
      lists_, kind, [&](std::string_view server, const std::string& uri, json_view definition) {
        if (!view.may_use(server)) return;
        if (view.only_server.empty() && is_ambiguous(uri))
          append_element(items, with_member(definition, uri_key(kind), qualified(server, uri)));
        else
          append_element(items, definition.text());
      });
  return items;
}

auto resource_map::likeliest_servers(const client_view& view, std::string_view uri) const
    -> server_set {
  // A tool names its app, so that server is meant even if another lists the same URI.
  auto best = servers_with_app(view, uri);
  std::erase_if(best, [&](std::string_view server) { return !view.may_use(server); });
  const auto take = [&](std::string_view server) {
    if (view.may_use(server)) best.insert(server);
  };
  if (const auto found = listed_.find(uri); best.empty() && found != listed_.end())
    std::ranges::for_each(found->second, take);

  // Matching costs the length of the URI for each template.
  constexpr std::size_t longest_matched = 8'192;
  if (best.empty() && uri.size() <= longest_matched)
    for (const auto& each : templates_)
      if (each.pattern && each.pattern->match(uri)) take(each.server);
  if (best.empty() && uri.size() <= longest_matched)
    for (const auto& each : templates_)
      if (!each.pattern && uri.starts_with(each.prefix)) take(each.server);

  // Tools link to resources that are in no list, so even a shared scheme counts for something.
  const auto scheme = scheme_of(uri);
  if (!best.empty() || scheme.empty()) return best;
  if (const auto found = schemes_.find(scheme); found != schemes_.end())
    std::ranges::for_each(found->second, take);
  for (auto at = apps_.lower_bound(scheme); at != apps_.end() && at->first.starts_with(scheme);
       ++at)
    if (const auto& item = view.tools->entries.at(at->second); view.may_call(item))
      take(view.tools->source_of(item).server);
  return best;
}

std::vector<server_item> resource_map::owners(const client_view& view, std::string_view uri) const {
  std::string named{view.only_server};
  std::string own_uri{uri};
  const bool is_app = uri.starts_with(app_qualifier);
  const auto start = (is_app ? app_qualifier : qualifier).size();
  if (const auto end = uri.find('/', start);
      named.empty() && looks_qualified(uri) && end != std::string_view::npos) {
    named = percent_decode(uri.substr(start, end - start));
    own_uri = std::string{is_app ? app_scheme : ""}.append(uri.substr(end + 1));
  }
  server_set best;
  if (named.empty())
    best = likeliest_servers(view, uri);
  else if (view.may_use(named))
    best.insert(named);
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
