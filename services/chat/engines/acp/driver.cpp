#include "services/chat/engines/acp/driver.hpp"

#include <filesystem>

#include <troupe/host.hpp>

#include "protocol/chat/edits.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"

namespace troupe::services {

using protocol::json_view;
using protocol::object_writer;
using protocol::string_of;

namespace {

std::vector<std::string> server_names(const engine_setup& setup) {
  std::vector<std::string> names;
  names.reserve(setup.servers.size());
  for (const auto& server : setup.servers) names.push_back(server.name);
  return names;
}

std::string acp_servers(const engine_setup& setup) {
  const auto header = object_writer{}
                          .string("name", "Authorization")
                          .string("value", "Bearer " + setup.token)
                          .str();
  return protocol::array_of(setup.servers, [&](const chat_server& server) {
    return object_writer{}
        .string("type", "http")
        .string("name", server.name)
        .string("url", server.url)
        .raw("headers", '[' + header + ']')
        .str();
  });
}

std::string option_of_kind(json_view options, std::string_view kind) {
  for (const auto& [index, option] : options.elements())
    if (option["kind"].is(kind)) return std::string{option["optionId"].text()};
  return {};
}

}  // namespace

acp_driver::acp_driver(engine_context context, engine_setup setup,
                       std::shared_ptr<engine_output> output, launch_rule adapt)
    : engine_driver(std::move(context), std::move(setup), std::move(output)),
      adapt_(adapt),
      normaliser_(server_names(setup_), !setup_.state.empty()) {}

// -- start-up -------------------------------------------------------------------------------------

void acp_driver::prepare(protocol::launch& program) {
  for (const auto& [name, value] : folder_variables(context_.engine, setup_))
    program.environment[name] = value;
  if (adapt_ != nullptr) adapt_(setup_, program);
}

void acp_driver::on_launched() {
  if (setup_.servers_only)
    return fail(errc::denied, "cannot be limited to MCP tools, as a token with `allow` needs");
  object_writer params;
  params.integer("protocolVersion", 1)
      .raw("clientCapabilities", "{}")
      .raw("clientInfo",
           object_writer{}.string("name", "troupe").string("version", version()).str());
  send_request("initialize", std::move(params), or_fail("start", [this](json_view agent) {
                 if (agent["protocolVersion"].integer() != 1)
                   return fail(errc::server_error, "does not speak version 1 of ACP");
                 open_session(agent["agentCapabilities"]);
               }));
}

void acp_driver::open_session(json_view capabilities) {
  if (!setup_.servers.empty() && !capabilities["mcpCapabilities"]["http"].is_true())
    return fail(errc::server_error, "cannot use MCP servers over HTTP, and so not Troupe's tools");
  if (!setup_.state.empty()) session_ = protocol::percent_decode(saved().first);
  auto params = session_.empty() ? object_writer{} : about_session();
  params.string("cwd", setup_.project_dir).raw("mcpServers", acp_servers(setup_));
  const auto opened = or_fail("open a session", [this](json_view session) { on_session(session); });
  if (session_.empty()) return send_request("session/new", std::move(params), opened);
  const bool can_resume = capabilities["sessionCapabilities"]["resume"].is_object();
  if (!can_resume && !capabilities["loadSession"].is_true()) return fail_unknown_session();
  // A load sends the history as updates, which are dropped as no turn runs.
  send_request(can_resume ? "session/resume" : "session/load", std::move(params),
               [this, opened](json_view response) {
                 const auto failure = response["error"];
                 if (failure.empty() || protocol::acp_error(failure).code == errc::needs_auth)
                   return opened(response);
                 fail_unknown_session();
               });
}

void acp_driver::on_session(json_view session) {
  if (session_.empty()) session_ = string_of(session["sessionId"]);
  if (session_.empty()) return fail(errc::server_error, "did not name its session");
  models_ = protocol::acp_models(session);
  if (setup_.chat_id.empty()) return set_ready(true);
  const auto settings = protocol::acp_settings(session, setup_.model, setup_.effort, setup_.mode);
  if (!settings) return fail(settings.error().code, settings.error().message);
  settings_.assign(settings->begin(), settings->end());
  apply_settings();
}

void acp_driver::apply_settings() {
  if (settings_.empty()) return set_ready(true);
  const auto next = std::move(settings_.front());
  settings_.pop_front();
  auto params = about_session();
  for (const auto& [key, value] : next.params) params.string(key, value);
  send_request(next.method, std::move(params),
               or_fail("switch to " + protocol::escape_line(next.params.back().second),
                       [this](json_view /*result*/) { apply_settings(); }));
}

// -- turns ----------------------------------------------------------------------------------------

void acp_driver::begin_turn(const chat_prompt& prompt) {
  is_interrupted_ = false;
  save(protocol::percent_encode(session_), {});
  publish({protocol::notice("init", object_writer{}.string("cwd", setup_.project_dir).finish())});
  send_request("session/prompt",
               std::move(about_session().raw("prompt", protocol::acp_prompt(prompt))),
               [this](json_view response) {
                 for (const auto& [id, asked] : std::exchange(permissions_, {})) decide(asked, {});
                 auto messages = normaliser_.on_response(response);
                 // Some agents end an interrupted turn like any other.
                 if (is_interrupted_)
                   protocol::mark_failed(std::get<turn_result>(messages.back().body),
                                         {errc::cancelled, "cancelled"});
                 publish(std::move(messages));
               });
}

void acp_driver::interrupt() {
  is_interrupted_ = true;
  send_message(std::move(
      object_writer{}.string("method", "session/cancel").raw("params", about_session().str())));
  for (const auto& [id, asked] : std::exchange(permissions_, {})) decide(asked, {});
}

/// An agent must refuse a method that it does not know, and that will do.
bool acp_driver::send_heartbeat() {
  if (permissions_.empty()) send_request("_troupe/ping", {}, nullptr);
  return permissions_.empty();
}

void acp_driver::on_permission(json_view message) {
  const auto params = message["params"];
  const open_permission asked{std::string{message["id"].text()},
                              option_of_kind(params["options"], "allow_once"),
                              option_of_kind(params["options"], "reject_once")};
  if (!in_turn() || is_interrupted_) return decide(asked, {});
  const auto id = "permission-" + std::to_string(++last_permission_);
  auto messages = normaliser_.on_permission(id, params["toolCall"]);
  if (is_accepted_edit(std::get<chat_request>(messages.back().body))) {
    messages.pop_back();
    decide(asked, asked.allow_option);
  } else {
    permissions_.emplace(id, asked);
  }
  publish(std::move(messages));
}

/// The agents' own modes for this also let commands run, so Troupe accepts the edits itself. Hidden
/// files and folders are still asked for, because many of them can make a program run a command.
bool acp_driver::is_accepted_edit(const chat_request& request) const {
  if (setup_.mode != chat_mode::accept_edits) return false;
  const auto edits = protocol::edits_in(request.tool_name, request.input);
  return !edits.empty() && std::ranges::all_of(edits, [this](const protocol::file_edit& edit) {
    namespace fs = std::filesystem;
    std::error_code failure;
    const auto project = fs::canonical(setup_.project_dir, failure);
    const auto path = weakly_canonical(project / edit.path, failure);
    return path.string().starts_with(project.string() + '/') && !fs::is_symlink(path, failure) &&
           path.string().find("/.", project.string().size()) == std::string::npos;
  });
}

/// An option that would allow more than this one call is never chosen.
void acp_driver::answer(const chat_request& request, const chat_answer& answer) {
  if (const auto open = permissions_.extract(request.id))
    decide(open.mapped(), answer.allow ? open.mapped().allow_option : open.mapped().reject_option);
}

void acp_driver::decide(const open_permission& asked, const std::string& option) {
  object_writer outcome;
  outcome.string("outcome", option.empty() ? "cancelled" : "selected").raw("optionId", option);
  send_message(std::move(object_writer{}
                             .raw("id", asked.id)
                             .raw("result", object_writer{}.raw("outcome", outcome.str()).str())));
}

// -- JSON-RPC -------------------------------------------------------------------------------------

void acp_driver::on_line(const protocol::frame& line) {
  if (is_lost(line)) return;
  const json_view message{line.text};
  const auto method = message["method"];
  if (method.empty()) {
    if (const auto done = response_handlers_.extract(message["id"].integer().value_or(0)))
      done.mapped()(message);
  } else if (method.is("session/update")) {
    if (in_turn() && message["params"]["sessionId"].is(session_))
      publish(normaliser_.on_update(message["params"]["update"]));
  } else if (method.is("session/request_permission")) {
    on_permission(message);
  } else if (!message["id"].empty()) {
    send_message(std::move(object_writer{}
                               .raw("id", message["id"].text())
                               .raw("error", R"({"code":-32601,"message":"Method not found"})")));
  }
}

object_writer acp_driver::about_session() const {
  return std::move(object_writer{}.string("sessionId", session_));
}

void acp_driver::send_request(const std::string& method, object_writer params,
                              response_handler done) {
  if (++last_request_; done) response_handlers_.emplace(last_request_, std::move(done));
  send_message(std::move(object_writer{}
                             .integer("id", last_request_)
                             .string("method", method)
                             .raw("params", params.str())));
}

auto acp_driver::or_fail(const std::string& doing, response_handler done) -> response_handler {
  return [this, doing, done = std::move(done)](json_view response) {
    if (response["error"].empty()) return done(response["result"]);
    const auto cause = protocol::acp_error(response["error"]);
    fail(cause.code, "could not " + doing + ": " + cause.message);
  };
}

void acp_driver::send_message(object_writer message) {
  write_line(message.string("jsonrpc", "2.0").str());
}

}  // namespace troupe::services
