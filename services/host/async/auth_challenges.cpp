#include "services/host/async/auth_challenges.hpp"

#include "protocol/json/view.hpp"

namespace troupe::services {
namespace {

class challenge_response final : public detail::response<void> {
 public:
  explicit challenge_response(responder<json_text> respond) : respond_(std::move(respond)) {}

  void send(result<void> answer) override {
    respond_(answer ? result<json_text>{protocol::unchecked_json("{}")} : answer.error());
  }
  bool withdrawn() const override { return respond_.withdrawn(); }
  void on_withdrawn(std::function<void()> callback) override {
    respond_.on_withdrawn(std::move(callback));
  }

 private:
  const responder<json_text> respond_;
};

}  // namespace

question_handler as_question_handler(decltype(host_options::on_auth_challenge) handler) {
  return [handler = std::move(handler)](const question& asked, responder<json_text> respond) {
    handler({asked.server, protocol::json_view{asked.params}.string().value_or("")},
            responder<void>{std::make_shared<challenge_response>(std::move(respond))});
  };
}

}  // namespace troupe::services
