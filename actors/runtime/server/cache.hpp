#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"
#include "protocol/client/handshake.hpp"

namespace troupe::actors {

/// Remembers a server's era, its lists and the end of its stderr from one connection to the next,
/// and through the store from one run of Troupe to the next. It also knows the server's secrets,
/// and keeps them out of what it saves.
class server_cache {
 public:
  server_cache(shared<io_services> io, std::string key)
      : io_(std::move(io)), key_(std::move(key)) {}

  /// Calls `done`, on any thread, with what the store has.
  void load(milliseconds max_age, std::function<void(transports::server_record)> done) const;
  /// Takes what `load` found, and returns the cached tools if there are any.
  std::optional<protocol::list_items> restore(const transports::server_record& stored);

  protocol::era era() const { return era_; }
  void save(protocol::era verdict);

  /// Leaves out tools that are hidden from some scope or that mention a secret.
  void save(const protocol::tool_offer& offer) const;

  /// Caches one of the other lists, which may be null if it is empty. Resources are data rather
  /// than definitions, so their list is cached only for a server that has never had any.
  void save(list_kind kind, const shared<protocol::list_items>& items);
  /// See `tool_offer::identity`. It is saved with the other lists.
  json_text identity() const;
  void set_identity(const json_text& identity);
  /// Fills in the lists that `restore` found.
  void restore_lists(server_facts& facts) const;

  /// Returns the log with `latest` at its end, and leaves the log as it is.
  std::string log_with(std::string_view latest) const;
  void append_log(std::string_view latest);

  void add_secrets(const std::vector<std::string>& secrets);
  const std::vector<std::string>& secrets() const { return secrets_; }
  std::string redact(std::string_view text) const;
  error redact(error failure) const;

 private:
  bool is_stored() const { return io_->tool_cache && !key_.empty(); }
  void in_cache(std::function<void(transports::tool_cache&, const std::string& key)> task) const;

  shared<io_services> io_;
  std::string key_;
  protocol::era era_ = protocol::era::unknown;
  std::string log_;
  /// By the name that MCP has for each: a JSON array, or `null` for a list that is not to be
  /// cached. The identity is here too.
  std::map<std::string, json_text, std::less<>> lists_;
  std::set<list_kind> saved_lists_;
  std::vector<std::string> secrets_;
};

}  // namespace troupe::actors
