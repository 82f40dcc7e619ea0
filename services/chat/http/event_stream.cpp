#include "services/chat/http/event_stream.hpp"

#include "protocol/http/failure.hpp"

namespace troupe::services {

task reactor_chat_client::ask(actors::chat_command command, chat_client::handler done) {
  // `done` holds what belongs to the reactor's thread, and stays there.
  const auto number = ++last_number_;
  awaited_.emplace(number, std::move(done));
  const auto self = shared_from_this();
  auto withdraw = client_->ask(std::move(command), [self, number](actors::chat_outcome outcome) {
    self->gate_.post([self, number, outcome = std::move(outcome)]() mutable {
      if (const auto due = self->awaited_.extract(number)) due.mapped()(std::move(outcome));
    });
  });
  return [self, number, withdraw = std::move(withdraw)] {
    withdraw();
    self->awaited_.erase(number);
  };
}

void reactor_chat_client::close() {
  awaited_.clear();
  gate_.close([] {});
}

event_stream::event_stream(std::shared_ptr<reactor_chat_client> client, std::string chat,
                           std::uint64_t after,
                           std::shared_ptr<transports::response_writer> exchange,
                           serving::authenticator::holder from)
    : holder(std::move(from)),
      client_(std::move(client)),
      chat_(std::move(chat)),
      after_(after),
      exchange_(std::move(exchange)),
      pause_(client_->io()) {}

event_stream::~event_stream() {
  withdraw_();
  exchange_->on_gone = nullptr;
  if (holder && holder->has_lapsed())
    cause_ = {errc::denied,
              holder->revoked ? "the token has been revoked" : "the token has expired"};
  exchange_->send_event(protocol::write_failure(cause_));
  exchange_->end_events();
}

void event_stream::start(task on_end) {
  on_end_ = exchange_->on_gone = std::move(on_end);
  exchange_->begin_events();
  read_on();
}

void event_stream::read_on() {
  constexpr milliseconds pause{50};
  if (exchange_->unsent() > transports::event_batch_bytes)
    return pause_.set(std::chrono::steady_clock::now() + pause, [this] { read_on(); });
  withdraw_ = client_->ask(
      {chat_, actors::chat_op::read_events{after_}}, [this](actors::chat_outcome batch) {
        if (!batch) {
          cause_ = batch.error();
          return task{on_end_}();
        }
        for (const auto& event : std::get<std::vector<transports::stored_event>>(*batch))
          exchange_->send_event(std::string{event.message.text()},
                                std::to_string(after_ = event.sequence));
        read_on();
      });
}

}  // namespace troupe::services
