// Filling in entries, and the `!command`s that this takes.

#include "actors/auth/credentials.hpp"

#include "actors/auth/state.hpp"
#include "config/policy/folder_trust.hpp"
#include "config/policy/folders.hpp"
#include "config/policy/sharing.hpp"
#include "config/resolve.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/process_attributes.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::actors {
namespace {

/// Runs a step of resolution, which may call the host's own look-up.
template <class Step>
auto in_context(const io_services& io, const server_spec& spec, Step step) {
  return catch_as_error(errc::config, "looking up a variable", [&] {
    configuration::resolve_context context{spec.project_dir, *spec.environment, io.lookup_variable,
                                           spec.policy};
    if (spec.policy.distrusts_folder) context.script_shell = transports::find_keeper();
    auto outcome = step(context);
    if (outcome || outcome.error().code != errc::untrusted || !io.store) return outcome;
    // The folder may have been trusted since this server was first asked for.
    const auto now = configuration::trusted_folder(*io.store, spec.project_dir, *spec.environment);
    context.policy.distrusts_folder = !now || now->empty();
    return step(context);
  });
}

result<protocol::launch> fill_in(const server_spec& spec,
                                 const configuration::resolve_context& context,
                                 const string_map& outputs) {
  auto launch = configuration::resolve(spec.entry, context, outputs);
  if (!launch) return launch;
  auto roots = configuration::roots_for(spec.entry, context);
  if (!roots) return roots.error();
  launch->roots = std::move(*roots);
  launch->credentials_digest = configuration::digest_of_values(spec.entry, *launch);
  // The coordinator cannot read a node's envFile, so a reload finds a change there by this digest.
  if (spec.is_on_node && !spec.entry.env_file.empty()) {
    const config node{.project_dir = spec.project_dir, .environment = *spec.environment};
    launch->credentials_digest =
        digest_in(launch->credentials_digest, configuration::env_file_variables(spec.entry, node));
  }
  return launch;
}

/// A command can print something else in another folder or environment.
std::string command_key(const std::string& command, const server_spec& spec) {
  return digest_in(command + '\0' + spec.command_dir, *spec.environment);
}

bool runs_commands_again(const resolve_launch& request) {
  if (request.refused) return !request.refused->repeated;
  // An assertion is often shorter-lived than the token that it buys.
  return request.afresh || request.spec->entry.oauth.assertion.starts_with('!');
}

/// Whether only a stored token could help. A remote server that has not refused may want none.
bool needs_stored_token(const entry_filled& filled) {
  const auto& refused = filled.request.refused;
  if (filled.launch.transport == transport_kind::stdio) return true;
  return refused && (refused->repeated || !filled.ran_commands);
}

}  // namespace

credentials_actor spawn_credentials(caf::actor_system& system, shared<io_services> io) {
  return spawn_actor<credentials_state>(system, std::move(io));
}

credentials_state::credentials_state(pointer actor, shared<io_services> io)
    : actor_state(actor), io_(std::move(io)), tokens_(io_->credentials) {}

credentials_state::~credentials_state() {
  stopping_.request_stop();
  for (const auto& [number, login] : logins_)
    if (login.control) login.control->cancellation.request_stop();
  for (const auto& [address, each] : watchers_) demonitor(each.actor);
}

credentials_state::entry_filler credentials_state::make_filler() const {
  return [me = self(), io = io_, tokens = tokens_](const resolve_launch& request,
                                                   const string_map& outputs) {
    auto launch =
        in_context(*io, *request.spec, [&](const configuration::resolve_context& context) {
          return fill_in(*request.spec, context, outputs);
        });
    if (!launch)
      return send_anonymously(request.asker, launch_resolved{request.ticket, launch.error()});
    if (launch->transport == transport_kind::stdio)
      transports::pass_process_attributes(*request.spec->environment, launch->environment);
    auto& parameters = launch->oauth;
    parameters.client_name = request.spec->client.name;
    parameters.connect_timeout = request.rules->connect_timeout;
    parameters.header_bytes = request.rules->limits.header_bytes;
    parameters.is_personal = configuration::has_personal_logins(request.spec->entry);
    parameters.owner = request.spec->login_owner;
    entry_filled filled{request, *launch, !outputs.empty()};
    if (parameters.applies && request.with_token) {
      const auto key = oauth::login_key(*launch);
      if (!key)
        return send_anonymously(request.asker, launch_resolved{request.ticket, key.error()});
      if (request.refused)
        oauth::oauth_login_client::save_challenge(*tokens, key->url,
                                                  request.refused->www_authenticate, false);
      filled.key = *key;
      const auto token =
          oauth::stored_token(*tokens, *key, !oauth::is_interactive(parameters.config));
      if (token)
        filled.token = *token;
      else if (needs_stored_token(filled))
        return send_anonymously(request.asker, launch_resolved{request.ticket, token.error()});
    } else if (!request.refused) {
      return send_anonymously(request.asker, launch_resolved{request.ticket, std::move(launch)});
    }
    send_anonymously(me, std::move(filled));
  };
}

void credentials_state::on(resolve_launch& request) {
  io_->offload([me = self(), io = io_, fill = make_filler(), request] {
    auto commands =
        in_context(*io, *request.spec, [&](const configuration::resolve_context& context) {
          return configuration::commands_needed(request.spec->entry, context);
        });
    if (!commands)
      send_anonymously(request.asker, launch_resolved{request.ticket, commands.error()});
    else if (commands->empty())
      fill(request, {});
    else
      send_anonymously(me, commands_found{request, std::move(*commands)});
  });
}

void credentials_state::on(commands_found& found) {
  const auto job =
      std::make_shared<command_waiter>(command_waiter{found.request, found.commands.size()});
  for (const auto& command : found.commands) {
    const auto key = command_key(command, *found.request.spec);
    if (runs_commands_again(found.request)) outputs_.erase(key);
    if (const auto known = outputs_.find(key); known != outputs_.end()) {
      supply(*job, command, known->second);
      continue;
    }
    if (!runs_.contains(key)) run(key, command, found.request);
    runs_.at(key).waiting.push_back(job);
  }
}

void credentials_state::on(command_ended& ended) {
  const auto found = runs_.find(ended.key);
  if (found == runs_.end() || found->second.number != ended.run) return;
  const auto finished = std::move(runs_.extract(found).mapped());
  if (ended.output && !protocol::trim(*ended.output).empty()) outputs_[ended.key] = *ended.output;
  for (const auto& job : finished.waiting) supply(*job, finished.command, ended.output);
}

void credentials_state::run(const std::string& key, const std::string& command,
                            const resolve_launch& request) {
  const auto& rules = *request.rules;
  auto& running = runs_[key] = {command, ++last_run_, rules.command_timeout,
                                protocol::expiry(now(), rules.command_timeout)};
  running.process =
      io_->run_command({transport_kind::stdio,
                        "/bin/sh",
                        {"-c", command},
                        request.spec->command_dir,
                        *request.spec->environment},
                       rules.limits.command_output_bytes,
                       [me = self(), key, number = last_run_](result<std::string> output) {
                         send_anonymously(me, command_ended{key, number, std::move(output)});
                       });
}

void credentials_state::supply(command_waiter& job, const std::string& command,
                               const result<std::string>& output) {
  if (job.failed) return;
  if (!output) {
    job.failed = true;
    // The rest of the command line may hold a secret.
    const auto program =
        protocol::trim(command).substr(0, protocol::trim(command).find_first_of(" \t="));
    return send(
        job.request.asker,
        launch_resolved{job.request.ticket,
                        error{errc::config, "the command \"!" + protocol::escape_line(program) +
                                                "\" " + output.error().message}});
  }
  job.outputs[command] = *output;
  if (--job.missing > 0) return;
  io_->offload([fill = make_filler(), request = job.request, outputs = job.outputs] {
    fill(request, outputs);
  });
}

void credentials_state::expire_commands() {
  for (auto& [key, running] : runs_) {
    if (running.deadline > now()) continue;
    running.deadline = never;
    send(self(), command_ended{key, running.number,
                               error{errc::timeout,
                                     "did not finish in " + protocol::describe(running.timeout)}});
  }
}

time_point credentials_state::deadline() const {
  auto next = never;
  for (const auto& [key, running] : runs_) next = std::min(next, running.deadline);
  for (const auto& [token, waiting] : renewals_)
    for (const auto& each : waiting) next = std::min(next, each.deadline);
  for (const auto& [number, login] : logins_)
    for (const auto& [ticket, each] : login.waiting) next = std::min(next, each.deadline);
  return next;
}

void credentials_state::on_deadline() {
  expire_commands();
  expire_token_waiters();
  expire_logins();
}

}  // namespace troupe::actors
