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

/// What outlasts a server's connections, and with a store its process too: the era, the lists and
/// the end of its stderr. Also knows the secrets that must be kept out of all that.
class server_cache {
 public:
  server_cache(shared<io_services> io, std::string key)
      : io_(std::move(io)), key_(std::move(key)) {}

  /// Calls `done`, on any thread, with what the store has.
  void load(milliseconds max_age, std::function<void(transports::server_record)> done) const;
  /// Takes what was recalled, and returns the cached tools if there are any.
  std::optional<protocol::list_items> adopt(const transports::server_record& stored);

  protocol::era era() const { return era_; }
  void save(protocol::era verdict);

  /// Leaves out tools that are hidden from some scope or that mention a secret.
  void save(const protocol::tool_offer& offer) const;

  /// Caches one of the other lists, which may be null if it is empty. Resources are data rather
  /// than definitions, so their list is cached only for a server that has never had any.
  void save(list_kind kind, const shared<protocol::list_items>& items, bool is_private);
  /// Fills in the lists that `adopt` found.
  void restore_lists(server_facts& facts) const;

  /// The log with `latest` at its end; `append_log` also keeps that.
  std::string log_with(std::string_view latest) const;
  void append_log(std::string_view latest);

  void add_secrets(const std::vector<std::string>& secrets);
  std::string redact(std::string_view text) const;
  error redact(error failure) const;

 private:
  bool is_stored() const { return io_->store && !key_.empty(); }
  void in_store(std::function<void(transports::store&, const std::string& key)> task) const;

  shared<io_services> io_;
  std::string key_;
  protocol::era era_ = protocol::era::unknown;
  std::string log_;
  /// By the name that MCP has for each: a JSON array, or `null` for a list that is not to be
  /// cached.
  std::map<std::string, json_text, std::less<>> lists_;
  std::set<list_kind> saved_lists_;
  std::vector<std::string> secrets_;
};

}  // namespace troupe::actors
