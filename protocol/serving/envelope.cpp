#include "protocol/serving/envelope.hpp"

#include <algorithm>
#include <map>

#include "protocol/json/validate.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/sampling.hpp"

namespace troupe::protocol {
namespace {

rpc_error bad_meta(std::string_view key, std::string_view wanted) {
  return {rpc_code::invalid_params,
          "_meta needs \"" + std::string{key} + "\" to be " + std::string{wanted}};
}

std::string_view missing_for_elicitation(const client_declaration& client, json_view params) {
  const auto declared = json_view{client.capabilities}["elicitation"];
  if (params["mode"].is("url"))
    return declared["url"].is_object() ? "" : R"({"elicitation":{"url":{}}})";
  // A client that names no mode has forms.
  const bool forms = declared["form"].is_object() || !declared["url"].is_object();
  return declared.is_object() && forms ? "" : R"({"elicitation":{"form":{}}})";
}

std::string_view missing_for_sampling(const client_declaration& client, json_view params) {
  const auto declared = json_view{client.capabilities}["sampling"];
  if (samples_with_tools(sampling_method, params))
    return declared["tools"].is_object() ? "" : R"({"sampling":{"tools":{}}})";
  return declared.is_object() ? "" : R"({"sampling":{}})";
}

/// Takes the value at the start of `rest`, if it is followed by one of `ends`.
json_view take_value(std::string_view& rest, std::string_view ends) {
  constexpr std::size_t max_depth = 32;
  rest = trim(rest);
  const auto [verdict, end] = measure_json(rest, max_depth);
  if (verdict != json_verdict::valid) return {};
  const json_view value{rest.substr(0, end)};
  rest = trim(rest.substr(end));
  if (rest.empty() || ends.find(rest.front()) == std::string_view::npos) return {};
  rest.remove_prefix(1);
  return value;
}

std::map<std::string, json_view> members_by_key(json_view object) {
  std::map<std::string, json_view> members;
  for (const auto& [key, value] : object.members()) members.emplace(*key.string(), value);
  return members;
}

bool same_value(json_view a, json_view b) {
  if (a.text() == b.text()) return true;
  if (a.is_string() && b.is_string()) return a.string() == b.string();
  if (a.is_object() && b.is_object())
    return std::ranges::equal(members_by_key(a), members_by_key(b), [](auto& x, auto& y) {
      return x.first == y.first && same_value(x.second, y.second);
    });
  if (!a.is_array() || !b.is_array()) return false;
  auto other = b.elements();
  for (const auto& element : a.elements()) {
    if (other == json_children::end() || !same_value(element.value, (*other).value)) return false;
    ++other;
  }
  return other == json_children::end();
}

}  // namespace

std::optional<std::size_t> read_log_level(json_view name) {
  for (std::size_t level = 0; level < log_levels.size(); ++level)
    if (name.is(log_levels[level])) return level;
  return {};
}

std::optional<rpc_error> check_capabilities(json_view capabilities) {
  constexpr std::size_t max_bytes = std::size_t{16} << 10;
  if (capabilities.text().size() <= max_bytes) return {};
  return rpc_error{rpc_code::invalid_params,
                   "the capabilities are past the limit of " + describe_bytes(max_bytes)};
}

std::optional<rpc_error> read_client_declaration(json_view meta, client_declaration& declaration) {
  const auto version = meta[meta_key::protocol_version];
  if (!version.is_string()) {
    auto wrong = bad_meta(meta_key::protocol_version, "a string");
    wrong.message += ", unless the session began with \"initialize\"";
    return wrong;
  }
  if (!version.is(modern_revision))
    return rpc_error{rpc_code::unsupported_version, "unsupported protocol version",
                     object_writer{}
                         .raw("supported", '[' + json_string(modern_revision) + ']')
                         .raw("requested", version.text())
                         .str()};
  const auto capabilities = meta[meta_key::client_capabilities];
  if (!capabilities.is_object()) return bad_meta(meta_key::client_capabilities, "an object");
  if (auto refused = check_capabilities(capabilities)) return refused;
  const auto level = meta[meta_key::log_level];
  declaration = {modern_revision, std::string{capabilities.text()}, read_log_level(level)};
  if (!level.empty() && !declaration.log_level) return bad_meta(meta_key::log_level, "a log level");
  return {};
}

std::string_view missing_capability(const client_declaration& client, std::string_view method,
                                    json_view params) {
  if (method == "elicitation/create") return missing_for_elicitation(client, params);
  if (method == sampling_method) return missing_for_sampling(client, params);
  // Only a legacy client can be sent a request that MCP's core does not have.
  if (method != "roots/list") return client.modern() ? R"({"experimental":{}})" : "";
  return json_view{client.capabilities}["roots"].is_object() ? "" : R"({"roots":{}})";
}

bool is_own_method(json_view method) {
  constexpr std::string_view core[] = {"tools/call",
                                       "tools/list",
                                       "initialize",
                                       "ping",
                                       "server/discover",
                                       "prompts/get",
                                       "prompts/list",
                                       "resources/read",
                                       "resources/list",
                                       "resources/templates/list",
                                       "resources/subscribe",
                                       "resources/unsubscribe",
                                       "completion/complete",
                                       "logging/setLevel",
                                       "subscriptions/listen",
                                       "notifications/initialized",
                                       "notifications/cancelled",
                                       "notifications/roots/list_changed"};
  constexpr std::size_t longest = 256;
  return method.is_string() && !method.is("") && method.text().size() <= longest &&
         std::ranges::none_of(core, [&](std::string_view known) { return method.is(known); });
}

bool is_valid_id(json_view value) {
  return value.is_string() ||
         (!value.empty() && value.text().find_first_not_of("-0123456789") == std::string::npos);
}

std::string id_key(json_view token) {
  return token.is_string() ? '"' + *token.string() : std::string{token.text()};
}

json_view id_of_unreadable_request(std::string_view start) {
  if (!start.starts_with('{')) return {};
  start.remove_prefix(1);
  for (json_view key; (key = take_value(start, ":")).is_string();) {
    const auto value = take_value(start, ",}");
    if (key.is("id") || value.empty()) return is_valid_id(value) ? value : json_view{};
  }
  return {};
}

bool same_subject(json_view params, json_view retry_params) {
  const auto arguments = [](json_view of) {
    const auto given = of["arguments"];
    return given.is_object() ? given : json_view{"{}"};
  };
  return same_value(params["name"], retry_params["name"]) &&
         same_value(params["uri"], retry_params["uri"]) &&
         same_value(arguments(params), arguments(retry_params));
}

}  // namespace troupe::protocol
