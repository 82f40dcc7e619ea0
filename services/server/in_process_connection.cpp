#include "services/server/in_process_connection.hpp"

#include "protocol/wire/read_frames.hpp"
#include "services/server/instance/local_server_instance.hpp"

namespace troupe::serving {
namespace {

/// Passes an instance's output to `handlers`, for as long as those exist.
instance_callbacks callbacks_for(const std::weak_ptr<transports::connection_handlers>& handlers,
                                 std::size_t max_depth) {
  return {
      [handlers, max_depth](std::vector<protocol::outgoing_message> messages, std::size_t cost) {
        std::vector<protocol::frame> frames;
        for (auto& message : messages)
          protocol::read_frames(std::move(message.text).joined(), max_depth, frames);
        if (const auto alive = handlers.lock()) alive->on_frames(std::move(frames), cost);
      },
      [handlers](std::string cause) {
        if (const auto alive = handlers.lock()) alive->on_end({.cause = std::move(cause)});
      }};
}

/// The server actor's connection to an in-process server.
class in_process_connection final : public transports::connection {
 public:
  in_process_connection(const local_server& server, transports::thread_pool& pool,
                        transports::connection_handlers handlers, const limits& bounds)
      : max_depth_(bounds.nesting_depth),
        handlers_(std::make_shared<transports::connection_handlers>(std::move(handlers))),
        instance_(std::make_shared<local_server_instance>(server, pool, bounds,
                                                          callbacks_for(handlers_, max_depth_))) {
    instance_->start();
  }

  ~in_process_connection() override {
    handlers_.reset();
    instance_->close();
  }

  void send(std::string message, protocol::request_id /*id*/) override {
    std::vector<protocol::frame> frames;
    protocol::read_frames(std::move(message), max_depth_, frames);
    instance_->receive(frames, std::exchange(next_caller_, {}));
    instance_->flush_on_pool();
  }

  void set_next_caller(const std::weak_ptr<const protocol::calling_scope>& caller) override {
    next_caller_ = caller;
  }

  /// Every message has left by the time `send` returns.
  void withdraw(protocol::request_id /*id*/) override {}

  void acknowledge(std::size_t cost) override {
    instance_->acknowledge(cost);
    instance_->flush_on_pool();
  }

  std::string diagnostics() const override { return {}; }

 private:
  std::size_t max_depth_;
  std::shared_ptr<transports::connection_handlers> handlers_;
  std::shared_ptr<local_server_instance> instance_;
  std::weak_ptr<const protocol::calling_scope> next_caller_;
};

}  // namespace

std::unique_ptr<transports::connection> open_local(const local_server& server,
                                                   transports::thread_pool& pool,
                                                   transports::connection_handlers handlers,
                                                   const limits& bounds) {
  return std::make_unique<in_process_connection>(server, pool, std::move(handlers), bounds);
}

}  // namespace troupe::serving
