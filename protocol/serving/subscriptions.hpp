#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/serving/envelope.hpp"
#include "protocol/serving/outgoing_message.hpp"

namespace troupe::protocol {

enum class served_list : std::uint8_t { tools, prompts, resources };

/// Which changes one client wants to hear of: through its legacy session, and through each open
/// `subscriptions/listen`. Notifications are appended to `out`.
class client_subscriptions {
 public:
  static constexpr std::size_t max_listens = 64;
  static constexpr std::size_t max_uris = 10'000;
  static constexpr std::size_t max_uri_bytes = 8'192;
  static constexpr std::size_t max_total_uri_bytes = std::size_t{1} << 20;

  /// A legacy session hears of every list, and of the resources that it subscribes to.
  void begin_session();
  std::optional<rpc_error> subscribe(json_view uri);
  void unsubscribe(json_view uri);

  /// Opens a listen and acknowledges it.
  std::optional<rpc_error> listen(json_view id, json_view filter,
                                  std::vector<outgoing_message>& out);
  /// Both take the `id_key` of a listen's request, and return whether that listen was open.
  bool listening(const std::string& key) const { return listens_.contains(key); }
  bool cancel(const std::string& key);
  bool has_listens() const { return !listens_.empty(); }

  /// The URIs that may have changed since the last time, and whether each is subscribed to now.
  std::map<std::string, bool> take_changes();

  /// Ends everything, and gives the ids of the listens that were open.
  std::vector<std::string> close();

  void list_changed(served_list list, std::vector<outgoing_message>& out) const;
  void resource_updated(const std::string& uri, std::vector<outgoing_message>& out) const;

 private:
  /// What the legacy session, or one listen, has subscribed to.
  struct subscription_filter {
    /// The listen's id as JSON text; empty for the legacy session.
    std::string id;
    std::set<served_list> lists;
    std::set<std::string> uris;
    std::size_t uri_bytes = 0;

    std::optional<rpc_error> add(json_view uri);
  };

  subscription_filter session_;
  std::map<std::string, subscription_filter> listens_;
  std::set<std::string> changed_;
};

/// The `_meta` that ties a message to the listen with that id; empty if the id is.
std::string subscription_tag(std::string_view id);

}  // namespace troupe::protocol
