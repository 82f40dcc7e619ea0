// Which server a request is for, and the requests that the gateway answers itself.

#include <algorithm>

#include "protocol/gateway/resource_map.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/tools/names.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {
namespace {

using protocol::json_view;

protocol::rpc_error bad_params(std::string message) {
  return {protocol::rpc_code::invalid_params, std::move(message)};
}

protocol::rpc_error unknown_name(std::string_view noun, std::string_view name) {
  constexpr std::size_t longest_shown = 128;
  return bad_params("unknown " + std::string{noun} + ' ' +
                    protocol::json_string(name.substr(0, longest_shown)));
}

/// The server that a merged name seems to be of, and the rest of the name.
protocol::server_item likely_owner(const server_routes& routes, const std::string& name) {
  const auto in_catalog = protocol::catalog_name_of(name);
  protocol::server_item best{{}, name};
  std::size_t longest = 0;
  for (const auto& [server, refusal] : routes) {
    const auto fit = protocol::name_affinity(in_catalog, server);
    if (fit > longest) best = {server, in_catalog.substr(fit)};
    longest = std::max(longest, fit);
  }
  return best;
}

}  // namespace

server_directory::task client_session::resuming(protocol::call_id call,
                                                std::function<void(const call_started&)> then) {
  return later([this, call, then = std::move(then)] {
    // A copy, since answering erases the original.
    if (const auto found = calls_.find(call); found != calls_.end())
      then(call_started{found->second.request});
  });
}

void client_session::route(const call_started& request) {
  const auto method = request.method;
  if (method == "tools/call") return route_tool_call(request, false);
  const bool lists = method.ends_with("/list");
  // Every list is one page, so no cursor was ever given out.
  if (const auto cursor = json_view{request.params}["cursor"];
      lists && !cursor.empty() && !cursor.is_null())
    return refuse(request.call, bad_params("unknown cursor"));
  auto& directory = manager_.directory();
  if (method == "tools/list")
    return directory.when_started(
        client_.server, resuming(request.call, [this](const auto& same) { list_tools(same); }));
  if (!lists && !client_.server.empty()) return route_listed(request);
  directory.when_listed(client_.server,
                        resuming(request.call, [this](const auto& same) { route_listed(same); }));
}

/// A server that is served alone says why it has no tools.
void client_session::list_tools(const call_started& request) {
  const auto offer = view();
  const bool has_tools = std::ranges::any_of(offer.tools->sources, [&](const auto& source) {
    return source.server == client_.server && !source.offer->tools.empty();
  });
  if (!client_.server.empty() && !has_tools && offer.reaches(client_.server))
    if (const auto failure = manager_.directory().failure_of(client_.server))
      return refuse(request.call,
                    protocol::rpc_error_for(*failure, request.method, request.client.modern(),
                                            client_.who->remote));
  last_view_ = offer.scope;
  answer(request.call, offer.tools_list());
}

void client_session::route_listed(const call_started& request) {
  const auto method = request.method;
  const json_view params{request.params};
  if (method == "prompts/get") return route_prompt(request, params["name"]);
  if (method == "resources/read") return route_resource(request, params["uri"]);
  if (method == "completion/complete") {
    const auto ref = params["ref"];
    if (!ref["type"].is("ref/resource") && !ref["type"].is("ref/prompt"))
      return refuse(request.call,
                    bad_params("the type of \"ref\" must be ref/prompt or ref/resource"));
    return ref["type"].is("ref/resource") ? route_resource(request, ref["uri"])
                                          : route_prompt(request, ref["name"]);
  }
  const auto offer = view();
  const auto& lists = manager_.directory().lists();
  if (method == "prompts/list") return answer(request.call, offer.prompts_list(lists));
  const auto kind =
      method == "resources/list" ? list_kind::resources : list_kind::resource_templates;
  answer(request.call, protocol::resource_map{offer, lists}.list(kind));
}

void client_session::route_tool_call(const call_started& request, bool started) {
  const auto offer = view();
  json_view subject{request.params};
  auto name = subject["name"].string();
  const bool own_tool = client_.server.empty() &&
                        (name == protocol::search_tool_name || name == protocol::call_tool_name);
  if (own_tool && !started)
    return manager_.directory().when_started(
        {}, resuming(request.call, [this](const auto& same) { route_tool_call(same, true); }));
  if (own_tool && offer.has_deferred_tools()) {
    subject = subject["arguments"];
    if (name == protocol::search_tool_name)
      return answer(request.call, offer.tool_search(subject["query"].string().value_or("")));
    name = subject["name"].string();
  }
  if (!name) return refuse(request.call, bad_params("the request names no tool"));
  auto given = subject["arguments"];
  if (given.is_null()) given = {};
  if (!given.empty() && !given.is_object())
    return refuse(request.call, bad_params("\"arguments\" must be an object"));

  auto arguments = protocol::slice(request.params, given);
  const auto* item = offer.find_tool(*name);
  if (item == nullptr) return route_unlisted_tool(request, *name, std::move(arguments), started);
  const protocol::server_item target{offer.tools->source_of(*item).server,
                                     offer.tools->tool_of(*item).own_name};
  forward(request, target.server, {"tools/call", target.name, std::move(arguments)}, target);
}

/// Its server may have yet to start. The scope connects it, and then knows the tool or says why
/// not.
void client_session::route_unlisted_tool(const call_started& request, const std::string& name,
                                         json_text arguments, bool started) {
  protocol::server_item target{client_.server, name};
  if (target.server.empty()) {
    const auto& routes = manager_.directory().routes();
    if (!routes && !started)
      return manager_.directory().after_startup_window(
          resuming(request.call, [this](const auto& same) { route_tool_call(same, true); }));
    if (routes) target = likely_owner(*routes, name);
  }
  if (target.server.empty())
    return reject_and_audit(request, target, errc::unknown_tool, unknown_name("tool", name));
  if (!protocol::allows(client_.who->allow, target.server, target.name))
    return reject_and_audit(request, target, errc::denied, unknown_name("tool", name));
  // The catalog may spell a name differently, but only the exact one has passed a token's patterns.
  if (client_.server.empty() && !client_.who->allow)
    return forward(request, {},
                   {"tools/call", protocol::catalog_name_of(name), std::move(arguments)}, target);
  forward(request, target.server, {"tools/call", target.name, std::move(arguments)}, target);
}

void client_session::route_prompt(const call_started& request, json_view name) {
  const auto wanted = name.string();
  if (!wanted) return refuse(request.call, bad_params("the request names no prompt"));
  const auto target = view().find_prompt(manager_.directory().lists(), *wanted);
  if (!target)
    return reject_and_audit(request, {client_.server, *wanted}, errc::usage,
                            unknown_name("prompt", *wanted));
  auto params = request.method == "prompts/get"
                    ? protocol::forwarded_params(request.params, "name", target->name)
                    : protocol::forwarded_completion(request.params, "name", target->name);
  forward(request, target->server, {std::string{request.method}, {}, std::move(params)}, *target);
}

void client_session::route_resource(const call_started& request, json_view uri) {
  const auto wanted = uri.string();
  if (!wanted) return refuse(request.call, bad_params("\"uri\" must be a string"));
  const auto offer = view();
  const auto owners = protocol::resource_map{offer, manager_.directory().lists()}.owners(*wanted);
  if (owners.size() != 1)
    return reject_and_audit(request, {client_.server}, errc::usage,
                            protocol::resource_map::unroutable(*wanted, owners));
  const auto& [server, own_uri] = owners.front();
  auto params = request.method == "resources/read"
                    ? protocol::forwarded_params(request.params, "uri", own_uri)
                    : protocol::forwarded_completion(request.params, "uri", own_uri);
  // A URI is an argument, so it stays out of the audit.
  forward(request, server, {std::string{request.method}, {}, std::move(params)}, {server});
}

}  // namespace troupe::serving
