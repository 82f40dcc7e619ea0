#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/tool.hpp>

#include "protocol/tools/server_tool_set.hpp"

namespace troupe::protocol {

/// One server's part of a catalog.
struct catalog_source {
  std::string server;
  /// Tells this server from an earlier or later one of the same name.
  std::uint64_t slot = 0;
  bool deferred = false;
  std::shared_ptr<const tool_offer> offer;
};

struct search_index;

/// Where a catalog's first search leaves the index for the later ones. No actor uses it.
struct lazy_search_index {
  std::mutex mutex;
  std::shared_ptr<const search_index> built;
};

/// The merged tools of a workspace's servers. Immutable.
struct catalog {
  struct entry {
    std::string name;
    /// Indexes into `sources`, and into that source's tools.
    std::uint32_t source = 0;
    std::uint32_t tool = 0;
  };

  /// Sorted by server.
  std::vector<catalog_source> sources;
  /// Sorted by name.
  std::vector<entry> entries;
  /// Indexes into `entries`, sorted by server and the tool's own name.
  std::vector<std::uint32_t> by_origin;
  std::shared_ptr<lazy_search_index> for_search = std::make_shared<lazy_search_index>();

  const entry* find(std::string_view name) const;
  const entry* find(std::string_view server, std::string_view own_name) const;
  const catalog_source& source_of(const entry& item) const { return sources[item.source]; }
  const offered_tool& tool_of(const entry& item) const {
    return source_of(item).offer->tools[item.tool];
  }
  tool describe(const entry& item) const;
};

/// `sources` must be sorted by server.
catalog merge(std::vector<catalog_source> sources);

/// One set of allow and deny patterns.
struct tool_filter {
  std::optional<std::vector<std::string>> allow;
  std::vector<std::string> deny;

  bool operator==(const tool_filter&) const = default;
};

/// What makes one scope's view of a catalog its own.
struct scope_view {
  /// By slot; see `server_tool_set`.
  std::map<std::uint64_t, std::uint64_t> grants;
  /// Deferred tools that are listed, by catalog name.
  std::set<std::string> selected;
  /// A tool must pass them all.
  std::vector<tool_filter> filters;

  /// Whether the tool is no longer hidden, and whether the filters let it through.
  bool is_granted(const catalog& tools, const catalog::entry& item) const;
  bool is_allowed(const catalog& tools, const catalog::entry& item) const;
  bool can_call(const catalog& tools, const catalog::entry& item) const;
  /// Whether the filters let a prompt through or, without a name, the server's resources.
  bool allows(std::string_view server, std::string_view prompt = {}) const;
  /// Whether they could let any name of that server through.
  bool allows_some_of(std::string_view server) const;

  std::vector<tool> list(const catalog& tools) const;
  /// See `search_catalog`.
  std::vector<tool> search(const catalog& tools, std::string_view query,
                           std::optional<std::size_t> limit) const;

  /// Leaves out servers whose every tool the filters refuse.
  std::vector<server_instructions> instructions(const catalog& tools) const;
};

}  // namespace troupe::protocol
