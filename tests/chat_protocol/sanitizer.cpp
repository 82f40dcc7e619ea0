#include "protocol/chat/turn_sanitizer.hpp"
#include "tests/chat_protocol/opencode_events.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct ledger_fixture {
  protocol::turn_sanitizer sanitizer;

  std::string admit(decltype(chat_message::body) body, const std::string& parent = "") {
    return outline(sanitizer.admit({"s", parent, std::move(body)}));
  }

  static assistant_message call(const std::string& id, const std::string& name = "Bash") {
    return {{tool_use_block{id, name}}};
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(ledger_tests, ledger_fixture)

CAF_TEST(empty and repeated messages are dropped) {
  CAF_CHECK_EQUAL(admit(assistant_message{{text_block{" \n"}, thinking_block{"", "signed"}}}), "");
  CAF_CHECK(sanitizer.admit({"s", "", user_message{}}).empty());
  CAF_CHECK(sanitizer.admit({"s", "", stream_event{}}).empty());
  const user_message outcome{{tool_result_block{"a", "done"}}};
  CAF_CHECK_EQUAL(admit(outcome), "");
  CAF_CHECK_EQUAL(admit(call("a")), "use a Bash {}\n");
  CAF_CHECK_EQUAL(admit(call("a")), "");
  CAF_CHECK_EQUAL(admit(outcome), "ok a \"done\"\n");
  CAF_CHECK_EQUAL(admit(outcome), "");
  CAF_CHECK_EQUAL(admit(turn_result{}, "a"), "");
  CAF_CHECK(!sanitizer.has_ended());
  CHECK_CONTAINS(admit(turn_result{}), "result success");
  CAF_CHECK(sanitizer.has_ended());
  CAF_CHECK_EQUAL(admit(turn_result{}) + admit(call("b")) + outline(sanitizer.close({}, {})), "");
}

CAF_TEST(a forced end keeps partial text and closes what is open from the inside out) {
  admit(assistant_message{{tool_use_block{"outer", "Agent"}}, "m1", "", "", {100, 1}});
  admit(stream_event{.kind = stream_kind::other,
                     .event = loose("{'type':'message_delta','usage':{'output_tokens':20}}")});
  admit(assistant_message{{text_block{"hm"}}, "m2", "", "", {7, 2}}, "outer");
  admit(assistant_message{{tool_use_block{"inner", "Bash"}}, "m2", "", "", {7, 2}}, "outer");
  admit(chat_request{"r", "Bash", "inner"}, "outer");
  admit(stream_event{stream_kind::text, "half a "});
  admit(stream_event{stream_kind::text, "sentence"});
  CAF_CHECK_EQUAL(outline(sanitizer.close({errc::cancelled, "stop"}, std::chrono::milliseconds{9})),
                  "text \"half a sentence\"\n"
                  "outer> closed r\n"
                  "outer> failed inner \"The turn was cancelled before this call finished.\"\n"
                  "failed outer \"The turn was cancelled before this call finished.\"\n"
                  "result error_during_execution cancelled \"stop\" stop= tokens=107/22/0/0 "
                  "$0.000000 9ms\n");
}

CAF_TEST(streamed text comes once and before the call that follows it) {
  admit(stream_event{stream_kind::thinking, "so"});
  admit(stream_event{stream_kind::text, "one"});
  CAF_CHECK_EQUAL(admit(assistant_message{{text_block{"one"}}}), "thinking \"so\"\ntext \"one\"\n");
  admit(stream_event{stream_kind::text, "two"});
  CAF_CHECK_EQUAL(admit(call("a")), "text \"two\"\nuse a Bash {}\n");
}

CAF_TEST(a request follows its call and is closed once) {
  CAF_CHECK_EQUAL(admit(chat_request{"r", "Bash", "a"}), "use a Bash {}\nask r Bash a\n");
  CAF_CHECK_EQUAL(admit(chat_request{"r", "Bash", "a"}) + admit(call("a")), "");
  CAF_CHECK_EQUAL(sanitizer.open_request("r")->tool_use_id, "a");
  CAF_CHECK_EQUAL(admit(request_closed{"r"}), "closed r\n");
  CAF_CHECK_EQUAL(admit(request_closed{"r"}), "");
  admit(chat_request{"again", "Bash", "a"});
  CAF_CHECK_EQUAL(admit(user_message{{tool_result_block{"a"}}}), "closed again\nok a \"\"\n");
  CAF_CHECK(sanitizer.open_requests().empty());
}

CAF_TEST_FIXTURE_SCOPE_END()
