#include "protocol/serving/server_session.hpp"

#include <algorithm>

#include "protocol/json/validate.hpp"
#include "protocol/serving/listings.hpp"
#include "protocol/serving/results.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

constexpr std::array<std::string_view, 8> application_methods{
    "tools/call",     "tools/list",     "prompts/get",         "prompts/list",
    "resources/read", "resources/list", "completion/complete", "resources/templates/list"};

// All capabilities are declared, because what the application offers can change after a legacy
// client's handshake.
constexpr std::string_view capabilities =
    R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
    R"("resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}})";

/// Tasks are left out for a modern client, and their modern extension for any, since the
/// application follows those tasks itself.
std::string without_tasks(json_view declared, bool modern) {
  object_writer out;
  for (const auto& [key, value] : declared.members()) {
    if (key.is("tasks") && modern) continue;
    if (!key.is("extensions") || value[extension::tasks].empty()) {
      out.raw(*key.string(), value.text());
      continue;
    }
    object_writer others;
    for (const auto& each : value.members())
      if (!each.key.is(extension::tasks)) others.raw(*each.key.string(), each.value.text());
    if (const auto text = others.str(); text != "{}") out.raw("extensions", text);
  }
  return out.str();
}

rpc_error unknown_method(json_view method) {
  constexpr std::size_t shown = 128;
  return {rpc_code::method_not_found,
          "unknown method " + json_string(method.string()->substr(0, shown))};
}

/// Whether a line that is no message is at least JSON. A long line never is, because only its start
/// was kept.
bool is_whole_json(const frame& lost) {
  const auto text = trim(lost.detail);
  const auto [verdict, end] = measure_json(text, limits{}.nesting_depth);
  return lost.what == frame::kind::unparsed && verdict == json_verdict::valid && end == text.size();
}

result<json_text> read_answer(const json_text& message, const rpc_message& reply) {
  if (reply.error.empty() && reply.result.is_object()) return slice(message, reply.result);
  if (reply.error.empty())
    return error{errc::server_error, "the client's answer is not an object",
                 delivery::may_have_run};
  return error{errc::server_error,
               "the client refused: " + escape_text(reply.error["message"].string().value_or("")),
               delivery::may_have_run, slice(message, reply.error)};
}

}  // namespace

server_session::server_session(session_setup setup)
    : setup_(std::move(setup)),
      server_info_(
          object_writer{}.string("name", setup_.name).string("version", setup_.version).str()) {}

incoming_request_record* server_session::receive(const incoming_message& message) {
  if (input_ended_) return nullptr;
  const auto& rpc = message.rpc;
  if (message.source.what != frame::kind::message) {
    receive_lost(message.source);
  } else if (rpc.is_reply()) {
    settle(own_id(rpc.id), read_answer(message.source.text, rpc));
  } else if (!rpc.id.empty() || !rpc.method.is_string()) {
    return receive_request(message);
  } else if (rpc.method.is("notifications/cancelled")) {
    receive_cancellation(rpc.params["requestId"]);
  }
  return nullptr;
}

void server_session::receive_cancellation(json_view id) {
  auto key = id_key(id);
  if (const auto found = requested_.find(key); found != requested_.end())
    cancel(*found->second);
  else if (!subscriptions_.cancel(key))
    return;
  out_.messages.push_back({{}, std::move(key), true});
}

void server_session::receive_lost(const frame& input) {
  if (input.what != frame::kind::unparsed && sent_questions_.contains(input.id)) {
    const auto code = input.what == frame::kind::over_limit ? errc::limit : errc::server_error;
    return settle(input.id, error{code, "the client's answer could not be read: " + input.detail,
                                  delivery::may_have_run});
  }
  const auto id =
      input.what == frame::kind::unparsed ? id_of_unreadable_request(input.detail) : json_view{};
  out_.messages.push_back({write_error(
      id.text(), is_whole_json(input) ? rpc_code::invalid_request : rpc_code::parse_error,
      "not a JSON-RPC message of at most " + describe_bytes(setup_.limits.message_bytes) + " and " +
          std::to_string(setup_.limits.nesting_depth) + " levels of nesting")});
}

incoming_request_record* server_session::receive_request(const incoming_message& message) {
  open_request request;
  if (const auto id = message.rpc.id; is_valid_id(id)) {
    request.id = id.text();
    request.key = id_key(id);
  }
  const auto earlier_events = out_.events.size();
  if (const auto refused = dispatch(request, message)) respond(request, {}, *refused);
  if (out_.events.size() == earlier_events) return nullptr;
  const auto* started = std::get_if<call_started>(&out_.events.back());
  return started != nullptr ? started->call.get() : nullptr;
}

std::optional<rpc_error> server_session::dispatch(open_request& request,
                                                  const incoming_message& message) {
  const auto method = message.rpc.method;
  const auto params = message.rpc.params;
  if (!message.rpc.version.is("2.0") || !method.is_string() || request.id.empty())
    return rpc_error{rpc_code::invalid_request,
                     R"(a request needs "jsonrpc":"2.0", a method, and a string or integer id)"};
  if (requested_.contains(request.key) || subscriptions_.listening(request.key))
    return rpc_error{rpc_code::invalid_request, "a request with this id is still open"};
  if (!params.empty() && !params.is_null() && !params.is_object())
    return rpc_error{rpc_code::invalid_params, "\"params\" must be an object"};

  const auto meta = message.params.meta;
  const auto version = meta[meta_key::protocol_version];
  const bool in_session = !legacy_.revision.empty();
  const bool legacy =
      in_session
          ? !method.is("server/discover") && (version.empty() || version.is(legacy_.revision))
          : version.empty() && (method.is("initialize") || method.is("ping"));
  if (legacy)
    request.declaration.revision = legacy_.revision;
  else if (auto refused = read_client_declaration(meta, request.declaration))
    return refused;
  if (const auto token = meta["progressToken"]; is_valid_id(token))
    request.progress_token = token.text();

  const auto* listed =
      std::ranges::find_if(application_methods, [&](auto name) { return method.is(name); });
  if (listed != application_methods.end() || (setup_.is_transparent && is_own_method(method))) {
    const auto known = listed != application_methods.end() ? *listed : std::string_view{};
    const auto state = legacy ? json_view{} : message.params.request_state;
    const auto foreign = setup_.server_state_prefix;
    const bool retry = !state.empty() && (foreign.empty() || !state.is_string() ||
                                          !state.text().substr(1).starts_with(foreign));
    return retry ? resume(request, message) : start(request, known, message);
  }
  if (legacy) {
    if (method.is("initialize")) return initialize(request, params);
    auto refused = configure(method, params);
    if (!refused) respond(request, {}, unchecked_json("{}"));
    return refused;
  }
  if (method.is("subscriptions/listen"))
    return subscriptions_.listen(json_view{request.id}, params["notifications"], out_.messages);
  if (!method.is("server/discover")) return unknown_method(method);
  respond(request, "server/discover",
          describe_server(
              object_writer{}.raw("supportedVersions", '[' + json_string(modern_revision) + ']'),
              true));
  return {};
}

std::optional<rpc_error> server_session::initialize(open_request& request, json_view params) {
  if (!legacy_.revision.empty())
    return rpc_error{rpc_code::invalid_request, "the session is already initialized"};
  const auto wanted = params["protocolVersion"].string();
  if (!wanted) return rpc_error{rpc_code::invalid_params, "\"protocolVersion\" must be a string"};
  if (auto refused = check_capabilities(params["capabilities"])) return refused;
  const auto* known = std::ranges::find(legacy_revisions, *wanted);
  legacy_ = {known == legacy_revisions.end() ? legacy_revisions.front() : *known,
             std::string{params["capabilities"].text()}};
  subscriptions_.begin_session();
  respond(request, {},
          describe_server(object_writer{}
                              .string("protocolVersion", legacy_.revision)
                              .raw("serverInfo", server_info_),
                          false));
  return {};
}

std::optional<rpc_error> server_session::configure(json_view method, json_view params) {
  if (method.is("resources/subscribe")) return subscriptions_.subscribe(params["uri"]);
  if (method.is("resources/unsubscribe")) {
    subscriptions_.unsubscribe(params["uri"]);
  } else if (method.is("logging/setLevel")) {
    const auto level = read_log_level(params["level"]);
    if (!level) return rpc_error{rpc_code::invalid_params, "\"level\" must be a log level"};
    legacy_.log_level = level;
  } else if (!method.is("ping")) {
    return unknown_method(method);
  }
  return {};
}

void server_session::set_identity(json_view identity) {
  if (identity["capabilities"].is_object()) capabilities_ = identity["capabilities"].text();
  // The official clients refuse a handshake that lacks either.
  if (const auto info = identity["serverInfo"];
      info["name"].is_string() && info["version"].is_string())
    server_info_ = info.text();
}

json_text server_session::describe_server(object_writer& head, bool modern) const {
  head.raw("capabilities", capabilities_.empty() ? std::string{capabilities}
                                                 : without_tasks(json_view{capabilities_}, modern));
  if (!setup_.instructions.empty()) head.string("instructions", setup_.instructions);
  return head.finish();
}

void server_session::respond(const open_request& request, std::string_view method,
                             const outcome& ending) {
  const bool modern = request.declaration.modern();
  if (const auto* refused = std::get_if<rpc_error>(&ending)) {
    const bool renamed = modern && refused->code == rpc_code::resource_not_found;
    const int code = renamed ? rpc_code::invalid_params : refused->code;
    out_.messages.push_back(
        {write_error(request.id, code, refused->message, refused->data), request.key, true, code});
    return;
  }
  const auto* list = std::get_if<encoded_list>(&ending);
  const auto& given = list != nullptr ? list->rest : std::get<json_text>(ending);
  const auto content = method.ends_with("/list") ? conforming_list(given, modern) : given;
  auto message = modern ? modern_response(request.id, method, content, server_info_)
                        : legacy_response(request.id, request.declaration.revision, content);
  if (list != nullptr) message = with_items(std::move(message), request.id, list->items);
  if (message.size() > setup_.limits.message_bytes)
    return respond(request, {},
                   rpc_error{rpc_code::internal_error,
                             "the result is past the limit of " +
                                 describe_bytes(setup_.limits.message_bytes) + " a message"});
  out_.messages.push_back({std::move(message), request.key, true});
}

void server_session::close() {
  input_ended_ = true;
  for (const auto& call : open_calls()) {
    if (call->stage_ == stage::requested)
      respond(call->request_, {},
              rpc_error{rpc_code::internal_error, "the server stopped before it had an answer"});
    cancel(*call);
  }
  for (const auto& id : subscriptions_.close())
    respond({id, {}, id_key(json_view{id}), {modern_revision}}, {},
            object_writer{}.raw("_meta", subscription_tag(id)).finish());
}

}  // namespace troupe::protocol
