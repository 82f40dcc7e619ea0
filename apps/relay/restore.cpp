// From one daemon to the next: the handshake and subscriptions are sent again, a call never is.

#include "apps/relay/relay_session.hpp"

namespace troupe::relay {

void relay_session::on_lost(text why, text code) {
  was_dropped_ = false;
  // An `initialize` that was not answered is simply sent again.
  const auto opening = capabilities_.empty() ? envelope{initialize_.view()}.id : text{};
  for (const auto* call = calls_.first(); call != nullptr; call = call->next) {
    if (call->key == opening) continue;
    repeated_requests_.remove(call->value);
    fail(call->key, why, code, "may_have_run");
  }
  for (const auto* asked = questions_.first(); asked != nullptr; asked = asked->next)
    to_client << R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":)"
              << asked->key << "}}\n";
  if (!opening.empty()) {
    buffer later;
    later << waiting_.view();
    waiting_.clear();
    waiting_ << initialize_.view() << "\n" << later.view();
    ++waiting_requests_;
    initialize_.clear();
  }
  calls_.clear();
  questions_.clear();
  replays_.clear();
  refusal_.clear();
  to_daemon.clear();
  roots_untaken_ = 0;
  connected_ = draining_ = false;
}

void relay_session::on_dropped(text why) {
  on_lost(why, "limit");
  was_dropped_ = true;
}

void relay_session::refuse_waiting(text why) {
  for (text line, message; waiting_.first_line(line); waiting_.drop(line.size() + 1))
    for (messages all{line}; all.next(message);)
      if (const envelope parts{message}; parts.is_request())
        fail(parts.id, why, "connection_lost", "not_sent");
  waiting_requests_ = 0;
}

void relay_session::fail(text id, text why, text code, text delivery) {
  to_client << R"({"jsonrpc":"2.0","id":)" << id << R"(,"error":{"code":-32603,"message":)";
  append_string(to_client, why);
  to_client << R"(,"data":{"code":")" << code << R"(","delivery":")" << delivery << "\"}}}\n";
}

void relay_session::on_connected() {
  connected_ = true;
  roots_changed_ = false;
  ++generation_;
  resuming_ = !initialize_.empty();
  if (resuming_) replay(initialize_.view());
  for (const auto* listen = listens_.first(); listen != nullptr; listen = listen->next)
    to_daemon << listen->value << "\n";
  admit_waiting();
}

/// Under an id of the relay's own, since the client has had its answer.
void relay_session::replay(text request) {
  buffer id;
  id << "\"troupe-relay-" << ++last_id_ << "\"";
  replays_.add(id.view());
  append_spliced(to_daemon, request, envelope{request}.id, id.view());
  to_daemon << "\n";
}

void relay_session::on_replayed(const envelope& answer) {
  if (!resuming_) return;
  resuming_ = false;
  if (answer.error.empty()) return resume_session();
  refusal_ << "Troupe's new daemon did not take up the session: " << answer.error;
}

void relay_session::resume_session() {
  to_daemon << R"({"jsonrpc":"2.0","method":"notifications/initialized"})"
               "\n";
  for (const auto* kept = repeated_requests_.first(); kept != nullptr; kept = kept->next)
    replay(kept->value);
  // The new daemon may have read another configuration.
  static constexpr const char* lists[] = {"tools", "resources", "prompts"};
  for (const text list : lists)
    if (member(member(capabilities_.view(), list), "listChanged") == "true")
      to_client << R"({"jsonrpc":"2.0","method":"notifications/)" << list << "/list_changed\"}\n";
  if (!member(capabilities_.view(), "logging").empty())
    to_client << R"({"jsonrpc":"2.0","method":"notifications/message","params":{"level":"warning",)"
                 R"("logger":"troupe","data":")"
              << (was_dropped_
                      ? "Troupe's daemon dropped this client, and the servers that were its "
                        "own have lost their state"
                      : "Troupe's daemon was restarted, and its servers have lost their state")
              << "\"}}\n";
}

}  // namespace troupe::relay
