#include "protocol/client/input_required_round.hpp"

#include <utility>

#include "protocol/text/text.hpp"
#include "protocol/wire/sampling.hpp"

namespace troupe::protocol {

input_required_round::~input_required_round() {
  for (const auto question : questions_) host_.withdraw_question(question);
}

void input_required_round::start(const json_text& demand, const rpc_writer& out, time_point now,
                                 handler done) {
  constexpr std::size_t most_questions = 64;
  constexpr std::size_t longest_shown = 100;
  done_ = std::move(done);
  state_ = json_view{demand}["requestState"].text();
  for (const auto& [name, request] : json_view{demand}["inputRequests"].members()) {
    const auto key = *name.string();
    auto method = request["method"].string().value_or("");
    const bool can_ask = client_ ? is_question(method) : out.can_ask(method);
    if (method == "roots/list" && (!can_ask || out.has_fixed_roots())) {
      responses_.raw(key, out.roots().text());
    } else if (!can_ask) {
      return finish(error{errc::server_error, "it asked for \"" +
                                                  escape_line(method.substr(0, longest_shown)) +
                                                  "\", which this host does not offer"},
                    now);
    } else if (!client_ && samples_with_tools(method, request["params"])) {
      return finish(error{errc::server_error,
                          "it asked for sampling with tools, which this host does not offer"},
                    now);
    } else if (++unanswered_ > most_questions) {
      return finish(error{errc::limit, "it went over the limit of " +
                                           std::to_string(most_questions) + " questions at once"},
                    now);
    } else {
      auto params = slice(demand, request["params"]);
      const auto take = [this, key](const reply& answer, time_point then) {
        on_answer(key, answer, then);
      };
      questions_.push_back(
          client_ ? client_(std::move(method), std::move(params), take)
                  : host_.ask_in_call(call_id_, std::move(method), std::move(params), take));
    }
  }
  finish_if_answered(now);
}

void input_required_round::on_answer(const std::string& key, const reply& answer, time_point now) {
  if (!answer) return finish(answer.error(), now);
  responses_.raw(key, answer->text());
  --unanswered_;
  finish_if_answered(now);
}

void input_required_round::finish_if_answered(time_point now) {
  if (unanswered_ > 0) return;
  std::string members;
  if (const auto responses = responses_.str(); responses != "{}")
    members.append(R"(,"inputResponses":)").append(responses);
  if (json_view{state_}.is_string()) members.append(R"(,"requestState":)").append(state_);
  // Repeating the request unchanged would be a second call.
  if (members.empty())
    return finish(error{errc::server_error, "it asked for input without saying which"}, now);
  finish(std::move(members), now);
}

void input_required_round::finish(result<std::string> outcome, time_point now) {
  std::exchange(done_, {})(std::move(outcome), now);
}

}  // namespace troupe::protocol
