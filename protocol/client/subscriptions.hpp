#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "protocol/client/rpc_writer.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

bool takes_subscriptions(json_view capabilities);

/// Keeps one connection subscribed to list changes and to the wanted resources: with
/// `subscriptions/listen` in the modern era, and `resources/subscribe` before it.
class subscriptions {
 public:
  subscriptions(rpc_writer& out, json_text capabilities);

  /// Replaces the set of resources. Requests still in flight for others are undone.
  void follow(std::set<std::string> uris);
  /// The same for some resources, each with whether it is wanted.
  void change(const std::map<std::string, bool>& changes);
  const std::set<std::string>& followed() const { return uris_; }

  /// For when a legacy server may have forgotten them.
  void subscribe_again();

  /// The resources that the open request `id` is to subscribe to.
  std::set<std::string> requested_by(request_id id) const;
  /// False if `id` is not one of this object's requests.
  bool on_reply(request_id id, const reply& answer, time_point now);
  /// The server cancelled a request, which is one way to end a listen.
  void on_cancelled(request_id id, time_point now);

  /// True if listening began again, so that changes may have been missed.
  bool on_deadline(time_point now);
  time_point deadline() const { return listen_again_at_; }

 private:
  void listen();
  void send_due_requests();
  void on_listen_ended(time_point now);

  rpc_writer& out_;
  json_text capabilities_;
  std::set<std::string> uris_;

  request_id listen_ = 0;
  time_point listen_again_at_ = never;
  std::chrono::milliseconds pause_{0};
  time_point last_ended_;

  /// What the server has been told, the URIs for which that may differ from `uris_`, and the one
  /// request that each URI may have open, so that an undo cannot overtake it.
  std::set<std::string> told_;
  std::set<std::string> due_;
  std::map<request_id, std::string> open_;
};

}  // namespace troupe::protocol
