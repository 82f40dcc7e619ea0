#include "protocol/gateway/translate.hpp"

#include <algorithm>
#include <utility>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

constexpr int url_elicitation_required = -32042;

object_writer& copy_members(object_writer& out, json_view object,
                            std::initializer_list<std::string_view> dropped,
                            std::string_view also_dropped = {}) {
  for (const auto& member : object.members()) {
    const auto name = member.key.string().value_or("");
    if (name != also_dropped && std::ranges::find(dropped, name) == dropped.end())
      out.raw(name, member.value.text());
  }
  return out;
}

/// Tasks are left out, since nothing here would route their later requests.
std::string capabilities_for_call(json_view declared) {
  if (!declared.is_object()) return "{}";
  if (declared.text().find("tasks") == std::string_view::npos) return std::string{declared.text()};
  object_writer out;
  object_writer extensions;
  copy_members(out, declared, {"tasks", "extensions"});
  copy_members(extensions, declared["extensions"], {extension::tasks});
  return out.raw("extensions", extensions.str()).str();
}

/// Whether a server's error code would tell the client something that is not so.
bool misleads(std::int64_t code, json_view data, bool modern) {
  // These speak of the gateway's request, and would have the client correct its own.
  if (code == rpc_code::header_mismatch || code == rpc_code::unsupported_version ||
      code == rpc_code::invalid_request)
    return true;
  // Since 2026-07-28 MCP has this range to itself, and a legacy server may have used it.
  if (!modern || code < -32099 || code > -32020) return !std::in_range<int>(code);
  return code != rpc_code::missing_capability || !data["requiredCapabilities"].is_object();
}

rpc_error servers_rpc_error(json_view rpc, const std::string& message, std::string_view method,
                            bool modern) {
  const auto given = rpc["code"].integer().value_or(rpc_code::internal_error);
  auto code =
      misleads(given, rpc["data"], modern) ? rpc_code::internal_error : static_cast<int>(given);
  if (!modern && code == rpc_code::invalid_params && method == "resources/read" &&
      rpc["data"]["uri"].is_string())
    code = rpc_code::resource_not_found;
  return {code, rpc["message"].string().value_or(message), std::string{rpc["data"].text()}};
}

}  // namespace

std::string with_member(json_view object, std::string_view key, std::string_view content,
                        std::initializer_list<std::string_view> dropped) {
  object_writer out;
  return copy_members(out.string(key, content), object, dropped, key).str();
}

std::string without_members(json_view object, std::initializer_list<std::string_view> dropped) {
  object_writer out;
  return copy_members(out, object, dropped).str();
}

std::string with_value(json_view object, json_view member, std::string_view value) {
  return std::string{object.text()}.replace(member.text().data() - object.text().data(),
                                            member.text().size(), value);
}

/// Among all servers only MCP Apps are relayed, so that other hosts go on sharing their copies.
relayed_capabilities capabilities_to_relay(json_view declared, bool is_one_server) {
  if (is_one_server)
    return {unchecked_json(std::string{declared.is_object() ? declared.text() : "{}"}), true};
  const auto apps = declared["extensions"][extension::apps];
  if (!apps.is_object()) return {};
  return {object_writer{}
              .raw("extensions", object_writer{}.raw(extension::apps, apps.text()).str())
              .finish()};
}

json_text forwarded_params(json_view params, std::string_view key, std::string_view content) {
  return unchecked_json(
      with_member(params, key, content, {"_meta", "inputResponses", "requestState", "task"}));
}

json_text forwarded_completion(json_view params, std::string_view key, std::string_view content) {
  const auto type = key == "uri" ? "ref/resource" : "ref/prompt";
  return object_writer{}
      .raw("ref", object_writer{}.string("type", type).string(key, content).str())
      .raw("argument", params["argument"].text())
      .raw("context", params["context"].text())
      .finish();
}

gateway_call_context call_context_for(const client_declaration& client,
                                      const request_params& params) {
  gateway_call_context context;
  context.capabilities = capabilities_for_call(json_view{client.capabilities});
  context.has_chosen_log_level = client.log_level.has_value();
  if (client.log_level || !client.modern())
    context.log_level = client.log_level ? log_levels.at(*client.log_level) : "info";
  if (!client.modern()) return context;

  context.takes_input_requests = true;
  if (!params.input_responses.empty())
    context.resumption.append(R"(,"inputResponses":)").append(params.input_responses.text());
  if (const auto state = params.request_state;
      state.is_string() && state.text().substr(1).starts_with(server_state_prefix))
    context.resumption.append(R"(,"requestState":")")
        .append(state.text().substr(1 + server_state_prefix.size()));
  return context;
}

json_text with_marked_state(const json_text& result) {
  const auto state = json_view{result}["requestState"];
  if (!state.is_string()) return result;
  std::string text{result.text()};
  text.insert(state.text().data() - result.text().data() + 1, server_state_prefix);
  return unchecked_json(std::move(text));
}

rpc_error rpc_error_for(const error& failure, std::string_view method, bool modern, bool remote) {
  auto message = failure.message;
  const auto first_line_end = std::min(message.find('\n'), message.size());
  if (remote) message.resize(first_line_end);
  if (failure.code == errc::server_error && json_view{failure.rpc}.is_object())
    return servers_rpc_error(failure.rpc, message, method, modern);
  if (failure.delivery == delivery::may_have_run && method == "tools/call")
    message.insert(first_line_end, "; the call may have run");
  const bool misnamed = failure.code == errc::unknown_tool ||
                        failure.code == errc::unknown_server || failure.code == errc::usage;
  return {misnamed ? rpc_code::invalid_params : rpc_code::internal_error, std::move(message),
          object_writer{}
              .string("code", to_string(failure.code))
              .string("delivery", to_string(failure.delivery))
              .str()};
}

std::vector<std::string> demanded_elicitations(const error& failure) {
  const json_view rpc{failure.rpc};
  std::vector<std::string> demands;
  if (rpc["code"].integer() != url_elicitation_required) return demands;
  for (const auto& demand : rpc["data"]["elicitations"].elements())
    demands.push_back(with_member(demand.value, "mode", "url", {"elicitationId"}));
  return demands;
}

}  // namespace troupe::protocol
