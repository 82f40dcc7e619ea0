#pragma once

#include <map>
#include <memory>
#include <optional>

#include "actors/caf/actor.hpp"
#include "actors/runtime/catch_as_error.hpp"
#include "actors/runtime/io_services.hpp"
#include "actors/runtime/messages.hpp"
#include "config/secrets/redact.hpp"
#include "transports/oauth/login.hpp"
#include "transports/oauth/oauth_login_client.hpp"

namespace troupe::actors {

/// The credentials actor, in three parts: `credentials.cpp` fills in entries and runs their
/// commands, `tokens.cpp` adds OAuth tokens and judges refusals, and `logins.cpp` logs in and out.
class credentials_state final : public actor_state<credentials_actor> {
 public:
  credentials_state(pointer actor, shared<io_services> io);
  ~credentials_state();
  credentials_state(const credentials_state&) = delete;
  credentials_state& operator=(const credentials_state&) = delete;

  void on(resolve_launch& request);
  void on(commands_found& found);
  void on(command_ended& ended);
  void on(forget_credentials& /*order*/) { outputs_.clear(); }
  void on(stop& /*order*/) { quit(); }

  void on(entry_filled& filled);
  void on(challenge_seen& seen);
  void on(token_renewed& renewed);

  void on(log_in& order, promise<void> done);
  void on(await_link& request, promise<std::string> link);
  void on(paste_redirect& pasted, promise<void> done);
  void on(cancel_login& order);
  void on(log_out& order, promise<void> done);
  void on(link_ready& ready);
  void on(login_ended& ended);
  void on(logins_changed& notice);
  void on(logins_read& read);

  time_point deadline() const;
  void on_deadline();
  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) { watchers_.erase(who); }

 private:
  using credential_key = transports::credential_key;

  /// A request that waits for commands.
  struct command_waiter {
    resolve_launch request;
    std::size_t missing = 0;
    string_map outputs;
    bool failed = false;
  };

  /// A `!command` that is running.
  struct running_command {
    std::string command;
    std::uint64_t number = 0;
    milliseconds timeout{0};
    time_point deadline;
    io_services::activity process;
    std::vector<std::shared_ptr<command_waiter>> waiting;
  };

  /// A request that waits for a new token. If the old token still works, it waits only until
  /// `deadline`.
  struct token_waiter {
    entry_filled filled;
    time_point deadline;
  };

  /// A caller that waits for a login or a logout.
  struct login_waiter {
    promise<void> done;
    std::optional<promise<std::string>> link;
    milliseconds timeout;
    time_point deadline;
  };

  /// A login or a logout that is under way. A logout has no `control`, and one waiter.
  struct login_run {
    credential_key key;
    std::shared_ptr<oauth::login_interrupt_handle> control;
    std::string link;
    std::map<std::uint64_t, login_waiter> waiting;
  };

  /// A server actor that must hear when the login under `key` changes.
  struct login_watcher {
    credentials_watcher actor;
    credential_key key;
    /// The login whose token it was last given.
    std::string login;
  };

  /// Turns an entry into a launch. It blocks, so it runs on a pool.
  using entry_filler = std::function<void(const resolve_launch&, const string_map& outputs)>;
  entry_filler make_filler() const;
  void run(const std::string& key, const std::string& command, const resolve_launch& request);
  void supply(command_waiter& job, const std::string& command, const result<std::string>& output);
  void expire_commands();

  bool has_passed(const std::optional<milliseconds>& moment) const;
  bool still_works(const entry_filled& filled) const;
  void renew(entry_filled filled);
  void answer_with(entry_filled& filled, const protocol::bearer& token);
  void answer_without_token(entry_filled& filled);
  void answer_after_failure(entry_filled& filled, const error& failure);
  void expire_token_waiters();

  /// Runs `work` on the OAuth pool, and posts what `report` makes of its outcome.
  template <class Work, class Report>
  void with_token_client(protocol::launch server, std::stop_token cancelled, Work work,
                         Report report);
  result<std::uint64_t> start_login(const log_in& order);
  void leave_login(std::uint64_t ticket, const error& why);
  void expire_logins();
  void watch(const entry_filled& filled, const std::string& login);
  void tell_watchers(const credential_key& key, const std::string& login);

  shared<io_services> io_;
  std::uint64_t last_run_ = 0;
  std::map<std::string, std::string> outputs_;
  std::map<std::string, running_command> runs_;

  std::shared_ptr<oauth::credential_store> tokens_;
  /// Cancels the refreshes and logouts that are under way when the actor ends.
  std::stop_source stopping_;
  /// The renewals under way, by the token that each is to replace.
  std::map<std::string, std::vector<token_waiter>> renewals_;

  std::map<std::uint64_t, login_run> logins_;
  std::map<caf::actor_addr, login_watcher> watchers_;
  io_services::activity login_watch_;
  /// Counts this actor's own logins and logouts, which make a reading of the store stale.
  std::uint64_t login_changes_ = 0;
};

template <class Work, class Report>
void credentials_state::with_token_client(protocol::launch server, std::stop_token cancelled,
                                          Work work, Report report) {
  auto task = [me = self(), tokens = tokens_, clock = io_->wall_clock, server = std::move(server),
               cancelled = std::move(cancelled), work, report] {
    auto outcome = catch_as_error(errc::unreachable, "OAuth", [&] {
      oauth::oauth_login_client client{server, *tokens, clock, cancelled};
      return work(client);
    });
    // The path of a URL can hold a key.
    if (!outcome)
      outcome = error{outcome.error().code,
                      configuration::redact(outcome.error().message, server.secrets)};
    send_anonymously(me, report(std::move(outcome)));
  };
  // The task passes through the store's queue, so that it finds the challenges that were saved
  // before it.
  io_->with_store([pool = io_->offload_oauth ? io_->offload_oauth : io_->offload,
                   task = std::move(task)] { pool(task); });
}

}  // namespace troupe::actors
