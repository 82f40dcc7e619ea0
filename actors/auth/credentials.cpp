#include "actors/auth/credentials.hpp"

#include <map>
#include <memory>

#include "actors/runtime/messages.hpp"
#include "actors/runtime/support/actor.hpp"
#include "config/resolve.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// Runs a step of resolution, which may call the host's own look-up.
template <class Step>
auto in_context(const services& outside, const server_spec& spec, Step step) {
  const configuration::resolve_context context{spec.project_dir, *spec.environment,
                                               outside.lookup_variable};
  try {
    return step(context);
  } catch (const std::exception& failure) {
    return decltype(step(context)){
        error{errc::config, std::string{"looking up a variable failed: "} + failure.what()}};
  }
}

/// Blocks, as it may read a file.
void resolve_and_reply(const services& outside, const resolve_launch& request,
                       const string_map& outputs) {
  post(request.asker,
       launch_resolved{request.ticket, in_context(outside, *request.spec, [&](const auto& context) {
                         return configuration::resolve(request.spec->entry, context, outputs);
                       })});
}

/// A request that waits for commands.
struct resolution {
  resolve_launch request;
  std::size_t missing = 0;
  string_map outputs;
  bool failed = false;
};

struct command_run {
  std::string command;
  std::uint64_t number = 0;
  milliseconds timeout{0};
  time_point deadline;
  services::activity process;
  std::vector<std::shared_ptr<resolution>> waiting;
};

class credentials_state : public actor_state<credentials_actor> {
 public:
  credentials_state(pointer actor, shared<services> outside)
      : actor_state(actor), outside_(std::move(outside)) {}

  void on(resolve_launch& request) {
    outside_->offload([me = self(), outside = outside_, request] {
      auto commands = in_context(*outside, *request.spec, [&](const auto& context) {
        return configuration::commands_needed(request.spec->entry, context);
      });
      if (!commands)
        post(request.asker, launch_resolved{request.ticket, commands.error()});
      else if (commands->empty())
        resolve_and_reply(*outside, request, {});
      else
        post(me, commands_found{request, std::move(*commands)});
    });
  }

  void on(commands_found& found) {
    const auto job = std::make_shared<resolution>(resolution{found.request, found.commands.size()});
    for (const auto& command : found.commands) {
      const auto key = key_of(command, *found.request.spec);
      if (found.request.afresh) outputs_.erase(key);
      if (const auto known = outputs_.find(key); known != outputs_.end()) {
        supply(*job, command, known->second);
        continue;
      }
      if (!runs_.contains(key)) run(key, command, found.request);
      runs_.at(key).waiting.push_back(job);
    }
  }

  void on(command_ended& ended) {
    const auto found = runs_.find(ended.key);
    if (found == runs_.end() || found->second.number != ended.run) return;
    const auto finished = std::move(runs_.extract(found).mapped());
    if (ended.output) outputs_[ended.key] = *ended.output;
    for (const auto& job : finished.waiting) supply(*job, finished.command, ended.output);
  }

  void on(challenge_seen&) {}
  void on(forget_credentials& /*order*/) { outputs_.clear(); }
  void on(stop& /*order*/) { quit(); }

  time_point deadline() const {
    auto next = never;
    for (const auto& [key, running] : runs_) next = std::min(next, running.deadline);
    return next;
  }

  void on_time() {
    for (auto& [key, running] : runs_) {
      if (running.deadline > now()) continue;
      running.deadline = never;
      send(self(), command_ended{key, running.number,
                                 error{errc::timeout, "did not finish in " +
                                                          protocol::describe(running.timeout)}});
    }
  }

 private:
  /// A command can print something else in another folder or environment.
  static std::string key_of(const std::string& command, const server_spec& spec) {
    return digest_in(command + '\0' + spec.command_dir, *spec.environment);
  }

  void run(const std::string& key, const std::string& command, const resolve_launch& request) {
    const auto& rules = *request.rules;
    auto& running = runs_[key] = {command, ++last_run_, rules.command_timeout,
                                  protocol::expiry(now(), rules.command_timeout)};
    running.process =
        outside_->run_command({transport_kind::stdio,
                               "/bin/sh",
                               {"-c", command},
                               request.spec->command_dir,
                               *request.spec->environment},
                              rules.limits.command_output_bytes,
                              [me = self(), key, number = last_run_](result<std::string> output) {
                                post(me, command_ended{key, number, std::move(output)});
                              });
  }

  void supply(resolution& job, const std::string& command, const result<std::string>& output) {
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
    outside_->offload([outside = outside_, request = job.request, outputs = job.outputs] {
      resolve_and_reply(*outside, request, outputs);
    });
  }

  shared<services> outside_;
  std::map<std::string, std::string> outputs_;
  std::map<std::string, command_run> runs_;
  std::uint64_t last_run_ = 0;
};

}  // namespace

credentials_actor spawn_credentials(caf::actor_system& system, shared<services> outside) {
  return spawn_actor<credentials_state>(system, std::move(outside));
}

}  // namespace troupe::actors
