#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "protocol/http/mirror.hpp"

namespace troupe::protocol {

/// A usable tool that the server's entry lets through.
struct offered_tool {
  std::string own_name;
  json_text definition;
  /// Whether running it twice is harmless.
  bool repeatable = false;
  /// A scope sees the tool once its grant for the server has reached this. 0 for all scopes.
  std::uint64_t gate = 0;
  /// Empty unless the server speaks the modern era over HTTP.
  std::vector<mirrored_argument> mirrored;
  bool read_only = false;
  /// Whether a server of 2025-11-25 runs it only as a task.
  bool needs_task = false;
  /// Whether it is for an MCP App's view, and not for models.
  bool is_app_only = false;
  /// The URI of the MCP App that shows its result; usually empty.
  std::string app_uri;
  /// Where it stands in the server's own list, among those on offer.
  std::size_t position = 0;

  bool operator==(const offered_tool&) const = default;
};

/// Whether a tool's `visibility` leaves models out.
bool is_app_only(json_view definition);

/// What one server offers at one time.
struct tool_offer {
  /// Grows with each change.
  std::uint64_t generation = 0;
  /// Sorted by name.
  std::vector<offered_tool> tools;
  std::string instructions;
  /// Every definition as listed.
  std::vector<json_text> raw;
  /// Whether these come from an earlier run.
  bool cached = false;
  /// An object with the server's `capabilities` and `serverInfo`; empty if they are not known.
  json_text identity;
  /// Whether the entry has `enabledTools` or `disabledTools`.
  bool is_filtered = false;

  const offered_tool* find(std::string_view own_name) const;
  std::vector<const offered_tool*> in_listed_order() const;
};

/// A server's tools across its connections. A tool that one scope's call adds is hidden from the
/// others.
///
/// Each change that is announced while a call runs gets the next number. The tools that are new in
/// the first list requested after it have that number as their gate. A call that ends grants its
/// scope the latest number, and so every tool announced until then, even if the list has yet to
/// arrive.
class server_tool_set {
 public:
  /// After a restart, `previous` is what was on offer, and numbers begin above any given before.
  server_tool_set(std::shared_ptr<const tool_offer> previous, std::uint32_t restarts);

  const std::shared_ptr<const tool_offer>& offer() const { return offer_; }
  std::uint64_t grant() const { return provoked_; }

  /// Whether the next lists are for modern HTTP, where `x-mcp-header` counts.
  void set_mirroring(bool mirroring) { mirroring_ = mirroring; }

  /// Goes into the offer with the next list.
  void set_identity(json_text identity) { identity_ = std::move(identity); }

  void on_announced(bool during_call);
  void on_list_started();

  /// Takes a list that succeeded, and returns a warning for each tool that it drops.
  std::vector<std::string> on_listed(std::vector<json_text> definitions,
                                     const std::string& instructions, const server_config& entry,
                                     bool cached);

 private:
  std::shared_ptr<const tool_offer> offer_;
  std::uint64_t provoked_;
  /// The latest number when the current list was requested, and when the last good one was.
  std::uint64_t requested_at_;
  std::uint64_t listed_at_;
  bool mirroring_ = false;
  json_text identity_;
};

}  // namespace troupe::protocol
