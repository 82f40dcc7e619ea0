#include <rapidcheck.h>

#include "protocol/wire/line_framer.hpp"
#include "tests/support/test.hpp"

using namespace troupe::protocol;

namespace {

const std::string one = R"({"jsonrpc":"2.0","id":1,"result":{}})";
const std::string two = R"({"result":{"a":[1]},"jsonrpc":"2.0","id":2})";

/// Each frame but noise: a message's text, or what was lost with its id.
std::vector<std::string> frames_of(const std::string& stream, std::size_t chunk = 1 << 20,
                                   std::size_t max_bytes = 1000) {
  line_framer framer{max_bytes, 8};
  std::vector<frame> frames;
  for (std::size_t at = 0; at < stream.size(); at += chunk)
    framer.feed(std::string_view{stream}.substr(at, chunk), frames);
  framer.finish(frames);
  std::vector<std::string> seen;
  for (const auto& each : frames) {
    if (each.what == frame::kind::message) seen.emplace_back(each.text.text());
    if (each.what == frame::kind::unreadable)
      seen.push_back("unreadable " + std::to_string(each.id));
    if (each.what == frame::kind::over_limit)
      seen.push_back(each.detail + ' ' + std::to_string(each.id));
  }
  return seen;
}

struct framing_case {
  std::string stream;
  std::vector<std::string> frames;
};

std::vector<framing_case> framing_cases() {
  const std::string filler(2000, 'x');
  return {
      {one + '\n', {one}},
      {"\n\r\n  " + one + "\r\n\n", {one}},
      {"Server v1 [ready] {ok}\n" + one + '\n', {one}},
      {"[INFO] listening {port: 1}..." + one + "bye\n", {one}},
      {"\xEF\xBB\xBF" + one + '\n', {one}},
      {R"(config {"a":1, oops )" + one + '\n', {one}},
      {one + two + '\n', {one, two}},
      {'[' + one + ", 5, " + two + "]\n", {one, two}},
      {R"({"level":"info","id":1,"result":{"rows":1}})"
       "\n",
       {}},
      {"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"t\":\"\xFF\\ud800\"}}\n",
       {"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"t\":\"\xEF\xBF\xBD\\ud800\"}}"}},
      {R"({"jsonrpc": "2.0", "id": 7, "result": {"x": NaN}})"
       "\n",
       {"unreadable 7"}},
      {R"({"result":{"id":3,"x":NaN},"jsonrpc":"2.0","id":7})"
       "\n",
       {"unreadable 7"}},
      {R"({"result":{"x":NaN,"y":{"id":3})"
       "\n",
       {"unreadable 0"}},
      {R"({"result":{"x":NaN,"quoted":)" + one + "\n", {"unreadable 0"}},
      {R"({"jsonrpc":"2.0","id":7,"method":"ping","params":NaN})"
       "\n",
       {}},
      {R"({"jsonrpc":"2.0","id":7,"result":[[[[[[[[]]]]]]]]})"
       "\n",
       {"8 levels of nesting 7"}},
      {R"({"jsonrpc":"2.0","id":7,"result":")" + filler + "\"}\n", {"1000 bytes a message 7"}},
      {R"({"result":{"t":")" + filler +
           R"("},"jsonrpc":"2.0","id":7})"
           "\n",
       {"1000 bytes a message 7"}},
      {filler + '\n', {}},
  };
}

}  // namespace

CAF_TEST(each oddity gives its frames and leaves the next message whole) {
  for (auto [stream, frames] : framing_cases()) {
    frames.push_back(two);
    CAF_CHECK_EQUAL(frames_of(stream + two), frames);
  }
}

CAF_TEST(how a stream is cut up changes nothing) {
  CAF_CHECK(rc::check([] {
    framing_case all;
    for (const auto& each :
         *rc::gen::container<std::vector<framing_case>>(5, rc::gen::elementOf(framing_cases()))) {
      all.stream += each.stream;
      all.frames.insert(all.frames.end(), each.frames.begin(), each.frames.end());
    }
    RC_ASSERT(frames_of(all.stream, *rc::gen::inRange<std::size_t>(1, 1500)) == all.frames);
  }));
}

CAF_TEST(a message may be exactly as long as the limit) {
  CAF_CHECK_EQUAL(frames_of(one + '\n', 7, one.size()), std::vector{one});
  CAF_CHECK_EQUAL(frames_of(one + '\n', 7, one.size() - 1),
                  std::vector<std::string>{"35 bytes a message 1"});
}

CAF_TEST(an endless reply is reported before it ends and is not kept) {
  line_framer framer{1000, 8};
  std::vector<frame> frames;
  framer.feed(R"({"jsonrpc":"2.0","id":7,"result":")" + std::string(5000, 'x'), frames);
  CAF_CHECK(frames.size() == 1 && frames[0].id == 7);
  CAF_CHECK_EQUAL(framer.buffered(), 0U);
}

CAF_TEST(messages behind a Content Length header are read without a line break) {
  const auto framed = [](const std::string& body) {
    return "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
  };
  const auto messages_before_the_end = [](const std::string& stream, std::size_t piece) {
    line_framer framer{1000, 8};
    std::vector<frame> frames;
    for (std::size_t at = 0; at < stream.size(); at += piece)
      framer.feed(std::string_view{stream}.substr(at, piece), frames);
    std::string seen;
    for (const auto& each : frames) seen += each.text.text();
    return seen;
  };
  const std::string longer = R"({"jsonrpc":"2.0","id":3,"result":{"a":{"b":1},"c":2}})";
  const auto logged = "content-length: " + std::to_string(longer.find('}') + 1) + "\n\n";
  for (const std::size_t piece : {1U, 7U, 1000U}) {
    CAF_CHECK_EQUAL(messages_before_the_end(framed(one) + framed(longer), piece), one + longer);
    CAF_CHECK_EQUAL(messages_before_the_end(logged + longer + '\n', piece), longer);
  }
}
