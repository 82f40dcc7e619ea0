// Keeps a workspace from using a copy that was launched with credentials which have since changed.
//
// An entry's `!command`s are run when a new client first needs a copy that was launched before it
// came, and at each reload. If they give other values, the workspace takes another copy. A copy
// that has yet to be launched needs no check, since its launch runs them. The commands of a server
// on a node run on that node. After an auth challenge, the host can also give a whole new entry.

#include "actors/runtime/workspace/state.hpp"
#include "config/defaults.hpp"
#include "config/policy/sharing.hpp"

namespace troupe::actors {

using credentials_check = registered_server::check;

namespace {

/// Empty if there is none.
std::string problem_with_renewal(const server_config& old, const server_config& entry) {
  if (entry == old) return {};
  if (entry.name != old.name) return "it has another name";
  if (!entry.enabled) return "it is disabled";
  return entry.problem.empty() ? configuration::check(entry) : entry.problem;
}

}  // namespace

/// A reconnect runs the commands in any case, and a log is the same for all.
bool workspace_state::hold_for_check(registered_server& server, server_command& command,
                                     server_command_handler& done) {
  const bool is_exempt = command.kind == server_command_kind::read_log ||
                         (command.kind == server_command_kind::connect &&
                          command.demand != protocol::connect_reason::connection);
  const bool may_be_due = !server.reported && is_shared() && server.credentials_digest.empty() &&
                          configuration::fetches_values(server.entry);
  if (is_exempt || (!may_be_due && server.credentials_check == credentials_check::none))
    return false;
  if (server.credentials_check == credentials_check::due) check_credentials(server, false);
  ++server.commands_held;
  held_commands_[server.entry.name].emplace_back(std::move(command), std::move(done));
  return true;
}

void workspace_state::resume_held(const std::string& name) {
  auto held = held_commands_.extract(name);
  if (held.empty()) return;
  const auto server = find_usable(name);
  if (server) (*server)->commands_held = 0;
  for (auto& [command, done] : held.mapped()) {
    if (server)
      send_command(**server, std::move(command), std::move(done));
    else
      done(nullptr, server.error());
  }
}

/// On a reload, calls go on with the old copy until the commands have ended.
void workspace_state::check_credentials(registered_server& server, bool is_reload) {
  server.credentials_check = is_reload ? credentials_check::none : credentials_check::running;
  ++open_checks_;
  const auto done = [this, slot = server.slot, is_reload](const result<std::string>& digest) {
    on_checked(slot, digest, is_reload);
    if (--open_checks_ > 0) return;
    for (const auto& then : std::exchange(after_checks_, {})) then();
  };
  if (!server.entry.node.empty())
    return send_command(
        server, {.kind = server_command_kind::check_credentials},
        [done](registered_server*, const result<std::string>& digest) { done(digest); });
  resolutions_.emplace(++last_ticket_, [done](const result<protocol::launch>& launch) {
    done(launch ? result<std::string>{launch->credentials_digest} : launch.error());
  });
  send(setup_.credentials, resolve_launch{.asker = self(),
                                          .ticket = last_ticket_,
                                          .spec = spec_of(server),
                                          .rules = rules_,
                                          .afresh = !is_reload,
                                          .with_token = false});
}

/// A command that fails leaves a running server alone on a reload. A new client gets a copy of its
/// own, whose launch says what is wrong.
void workspace_state::on_checked(slot_id slot, const result<std::string>& digest, bool is_reload) {
  auto* server = registry_.find(slot);
  if (server == nullptr) return;
  server->credentials_check = credentials_check::none;
  if (!digest && is_reload)
    return log(log_level::warning, server->entry.name,
               digest.error().message + "; keeping its old credentials");
  server->credentials_digest = digest.value_or("unknown");
  if (server->credentials_digest != server->facts.credentials_digest)
    renew(*server);
  else
    resume_held(server->entry.name);
}

void workspace_state::check_all_credentials() {
  for (auto& [name, server] : registry_.servers())
    if (!server.facts.credentials_digest.empty() &&
        server.credentials_check == credentials_check::none)
      check_credentials(server, true);
}

/// The server that asked must hear of its successor before it is drained, or it would fail the
/// refused calls. The client is still told if it loses state, as it has not asked for a restart.
void workspace_state::on(replace_entry& answer) {
  if (closed_) return;
  auto& entry = answer.entry;
  if (entry.name.empty()) entry.name = answer.server;
  const auto server = find_usable(answer.server);
  const auto problem =
      server ? problem_with_renewal((*server)->entry, entry) : server.error().message;
  if (!problem.empty()) {
    log(log_level::warning, answer.server, "not using the entry from renew_entry: " + problem);
    return send(answer.asker, question_answered{answer.question, error{errc::config, problem}});
  }
  bool is_replaced = false;
  registry_.renew_entry(std::move(entry), [&] {
    is_replaced = true;
    send(answer.asker, entry_replaced{});
  });
  if (!is_replaced) send(answer.asker, question_answered{answer.question, json_text{}});
}

void workspace_state::after_checks(std::function<void()> then) {
  if (open_checks_ == 0) return then();
  after_checks_.push_back(std::move(then));
}

}  // namespace troupe::actors
