#include "apps/relay/relay_session.hpp"

#include <utility>

#include "protocol/json/writer.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::relay {
namespace {

/// Beyond this, the client is not read until the daemon has caught up.
constexpr std::size_t backlog_bytes = std::size_t{1} << 20;
/// The limit is higher while requests are held, because what they wait for may come behind them.
constexpr std::size_t held_bytes = std::size_t{256} << 20;

/// Marks a `tools/call` in `calls_`.
constexpr std::string_view tool_call = "call";

/// Returns a line without the request that has `id`. That is empty if nothing else was on it.
std::string without_request(std::string_view line, std::string_view id, bool& found) {
  bool was_there = false;
  std::string others;
  const bool is_batch = value_in(line).is_array();
  for_each_message(envelope{line}, [&](const envelope& message) {
    if (message.is_request() && message.id == id)
      was_there = found = true;
    else if (is_batch)
      others.append(others.empty() ? "[" : ",").append(message.whole);
  });
  if (!was_there) return std::string{line};
  return others.empty() ? others : others + ']';
}

bool has_request(const envelope& line) {
  bool found = false;
  for_each_message(line, [&](const envelope& message) { found = found || message.is_request(); });
  return found;
}

/// These come before a client may be asked for its roots, and reach no tool.
bool needs_no_roots(const envelope& message) {
  return message.is("initialize") || message.is("server/discover") || message.is("ping");
}

/// Whether a client probes for the modern era though it speaks a legacy one with roots too. Only
/// legacy revisions have `roots.listChanged`.
bool probes_with_roots(const envelope& message) {
  return message.is_request() && message.is("server/discover") &&
         message.rpc
             .params["_meta"][protocol::meta_key::client_capabilities]["roots"]["listChanged"]
             .is_true();
}

}  // namespace

bool relay_session::is_holding() const {
  return !connected_ || draining_ || !replays_.empty() || !refusal_.empty() || awaits_roots_ ||
         roots_changed_ || roots_untaken_ > 0;
}

bool relay_session::has_room() const {
  const bool needs_client = !waiting_.empty() || !questions_.empty();
  return waiting_.size() + to_daemon.size() < (needs_client ? held_bytes : backlog_bytes);
}

bool relay_session::will_report_loss() const {
  return waiting_requests_ == 0 &&
         std::ranges::count(calls_.rows(), tool_call, &request_table::row::value) > 0;
}

void relay_session::from_client(std::string_view line) {
  const envelope message{line};
  if (pass_at_once(message)) return admit_waiting();
  if (!waiting_.empty() || !admit(message)) hold(message);
}

/// Passes on an answer or a cancellation ahead of held requests, because a running call may depend
/// on it. Returns whether the message was one of those.
bool relay_session::pass_at_once(const envelope& message) {
  if (message.is_response()) {
    if (message.id == roots_request_) {
      set_roots(message.rpc.result["roots"].text());
    } else if (const auto* asked = questions_.find(message.id)) {
      append_replacing(to_daemon, message.whole, message.id, asked->value);
      questions_.remove(message.id);
    }
    return true;
  }
  if (!message.is("notifications/cancelled")) return false;
  const auto id = message.rpc.params["requestId"].text();
  if (calls_.find(id) == nullptr && listens_.find(id) == nullptr) return withdraw(id);
  note_sent(message);
  if (connected_) to_daemon << message.whole << "\n";
  return true;
}

/// Takes a request out of those that wait, and returns whether it was there.
bool relay_session::withdraw(std::string_view id) {
  bool found = false;
  auto before = std::exchange(waiting_, {});
  waiting_requests_ = 0;
  for (std::string_view line; before.first_line(line); before.drop(line.size() + 1))
    if (const auto rest = without_request(line, id, found); !rest.empty()) hold(envelope{rest});
  return found;
}

void relay_session::hold(const envelope& line) {
  waiting_ << line.whole << "\n";
  if (has_request(line)) ++waiting_requests_;
}

/// Sends a line, unless it has to wait.
bool relay_session::admit(const envelope& line) {
  if (is_holding()) return false;
  // Without a handshake the client could not be asked for its roots, and a legacy server would get
  // none.
  if (roots_.empty() && probes_with_roots(line)) {
    to_client << protocol::write_error(line.id, protocol::rpc_code::method_not_found,
                                       "send initialize, to pass on your roots")
              << "\n";
    return true;
  }
  if (roots_.empty() && !needs_no_roots(line) && has_request(line)) {
    ask_for_roots();
    return false;
  }
  for_each_message(line, [this](const envelope& message) { note_sent(message); });
  to_daemon << line.whole << "\n";
  if (line.is("notifications/initialized") || line.is("notifications/roots/list_changed"))
    ask_for_roots();
  return true;
}

void relay_session::admit_waiting() {
  for (std::string_view line; waiting_.first_line(line); waiting_.drop(line.size() + 1)) {
    const envelope next{line};
    if (!admit(next)) return;
    if (has_request(next)) --waiting_requests_;
  }
}

void relay_session::note_sent(const envelope& message) {
  if (message.is("notifications/cancelled")) {
    const auto id = message.rpc.params["requestId"].text();
    calls_.remove(id);
    listens_.remove(id);
    acknowledged_.remove(id);
  }
  if (!message.is_request()) return;
  if (message.is("subscriptions/listen")) return listens_.add(message.id, message.whole);
  if (message.is("initialize") && initialize_.empty()) {
    initialize_ = message.whole;
    const auto roots = message.rpc.params["capabilities"]["roots"];
    offers_roots_ = !roots.empty() && !roots.is_null();
  }
  const bool subscribes = message.is("resources/subscribe");
  std::string_view subject;
  if (subscribes || message.is("resources/unsubscribe")) subject = message.rpc.params["uri"].text();
  if (message.is("logging/setLevel")) subject = "level";
  if (!subject.empty()) repeated_requests_.remove(subject);
  if (!subject.empty() && (subscribes || subject == "level"))
    repeated_requests_.add(subject, message.whole);
  calls_.add(message.id, message.is("tools/call") ? tool_call : subject);
}

void relay_session::from_daemon(std::string_view line) {
  bool passes = true;
  for_each_message(envelope{line},
                   [&](const envelope& message) { passes = note_received(message); });
  if (passes || value_in(line).is_array()) to_client << line << "\n";
  admit_waiting();
}

/// Returns whether the client gets the message as it is.
bool relay_session::note_received(const envelope& message) {
  if (message.is_response()) return note_answer(message);
  if (message.is("notifications/subscriptions/acknowledged")) {
    const auto id = message.rpc.params["_meta"][protocol::meta_key::subscription_id].text();
    if (acknowledged_.find(id) != nullptr) return false;
    if (listens_.find(id) != nullptr) acknowledged_.add(id);
    return true;
  }
  const bool cancels = message.is("notifications/cancelled");
  const auto id = cancels ? message.rpc.params["requestId"].text() : message.id;
  if (id.empty()) return true;
  if (cancels && listens_.find(id) != nullptr) return note_answer(message);
  pass_question(message, id);
  return false;
}

bool relay_session::note_answer(const envelope& answer) {
  const auto id = answer.is_response() ? answer.id : answer.rpc.params["requestId"].text();
  if (replays_.remove(id)) {
    on_replayed(answer);
    return false;
  }
  if (listens_.find(id) != nullptr) {
    // It ends only because this daemon does.
    if (draining_) return false;
    acknowledged_.remove(id);
    return listens_.remove(id);
  }
  if (const auto* call = calls_.find(id); call != nullptr && !answer.rpc.error.empty())
    repeated_requests_.remove(call->value);
  calls_.remove(id);
  if (capabilities_.empty() && id == envelope{initialize_}.id) {
    const auto offered = answer.rpc.result["capabilities"].text();
    if (offered.empty()) initialize_.clear();
    capabilities_ = offered;
  }
  return true;
}

/// Passes on the daemon's request, or its cancellation. A later daemon counts its ids from the
/// start again, and must not get an answer that was meant for an earlier one.
void relay_session::pass_question(const envelope& message, std::string_view id) {
  std::string renamed{id};
  if (generation_ > 1) renamed = protocol::json_string(std::to_string(generation_) + '/' + renamed);
  if (message.is_request())
    questions_.add(renamed, id);
  else
    questions_.remove(renamed);
  append_replacing(to_client, message.whole, id, renamed);
}

/// An id for a request of the relay's own, as JSON text.
std::string relay_session::next_own_id() {
  return "\"troupe-relay-" + std::to_string(++last_id_) + '"';
}

void relay_session::ask_for_roots() {
  if (!offers_roots_) return set_roots({});
  roots_request_ = next_own_id();
  to_client << R"({"jsonrpc":"2.0","id":)" << roots_request_
            << R"(,"method":"roots/list"})"
               "\n";
  awaits_roots_ = true;
}

void relay_session::set_roots(std::string_view list) {
  awaits_roots_ = false;
  if (list.empty() || list.front() != '[' || list.find('\0') != std::string_view::npos) list = "[]";
  if (list == roots_) return;
  roots_ = list;
  roots_changed_ = true;
}

void relay_session::give_up_on_roots() {
  awaits_roots_ = false;
  if (roots_.empty()) set_roots({});
  admit_waiting();
}

bool relay_session::take_roots_change() {
  if (!connected_ || !roots_changed_) return false;
  roots_changed_ = false;
  ++roots_untaken_;
  return true;
}

void relay_session::on_roots_taken() {
  if (roots_untaken_ > 0) --roots_untaken_;
  admit_waiting();
}

}  // namespace troupe::relay
