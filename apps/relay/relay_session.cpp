#include "apps/relay/relay_session.hpp"

namespace troupe::relay {
namespace {

/// Beyond this, the client is not read until the daemon has caught up.
constexpr std::size_t backlog_bytes = std::size_t{1} << 20;
/// The same while requests are held, since what they wait for may come behind them.
constexpr std::size_t held_bytes = std::size_t{256} << 20;

/// In `calls_`, in place of a subject.
constexpr text tool_call = "call";

bool asks(text message, text id) {
  const envelope parts{message};
  return parts.is_request() && parts.id == id;
}

/// Appends the line without that request, and returns whether it was there.
bool append_without(buffer& out, text line, text id) {
  bool found = false;
  buffer others;
  text message;
  for (messages all{line}; all.next(message);) {
    if (asks(message, id))
      found = true;
    else if (all.is_batch())
      others << (others.empty() ? "[" : ",") << message;
  }
  if (!found) out << line << "\n";
  if (found && !others.empty()) out << others.view() << "]\n";
  return found;
}

bool has_request(text line) {
  text message;
  for (messages all{line}; all.next(message);)
    if (envelope{message}.is_request()) return true;
  return false;
}

/// These come before a client may be asked for its roots, and reach no tool.
bool needs_no_roots(const envelope& message) {
  return message.is("initialize") || message.is("server/discover") || message.is("ping");
}

/// Only the older revisions announce changes of roots, so such a client speaks those too.
bool probes_with_roots(const envelope& message) {
  const auto declared =
      member(member(message.params, "_meta"), "io.modelcontextprotocol/clientCapabilities");
  return message.is_request() && message.is("server/discover") &&
         member(member(declared, "roots"), "listChanged") == "true";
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
  for (const auto* call = calls_.first(); call != nullptr; call = call->next)
    if (call->value == tool_call) return waiting_requests_ == 0;
  return false;
}

void relay_session::from_client(text line) {
  if (pass_at_once(envelope{line})) return admit_waiting();
  if (!waiting_.empty() || !admit(line)) hold(line);
}

/// Takes what must not wait behind new requests, since a call that is under way may depend on it.
bool relay_session::pass_at_once(const envelope& message) {
  if (message.is_response()) {
    if (message.id == roots_request_.view()) {
      set_roots(member(message.result, "roots"));
    } else if (const auto* asked = questions_.find(message.id)) {
      append_spliced(to_daemon, message.whole, message.id, asked->value);
      to_daemon << "\n";
      questions_.remove(message.id);
    }
    return true;
  }
  if (!message.is("notifications/cancelled")) return false;
  const auto id = member(message.params, "requestId");
  if (calls_.find(id) == nullptr && listens_.find(id) == nullptr) return withdraw(id);
  note_sent(message);
  if (connected_) to_daemon << message.whole << "\n";
  return true;
}

/// Takes a request out of those that wait, and returns whether it was there.
bool relay_session::withdraw(text id) {
  bool found = false;
  buffer kept;
  for (text line; waiting_.first_line(line); waiting_.drop(line.size() + 1))
    found = append_without(kept, line, id) || found;
  waiting_requests_ = 0;
  for (text line; kept.first_line(line); kept.drop(line.size() + 1)) hold(line);
  return found;
}

void relay_session::hold(text line) {
  waiting_ << line << "\n";
  if (has_request(line)) ++waiting_requests_;
}

/// Sends a line, unless it has to wait.
bool relay_session::admit(text line) {
  if (is_holding()) return false;
  const envelope single{line};
  // Without a handshake it could not be asked for its roots, and an older server would get none.
  if (roots_.empty() && probes_with_roots(single)) {
    to_client << R"({"jsonrpc":"2.0","id":)" << single.id
              << R"(,"error":{"code":-32601,"message":"send initialize, to pass on your roots"}})"
                 "\n";
    return true;
  }
  if (roots_.empty() && !needs_no_roots(single) && has_request(line)) {
    ask_for_roots();
    return false;
  }
  text message;
  for (messages all{line}; all.next(message);)
    note_sent(all.is_batch() ? envelope{message} : single);
  to_daemon << line << "\n";
  if (single.is("notifications/initialized") || single.is("notifications/roots/list_changed"))
    ask_for_roots();
  return true;
}

void relay_session::admit_waiting() {
  for (text line; waiting_.first_line(line) && admit(line); waiting_.drop(line.size() + 1))
    if (has_request(line)) --waiting_requests_;
}

void relay_session::note_sent(const envelope& message) {
  if (message.is("notifications/cancelled")) {
    const auto id = member(message.params, "requestId");
    calls_.remove(id);
    listens_.remove(id);
    acknowledged_.remove(id);
  }
  if (!message.is_request()) return;
  if (message.is("subscriptions/listen")) return listens_.add(message.id, message.whole);
  if (message.is("initialize") && initialize_.empty()) {
    initialize_ << message.whole;
    const auto roots = member(member(message.params, "capabilities"), "roots");
    offers_roots_ = !roots.empty() && roots != "null";
  }
  const bool subscribes = message.is("resources/subscribe");
  text subject;
  if (subscribes || message.is("resources/unsubscribe")) subject = member(message.params, "uri");
  if (message.is("logging/setLevel")) subject = "level";
  if (!subject.empty()) repeated_requests_.remove(subject);
  if (!subject.empty() && (subscribes || subject == "level"))
    repeated_requests_.add(subject, message.whole);
  calls_.add(message.id, message.is("tools/call") ? tool_call : subject);
}

void relay_session::from_daemon(text line) {
  bool passes = true;
  text message;
  for (messages all{line}; all.next(message);)
    passes = note_received(envelope{message}) || all.is_batch();
  if (passes) to_client << line << "\n";
  admit_waiting();
}

/// Returns whether the client gets the message as it is.
bool relay_session::note_received(const envelope& message) {
  if (message.is_response()) return note_answer(message);
  if (message.is("notifications/subscriptions/acknowledged")) {
    const auto id =
        member(member(message.params, "_meta"), "io.modelcontextprotocol/subscriptionId");
    if (acknowledged_.find(id) != nullptr) return false;
    if (listens_.find(id) != nullptr) acknowledged_.add(id);
    return true;
  }
  const bool cancels = message.is("notifications/cancelled");
  const auto id = cancels ? member(message.params, "requestId") : message.id;
  if (id.empty()) return true;
  if (cancels && listens_.find(id) != nullptr) return note_answer(message);
  pass_question(message, id);
  return false;
}

bool relay_session::note_answer(const envelope& answer) {
  const auto id = answer.is_response() ? answer.id : member(answer.params, "requestId");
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
  if (const auto* call = calls_.find(id); call != nullptr && !answer.error.empty())
    repeated_requests_.remove(call->value);
  calls_.remove(id);
  if (capabilities_.empty() && id == envelope{initialize_.view()}.id) {
    const auto offered = member(answer.result, "capabilities");
    if (offered.empty()) initialize_.clear();
    capabilities_ << offered;
  }
  return true;
}

/// Passes on the daemon's request, or its cancellation. A later daemon counts its ids from the
/// start again, and must not get an answer that was meant for an earlier one.
void relay_session::pass_question(const envelope& message, text id) {
  buffer renamed;
  if (generation_ == 1) {
    renamed << id;
  } else {
    buffer content;
    append_string(renamed, (content << generation_ << "/" << id).view());
  }
  if (message.is_request())
    questions_.add(renamed.view(), id);
  else
    questions_.remove(renamed.view());
  append_spliced(to_client, message.whole, id, renamed.view());
  to_client << "\n";
}

void relay_session::ask_for_roots() {
  if (!offers_roots_) return set_roots({});
  roots_request_.clear();
  roots_request_ << "\"troupe-relay-" << ++last_id_ << "\"";
  to_client << R"({"jsonrpc":"2.0","id":)" << roots_request_.view()
            << R"(,"method":"roots/list"})"
               "\n";
  awaits_roots_ = true;
}

void relay_session::set_roots(text list) {
  awaits_roots_ = false;
  if (list.empty() || list.front() != '[' || list.find('\0') != text::npos) list = "[]";
  if (list == roots_.view()) return;
  roots_.clear();
  roots_ << list;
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
