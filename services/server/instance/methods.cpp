#include "services/server/instance/methods.hpp"

#include <algorithm>

#include "protocol/serving/results.hpp"
#include "services/server/instance/request_impl.hpp"

namespace troupe::serving {
namespace {

using protocol::json_view;
using protocol::object_writer;

/// Checks one call's parameters, and answers it or runs its handler.
struct method_dispatcher {
  const std::shared_ptr<local_server_instance>& owner;
  const call_ptr& call;
  const json_text& params = call->params;
  local_server::impl& definition = local_server::impl::of(owner->server());

  json_view param(std::string_view key) const { return json_view{params}[key]; }

  void reject(std::string message) const {
    owner->refuse(*call, {protocol::rpc_code::invalid_params, std::move(message)});
  }

  /// Rejects the call and gives null if the server has nothing of that name.
  handler_ptr find(primitive_kind kind, const std::string& noun, json_view key) const {
    const auto name = key.string();
    auto found = name ? definition.find(kind, *name) : nullptr;
    if (!found)
      reject(name ? "unknown " + noun + ' ' + protocol::json_string(*name)
                  : "the request names no " + noun);
    return found;
  }

  /// Gives `{}` for a value that is absent or null, and empty text for one that is no object.
  json_text object(json_view value) const {
    if (value.is_object()) return protocol::slice(params, value);
    return value.empty() || value.is_null() ? protocol::unchecked_json("{}") : json_text{};
  }

  void run_handler(const handler_ptr& target, std::string name, json_text arguments) const {
    const auto asked = request::impl::make(std::shared_ptr<request::impl>{
        new request::impl{owner, call, target, std::move(name), std::move(arguments)}});
    // `asked` outlives the guard, so that the client hears of an exception, and not of a dropped
    // request.
    owner->guard(*call, [&] { target->run(asked); });
  }

  void list(primitive_kind kind, std::string_view key) const {
    // Every list is one page, so no cursor was ever given out.
    if (const auto cursor = param("cursor"); !cursor.empty() && !cursor.is_null())
      return reject("unknown cursor");
    std::string all = "[]";
    for (const auto& [name, entry] : definition.list(kind))
      protocol::append_element(all, entry->definition);
    owner->complete(*call, object_writer{}.raw(key, all).str());
  }

  void call_tool() const {
    const auto tool = find(primitive_kind::tool, "tool", call->fields.name);
    if (!tool) return;
    auto arguments = object(call->fields.arguments);
    if (arguments.empty()) return reject("\"arguments\" must be an object");
    if (const auto faults = tool->input.value().faults(arguments); !faults.empty())
      return owner->fail(*call, "Invalid arguments for " + tool->key + ":\n" + faults);
    run_handler(tool, tool->key, std::move(arguments));
  }

  void get_prompt() const {
    const auto prompt = find(primitive_kind::prompt, "prompt", call->fields.name);
    if (!prompt) return;
    auto arguments = object(call->fields.arguments);
    if (arguments.empty()) return reject("\"arguments\" must be an object");
    for (const auto& [key, value] : json_view{arguments}.members())
      if (!value.is_string())
        return reject("the argument " + std::string{key.text()} + " must be a string");
    for (const auto& wanted : prompt->arguments)
      if (wanted.required && json_view{arguments}[wanted.name].empty())
        return reject("the argument " + protocol::json_string(wanted.name) + " is required");
    run_handler(prompt, prompt->key, std::move(arguments));
  }

  void read_resource() const {
    const auto uri = param("uri").string();
    if (!uri) return reject("\"uri\" must be a string");
    if (const auto resource = definition.find(primitive_kind::resource, *uri))
      return run_handler(resource, *uri, protocol::unchecked_json("{}"));
    // Of several templates that match, the one that leaves least to its variables is most exact.
    handler_ptr best;
    json_text variables;
    for (const auto& [key, candidate] : definition.list(primitive_kind::resource_template)) {
      const auto matched = candidate->pattern.value().match(*uri);
      if (!matched || (best && captured(*matched) >= captured(variables))) continue;
      best = candidate;
      variables = *matched;
    }
    if (best) return run_handler(best, *uri, variables);
    owner->refuse(*call, not_found_error(primitive_kind::resource, *uri,
                                         "unknown resource " + protocol::json_string(*uri)));
  }

  static std::size_t captured(json_view variables) {
    std::size_t bytes = 0;
    for (const auto& variable : variables.members()) bytes += variable.value.string()->size();
    return bytes;
  }

  /// Finds what a completion refers to. That may be a plain resource, which has nothing to
  /// complete.
  handler_ptr find_referred(json_view ref) const {
    if (ref["type"].is("ref/prompt")) return find(primitive_kind::prompt, "prompt", ref["name"]);
    if (!ref["type"].is("ref/resource")) {
      reject("the type of \"ref\" must be ref/prompt or ref/resource");
      return nullptr;
    }
    auto plain = definition.find(primitive_kind::resource, ref["uri"].string().value_or(""));
    return plain ? plain : find(primitive_kind::resource_template, "resource template", ref["uri"]);
  }

  void complete() const {
    const auto target = find_referred(param("ref"));
    if (!target) return;
    const auto name = param("argument")["name"].string();
    const auto typed = param("argument")["value"].string();
    const auto known = object(param("context")["arguments"]);
    if (!name || !typed || known.empty())
      return reject("\"argument\" needs a name and a value, and a context's arguments an object");
    const auto values =
        target->complete ? target->complete({*name, *typed, known}) : std::vector<std::string>{};
    constexpr std::size_t max_values = 100;
    std::string shown = "[]";
    for (std::size_t i = 0; i < std::min(values.size(), max_values); ++i)
      protocol::append_element(shown, protocol::json_string(values[i]));
    const auto completion = object_writer{}
                                .raw("values", shown)
                                .integer("total", std::ssize(values))
                                .raw("hasMore", values.size() > max_values ? "true" : "false")
                                .str();
    owner->complete(*call, object_writer{}.raw("completion", completion).str());
  }
};

}  // namespace

protocol::rpc_error not_found_error(primitive_kind kind, const std::string& name,
                                    std::string message) {
  if (kind == primitive_kind::prompt)
    return {protocol::rpc_code::invalid_params, std::move(message)};
  return {protocol::rpc_code::resource_not_found, std::move(message),
          object_writer{}.string("uri", name).str()};
}

void run_method(const std::shared_ptr<local_server_instance>& owner, const call_ptr& call) {
  const method_dispatcher run{owner, call};
  const auto method = call->method;
  if (method == "tools/call") return run.call_tool();
  if (method == "prompts/get") return run.get_prompt();
  if (method == "resources/read") return run.read_resource();
  if (method == "tools/list") return run.list(primitive_kind::tool, "tools");
  if (method == "prompts/list") return run.list(primitive_kind::prompt, "prompts");
  if (method == "resources/list") return run.list(primitive_kind::resource, "resources");
  if (method == "resources/templates/list")
    return run.list(primitive_kind::resource_template, "resourceTemplates");
  run.complete();
}

}  // namespace troupe::serving
