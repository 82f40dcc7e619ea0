// Troupe as a client: whatever a server sends, each call ends once and all requests are JSON.

#include <map>
#include <set>

#include "protocol/client/call_table.hpp"
#include "protocol/client/session.hpp"
#include "protocol/tools/names.hpp"
#include "protocol/wire/read_frames.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

/// Stands in for the server actor. It makes three calls and accepts every question.
class calling_client final : protocol::message_sink,
                             protocol::question_handler,
                             protocol::session_listener,
                             protocol::call_listener {
 public:
  calling_client() {
    tools_.set_mirroring(true);
    session_.emplace(protocol::session::peers{*this, *this, *this},
                     protocol::client_profile{
                         "fuzz", "1", json_text::parse(R"([{"uri":"file:///project"}])").value(),
                         true, true, true},
                     protocol::handshake_plan{}, rules_, now_);
    for (const auto* method : {"tools/call", "resources/read", "prompts/get"}) {
      const protocol::call_key key{1, open_calls_.size()};
      open_calls_.insert(key);
      calls_.add(key, {method, "echo", protocol::unchecked_json(R"({"uri":"a:b"})"), true}, now_);
    }
  }

  /// An empty line lets time pass.
  void hear(std::string_view line) {
    std::vector<protocol::frame> frames;
    protocol::read_frames(std::string{line}, rules_.limits.nesting_depth, frames);
    for (const auto& frame : frames) session_->receive(frame, now_);
    calls_.flush_progress();
    while (!questions_.empty())
      questions_.extract(questions_.begin())
          .mapped()(protocol::unchecked_json(R"({"action":"accept"})"), now_);
    if (!line.empty()) return;
    now_ += std::chrono::seconds{20};
    session_->on_deadline(now_);
    calls_.on_deadline(now_);
  }

  void close() {
    calls_.cancel_all({errc::cancelled, "the input has ended"});
    session_.reset();
    MUST(open_calls_.empty() && questions_.empty());
  }

 private:
  void send(std::string message, protocol::request_id) override { MUST(is_json_line(message)); }
  void withdraw(protocol::request_id) override {}

  std::uint64_t ask(std::string, json_text params, answer_handler done) override {
    MUST(params.empty() || is_json_line(params.text()));
    questions_[++last_question_] = std::move(done);
    return last_question_;
  }
  void withdraw_question(std::uint64_t question) override { questions_.erase(question); }

  void on_established(const protocol::server_identity&, protocol::era) override {
    calls_.connect(session_->out(), now_);
  }
  void on_list_ended(list_kind kind, result<protocol::list_items> items) override {
    if (kind != list_kind::tools || !items) return;
    tools_.on_listed(std::move(*items), "", {}, false);
    std::vector<protocol::tool_origin> origins;
    for (const auto& tool : tools_.offer()->tools) origins.push_back({"server", tool.own_name});
    std::set<std::string> names;
    for (const auto& name : protocol::catalog_names(origins))
      MUST(name.size() <= 64 && is_visible(name) && names.insert(name).second);
  }
  void on_reply(protocol::request_id id, protocol::reply answer) override {
    calls_.on_reply(id, std::move(answer), 0, now_);
  }
  void on_progress(protocol::request_id id, protocol::json_view params) override {
    calls_.on_progress(id, params, now_);
  }
  void list_open_requests(std::vector<protocol::request_id>& out) const override {
    calls_.list_open_requests(out);
  }
  void on_asking(bool asking) override { calls_.set_paused(asking, now_); }
  void on_missed_notifications() override {}
  void on_tools_announced() override {}
  void on_list_started(list_kind) override {}
  void on_notification(std::string, json_text) override {}
  void on_resource_updated(std::string) override {}
  void on_unparsed_output(std::string_view) override {}

  result<const protocol::offered_tool*> find_tool(const std::string&) const override {
    return &echo_;
  }
  std::uint64_t reload_tools(bool) override { return 0; }
  std::optional<error> check_state(protocol::call_request&,
                                   const protocol::offered_tool*) override {
    return {};
  }
  void on_call_abandoned(protocol::request_id) override {}
  void on_challenge(const std::string&) override {}
  bool on_challenge_met() override { return true; }
  std::uint64_t ask_client(protocol::call_key, std::string method, json_text params,
                           answer_handler done) override {
    return ask(std::move(method), std::move(params), std::move(done));
  }
  void on_call_progress(protocol::call_key key, progress) override {
    MUST(open_calls_.contains(key));
  }
  void on_call_ended(protocol::call_key key, const protocol::call_request&,
                     protocol::reply outcome) override {
    MUST(open_calls_.erase(key) == 1);
    if (outcome) MUST(is_json_line(outcome->text()));
  }

  settings rules_;
  protocol::time_point now_{std::chrono::hours{1}};
  protocol::offered_tool echo_{"echo"};
  protocol::server_tool_set tools_{nullptr, 0};
  std::set<protocol::call_key> open_calls_;
  std::map<std::uint64_t, answer_handler> questions_;
  std::uint64_t last_question_ = 0;
  protocol::call_table calls_{*this, *this, rules_};
  std::optional<protocol::session> session_;
};

}  // namespace

void check_client_session(std::string_view input) {
  calling_client client;
  for (const auto line : lines_of(input)) client.hear(line);
  client.close();
}

}  // namespace troupe::fuzz
