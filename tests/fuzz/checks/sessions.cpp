// Troupe as a server: whatever a client sends, each request ends once and all answers are JSON.

#include <map>

#include "protocol/gateway/request_headers.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/http/mirror.hpp"
#include "protocol/serving/server_session.hpp"
#include "protocol/wire/read_frames.hpp"
#include "protocol/wire/revisions.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

/// Answers a call with its own `params`, so that results are fuzzed too. If they have `ask`, it
/// first puts that to the client.
class echoing_server {
 public:
  void hear(std::string_view line) {
    std::vector<protocol::frame> frames;
    protocol::read_frames(std::string{line}, limits{}.nesting_depth, frames);
    for (const auto& frame : frames) {
      const protocol::incoming_message incoming{frame};
      const auto& message = incoming.rpc;
      if (!frame.text.empty() && !message.is_reply() &&
          (!message.id.empty() || !message.method.is_string()))
        ++open_requests_;
      if (message.is_request()) check_headers(incoming);
      session_.receive(incoming);
      react();
    }
  }

  void close() {
    session_.close();
    react();
    MUST(open_requests_ == 0 && asked_.empty() && !session_.busy());
  }

 private:
  static void check_headers(const protocol::incoming_message& request) {
    const auto method = request.rpc.method.string().value();
    const auto name = protocol::mirrored_name(method, request.rpc.params).value_or("");
    const auto version = request.params.meta[protocol::meta_key::protocol_version];
    const auto refused =
        protocol::check_modern_headers({{"MCP-Protocol-Version", version.string().value_or("")},
                                        {"Mcp-Method", method},
                                        {"Mcp-Name", protocol::encode_header_value(name)}},
                                       request);
    MUST(!refused || refused->code != protocol::rpc_code::header_mismatch);
  }

  void react() {
    for (auto out = session_.take(); !out.messages.empty() || !out.events.empty();
         out = session_.take()) {
      for (auto& message : out.messages) {
        MUST(message.text.empty() || is_json_line(std::move(message.text).joined()));
        if (message.ends_request) MUST(open_requests_-- > 0);
      }
      for (const auto& event : out.events) {
        if (const auto* call = std::get_if<protocol::call_started>(&event)) start(call->call);
        if (const auto* settled = std::get_if<protocol::question_settled>(&event)) go_on(*settled);
      }
    }
  }

  void start(const protocol::incoming_call_ptr& call) {
    MUST(is_json_line(protocol::forwarded_params(call->params, "name", "own").text()));
    session_.report(*call, {1});
    if (const auto question = protocol::json_view{call->params}["ask"]; question.is_object())
      asked_[session_.ask(*call, "elicitation/create", question)] = call;
    else
      session_.complete(*call, call->params);
  }

  void go_on(const protocol::question_settled& settled) {
    const auto asked = asked_.extract(settled.question);
    MUST(asked);
    if (settled.answer)
      session_.complete(*asked.mapped(), *settled.answer);
    else
      session_.fail(*asked.mapped(),
                    protocol::rpc_error_for(settled.answer.error(), "tools/call", true, true));
  }

  protocol::server_session session_{
      {"fuzz",
       "1",
       "",
       [count = 0]() mutable { return "secret" + std::to_string(++count); },
       {},
       2}};
  std::map<protocol::question_id, protocol::incoming_call_ptr> asked_;
  int open_requests_ = 0;
};

}  // namespace

void check_sessions(std::string_view input) {
  const auto side = input.substr(0, input.find('\n') + 1);
  input.remove_prefix(side.size());
  if (side == "client\n") return check_client_session(input);
  if (side == "relay\n") return check_relay(input);
  echoing_server server;
  for (const auto line : lines_of(input)) server.hear(line);
  server.close();
}

}  // namespace troupe::fuzz
