#include "services/chat/engines/opencode/driver.hpp"

#include "protocol/chat/slash_commands.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/base64.hpp"
#include "services/chat/engines/opencode/shell.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {

using protocol::json_view;
using protocol::object_writer;
using protocol::string_of;

namespace {

/// OpenCode allows everything unless told otherwise. These rules ask where Claude Code does.
constexpr auto ask_first =
    R"({"*":"ask","read":{"*":"allow","*.env":"ask","*.env.*":"ask"},"glob":"allow",)"
    R"("grep":"allow","list":"allow","lsp":"allow","todowrite":"allow","task":"allow",)"
    R"("question":"allow","skill":"allow","invalid":"allow"})";

/// The last rule that matches counts. The files that can make OpenCode, Git or Troupe run a command
/// are still asked for.
constexpr auto edit_without_asking =
    R"({"*":"allow","*.git/*":"ask","*.opencode/*":"ask","*opencode.json*":"ask",)"
    R"("*.claude/*":"ask","*.troupe/*":"ask","*mcp.json":"ask"})";

/// Sorts before any message's id. It stands for the last message of a session that has none.
constexpr auto before_all_messages = "0";

/// A session's own rules come after all others, and a tool that they deny is not offered.
constexpr auto servers_only_rules =
    R"({"permission":[{"permission":"*","pattern":"*","action":"deny"},)"
    R"({"permission":"mcp__*","pattern":"*","action":"ask"},)"
    R"({"permission":"question","pattern":"*","action":"allow"}]})";

/// How long a turn that has gone idle waits for its last messages.
constexpr milliseconds last_messages_timeout{5'000};

/// Adds the rule for edits that the mode needs.
std::string permissions_in(chat_mode mode, const std::string& rules) {
  const auto parsed = json_text::parse(rules);
  if (mode == chat_mode::ask || !parsed) return rules;
  object_writer out;
  for (const auto& [key, value] : json_view{*parsed}.members())
    if (!key.is("edit")) out.raw(string_of(key), value.text());
  return out.raw("edit", mode == chat_mode::plan ? R"("deny")" : edit_without_asking).str();
}

std::string prompt_body(const chat_prompt& prompt, const engine_setup& setup) {
  std::vector<std::string> parts;
  parts.reserve(prompt.attachments.size() + 1);
  for (const auto& file : prompt.attachments)
    parts.push_back(
        object_writer{}
            .string("type", "file")
            .string("mime", file.mime_type)
            .string("filename", file.name.empty() ? "attachment" : file.name)
            .string("url", "data:" + file.mime_type + ";base64," + protocol::base64(file.data))
            .str());
  if (!prompt.text.empty())
    parts.push_back(object_writer{}.string("type", "text").string("text", prompt.text).str());
  object_writer body;
  body.raw("parts", protocol::array_of(parts, std::identity{}));
  if (!setup.instructions.empty()) body.string("system", setup.instructions);
  if (!setup.effort.empty()) body.string("variant", setup.effort);
  if (setup.mode == chat_mode::plan) body.string("agent", "plan");
  if (const auto slash = setup.model.find('/'); !setup.model.empty())
    body.raw("model", object_writer{}
                          .string("providerID", setup.model.substr(0, slash))
                          .string("modelID", setup.model.substr(slash + 1))
                          .str());
  return body.str();
}

/// Only OpenCode's own terminal knows its commands. Its server would pay the model to read them.
std::optional<chat_message> refusal_of(const chat_prompt& prompt, const engine_setup& setup) {
  const auto command = protocol::read_slash_command(prompt.text);
  if (!command || setup.servers_only) return std::nullopt;
  const auto& [name, argument] = *command;
  if (!argument.empty() && name != "compact" && name != "summarize" && name != "init")
    return std::nullopt;
  turn_result refused;
  protocol::mark_failed(refused,
                        {errc::usage, "OpenCode's /" + name + " cannot be used in a chat"});
  return chat_message{.body = std::move(refused)};
}

}  // namespace

opencode_driver::opencode_driver(engine_context context, engine_setup setup,
                                 std::shared_ptr<engine_output> output)
    : engine_driver(std::move(context), std::move(setup), std::move(output)),
      password_(transports::random_secret()),
      ending_(context_.io) {}

// -- start-up -------------------------------------------------------------------------------------

void opencode_driver::prepare(protocol::launch& program) {
  program.args = {"serve", "--hostname", "127.0.0.1", "--port", "0"};
  auto& variables = program.environment;
  auto users = variables;
  users.insert(setup_.withheld.begin(), setup_.withheld.end());
  for (const auto& [name, value] : folder_variables(context_.engine, setup_))
    variables[name] = value;
  variables["OPENCODE_SERVER_USERNAME"] = "opencode";
  variables["OPENCODE_SERVER_PASSWORD"] = password_;
  auto& rules = variables["OPENCODE_PERMISSION"];
  if (!setup_.settings.env.contains("OPENCODE_PERMISSION")) rules = ask_first;
  rules = permissions_in(setup_.mode, rules);
  if (!setup_.is_system_account) {
    // Otherwise the user's own ~/.claude/CLAUDE.md and skills would go to this account's provider.
    variables.emplace("OPENCODE_DISABLE_CLAUDE_CODE", "1");
    variables.emplace("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1");
  }
  if (!setup_.settings.project_settings) variables["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1";
  use_opencode_shell(setup_, users, variables);
}

void opencode_driver::on_line(const protocol::frame& line) {
  constexpr std::string_view mark = "listening on ";
  const auto at = line.detail.find(mark);
  if (api_ || at == std::string::npos) return;
  const auto rest = line.detail.substr(at + mark.size());
  auto address = protocol::parse_url(rest.substr(0, rest.find_first_of(" \r")));
  if (!address || address->secure || !protocol::is_loopback(address->host))
    return fail(errc::server_error, "does not listen on loopback");
  api_.emplace(context_.io, std::move(*address), password_, setup_.project_dir);
  if (setup_.chat_id.empty()) return set_ready(true);
  events_.emplace(
      context_.io, *api_, setup_.settings.silence_timeout,
      opencode_event_stream::handlers{
          [this] { on_connected(); }, [this](const json_text& event) { on_event(event); },
          [this](const std::string& cause) { fail(errc::connection_lost, cause); }});
}

void opencode_driver::on_connected() {
  if (!std::exchange(has_connected_, true)) return add_servers();
  if (in_turn()) recover();
}

void opencode_driver::add_servers() {
  if (setup_.servers.empty()) return open_session();
  const auto headers = object_writer{}.string("Authorization", "Bearer " + setup_.token).str();
  const auto missing = std::make_shared<std::size_t>(setup_.servers.size());
  for (const auto& server : setup_.servers) {
    object_writer entry;
    entry.string("type", "remote")
        .string("url", server.url)
        .raw("headers", headers)
        .raw("oauth", "false")
        .integer("timeout", longest_tool_call.count());
    // OpenCode calls a tool NAME_tool, so with this NAME the tool becomes mcp__server__tool.
    const auto name = "mcp__" + server.name + '_';
    api_->post("/mcp", object_writer{}.string("name", name).raw("config", entry.str()).str(),
               or_fail([this, missing](const json_text&) {
                 if (--*missing == 0) open_session();
               }));
  }
}

void opencode_driver::open_session() {
  const auto adopt = or_fail([this](const json_text& session) { adopt_session(session); });
  std::tie(session_, last_message_) = saved();
  // A title spares the model call that would invent one.
  if (session_.empty()) {
    last_message_ = before_all_messages;
    return api_->post("/session", object_writer{}.string("title", setup_.chat_id).str(), adopt);
  }
  const auto next =
      setup_.fork ? or_fail([this](const json_text& messages) { fork_session(messages); }) : adopt;
  api_->get(session_path() + (setup_.fork ? "/message" : ""),
            [this, next](const opencode_api::response& found) {
              found.status == 404 ? fail_unknown_session() : next(found);
            });
}

/// Forks at the saved message, because the other chat may have gone on since. Ids sort by time.
void opencode_driver::fork_session(json_view messages) {
  object_writer body;
  for (const auto& [key, message] : messages.elements()) {
    const auto id = string_of(message["info"]["id"]);
    if (last_message_.empty() || id <= last_message_) continue;
    body.string("messageID", id);
    break;
  }
  api_->post(session_path() + "/fork", body.str(),
             or_fail([this](const json_text& session) { adopt_fork(session); }));
}

/// The copies of the messages have new ids.
void opencode_driver::adopt_fork(const json_text& session) {
  const auto id = protocol::percent_encode(string_of(json_view{session}["id"]));
  api_->get("/session/" + id + "/message", or_fail([this, session](const json_text& messages) {
              last_message_ = before_all_messages;
              for (const auto& [index, message] : json_view{messages}.elements())
                last_message_ = std::max(last_message_, string_of(message["info"]["id"]));
              adopt_session(session);
            }));
}

void opencode_driver::adopt_session(const json_text& session) {
  session_ = protocol::percent_encode(string_of(json_view{session}["id"]));
  if (session_.empty()) return fail(errc::server_error, "did not name its session");
  // Until its first prompt, such a session lacks the history.
  if (!replays_history()) save(session_, last_message_);
  normaliser_.emplace(session_);
  if (!setup_.servers_only) return set_ready(true);
  // The rules are set on every start, because a fork does not keep them.
  api_->patch(session_path(), servers_only_rules,
              or_fail([this](const json_text&) { set_ready(true); }));
}

void opencode_driver::fetch_models(models_handler done) {
  api_->get("/config/providers", or_fail([done = std::move(done)](const json_text& body) {
              std::vector<model_info> models;
              for (const auto& [index, provider] : json_view{body}["providers"].elements())
                for (const auto& [id, model] : provider["models"].members())
                  models.push_back(
                      {string_of(provider["id"]) + '/' + string_of(id), string_of(model["name"])});
              done(std::move(models));
            }));
}

// -- turns ----------------------------------------------------------------------------------------

void opencode_driver::begin_turn(const chat_prompt& prompt) {
  if (const auto refused = refusal_of(prompt, setup_)) return publish({*refused});
  recovery_ = nullptr;
  normaliser_->begin_turn(std::chrono::duration_cast<milliseconds>(
      std::chrono::system_clock::now().time_since_epoch()));
  await_request();
  api_->post(session_path() + "/prompt_async", prompt_body(prompt, setup_),
             or_fail([this](const json_text&) { request_done(); }));
}

void opencode_driver::interrupt() {
  if (open_requests_ == 0) abort_turn();
}

void opencode_driver::abort_turn() {
  await_request();
  api_->post(session_path() + "/abort", "{}",
             or_fail([this](const json_text&) { request_done(); }));
}

void opencode_driver::await_request() {
  ++open_requests_;
  set_ready(false);
}

void opencode_driver::request_done() {
  set_ready(--open_requests_ == 0);
}

void opencode_driver::answer(const chat_request& request, const chat_answer& answer) {
  if (!in_turn()) return;
  const bool is_question = normaliser_->is_question(request.id);
  object_writer body;
  if (is_question && answer.allow)
    body.raw("answers", protocol::array_of(answer.answers, [](const auto& labels) {
               return protocol::array_of(labels);
             }));
  if (!is_question) body.string("reply", answer.allow ? "once" : "reject");
  // With a message, the model goes on, as it does in Claude Code.
  if (!is_question && !answer.allow) body.string("message", reason_for_denial(answer));
  api_->post((is_question ? "/question/" : "/permission/") + protocol::percent_encode(request.id) +
                 (is_question && !answer.allow ? "/reject" : "/reply"),
             body.str(), [this](const opencode_api::response& done) {
               // A 404 means that OpenCode has just withdrawn the request.
               if (!done.problem.empty() && done.status != 404)
                 fail(errc::connection_lost, done.problem);
             });
}

void opencode_driver::on_event(const json_text& event) {
  if (!normaliser_ || has_failed()) return;
  if (recovery_) return recovery_->held.push_back(event);
  const auto message = json_view{event}["properties"]["info"];
  if (json_view{event}["type"].is("message.updated") && message["sessionID"].is(session_) &&
      string_of(message["id"]) > last_message_)
    save(session_, last_message_ = string_of(message["id"]));
  pass_on(normaliser_->on(event));
}

void opencode_driver::pass_on(std::vector<chat_message> messages) {
  const bool has_messages = !messages.empty();
  const auto* ended = has_messages ? std::get_if<turn_result>(&messages.back().body) : nullptr;
  // Not every error stops OpenCode, and nobody would see what it did next.
  if (ended != nullptr && ended->is_error && ended->code != errc::cancelled) abort_turn();
  publish(std::move(messages));
  const bool was_ending = std::exchange(is_ending_, normaliser_->is_waiting());
  if (!is_ending_) ending_.cancel();
  if (is_ending_ && (has_messages || !was_ending))
    ending_.set(after(last_messages_timeout), [this] { pass_on(normaliser_->give_up_waiting()); });
}

std::vector<chat_message> opencode_driver::messages_on_failure(const error& cause) {
  return normaliser_->fail(cause);
}

// -- a lost event stream --------------------------------------------------------------------------

void opencode_driver::recover() {
  const auto round = recovery_ = std::make_shared<recovery>();
  const auto fetch = [this, round](const char* path, json_text& into, std::function<void()> next) {
    return [this, round, path, &into, next = std::move(next)] {
      api_->get(path, or_fail([round, &into, next](const json_text& body) {
                  into = body;
                  next();
                }));
    };
  };
  auto& found = round->snapshot;
  fetch("/session/status", found.status,
        fetch("/permission", found.permissions,
              fetch("/question", found.questions, [this, round] { gather_messages(round); })))();
}

void opencode_driver::gather_messages(const std::shared_ptr<recovery>& round) {
  if (round != recovery_ || has_failed()) return;
  if (const auto missing = normaliser_->missing_from(round->snapshot); !missing.empty())
    return api_->get("/session/" + protocol::percent_encode(missing.front()) + "/message",
                     [this, round, id = missing.front()](const opencode_api::response& found) {
                       if (found.status == 0) return fail(errc::connection_lost, found.problem);
                       round->snapshot.messages[id] =
                           found.problem.empty() ? found.body : json_text{};
                       gather_messages(round);
                     });
  recovery_ = nullptr;
  for (const auto& [index, message] : json_view{round->snapshot.messages[session_]}.elements())
    last_message_ = std::max(last_message_, string_of(message["info"]["id"]));
  save(session_, last_message_);
  pass_on(normaliser_->recover(round->snapshot));
  for (const auto& event : round->held) on_event(event);
}

opencode_api::handler opencode_driver::or_fail(body_handler done) {
  return [this, done = std::move(done)](const opencode_api::response& answer) {
    if (has_failed()) return;
    if (answer.problem.empty()) return done(answer.body);
    fail(answer.status == 0 ? errc::connection_lost : errc::server_error, answer.problem);
  };
}

}  // namespace troupe::services
