#include "services/chat/engines/claude/driver.hpp"

#include <array>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/engines/account_files.hpp"

namespace troupe::services {

using protocol::json_view;
using protocol::object_writer;
using protocol::string_of;

namespace {

/// In the order of `chat_mode`.
constexpr std::array permission_modes{"default", "acceptEdits", "plan"};

std::string with_answers(const chat_request& request, const chat_answer& answer) {
  if (request.questions.empty()) return std::string{request.input.text()};
  object_writer chosen;
  for (std::size_t index = 0; index < answer.answers.size(); ++index) {
    std::string labels;
    for (const auto& label : answer.answers[index])
      labels.append(labels.empty() ? "" : ", ").append(label);
    chosen.string(request.questions.at(index).text, labels);
  }
  object_writer input;
  for (const auto& [key, value] : json_view{request.input}.members())
    if (!key.is("answers")) input.raw(string_of(key), value.text());
  return input.raw("answers", chosen.str()).str();
}

/// Drops the user's `--tools` and `--mcp-config` if the chat may use only its servers' tools.
engine_setup without_added_tools(engine_setup setup) {
  if (!setup.servers_only) return setup;
  bool adds_tools = false;
  for (auto& word : std::exchange(setup.settings.args, {})) {
    if (const auto option = word.substr(0, word.find('=')); option.starts_with('-'))
      adds_tools = option == "--tools" || option == "--mcp-config";
    if (!adds_tools) setup.settings.args.push_back(std::move(word));
  }
  return setup;
}

std::string env_file_of(const engine_setup& setup) {
  return setup.account_dir + "/shell/variables.sh";
}

/// Claude Code runs `CLAUDE_ENV_FILE` before each command, in that command's shell.
void use_env_file(const engine_setup& setup, string_map users, string_map& engines) {
  // With this variable the user asks that commands get no credentials.
  if (!users.contains("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"))
    users.insert(setup.withheld.begin(), setup.withheld.end());
  engines["CLAUDE_ENV_FILE"] = env_file_of(setup);
  auto steps = steps_to_restore(users, engines);
  if (users.contains("CLAUDE_ENV_FILE"))
    steps += R"(if [ -r "$CLAUDE_ENV_FILE" ]; then . "$CLAUDE_ENV_FILE"; fi)";
  engines[script_steps_variable] = std::move(steps);
}

}  // namespace

claude_driver::claude_driver(engine_context context, engine_setup setup,
                             std::shared_ptr<engine_output> output)
    : engine_driver(std::move(context), without_added_tools(std::move(setup)), std::move(output)) {}

void claude_driver::prepare_account(const engine_setup& setup) {
  install_variables_script(env_file_of(setup));
}

void claude_driver::prepare(protocol::launch& program) {
  program.args = {"-p",
                  "--input-format=stream-json",
                  "--output-format=stream-json",
                  "--verbose",
                  "--include-partial-messages",
                  "--forward-subagent-text",
                  "--permission-prompt-tool=stdio",
                  std::string{"--permission-mode="} +
                      permission_modes.at(static_cast<std::size_t>(setup_.mode)),
                  "--strict-mcp-config"};
  auto& args = program.args;
  if (!setup_.settings.project_settings) args.emplace_back("--setting-sources=user");
  if (!setup_.model.empty()) args.push_back("--model=" + setup_.model);
  if (!setup_.effort.empty()) args.push_back("--effort=" + setup_.effort);
  const auto [session, last_message] = saved();
  if (!session.empty()) args.push_back("--resume=" + session);
  if (!session.empty() && setup_.fork) {
    args.emplace_back("--fork-session");
    if (!last_message.empty()) args.push_back("--resume-session-at=" + last_message);
  }
  auto users = program.environment;
  for (const auto& [name, value] : folder_variables(context_.engine, setup_))
    program.environment[name] = value;
  // Otherwise a turn would seem to end while its sub-agents work.
  program.environment["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1";
  // This variable is set if Troupe itself was started from Claude Code.
  program.environment.erase("CLAUDECODE");
  if (!setup_.is_system_account) {
    // With this variable, Claude Code would keep the login outside the account's folder.
    program.environment.erase("CLAUDE_SECURESTORAGE_CONFIG_DIR");
    // Memory notes would pass a chat's text on to other chats, and would outlast its removal.
    program.environment.emplace("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
  }
  if (!setup_.servers_only) return use_env_file(setup_, std::move(users), program.environment);
  args.insert(args.end(), {"--tools=AskUserQuestion", "--disable-slash-commands"});
  // Each of these features would show files to the model without a tool call.
  for (const auto* feature : {"ATTACHMENTS", "AUTO_MEMORY", "CLAUDE_MDS", "GIT_INSTRUCTIONS"})
    program.environment[std::string{"CLAUDE_CODE_DISABLE_"} + feature] = "1";
}

void claude_driver::on_launched() {
  object_writer fields;
  if (!setup_.instructions.empty()) fields.string("appendSystemPrompt", setup_.instructions);
  send_request("initialize", std::move(fields), [this](json_view response) {
    if (!response["subtype"].is("success"))
      return fail(errc::server_error,
                  "refused to start: " + protocol::escape_line(string_of(response["error"])));
    for (const auto& [key, model] : response["response"]["models"].elements())
      models_.push_back({string_of(model["value"]), string_of(model["displayName"])});
    add_servers();
  });
}

/// The servers are not named on the command line, where other users could read the token.
void claude_driver::add_servers() {
  if (setup_.servers.empty()) return fetch_initial_cost();
  const auto headers = object_writer{}.string("Authorization", "Bearer " + setup_.token).str();
  object_writer servers;
  for (const auto& server : setup_.servers)
    servers.raw(server.name, object_writer{}
                                 .string("type", "http")
                                 .string("url", server.url)
                                 .raw("headers", headers)
                                 .integer("timeout", longest_tool_call.count())
                                 .str());
  send_request(
      "mcp_set_servers", object_writer{}.raw("servers", servers.str()), [this](json_view response) {
        if (response["subtype"].is("success")) return fetch_initial_cost();
        fail(errc::server_error,
             "refused the chat's servers: " + protocol::escape_line(string_of(response["error"])));
      });
}

void claude_driver::fetch_initial_cost() {
  if (setup_.state.empty()) return set_ready(true);
  send_request("get_usage", {}, [this](json_view response) {
    normaliser_ = protocol::claude_normaliser{
        response["response"]["session"]["total_cost_usd"].number().value_or(0)};
    set_ready(true);
  });
}

void claude_driver::begin_turn(const chat_prompt& prompt) {
  const auto content = protocol::write_content(protocol::message_of(prompt).content);
  write_line(
      object_writer{}
          .string("type", "user")
          .raw("message", object_writer{}.string("role", "user").raw("content", content).str())
          // The Claude Agent SDK's `verbatimPrompts`: nothing in the text is expanded.
          .raw("client_composed", setup_.servers_only ? "true" : "")
          .str());
}

bool claude_driver::send_heartbeat() {
  send_request("mcp_status", {}, nullptr);
  return true;
}

void claude_driver::interrupt() {
  send_request("interrupt", {}, nullptr);
}

void claude_driver::answer(const chat_request& request, const chat_answer& answer) {
  object_writer decision;
  if (answer.allow)
    decision.string("behavior", "allow").raw("updatedInput", with_answers(request, answer));
  else
    decision.string("behavior", "deny").string("message", reason_for_denial(answer));
  respond(request.id, "success", object_writer{}.raw("response", decision.str()));
}

void claude_driver::on_line(const protocol::frame& line) {
  if (is_lost(line)) return;
  const json_view event{line.text};
  const auto type = event["type"];
  if (type.is("control_response")) {
    if (const auto done = response_handlers_.extract(string_of(event["response"]["request_id"])))
      done.mapped()(event["response"]);
    return;
  }
  if (type.is("control_request") && !(in_turn() && event["request"]["subtype"].is("can_use_tool")))
    return respond(string_of(event["request_id"]), "error",
                   object_writer{}.string("error", "Troupe does not take this request"));
  if (type.is("result") && (event["startup_failure_reason"].is("resume_target_not_found") ||
                            event["errors"].text().starts_with(R"(["No message found with)")))
    return fail_unknown_session();
  if (type.is("result") && !event["startup_failure_reason"].empty())
    return fail(errc::unreachable,
                "could not start: " + protocol::escape_line(event["errors"].text()));
  save_position(event);
  publish(normaliser_.on(line.text));
}

/// Saves the position only after a reply, because only then is it sure to be in the engine's copy.
void claude_driver::save_position(json_view event) {
  const bool is_reply = event["type"].is("assistant") && !event["parent_tool_use_id"].is_string();
  const auto session = string_of(event["session_id"]);
  if (is_reply && std::exchange(last_message_, string_of(event["uuid"])).empty() &&
      session != saved().first)
    save(session, last_message_);
  if (event["type"].is("result") && !last_message_.empty()) save(session, last_message_);
}

void claude_driver::send_request(const std::string& subtype, object_writer fields,
                                 response_handler done) {
  const auto id = "troupe-" + std::to_string(++last_request_);
  if (done) response_handlers_.emplace(id, std::move(done));
  write_line(object_writer{}
                 .string("type", "control_request")
                 .string("request_id", id)
                 .raw("request", fields.string("subtype", subtype).str())
                 .str());
}

void claude_driver::respond(std::string_view request_id, const std::string& subtype,
                            object_writer fields) {
  fields.string("subtype", subtype).string("request_id", request_id);
  write_line(
      object_writer{}.string("type", "control_response").raw("response", fields.str()).str());
}

}  // namespace troupe::services
