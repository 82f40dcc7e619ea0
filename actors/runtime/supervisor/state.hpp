#pragma once

#include <functional>
#include <map>
#include <set>

#include "actors/runtime/spawn.hpp"
#include "actors/runtime/support/actor.hpp"
#include "protocol/lifecycle/breaker.hpp"

namespace troupe::actors {

/// The supervisor, in three parts: `children.cpp` runs the servers and routes what they say,
/// `sharing.cpp` decides who uses which, and `trials.cpp` tries those that were given up on.
class supervisor_state final : public actor_state<supervisor_actor> {
 public:
  supervisor_state(pointer actor, shared<services> outside, credentials_actor credentials)
      : actor_state(actor), outside_(std::move(outside)), credentials_(std::move(credentials)) {}
  ~supervisor_state();

  void on(retune& change);
  void on(errand& task);
  void on(steer& order, promise<std::string> duty);
  void on(plan::ask_permit& wish);
  void on(server_report& report);
  void on(errands_done& done);
  void on(notices& batch);
  void on(receipt& returned);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn);
  void on(shut_down& order, promise<void> done);
  void on_down(const caf::actor_addr& who, const std::string& fault);
  void settle();
  time_point deadline() const;
  void on_time();

  void on(acquire& wish);
  void on(release& notice);
  void on(enrol& wish);
  void on(survey& wish, promise<std::vector<server_copy>> duty);

  void on(attend& change);

 private:
  using user = std::pair<workspace_actor, slot_id>;
  using errand_sink = std::function<void(const result<std::string>&)>;

  /// One running server: a server actor and its scheduler, which fail and restart together.
  struct child {
    std::uint64_t id = 0;
    std::string key;
    server_setup setup;
    server_actor server;
    scheduler_actor scheduler;
    protocol::breaker breaker;
    std::set<user> users;
    std::set<std::pair<std::string, std::string>> known_as;
    /// For a workspace that comes later.
    std::optional<server_report> last_report;
    /// By the supervisor's own ticket.
    std::map<std::uint64_t, errand_sink> errands;

    /// Empty until a client's roots, or the server's question, has decided them.
    json_text roots;
    /// Those of the commands that have used it.
    json_text command_roots;
    std::vector<question_asked> roots_questions;
    /// Set while it has no user.
    time_point stop_at = never;

    bool on_trial = false;
    time_point given_up_at;
    std::optional<time_point> last_trial;
    /// Its place in the timetable.
    time_point due = never;

    server_status status() const {
      return last_report ? last_report->facts.status : server_status::idle;
    }
  };

  struct workspace_record {
    workspace_actor handle;
    std::optional<tenancy> tenant;
    std::int64_t attendance = 0;
    std::map<slot_id, child*> slots;
    /// The credit that went to it with events, by loan.
    std::map<std::uint64_t, receipt> loans;
  };

  void start(child& running);
  void retire(child& running);
  void restart(child& running, const std::string& fault);
  void run_errand(child& running, errand task, errand_sink done);
  void reschedule(child& running);
  void fail_errands(child& running, const error& cause);
  void publish_report(child& running, server_report report);
  void tell_status(const child& running, const user& who);
  child* sending_child();
  child* used_by_sender(slot_id slot);

  template <class Message>
  void tell(const user& who, Message message) {
    message.slot = who.second;
    send(who.first, std::move(message));
  }

  workspace_record& sending_workspace();
  child* find_copy(const std::string& key, const std::optional<tenancy>& tenant);
  static bool suits(const child& running, const tenancy& tenant);
  void claim(child& running, const tenancy& tenant);
  void answer_roots(child& running);
  void leave(workspace_record& from, slot_id slot, bool may_linger);
  void dismiss(child& running);

  void offer_trial(child& running);
  time_point next_trial(const child& running) const;

  shared<services> outside_;
  credentials_actor credentials_;
  /// By id, so oldest first.
  std::map<std::uint64_t, child> children_;
  std::multimap<std::string, child*> by_key_;
  std::map<caf::actor_addr, child*> by_actor_;
  std::map<caf::actor_addr, workspace_record> workspaces_;
  /// When which child is to be stopped or tried, so that no message costs a look at all of them.
  std::set<std::pair<time_point, std::uint64_t>> timetable_;
  std::size_t live_actors_ = 0;
  std::uint64_t last_child_ = 0;
  std::uint64_t last_ticket_ = 0;
  std::optional<promise<void>> shutdown_;
};

}  // namespace troupe::actors
