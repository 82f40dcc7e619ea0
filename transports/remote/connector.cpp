#include "transports/remote/connector.hpp"

#include <atomic>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "transports/remote/suspend_monitor.hpp"
#include "transports/remote/transport.hpp"

namespace troupe::transports {
namespace {

/// Owns the transports, and touches them only in tasks on the reactor.
class http_connector final : public remote_connector,
                             public std::enable_shared_from_this<http_connector> {
 public:
  http_connector(reactor& io, std::function<void(std::function<void()>)> offload,
                 std::shared_ptr<memory_budget> budget, dns_resolver::source names)
      : io_(io),
        offload_(std::move(offload)),
        budget_(std::move(budget)),
        names_(std::move(names)) {}

  std::unique_ptr<connection> open(const protocol::launch& target, const settings& rules,
                                   connection_handlers handlers) override;

  void when_drained(std::function<void()> done) override {
    io_.post([self = shared_from_this(), done = std::move(done)] {
      self->transports_.empty() ? done() : self->awaiting_drain_.push_back(done);
    });
  }

  void on_wake() override {
    io_.post([self = shared_from_this()] {
      for (auto& [number, transport] : self->transports_) transport.on_wake();
    });
  }

  /// Calls a member of the transport on the reactor's thread.
  template <class Member, class... Arguments>
  void forward(std::uint64_t number, Member member, Arguments... arguments) {
    io_.post(
        [self = shared_from_this(), number, member, ... moved = std::move(arguments)]() mutable {
          (self->transports_.at(number).*member)(std::move(moved)...);
        });
  }

  void close(std::uint64_t number) {
    forward(number, &http_client_transport::close,
            [self = shared_from_this(), number] { self->forget(number); });
  }

 private:
  void add(std::uint64_t number, const protocol::launch& target, const settings& rules,
           const connection_handlers& handlers) {
    if (transports_.empty()) {
      context_.reset(new http_context{io_, offload_, {io_, names_}});
      wakes_.emplace(io_, [this] { on_wake(); });
    }
    transports_.try_emplace(number, context_, target, rules, budget_, handlers);
  }

  void forget(std::uint64_t number) {
    transports_.erase(number);
    if (!transports_.empty()) return;
    wakes_.reset();
    context_.reset();
    for (const auto& done : std::exchange(awaiting_drain_, {})) done();
  }

  reactor& io_;
  const std::function<void(std::function<void()>)> offload_;
  const std::shared_ptr<memory_budget> budget_;
  const dns_resolver::source names_;
  std::atomic<std::uint64_t> opened_{0};

  /// These two exist while there are transports.
  std::shared_ptr<http_context> context_;
  std::optional<suspend_monitor> wakes_;
  std::unordered_map<std::uint64_t, http_client_transport> transports_;
  std::vector<std::function<void()>> awaiting_drain_;
};

/// Passes calls from any thread to an `http_client_transport` on the reactor, in order.
class remote_connection final : public connection {
 public:
  remote_connection(std::shared_ptr<http_connector> owner, std::uint64_t number)
      : owner_(std::move(owner)), number_(number) {}

  ~remote_connection() override { owner_->close(number_); }

  void send(std::string message, protocol::request_id id) override {
    send_mirrored(std::move(message), id, {});
  }

  void send_mirrored(std::string message, protocol::request_id id,
                     const protocol::header_list& headers) override {
    owner_->forward(number_, &http_client_transport::send, std::move(message), id, headers);
  }

  void withdraw(protocol::request_id id) override {
    owner_->forward(number_, &http_client_transport::withdraw, id);
  }

  void acknowledge(std::size_t cost) override {
    owner_->forward(number_, &http_client_transport::acknowledge, cost);
  }

  void renew(const credentials_response& answer) override {
    owner_->forward(number_, &http_client_transport::renew, answer);
  }

  void restart_session() override {
    owner_->forward(number_, &http_client_transport::restart_session);
  }

  std::string diagnostics() const override { return {}; }

 private:
  std::shared_ptr<http_connector> owner_;
  std::uint64_t number_;
};

std::unique_ptr<connection> http_connector::open(const protocol::launch& target,
                                                 const settings& rules,
                                                 connection_handlers handlers) {
  const auto number = ++opened_;
  io_.post([self = shared_from_this(), number, target, rules, handlers = std::move(handlers)] {
    self->add(number, target, rules, handlers);
  });
  return std::make_unique<remote_connection>(shared_from_this(), number);
}

}  // namespace

std::shared_ptr<remote_connector> make_remote_connector(
    reactor& io, std::function<void(std::function<void()>)> offload,
    std::shared_ptr<memory_budget> budget, dns_resolver::source names) {
  return std::make_shared<http_connector>(io, std::move(offload), std::move(budget),
                                          std::move(names));
}

}  // namespace troupe::transports
