#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include <troupe/resource.hpp>
#include <troupe/settings.hpp>

#include "protocol/client/rpc_writer.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

/// A list's definitions, in the server's order.
using list_items = std::vector<json_text>;

/// How the protocol spells one kind of list.
struct list_descriptor {
  list_kind kind;
  std::string_view method, member, key, capability, notice;
};

constexpr std::array<list_descriptor, 4> all_lists{{
    {list_kind::tools, "tools/list", "tools", "name", "tools", "notifications/tools/list_changed"},
    {list_kind::resources, "resources/list", "resources", "uri", "resources",
     "notifications/resources/list_changed"},
    {list_kind::resource_templates, "resources/templates/list", "resourceTemplates", "uriTemplate",
     "resources", "notifications/resources/list_changed"},
    {list_kind::prompts, "prompts/list", "prompts", "name", "prompts",
     "notifications/prompts/list_changed"},
}};

/// Loads one list of one connection, page by page. At most one load is in flight, and all requests
/// that come during it are coalesced into one more load.
class list_loader {
 public:
  list_loader(rpc_writer& out, const list_descriptor& descriptor, const limits& bounds)
      : out_(out), descriptor_(descriptor), limits_(bounds) {}

  const list_descriptor& descriptor() const { return descriptor_; }

  /// Asks for a load that begins after now. It is over when `served()` reaches the result.
  std::uint64_t request_load() {
    deferred_until_ = never;
    return ++requested_;
  }
  /// The same for a `list_changed`. Some servers send one after every list, so after several loads
  /// in quick succession that changed nothing, the request is deferred with exponential backoff.
  std::uint64_t on_announced(time_point now);
  bool has_deferred_load() const { return deferred_until_ != never; }
  std::uint64_t requested() const { return requested_; }
  std::uint64_t served() const { return served_; }

  /// Starts a load if one was requested and none is in flight.
  bool start_if_due(time_point deadline);

  /// Whether the lifetime that a modern server gave the list has run out by `when`, with no new
  /// load on its way.
  bool is_stale(time_point when) const { return served_ == requested_ && when > fresh_until_; }

  /// 0 between loads.
  request_id open_request() const { return load_ ? load_->request : 0; }
  time_point deadline() const { return std::min(load_ ? load_->deadline : never, deferred_until_); }

  /// Each gives the outcome if that ended the load. A deadline may also request a deferred one.
  std::optional<result<list_items>> on_reply(const reply& answer, time_point now);
  std::optional<result<list_items>> on_deadline(time_point now);

 private:
  struct load {
    std::uint64_t serves = 0;
    time_point deadline;
    request_id request = 0;
    bool restarted = false;
    time_point fresh_until = never;
    std::size_t pages = 0, bytes = 0;
    list_items items;
    std::unordered_set<std::string> keys, cursors;
  };

  std::optional<result<list_items>> on_page(load& current, const json_text& page, time_point now);
  void note_content(const list_items& items, time_point now);
  result<list_items> finish(result<list_items> outcome);
  error over_limit(const std::string& limit) const;

  rpc_writer& out_;
  const list_descriptor& descriptor_;
  const limits& limits_;
  std::uint64_t requested_ = 0;
  std::uint64_t served_ = 0;
  time_point fresh_until_ = never;
  std::optional<load> load_;

  std::size_t last_hash_ = 0;
  time_point last_loaded_at_;
  int unchanged_loads_ = 0;
  time_point deferred_until_ = never;
};

}  // namespace troupe::protocol
