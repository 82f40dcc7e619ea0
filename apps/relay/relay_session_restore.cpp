// Restores a session with a new daemon. The handshake and the subscriptions are sent again, but a
// call never is.

#include "apps/relay/relay_session.hpp"

#include <utility>

#include "protocol/json/writer.hpp"
#include "protocol/wire/cancellation.hpp"

namespace troupe::relay {

void relay_session::on_lost(std::string_view why, std::string_view code) {
  was_dropped_ = false;
  // An `initialize` that was not answered is simply sent again.
  const auto opening = capabilities_.empty() ? envelope{initialize_}.id : std::string_view{};
  for (const auto& call : calls_.rows()) {
    if (call.key == opening) continue;
    repeated_requests_.remove(call.value);
    fail(call.key, why, code, "may_have_run");
  }
  for (const auto& asked : questions_.rows())
    to_client << protocol::write_cancellation(asked.key) << "\n";
  if (!opening.empty()) {
    const auto later = std::exchange(waiting_, {});
    waiting_ << initialize_ << "\n" << later.view();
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

void relay_session::on_dropped(std::string_view why) {
  on_lost(why, "limit");
  was_dropped_ = true;
}

void relay_session::refuse_waiting(std::string_view why) {
  for (std::string_view line; waiting_.first_line(line); waiting_.drop(line.size() + 1))
    for_each_message(envelope{line}, [&](const envelope& message) {
      if (message.is_request()) fail(message.id, why, "connection_lost", "not_sent");
    });
  waiting_requests_ = 0;
}

void relay_session::fail(std::string_view id, std::string_view why, std::string_view code,
                         std::string_view delivery) {
  const auto data =
      protocol::object_writer{}.string("code", code).string("delivery", delivery).str();
  to_client << protocol::write_error(id, protocol::rpc_code::internal_error, why, data) << "\n";
}

void relay_session::on_connected() {
  connected_ = true;
  roots_changed_ = false;
  ++generation_;
  resuming_ = !initialize_.empty();
  if (resuming_) replay(initialize_);
  for (const auto& listen : listens_.rows()) to_daemon << listen.value << "\n";
  admit_waiting();
}

/// Sends a request again under an id of the relay's own, because the client has had its answer.
void relay_session::replay(std::string_view request) {
  const auto id = next_own_id();
  replays_.add(id);
  append_replacing(to_daemon, request, envelope{request}.id, id);
}

void relay_session::on_replayed(const envelope& answer) {
  if (!resuming_) return;
  resuming_ = false;
  if (answer.rpc.error.empty()) return resume_session();
  refusal_ = "Troupe's new daemon did not take up the session: ";
  refusal_ += answer.rpc.error.text();
}

void relay_session::resume_session() {
  to_daemon << R"({"jsonrpc":"2.0","method":"notifications/initialized"})"
               "\n";
  for (const auto& kept : repeated_requests_.rows()) replay(kept.value);
  // The new daemon may have read another configuration.
  const protocol::json_view offered{capabilities_};
  for (const std::string_view list : {"tools", "resources", "prompts"})
    if (offered[list]["listChanged"].is_true())
      to_client << R"({"jsonrpc":"2.0","method":"notifications/)" << list << "/list_changed\"}\n";
  if (!offered["logging"].empty())
    to_client << R"({"jsonrpc":"2.0","method":"notifications/message","params":{"level":"warning",)"
                 R"("logger":"troupe","data":")"
              << (was_dropped_
                      ? "Troupe's daemon dropped this client, and the servers that were its "
                        "own have lost their state"
                      : "Troupe's daemon was restarted, and its servers have lost their state")
              << "\"}}\n";
}

}  // namespace troupe::relay
