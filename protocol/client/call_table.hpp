#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

#include "protocol/client/call_origin.hpp"
#include "protocol/client/input_required_round.hpp"
#include "protocol/client/polled_task.hpp"
#include "protocol/client/resource_read_cache.hpp"
#include "protocol/sharing/ownership.hpp"
#include "protocol/time.hpp"
#include "protocol/tools/server_tool_set.hpp"

namespace troupe::protocol {

/// Who made a call, and that caller's number for it.
struct call_key {
  std::uint64_t caller = 0;
  std::uint64_t ticket = 0;

  bool operator<(const call_key& other) const {
    return std::pair{caller, ticket} < std::pair{other.caller, other.ticket};
  }
};

/// What a caller wants of a server.
struct call_request {
  /// Empty to ask for nothing but a connection.
  std::string method;
  /// For `tools/call`: the server's own name for the tool.
  std::string tool;
  /// A tool's arguments, or any other method's `params`.
  json_text body;
  bool wants_progress = false;
  /// From a host other than the server's own, which its questions must therefore go back to.
  bool from_other_member = false;
  /// Whose state it acts on, and whether it is a write. The scope fills these in.
  client_id client = host_client;
  bool writes = false;
  /// A gateway's client may send one of the server's own. It ends as soon as it is sent.
  bool is_notification = false;
  /// What the server's observer knows it by, or 0.
  std::uint64_t observed_as = 0;
  /// The caller's `_meta`; may be empty.
  json_text meta;
  /// For the handlers of an in-process server. It is not sent to other processes.
  std::weak_ptr<const calling_scope> caller;
  /// Whether it comes from a server whose entry the host has renewed, so that this is its last try.
  bool was_challenged = false;

  bool is_tool_call() const { return method == "tools/call"; }
};

/// Which call a server's question or log belongs to.
struct call_cause {
  enum class kind : std::uint8_t {
    no_client,  ///< No call of a gateway's client.
    client,
    unclear,  ///< It may be a client's, but nobody can say whose.
  };

  kind what = kind::no_client;
  call_origin who;
  /// 0 for a client that has no call in flight.
  std::uint64_t ticket = 0;
};

/// Whether the server provably never received a request.
using unsent_test = std::function<bool(request_id)>;

class call_listener {
 public:
  /// Just before a tool call is sent: the tool, or why it cannot run.
  virtual result<const offered_tool*> find_tool(const std::string& name) const = 0;
  /// Before a call waits for a connection, and again with its tool before it is sent: why it must
  /// not reach this process, if so. May find that the call is a write after all.
  virtual std::optional<error> check_state(call_request& request, const offered_tool* tool) = 0;
  /// The next message that is written is this call's request.
  virtual void before_send(const call_request& /*request*/) {}
  /// A request that was in flight has timed out or been cancelled.
  virtual void on_call_abandoned(request_id id) = 0;
  /// Loads the tool list again, and gives the number that `release` will be given then; 0 if there
  /// is no need.
  virtual std::uint64_t reload_tools(bool only_if_stale) = 0;
  /// A tool's result asks for a login, as a `WWW-Authenticate` header would.
  virtual void on_challenge(const std::string& www_authenticate) = 0;
  /// The host has dealt with that. False if the call has to wait for a new connection.
  virtual bool on_challenge_met() = 0;
  /// Like `question_handler::ask`, for the client of a relayed call.
  virtual std::uint64_t ask_client(call_key key, std::string method, json_text params,
                                   question_handler::answer_handler done) = 0;
  virtual void on_call_progress(call_key key, progress report) = 0;
  /// Exactly once for each call.
  virtual void on_call_ended(call_key key, const call_request& request, reply outcome) = 0;

 protected:
  ~call_listener() = default;
};

/// Tracks a server's calls across its connections: which wait, which are in flight, when each times
/// out and whether it may be sent again. `call_table_replies.cpp` has what each reply leads to.
class call_table {
 public:
  /// `rules` must outlive the table, and may change.
  call_table(call_listener& listener, question_handler& host, const settings& rules)
      : listener_(listener), host_(host), rules_(rules) {}

  std::size_t size() const { return calls_.size(); }
  bool any_tool_call_running() const;
  bool any_waiting_for_connection() const;
  bool any_in_flight_before(request_id id) const;

  /// Sends the call, or keeps it for the next connection.
  void add(call_key key, call_request request, time_point now,
           std::shared_ptr<const gateway_call_context> gateway = nullptr);

  /// For a message that came with the response to `request`, or with none if that is 0.
  call_cause cause_of(request_id request) const;
  /// The caller's id for that call. Without a `request`, it is known only if one call is in flight.
  std::string call_id_behind(request_id request) const;
  std::string call_id_of(call_key key) const;

  /// Sends what was waiting, in order of arrival.
  void connect(rpc_writer& out, time_point now);
  /// While this is set, calls wait as if there were no connection.
  void set_delayed(bool is_delayed, time_point now);

  /// The connection is gone. Calls that provably never ran, or are harmless to repeat, wait for
  /// the next; the others fail. Returns whether a call was already on its second try.
  bool disconnect(const error& cause, const unsent_test& is_unsent, time_point now);

  /// A tool's result is held until `release` is given `refresh`, or the wait runs out. 0 holds
  /// nothing. A reply to a call that has ended is dropped.
  void on_reply(request_id id, reply answer, std::uint64_t refresh, time_point now);
  void release(std::uint64_t refresh, time_point now);

  /// For when resources may have changed.
  void forget_reads() { reads_.clear(); }

  /// Only the last report for each call is passed on by `flush_progress`.
  void on_progress(request_id id, json_view params, time_point now);
  void flush_progress();

  /// Stops the clocks of the calls now in flight while a person is being asked, or restarts them.
  void set_paused(bool paused, time_point now);

  /// Returns whether a task has come due for a poll, and waits for a connection.
  bool on_deadline(time_point now);
  time_point deadline() const { return deadlines_.empty() ? never : deadlines_.begin()->first; }

  /// Each fills in the error's `delivery`, and tells the server if the call is in flight.
  void cancel(call_key key, const error& reason);
  void cancel_all_of(std::uint64_t caller, const error& reason);
  void cancel_waiting(const error& reason);
  void cancel_all(const error& reason);

  void list_open_requests(std::vector<request_id>& out) const;

 private:
  enum class phase : std::uint8_t {
    waiting,  ///< For a connection, or for the tool list numbered `refresh`.
    sent,
    asking,
    challenged,  ///< The host is asked about a login.
    resting,     ///< Between two polls of its task.
    held,
  };

  struct call {
    call_key key;
    call_request request;
    std::uint64_t arrival = 0;
    phase stage = phase::waiting;
    request_id id = 0;
    time_point deadline = never;
    /// What is left of the limit on the whole call, as of `clock_started`.
    time_point::duration allowance{0};
    time_point clock_started;
    bool repeatable = false;
    bool paused = false;
    /// Whether Troupe itself has asked a legacy server to run it as a task.
    bool expects_task = false;
    /// Whether a send before the current one may have reached the server.
    bool ran_before = false;
    bool resent_unwritten = false, resent_after_loss = false;
    bool resent_for_header = false, resent_for_version = false;
    bool resent_after_challenge = false;
    int rounds = 0;
    std::unique_ptr<input_required_round> round;
    std::string answers;
    std::unique_ptr<polled_task> task;
    int task_reports = 0;
    /// The open question about a login.
    std::uint64_t challenge = 0;
    std::uint64_t reads_epoch = 0;
    std::optional<progress> report;
    std::uint64_t refresh = 0;
    std::optional<reply> outcome;
    std::shared_ptr<const gateway_call_context> gateway;
    /// The reports that were passed on since the last `flush_progress`.
    int early_reports = 0;

    /// A server may answer a read differently for each client, or by its `_meta`.
    bool is_cacheable() const {
      return request.method == "resources/read" && !gateway && request.meta.empty();
    }

    call_origin owner() const {
      if (gateway) return {key.caller, gateway->client};
      return request.from_other_member ? call_origin{key.caller, call_origin::other_member}
                                       : call_origin{};
    }
  };

  void dispatch(call& entry, time_point now);
  void wait(call& entry, time_point now);
  bool answer_at_once(call& entry, time_point now);
  void send_again(call& entry, const error& cause, time_point now);
  void on_result(call& entry, reply answer, std::uint64_t refresh, time_point now);
  void follow_task(call& entry, const reply& answer, std::uint64_t refresh, time_point now);
  void conclude(call& entry, reply outcome, std::uint64_t refresh, time_point now);
  bool pass_on_challenge(call& entry, const json_text& outcome);
  void hold(call& entry, reply outcome, std::uint64_t refresh, time_point now);
  void ask_for_input(call& entry, const json_text& demand, time_point now);
  milliseconds quiet_limit(const call& entry) const;
  void start_clock(call& entry, time_point now);
  void stop_clock(call& entry, time_point now);
  void set_deadline(call& entry, time_point when);
  void pass_on_progress(call& entry);
  void abort(call& entry, error reason);
  void finish(call& entry, reply outcome);
  static bool is_out_of_time(const call& entry, time_point now);
  error timeout_of(const call& entry, time_point now) const;
  template <class Predicate>
  std::vector<call*> select(Predicate matches);

  call_listener& listener_;
  question_handler& host_;
  const settings& rules_;
  rpc_writer* out_ = nullptr;
  bool is_delayed_ = false;

  std::uint64_t arrivals_ = 0;
  std::map<call_key, call> calls_;
  std::unordered_map<request_id, call*> in_flight_;
  std::set<std::pair<time_point, call_key>> deadlines_;
  std::vector<request_id> progressed_;
  resource_read_cache reads_;
  recent_caller_tracker history_;
};

}  // namespace troupe::protocol
