// Asks a client on stdio for its roots before its first call to a legacy server.
//
// A modern server asks the client itself, in each call. A legacy one asks once, outside any call,
// so the workspace has to know them. A client over HTTP is never asked: its roots are paths on
// another machine, and would let it choose what a server here may read.

#include "protocol/wire/revisions.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {

bool client_session::must_wait_for_roots(const gateway_call_ptr& call, const std::string& server) {
  constexpr std::chrono::seconds answer_timeout{5};
  const bool modern = call->modern();
  if (!(modern ? options_.asks_modern_for_roots : options_.asks_legacy_for_roots) ||
      !protocol::json_view{session_.declaration_of(*call).capabilities}["roots"].is_object() ||
      manager_.directory().revision_of(server) == protocol::modern_revision ||
      (modern && call->method == "completion/complete"))
    return false;
  // A modern client may never come back with its answer, so each of its calls asks by itself.
  if (!modern) awaiting_roots_.push_back(call);
  if (!modern && awaiting_roots_.size() > 1) return true;

  const auto question = session_.ask(*call, "roots/list", protocol::json_view{"{}"});
  questions_.emplace(question, open_question{call, {.method = "roots/list"}});
  if (!awaiting_roots_.empty())
    roots_timer_.set(std::chrono::steady_clock::now() + answer_timeout,
                     [this, call, question] { step([&] { session_.withdraw(*call, question); }); });
  return true;
}

/// A client that refuses or does not answer has no roots.
void client_session::on_roots(const gateway_call_ptr& call, const result<json_text>& answer) {
  roots_timer_.cancel();
  const auto resume = [this, call] {
    auto waiting = std::exchange(awaiting_roots_, {});
    if (waiting.empty()) waiting.push_back(call);
    for (const auto& weak : waiting)
      if (const auto next = weak.lock(); next && !next->has_ended()) route(next);
  };
  // The next call asks again in the place of one that was cancelled.
  if (call->has_ended()) return resume();
  const auto list = answer ? protocol::json_view{*answer}["roots"] : protocol::json_view{};
  manager_.runtime().declare_roots(
      protocol::unchecked_json(std::string{list.is_array() ? list.text() : "[]"}),
      later([this, resume] {
        knows_roots_ = true;
        resume();
      }));
}

}  // namespace troupe::serving
