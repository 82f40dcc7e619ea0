#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "protocol/serving/subscriptions.hpp"
#include "services/server/definition/feature.hpp"

namespace troupe::serving {

using feature_ptr = std::shared_ptr<const feature>;
using feature_table = std::map<std::string, feature_ptr>;

/// Called on the thread that made the change.
class change_listener {
 public:
  virtual ~change_listener() = default;
  virtual void list_changed(protocol::served_list list) = 0;
  virtual void resource_updated(const std::string& uri) = 0;
};

}  // namespace troupe::serving

namespace troupe {

/// What a server offers. An instance has the shared definition as its `base`, and holds only how
/// it differs from that. Thread-safe.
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

  void add(serving::feature made);
  bool remove(serving::feature_kind kind, const std::string& key);
  void add_setup(setup function);
  void announce_update(const std::string& uri);

  /// These include the base's.
  serving::feature_ptr find(serving::feature_kind kind, const std::string& key) const;
  serving::feature_table list(serving::feature_kind kind) const;
  std::vector<setup> setups() const;
  void watch(const std::weak_ptr<serving::change_listener>& listener);

  /// Drops the handlers for good, since they may hold this very object.
  void retire();

  const server_spec spec;

 private:
  void put(serving::feature_kind kind, const std::string& key, serving::feature_ptr value);
  std::vector<std::shared_ptr<serving::change_listener>> listeners() const;

  const std::shared_ptr<impl> base_;
  mutable std::mutex mutex_;
  /// By `feature_kind`. A null entry hides the base's.
  std::array<serving::feature_table, 4> tables_;
  std::vector<setup> setups_;
  std::vector<std::weak_ptr<serving::change_listener>> listeners_;
  bool retired_ = false;
};

}  // namespace troupe
