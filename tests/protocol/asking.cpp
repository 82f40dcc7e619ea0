// What a client makes of a server's questions, and of results that MCP does not allow.

#include "protocol/client/call_table.hpp"
#include "protocol/client/session.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;
using test::q;

namespace {

/// A session and a table of calls, with a record of what they send, ask and end with.
class asked_client final : message_sink, question_handler, session_listener, call_listener {
 public:
  explicit asked_client(const std::string& revision)
      : talk_({*this, *this, *this}, {.elicitation = true, .sampling = true}, {revision}, rules_,
              {}) {
    answer_last("{'protocolVersion':'" + revision + "','supportedVersions':['" + revision +
                "'],'capabilities':{'tools':{}}}");
    calls_.connect(talk_.out(), {});
  }

  void hear(const std::string& message) {
    talk_.receive({frame::kind::message, unchecked_json(q(message))}, {});
  }

  void answer_last(const std::string& result) {
    hear("{'id':" + std::to_string(last_id_) + ",'result':" + result + '}');
  }

  void call(const std::string& method) {
    calls_.add({1, 1}, {method, {}, unchecked_json("{}")}, {});
  }

  std::string last_sent, last_ending;
  answer_handler open_question;

 private:
  void send(std::string message, request_id id) override {
    last_sent = std::move(message);
    last_id_ = std::max(last_id_, id);
  }
  std::uint64_t ask(std::string, json_text, answer_handler done) override {
    open_question = std::move(done);
    return 1;
  }
  void on_reply(request_id id, protocol::reply answer) override {
    calls_.on_reply(id, std::move(answer), 0, {});
  }
  void on_list_ended(list_kind, result<list_items> items) override {
    last_ending = items ? "ok" : items.error().message;
  }
  void on_call_ended(call_key, const call_request&, protocol::reply outcome) override {
    last_ending = outcome ? "ok" : outcome.error().message;
  }

  void withdraw(request_id) override {}
  void withdraw_question(std::uint64_t) override {}
  void on_established(const server_identity&, era) override {}
  void on_missed_notifications() override {}
  void on_tools_announced() override {}
  void on_list_started(list_kind) override {}
  void on_progress(request_id, json_view) override {}
  void list_open_requests(std::vector<request_id>&) const override {}
  void on_notification(std::string, json_text) override {}
  void on_resource_updated(std::string) override {}
  void on_asking(bool) override {}
  void on_unparsed_output(std::string_view) override {}
  result<const offered_tool*> find_tool(const std::string&) const override { return nullptr; }
  std::uint64_t reload_tools(bool) override { return 0; }
  std::optional<error> check_state(call_request&, const offered_tool*) override { return {}; }
  void on_call_abandoned(request_id) override {}
  void on_challenge(const std::string&) override {}
  bool on_challenge_met() override { return true; }
  std::uint64_t ask_client(call_key, std::string, json_text, answer_handler) override { return 0; }
  void on_call_progress(call_key, progress) override {}

  const settings rules_{};
  request_id last_id_ = 0;
  session talk_;
  call_table calls_{*this, *this, rules_};
};

}  // namespace

CAF_TEST(a question that is not answered gets the code that says why) {
  struct row {
    std::string method;
    error failure;
    std::string code;
  };
  const auto from_client = [](const std::string& code) {
    return error{errc::server_error, "no", {}, unchecked_json(q("{'code':" + code + '}'))};
  };
  for (const auto& [method, failure, code] : std::vector<row>{
           {"sampling/createMessage", {errc::denied, "no"}, "-1"},
           {"sampling/createMessage", {errc::timeout, "no"}, "-32603"},
           {"elicitation/create", {errc::denied, "no"}, "-32603"},
           {"sampling/createMessage", from_client("-1"), "-1"},
           {"elicitation/create", from_client("-32602"), "-32602"},
           {"elicitation/create", from_client("-32021"), "-32603"},
           {"elicitation/create", from_client("4294967295"), "-32603"},
       }) {
    asked_client client{"2025-11-25"};
    client.hear("{'id':'s','method':'" + method + "','params':{}}");
    client.open_question(failure, {});
    CHECK_JSON(client.last_sent, "'id':'s','error':{'code':" + code + ",'message':'no'}");
  }
}

CAF_TEST(sampling with tools is refused since it was not declared) {
  for (const std::string params : {"{'tools':[]}", "{'toolChoice':{}}", "{'tools':null}"}) {
    const bool is_plain = params == "{'tools':null}";
    const auto request = "'method':'sampling/createMessage','params':" + params;
    asked_client legacy{"2025-11-25"};
    legacy.hear("{'id':'s'," + request + '}');
    asked_client modern{"2026-07-28"};
    modern.call("prompts/get");
    modern.answer_last("{'resultType':'input_required','inputRequests':{'a':{" + request + "}}}");
    CAF_CHECK_EQUAL(legacy.open_question != nullptr, is_plain);
    CAF_CHECK_EQUAL(modern.open_question != nullptr, is_plain);
    if (is_plain) continue;
    CHECK_JSON(legacy.last_sent, "'id':'s','error':{'code':-32602");
    CHECK_CONTAINS(modern.last_ending, "sampling with tools");
  }
}

CAF_TEST(a result of a type that its method cannot have is invalid) {
  asked_client client{"2026-07-28"};
  client.answer_last("{'resultType':'partial','tools':[]}");
  CHECK_CONTAINS(client.last_ending, "resultType");
  client.call("completion/complete");
  client.last_ending.clear();
  client.answer_last("{'resultType':'input_required','requestState':'s'}");
  CHECK_CONTAINS(client.last_ending, "resultType");
}
