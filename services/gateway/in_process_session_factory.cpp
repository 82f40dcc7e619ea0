#include "services/gateway/in_process_session_factory.hpp"

#include "services/server/instance/local_server_instance.hpp"

namespace troupe::serving {
namespace {

/// One client's session with an in-process server. It brings the instance's messages from the
/// handlers' threads to the reactor's.
class in_process_server_session final
    : public mcp_session,
      public std::enable_shared_from_this<in_process_server_session> {
 public:
  in_process_server_session(gateway_context& context, std::weak_ptr<server_transport> transport)
      : context_(context), transport_(std::move(transport)) {}

  ~in_process_server_session() override { stop(); }

  void start(const local_server& server, transports::thread_pool& pool) {
    auto& io = context_.io;
    const auto weak = weak_from_this();
    instance_ = std::make_shared<local_server_instance>(
        server, pool, context_.limits,
        instance_callbacks{
            [&io, weak](std::vector<protocol::outgoing_message> messages, std::size_t cost) {
              io.post([weak, messages = std::move(messages), cost]() mutable {
                if (const auto self = weak.lock()) self->pass_on(messages, cost);
              });
            },
            [&io, weak](const std::string& /*cause*/) {
              io.post([weak] {
                if (const auto self = weak.lock()) self->close();
              });
            }});
    instance_->start();
  }

  void receive(const protocol::incoming_message& message, tool_match /*tool*/) override {
    instance_->receive(message);
    instance_->flush();
  }

  void end_input() override {
    instance_->end_input();
    instance_->flush();
  }

  void close() override {
    stop();
    context_.io.post([weak = weak_from_this()] {
      if (const auto self = weak.lock())
        if (const auto transport = std::exchange(self->transport_, {}).lock())
          transport->on_closed();
    });
  }

  bool is_listening() const override { return instance_->is_listening(); }
  bool busy() const override { return instance_->busy(); }

  tool_match find_tool(const std::string& name) override {
    const auto found = local_server::impl::of(instance_->server()).find(primitive_kind::tool, name);
    if (!found) return {};
    return {protocol::unchecked_json(
        std::string{protocol::json_view{found->definition}["inputSchema"].text()})};
  }

 private:
  /// This waits on the reactor's thread, but briefly, because a flush only posts a task.
  void stop() {
    if (std::exchange(stopped_, true)) return;
    instance_->close();
    instance_->flush();
    instance_->wait_for_flush();
  }

  void pass_on(std::vector<protocol::outgoing_message>& messages, std::size_t cost) {
    const auto transport = transport_.lock();
    if (!transport) return;
    for (auto& message : messages)
      if (!is_expendable(message) || !transport->congested())
        transport->deliver(std::move(message));
    instance_->acknowledge(cost);
    instance_->flush();
  }

  static bool is_expendable(const protocol::outgoing_message& message) {
    if (message.ends_request) return false;
    const auto method = protocol::json_view{message.text.before}["method"];
    return method.is("notifications/progress") || method.is("notifications/message");
  }

  gateway_context& context_;
  std::weak_ptr<server_transport> transport_;
  std::shared_ptr<local_server_instance> instance_;
  bool stopped_ = false;
};

/// Gives each session an instance of one in-process server.
class in_process_session_factory final : public session_factory {
 public:
  in_process_session_factory(gateway_context& context, local_server server,
                             transports::thread_pool& pool)
      : context_(context), server_(std::move(server)), pool_(pool) {}

  std::shared_ptr<mcp_session> open(client_setup /*client*/,
                                    std::weak_ptr<server_transport> transport) override {
    auto made = std::make_shared<in_process_server_session>(context_, std::move(transport));
    made->start(server_, pool_);
    return made;
  }

  bool has_server(std::string_view server) const override { return server == server_.spec().name; }

 private:
  gateway_context& context_;
  const local_server server_;
  transports::thread_pool& pool_;
};

}  // namespace

std::unique_ptr<session_factory> make_local_session_factory(gateway_context& context,
                                                            const local_server& server,
                                                            transports::thread_pool& pool) {
  return std::make_unique<in_process_session_factory>(context, server, pool);
}

}  // namespace troupe::serving
