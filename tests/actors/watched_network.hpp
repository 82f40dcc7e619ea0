#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "transports/cluster/channel.hpp"

namespace troupe::test {

/// Counts what crosses a real network, so that a test can tell when nothing is on its way, and
/// keeps what arrives for the test's own thread. A chunk counts as received once its task is here.
class watched_network final : public transports::channel_factory {
 public:
  explicit watched_network(std::shared_ptr<channel_factory> real) : real_(std::move(real)) {}

  std::int64_t sent() const { return sent_; }
  std::int64_t received() const { return received_; }
  bool is_dialling() const { return dials_ > 0; }
  bool is_cut() const { return is_cut_; }

  void post(std::function<void()> task) {
    const std::lock_guard lock{mutex_};
    posted_.push_back(std::move(task));
  }

  /// False if there was nothing.
  bool run_posted() {
    std::unique_lock lock{mutex_};
    const auto due = std::exchange(posted_, {});
    lock.unlock();
    for (const auto& task : due) task();
    return !due.empty();
  }

  void accept_with(std::function<void(std::shared_ptr<transports::channel>)> take) override {
    real_->accept_with([this, take](const std::shared_ptr<transports::channel>& channel) {
      take(std::make_shared<watched_channel>(*this, channel));
    });
  }

  void dial(const std::string& address,
            std::function<void(result<std::shared_ptr<transports::channel>>)> done) override {
    ++dials_;
    real_->dial(address, [this, done](const result<std::shared_ptr<transports::channel>>& channel) {
      post([this, done, channel] {
        done(channel ? std::shared_ptr<transports::channel>{std::make_shared<watched_channel>(
                           *this, *channel)}
                     : channel);
        --dials_;
      });
    });
  }

  void close() override { real_->close(); }

 private:
  class watched_channel final : public transports::channel {
   public:
    watched_channel(watched_network& owner, std::shared_ptr<channel> real)
        : owner_(owner), real_(std::move(real)) {}

    void start(handlers notify) override {
      real_->start({[&owner = owner_, on_chunk = notify.on_chunk](std::string chunk) {
                      on_chunk(std::move(chunk));
                      ++owner.received_;
                    },
                    [&owner = owner_, on_end = notify.on_end] {
                      on_end();
                      owner.is_cut_ = true;
                    }});
    }

    void send(std::string chunk) override {
      ++owner_.sent_;
      real_->send(std::move(chunk));
    }

    void close() override { real_->close(); }

   private:
    watched_network& owner_;
    std::shared_ptr<channel> real_;
  };

  std::shared_ptr<channel_factory> real_;
  std::atomic<std::int64_t> sent_{0}, received_{0}, dials_{0};
  std::atomic<bool> is_cut_{false};
  std::mutex mutex_;
  std::deque<std::function<void()>> posted_;
};

}  // namespace troupe::test
