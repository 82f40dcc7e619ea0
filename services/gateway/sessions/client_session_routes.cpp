// Which server a request is for, and the requests that the gateway answers itself.

#include <algorithm>

#include "protocol/gateway/apps.hpp"
#include "protocol/gateway/resource_map.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/models/names.hpp"
#include "protocol/serving/listings.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"
#include "protocol/wire/call_meta.hpp"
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

/// Guesses from its prefix which server a `server__tool` name belongs to, and splits it there.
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

void client_session::handle(protocol::call_started& event) {
  sees_hidden_ = sees_hidden_ || event.call->modern();
  // `close` has already answered a request that came just before it.
  if (!closed_) route(std::static_pointer_cast<gateway_call>(std::move(event.call)));
}

void client_session::route(const gateway_call_ptr& call) {
  const auto method = call->method;
  if (method == "tools/call") return route_tool_call(call, false);
  auto& directory = manager_.directory();
  if (!call->own_method.empty())
    return directory.when_started(
        client_.server, resuming(call, [this](const auto& same) { route_own_method(same); }));
  const bool lists = method.ends_with("/list");
  // Every list is one page, so no cursor was ever given out.
  if (const auto cursor = json_view{call->params}["cursor"];
      lists && !cursor.empty() && !cursor.is_null())
    return session_.fail(*call, bad_params("unknown cursor"));
  if (method == "tools/list") {
    auto list = resuming(call, [this](const auto& same) { list_tools(same); });
    return hears_of_changes() ? directory.when_started(client_.server, std::move(list))
                              : directory.when_settled(client_.server, std::move(list));
  }
  if (!lists && !client_.server.empty()) return route_listed(call);
  directory.when_listed(client_.server,
                        resuming(call, [this](const auto& same) { route_listed(same); }));
}

/// If the client's only server has no tools because it failed, the client gets that error.
void client_session::list_tools(const gateway_call_ptr& call) {
  const auto offer = view();
  const auto without_login = servers_awaiting_login();
  const bool has_tools = offer.only_offer() != nullptr && !offer.only_offer()->tools.empty();
  if (!client_.server.empty() && !has_tools && without_login.empty() &&
      offer.reaches(client_.server))
    if (const auto failure = manager_.directory().failure_of(client_.server))
      return session_.fail(*call, protocol::rpc_error_for(*failure, call->method, call->modern(),
                                                          client_.who->remote));
  last_view_ = offer.scope;
  const auto providers = protocol::providers_of_client(manager_.context().settings, client_name_);
  protocol::list_key key{offer, {}, list_kind::tools, call->modern()};
  key.add(providers);
  key.add_all(without_login);
  answer_list(*call, std::move(key), R"({"tools":[]})", [&] {
    auto tools = offer.tools_list(providers);
    append_login_tools(tools, without_login);
    return tools;
  });
}

void client_session::answer_list(gateway_call& call, protocol::list_key key,
                                 const std::string& rest,
                                 const std::function<std::string()>& encode) {
  auto items = manager_.encoded_lists().get(std::move(key), [&] {
    const auto listed = encode();
    return protocol::unchecked_json(
        protocol::conforming_definitions(json_view{listed}, call.modern()));
  });
  session_.complete(
      call, protocol::encoded_list{protocol::unchecked_json(std::string{rest}), std::move(items)});
}

void client_session::route_listed(const gateway_call_ptr& call) {
  const auto method = call->method;
  const json_view params{call->params};
  if (method == "prompts/get") return route_prompt(call, params["name"]);
  if (method == "resources/read") return route_resource(call, params["uri"]);
  if (method == "completion/complete") {
    const auto ref = params["ref"];
    if (!ref["type"].is("ref/resource") && !ref["type"].is("ref/prompt"))
      return session_.fail(*call,
                           bad_params("the type of \"ref\" must be ref/prompt or ref/resource"));
    return ref["type"].is("ref/resource") ? route_resource(call, ref["uri"])
                                          : route_prompt(call, ref["name"]);
  }
  list_others(call, method == "prompts/list"     ? list_kind::prompts
                    : method == "resources/list" ? list_kind::resources
                                                 : list_kind::resource_templates);
}

/// A client of one server gets that server's failure. A client of all gets the other servers'
/// items, and is told in `_meta` and in its log which are missing.
void client_session::list_others(const gateway_call_ptr& call, list_kind kind) {
  const auto offer = view();
  const bool of_prompts = kind == list_kind::prompts;
  if (const auto* only = offer.only_offer()) {
    const auto declared = json_view{only->identity}["capabilities"];
    if (declared.is_object() && declared[of_prompts ? "prompts" : "resources"].empty())
      return session_.fail(*call, {protocol::rpc_code::method_not_found, "Method not found"});
  }
  protocol::object_writer missing;
  for (const auto& [server, failure] : manager_.directory().missing_lists(kind)) {
    if (!offer.reaches(server)) continue;
    auto reason =
        protocol::rpc_error_for(failure, call->method, call->modern(), client_.who->remote);
    if (!client_.server.empty()) return session_.fail(*call, std::move(reason));
    missing.string(server, failure.message.substr(0, failure.message.find('\n')));
  }
  const auto& lists = manager_.directory().lists();
  protocol::object_writer rest;
  rest.raw(of_prompts                     ? "prompts"
           : kind == list_kind::resources ? "resources"
                                          : "resourceTemplates",
           "[]");
  if (const auto text = missing.str(); text != "{}") {
    session_.log(*call, static_cast<std::size_t>(severity::warning), text, R"("troupe")");
    rest.raw("_meta", R"({"troupe/incomplete":)" + text + '}');
  }
  answer_list(*call, {offer, lists, kind, call->modern()}, rest.str(), [&] {
    return of_prompts ? offer.prompts_list(lists)
                      : manager_.directory().resources(offer).list(offer, kind);
  });
}

void client_session::route_tool_call(const gateway_call_ptr& call, bool has_waited) {
  auto fields = call->fields;
  auto name = fields.name.string();
  const bool own_tool = client_.server.empty() &&
                        (name == protocol::search_tool_name || name == protocol::call_tool_name);
  if (own_tool && !has_waited)
    return manager_.directory().when_started(
        {}, resuming(call, [this](const auto& same) { route_tool_call(same, true); }));
  if (own_tool && view().has_deferred_tools()) {
    if (name == protocol::search_tool_name)
      return search_tools(call, fields.arguments["query"].string().value_or(""));
    fields = protocol::request_params{fields.arguments};
    name = fields.name.string();
  }
  if (!name) return session_.fail(*call, bad_params("the request names no tool"));
  auto given = fields.arguments;
  if (given.is_null()) given = {};
  if (!given.empty() && !given.is_object())
    return session_.fail(*call, bad_params("\"arguments\" must be an object"));

  auto arguments = protocol::slice(call->params, given);
  const bool has_aliases = takes_aliases() && protocol::may_have_aliases(given);
  auto target = std::exchange(call->known_tool, {});
  if (!target) {
    const auto offer = view();
    const auto* item = offer.find_tool(*name);
    if (item == nullptr && shows_apps_ && client_.server.empty()) {
      const auto meant = protocol::tools_meant_by_view(offer, *name, opened_apps_);
      if (meant.size() > 1)
        return reject_and_audit(
            *call, {{}, *name}, errc::unknown_tool,
            bad_params("the apps of several servers have the tool " + protocol::json_string(*name) +
                       "; connect to each server by itself"));
      if (!meant.empty()) item = meant.front();
    }
    // Only the tool's definition can say what an alias stands for, and only its server's status
    // whether a tool is for logging in.
    if (item == nullptr && !has_waited &&
        (has_aliases || (has_own_logins() && name->ends_with("login")) ||
         (takes_aliases() && protocol::looks_like_alias(*name))))
      return manager_.directory().when_started(
          client_.server,
          resuming(call, [this](const auto& same) { route_tool_call(same, true); }));
    if (item == nullptr && has_aliases)
      return reject_and_audit(*call, {client_.server, *name}, errc::unknown_tool,
                              unknown_name("tool", *name));
    if (item == nullptr) return route_unlisted_tool(call, *name, std::move(arguments), has_waited);
    if (!offer.tools->tool_of(*item).app_uri.empty())
      opened_apps_.insert(offer.tools->source_of(*item).server);
    target = offer.origin_of(*item);
  }
  call->is_listed_tool = true;
  if (has_aliases) {
    auto restored = view().own_arguments(*target, arguments);
    if (!restored)
      return reject_and_audit(*call, *target, errc::usage, bad_params(restored.error().message));
    arguments = std::move(*restored);
  }
  forward(call, *target, target->server, {"tools/call", target->name, std::move(arguments)});
}

void client_session::search_tools(const gateway_call_ptr& call, std::string query) {
  constexpr std::size_t longest_query = 4096;
  if (query.size() > longest_query)
    return session_.fail(
        *call, bad_params("\"query\" is longer than " + protocol::describe_bytes(longest_query)));
  const auto found = std::make_shared<std::optional<std::string>>();
  auto answer = resuming(call, [this, found](const gateway_call_ptr& same) {
    if (*found) return session_.complete(*same, std::move(**found));
    session_.fail(*same, {protocol::rpc_code::internal_error, "the search ran out of memory"});
  });
  auto& context = manager_.context();
  // The view refers to the allow list of `who`, and the session may end before the search does.
  context.search_pool.post([&io = context.io, offer = view(), who = client_.who,
                            query = std::move(query), wanted = std::weak_ptr{call}, found,
                            answer = std::move(answer)] {
    if (wanted.expired()) return;
    try {
      *found = offer.tool_search(query);
    } catch (const std::bad_alloc&) {
      found->reset();
    }
    io.post(answer);
  });
}

/// The tool's server may not have started yet. The scope actor connects it, and then either knows
/// the tool or says why not.
void client_session::route_unlisted_tool(const gateway_call_ptr& call, const std::string& name,
                                         json_text arguments, bool has_waited) {
  if (route_login_tool(call, name)) return;
  protocol::server_item target{client_.server, name};
  if (target.server.empty()) {
    const auto& routes = manager_.directory().routes();
    if (!routes && !has_waited)
      return manager_.directory().after_startup_window(
          resuming(call, [this](const auto& same) { route_tool_call(same, true); }));
    if (routes) target = likely_owner(*routes, name);
  }
  if (target.server.empty())
    return reject_and_audit(*call, target, errc::unknown_tool, unknown_name("tool", name));
  if (!protocol::allows(client_.who->allow, target.server, target.name))
    return reject_and_audit(*call, target, errc::denied, unknown_name("tool", name));
  // The catalog may spell a name differently, but only the exact one has passed a token's patterns.
  if (client_.server.empty() && !client_.who->allow)
    return forward(call, target, {},
                   {"tools/call", protocol::catalog_name_of(name), std::move(arguments)});
  forward(call, target, target.server, {"tools/call", target.name, std::move(arguments)});
}

void client_session::route_prompt(const gateway_call_ptr& call, json_view name) {
  const auto wanted = name.string();
  if (!wanted) return session_.fail(*call, bad_params("the request names no prompt"));
  const auto target = manager_.directory().find_prompt(view(), *wanted);
  if (!target)
    return reject_and_audit(*call, {client_.server, *wanted}, errc::usage,
                            unknown_name("prompt", *wanted));
  auto params = call->method == "prompts/get"
                    ? protocol::forwarded_params(call->params, "name", target->name)
                    : protocol::forwarded_completion(call->params, "name", target->name);
  forward(call, *target, target->server, {std::string{call->method}, {}, std::move(params)});
}

void client_session::route_resource(const gateway_call_ptr& call, json_view uri) {
  const auto wanted = uri.string();
  if (!wanted) return session_.fail(*call, bad_params("\"uri\" must be a string"));
  const auto offer = view();
  const auto owners = manager_.directory().resources(offer).owners(offer, *wanted);
  if (owners.size() != 1)
    return reject_and_audit(*call, {client_.server}, errc::usage,
                            protocol::resource_map::unroutable(*wanted, owners));
  const auto& [server, own_uri] = owners.front();
  auto params = call->method == "resources/read"
                    ? protocol::forwarded_params(call->params, "uri", own_uri)
                    : protocol::forwarded_completion(call->params, "uri", own_uri);
  if (own_uri.starts_with(protocol::app_scheme)) {
    opened_apps_.insert(server);
    if (own_uri != *wanted && call->method == "resources/read") call->own_app_uri = own_uri;
  }
  // A URI is an argument, so it stays out of the audit.
  forward(call, {server}, server, {std::string{call->method}, {}, std::move(params)});
}

void client_session::reject_and_audit(gateway_call& call, const protocol::server_item& target,
                                      errc code, protocol::rpc_error reason) {
  manager_.audit(call, {client_.who->name,
                        target.server,
                        std::string{call.method},
                        target.name,
                        std::string{to_string(code)},
                        {},
                        protocol::call_id_in(call.fields.meta)});
  session_.fail(call, std::move(reason));
}

server_listing_cache::task client_session::resuming(
    const gateway_call_ptr& call, std::function<void(const gateway_call_ptr&)> then) {
  return later([weak = std::weak_ptr{call}, then = std::move(then)] {
    if (const auto same = weak.lock(); same && !same->has_ended()) then(same);
  });
}

}  // namespace troupe::serving
