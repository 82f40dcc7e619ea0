#include <map>

#include "protocol/client/handshake.hpp"
#include "protocol/wire/revisions.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;
using namespace std::chrono_literals;

namespace {

/// Plays a server's steps to a handshake, and sums up what was sent and how it ended.
class handshake_script final : message_sink {
 public:
  std::string failure;

  std::string play(const std::string& pinned, era expected, const std::vector<std::string>& steps) {
    rpc_writer out{*this, {}};
    time_point now;
    handshake opening{out, {pinned, expected, 2s}, now};
    for (const auto& step : steps) {
      if (step == "wait")
        opening.on_deadline(now += 2s);
      else
        opening.on_reply(last_id_.at(step[0]), answer_for(step.substr(2)), now);
    }
    const auto& outcome = opening.outcome();
    if (!outcome) return sent_ + " open";
    if (!*outcome) failure = outcome->error().message;
    if (!*outcome) return sent_ + " failed";
    return sent_ + ' ' + (*outcome)->revision +
           (opening.verdict() == era::unknown ? " unclear" : "");
  }

 private:
  static protocol::reply answer_for(const std::string& what) {
    if (what == "empty") return unchecked_json("{}");
    if (what == "modern")
      return unchecked_json(R"({"supportedVersions":["2027-01-01","2026-07-28"]})");
    if (what[0] == '2') return unchecked_json(R"({"protocolVersion":")" + what + "\"}");
    const auto supported = what.size() > 7 ? what.substr(7) : "";
    return error{errc::server_error,
                 "no",
                 {},
                 unchecked_json(R"({"code":)" + what.substr(0, 6) + R"(,"data":{"supported":[")" +
                                supported + "\"]}}")};
  }

  /// `d` is server/discover, `i` initialize and `n` the notification after it.
  void send(std::string message, request_id id) override {
    const auto method = json_view{message}["method"];
    sent_ += method.is("server/discover") ? 'd' : method.is("initialize") ? 'i' : 'n';
    last_id_[sent_.back()] = id;
  }

  void withdraw(request_id /*id*/) override {}

  std::string sent_;
  std::map<char, request_id> last_id_;
};

struct era_case {
  std::vector<std::string> steps;
  std::string summary;
  era expected = era::unknown;
  std::string pinned = "auto";
};

}  // namespace

CAF_TEST(the era is found whatever the server does with the probe) {
  const std::vector<era_case> cases{
      {{"d modern"}, "d 2026-07-28"},
      {{"d -32601", "i 2025-11-25"}, "din 2025-11-25"},
      {{"d -32602", "i 2025-06-18"}, "din 2025-06-18"},
      {{"d empty", "i 2025-03-26"}, "din 2025-03-26"},
      {{"d -32022 2024-11-05", "i 2024-11-05"}, "din 2024-11-05"},
      {{"d -32022 2026-07-28", "d modern"}, "dd 2026-07-28"},
      {{"d -32022 2099-01-01", "i 2025-11-25"}, "din 2025-11-25"},
      {{"d -32022 2026-07-28", "d -32022 2026-07-28", "d -32022 2026-07-28", "i -32601"},
       "dddi failed"},
      {{"d -32601", "i 2024-10-07"}, "din 2024-11-05"},
      {{"d -32601", "i 2099-01-01"}, "di failed"},
      {{"wait", "wait", "wait"}, "di open"},
      {{"wait", "i 2025-11-25"}, "din 2025-11-25"},
      {{"wait", "d -32601", "wait", "i 2025-11-25"}, "din 2025-11-25"},
      {{"wait", "d modern", "i 2025-11-25"}, "din 2025-11-25 unclear"},
      {{"wait", "d modern", "i -32022"}, "di 2026-07-28"},
      {{"wait", "i -32601", "d modern"}, "di 2026-07-28"},
      {{"wait", "d modern", "wait"}, "di 2026-07-28"},
      {{"wait", "i -32603", "wait"}, "di failed"},
      {{"i 2025-11-25"}, "in 2025-11-25", era::legacy},
      {{"i -32022", "d modern"}, "id 2026-07-28", era::legacy},
      {{"wait", "d modern"}, "d 2026-07-28", era::modern},
      {{"d -32601", "i 2025-11-25"}, "din 2025-11-25", era::modern},
      {{"i -32601"}, "i failed", era::modern, "legacy"},
      {{"i 2024-11-05"}, "in 2024-11-05", era::unknown, "2024-11-05"},
      {{"wait", "d -32601"}, "d failed", era::legacy, "2026-07-28"},
  };
  for (const auto& [steps, summary, expected, pinned] : cases)
    CAF_CHECK_EQUAL(handshake_script{}.play(pinned, expected, steps), summary);
}

CAF_TEST(a server that shares no revision is told by those that it has) {
  for (const auto& [expected, steps] : std::vector<std::pair<era, std::vector<std::string>>>{
           {era::unknown, {"d -32022 2099-01-01", "i -32601"}},
           {era::legacy, {"i -32601", "d -32022 2099-01-01"}}}) {
    handshake_script script;
    script.play("auto", expected, steps);
    CHECK_CONTAINS(script.failure, "speaks only MCP 2099-01-01");
  }
}
