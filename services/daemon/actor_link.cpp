#include "services/daemon/actor_link.hpp"

#include <cstring>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::services {
namespace {

using frame_length = std::uint64_t;

}  // namespace

void actor_link::start(transports::unique_fd socket) {
  post([this, fd = std::make_shared<transports::unique_fd>(std::move(socket))] {
    const auto self = shared_from_this();
    socket_ = transports::stream::open(
        io_, std::move(*fd), max_backlog,
        {[this, self](std::string_view bytes) { return read(bytes); }, [self] { self->close(); }});
    if (!socket_) close();
  });
}

void actor_link::tear_down() {
  // A command exits right after its last message, which may say that it was told of lost state.
  if (socket_) socket_->close_after_reading();
  socket_ = nullptr;
  end_all("the daemon has stopped");
}

void actor_link::pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver,
                         caf::message_id /*id*/, caf::message content) {
  if (!socket_) return;
  if (socket_->unwritten() < max_event_backlog || !content.match_elements<actors::server_events>())
    write(number_of(sender), -receiver, content);
}

void actor_link::report_end(std::int64_t number, std::string fault) {
  if (socket_) write(number, 0, fault);
}

template <class Content>
void actor_link::write(std::int64_t sender, std::int64_t receiver, Content& content) {
  std::vector<char> body;
  caf::binary_serializer sink{this, body};
  if (sink(sender, receiver, content)) return close();
  const frame_length length = body.size();
  std::string frame(reinterpret_cast<const char*>(&length), sizeof length);
  socket_->write(std::move(frame.append(body.data(), body.size())));
}

std::size_t actor_link::read(std::string_view bytes) {
  frame_length length = 0;
  if (bytes.size() < sizeof length) return 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (bytes.size() - sizeof length < length) return 0;

  caf::binary_deserializer source{this, bytes.data() + sizeof length, length};
  std::int64_t sender = 0;
  std::int64_t receiver = 0;
  std::string fault;
  caf::message content;
  if (source(sender, receiver) || (receiver == 0 ? source(fault) : source(content))) {
    socket_->close();
    close();
  } else if (receiver == 0) {
    end_proxy(sender, fault);
  } else if (const auto target = actor_of(receiver)) {
    target->enqueue(actor_of(sender), caf::make_message_id(), std::move(content), nullptr);
  }
  return sizeof length + length;
}

}  // namespace troupe::services
