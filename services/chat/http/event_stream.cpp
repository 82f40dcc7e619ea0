#include "services/chat/http/event_stream.hpp"

#include "protocol/http/failure.hpp"

namespace troupe::services {

task route_line::ask(actors::chat_wish wish, chat_switch::handler done) {
  // `done` holds what belongs to the reactor's thread, and stays there.
  const auto number = ++last_number_;
  awaited_.emplace(number, std::move(done));
  const auto self = shared_from_this();
  auto withdraw = line_->ask(std::move(wish), [self, number](actors::chat_outcome outcome) {
    const std::lock_guard lock{self->mutex_};
    if (self->is_open_)
      self->io_.post([self, number, outcome = std::move(outcome)]() mutable {
        if (const auto due = self->awaited_.extract(number)) due.mapped()(std::move(outcome));
      });
  });
  return [self, number, withdraw = std::move(withdraw)] {
    withdraw();
    self->awaited_.erase(number);
  };
}

void route_line::close() {
  awaited_.clear();
  const std::lock_guard lock{mutex_};
  is_open_ = false;
}

event_stream::event_stream(std::shared_ptr<route_line> line, std::string chat, std::uint64_t after,
                           std::shared_ptr<transports::served_exchange> exchange,
                           serving::doorkeeper::holder from)
    : holder(std::move(from)),
      line_(std::move(line)),
      chat_(std::move(chat)),
      after_(after),
      exchange_(std::move(exchange)),
      pause_(line_->io()) {}

event_stream::~event_stream() {
  withdraw_();
  exchange_->on_gone = nullptr;
  if (holder && holder->revoked) cause_ = {errc::denied, "the token has been revoked"};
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
  withdraw_ = line_->ask({chat_, actors::wish::read{after_}}, [this](actors::chat_outcome batch) {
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
