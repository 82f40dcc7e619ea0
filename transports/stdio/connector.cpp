#include "transports/stdio/connector.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "transports/stdio/exiting_process_tracker.hpp"
#include "transports/stdio/transport.hpp"

namespace troupe::transports {
namespace {

/// Passes calls from any thread to a `stdio_client_transport` on the reactor, in order.
class stdio_connection final : public connection {
 public:
  stdio_connection(reactor& io, std::shared_ptr<stdio_client_transport> transport,
                   std::shared_ptr<exiting_process_tracker::process> process)
      : io_(io),
        shared_(std::make_shared<shared_state>(std::move(transport))),
        process_(std::move(process)) {}

  ~stdio_connection() override {
    process_->announce_end();
    shared_->transport->abandon();
  }

  void announce_end() override { process_->announce_end(); }

  void send(std::string message, protocol::request_id id) override {
    on_reactor([message = std::move(message), id](stdio_client_transport& transport) mutable {
      transport.send(std::move(message), id);
    });
  }

  void withdraw(protocol::request_id id) override {
    on_reactor([id](stdio_client_transport& transport) { transport.withdraw(id); });
  }

  void acknowledge(std::size_t cost) override {
    on_reactor([cost](stdio_client_transport& transport) { transport.acknowledge(cost); });
  }

  int process_id() const override { return shared_->transport->process_id(); }
  std::string diagnostics() const override { return shared_->transport->diagnostics(); }

 private:
  struct shared_state {
    explicit shared_state(std::shared_ptr<stdio_client_transport> target)
        : transport(std::move(target)) {}

    std::shared_ptr<stdio_client_transport> transport;
    /// Counts the posted calls that have yet to run. A direct call must not overtake them.
    std::atomic<std::size_t> posted{0};
  };

  template <class Call>
  void on_reactor(Call call) {
    if (io_.on_own_thread() && shared_->posted == 0) return call(*shared_->transport);
    ++shared_->posted;
    io_.post([shared = shared_, call = std::move(call)]() mutable {
      --shared->posted;
      call(*shared->transport);
    });
  }

  reactor& io_;
  std::shared_ptr<shared_state> shared_;
  std::shared_ptr<exiting_process_tracker::process> process_;
};

/// Starts local servers, and counts them until their processes have gone.
class stdio_connector final : public connector,
                              public std::enable_shared_from_this<stdio_connector> {
 public:
  stdio_connector(reactor& io, std::string keeper, std::shared_ptr<memory_budget> budget,
                  protocol::line_reader read)
      : io_(io), keeper_(std::move(keeper)), budget_(std::move(budget)), read_(read) {}

  std::unique_ptr<connection> open(const protocol::launch& target, const settings& rules,
                                   connection_handlers handlers) override {
    const auto process =
        std::make_shared<exiting_process_tracker::process>(predecessors_, target.lineage);
    auto transport = std::make_shared<stdio_client_transport>(io_, rules, budget_, read_,
                                                              process->watch(std::move(handlers)),
                                                              [self = shared_from_this(), process] {
                                                                process->on_gone();
                                                                self->on_transport_gone();
                                                              });
    {
      const std::lock_guard lock{mutex_};
      ++transports_;
    }
    io_.post([transport, keeper = keeper_, target] { transport->start(keeper, target); });
    return std::make_unique<stdio_connection>(io_, std::move(transport), process);
  }

  void when_drained(std::function<void()> done) override {
    {
      const std::lock_guard lock{mutex_};
      if (transports_ > 0) return waiting_.push_back(std::move(done));
    }
    done();
  }

 private:
  void on_transport_gone() {
    std::vector<std::function<void()>> due;
    {
      const std::lock_guard lock{mutex_};
      if (--transports_ == 0) due.swap(waiting_);
    }
    for (const auto& done : due) done();
  }

  reactor& io_;
  const std::string keeper_;
  const std::shared_ptr<memory_budget> budget_;
  const protocol::line_reader read_;
  const std::shared_ptr<exiting_process_tracker> predecessors_ =
      std::make_shared<exiting_process_tracker>();
  std::mutex mutex_;
  std::size_t transports_ = 0;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace

std::shared_ptr<connector> make_stdio_connector(reactor& io, std::string keeper,
                                                std::shared_ptr<memory_budget> budget,
                                                protocol::line_reader read) {
  return std::make_shared<stdio_connector>(io, std::move(keeper), std::move(budget), read);
}

}  // namespace troupe::transports
