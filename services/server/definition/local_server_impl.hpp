#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "protocol/serving/subscriptions.hpp"
#include "services/server/definition/registered_handler.hpp"

namespace troupe::serving {

using handler_ptr = std::shared_ptr<const registered_handler>;
using handler_table = std::map<std::string, handler_ptr>;

/// Hears of changes to a `local_server`, on the thread that made the change.
class local_server_change_listener {
 public:
  virtual ~local_server_change_listener() = default;
  virtual void list_changed(protocol::served_list list) = 0;
  virtual void resource_updated(const std::string& uri) = 0;
};

}  // namespace troupe::serving

namespace troupe {

/// The handlers of a `local_server`. Each client's instance has the shared definition as its
/// `base`, and holds only how it differs from that. Thread-safe.
class local_server::impl {
 public:
  using setup = std::function<void(local_server&)>;

  impl(server_spec identity, std::shared_ptr<impl> base)
      : spec(std::move(identity)), base_(std::move(base)) {}

  static impl& of(const local_server& server) { return *server.impl_; }

  /// A fresh instance of `server`, whose setups have not run yet.
  static local_server derive(const local_server& server) {
    return local_server{std::make_shared<impl>(server.spec(), server.impl_)};
  }

  void add(serving::registered_handler made);
  bool remove(serving::primitive_kind kind, const std::string& key);
  void add_setup(setup function);
  void announce_update(const std::string& uri);

  /// These four also cover the base.
  serving::handler_ptr find(serving::primitive_kind kind, const std::string& key) const;
  serving::handler_table list(serving::primitive_kind kind) const;
  std::vector<setup> setups() const;
  void watch(const std::weak_ptr<serving::local_server_change_listener>& listener);

  /// Drops the handlers for good, because they may own this very object.
  void retire();

  const server_spec spec;

 private:
  void put(serving::primitive_kind kind, const std::string& key, serving::handler_ptr value);
  std::vector<std::shared_ptr<serving::local_server_change_listener>> listeners() const;

  const std::shared_ptr<impl> base_;
  /// Any of the host's threads may add or remove a handler while others look one up.
  mutable std::mutex mutex_;
  /// By `primitive_kind`. A null entry hides the base's.
  std::array<serving::handler_table, 4> tables_;
  std::vector<setup> setups_;
  std::vector<std::weak_ptr<serving::local_server_change_listener>> listeners_;
  bool retired_ = false;
};

}  // namespace troupe
