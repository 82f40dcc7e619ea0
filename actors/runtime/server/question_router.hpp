#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/runtime/messages.hpp"
#include "actors/runtime/server/monitored_scopes.hpp"

namespace troupe::actors {

/// Sends a server's questions (elicitation, sampling and roots) and its logs to whoever they are
/// for: the gateway client whose call caused them, or else the host.
class question_router final : public protocol::question_handler, private actor_state<server_actor> {
 public:
  question_router(pointer actor, supervisor_actor supervisor, const monitored_scopes& callers,
                  const protocol::call_table& calls)
      : actor_state(actor), supervisor_(std::move(supervisor)), callers_(callers), calls_(calls) {}

  /// Names the request whose response carries the frame that is being read; see `frame::id`.
  void set_frame_origin(protocol::request_id id) { frame_origin_ = id; }

  std::uint64_t ask(std::string method, json_text params, answer_handler done) override;
  std::uint64_t ask_in_call(const std::string& call_id, std::string method, json_text params,
                            answer_handler done) override;
  std::uint64_t ask_unprompted(std::string method, json_text params, answer_handler done) override;
  std::uint64_t ask_client(protocol::call_key key, std::string method, json_text params,
                           answer_handler done);
  void withdraw_question(std::uint64_t question) override;
  void answer(std::uint64_t question, const protocol::reply& outcome);
  void forward_notification(const std::string& method, const json_text& params) const;

  /// Detaches the questions that this call carried to its client.
  void on_call_ended(protocol::call_key key);
  /// Attaches each detached question to another call of the same client. Returns those for which
  /// there is none.
  std::vector<std::uint64_t> reattach();
  std::vector<std::uint64_t> questions_with_host() const;
  /// Those of them that are auth challenges.
  std::set<std::uint64_t> open_challenges() const { return challenges_; }

 private:
  /// A question that is with a gateway's client, or that waits to be refused.
  struct client_question {
    protocol::call_origin who;
    /// The call that carries it; 0 if that has ended, or there never was one.
    std::uint64_t ticket = 0;
    /// These are kept for a server's own request, which can move to another call.
    std::string method;
    json_text params;
    std::string call_id;
  };

  std::uint64_t add(answer_handler done);
  std::uint64_t ask_host(std::string method, question content, answer_handler done,
                         bool in_own_call);
  void send_to_client(std::uint64_t question, client_question asked) const;

  const supervisor_actor supervisor_;
  const monitored_scopes& callers_;
  const protocol::call_table& calls_;
  protocol::request_id frame_origin_ = 0;
  std::uint64_t last_question_ = 0;
  std::map<std::uint64_t, answer_handler> handlers_;
  std::map<std::uint64_t, client_question> with_clients_;
  std::set<std::uint64_t> challenges_;
};

}  // namespace troupe::actors
