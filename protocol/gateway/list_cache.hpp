#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/gateway/client_view.hpp"

namespace troupe::protocol {

/// Everything that the content of a list depends on. Clients with equal keys get the same bytes.
class list_key {
 public:
  list_key(const client_view& view, const server_lists& lists, list_kind kind, bool modern);

  /// Each adds something else that the list depends on.
  void add(std::uint64_t number);
  void add(std::string_view text);
  template <class Texts>
  void add_all(const Texts& texts) {
    add(texts.size());
    for (const auto& text : texts) add(text);
  }

 private:
  friend class list_cache;

  void add_snapshot(const std::shared_ptr<const void>& snapshot);
  void add_patterns(const allow_list& patterns);

  std::string bytes_;
  /// `bytes_` has their addresses, which mean nothing once they have expired.
  std::vector<std::weak_ptr<const void>> snapshots_;
};

/// The encoded lists of a gateway's clients. Past its size, it drops those that were used longest
/// ago. It keeps no snapshot alive.
class list_cache {
 public:
  explicit list_cache(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Calls `encode` unless the list is known.
  json_text get(list_key key, const std::function<json_text()>& encode);

 private:
  struct entry {
    list_key key;
    json_text items;

    bool is_stale() const;
    std::size_t bytes() const;
  };
  using position = std::list<entry>::iterator;

  void drop(position at);

  const std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  /// The last used comes first.
  std::list<entry> entries_;
  std::unordered_map<std::string_view, position> by_key_;
};

}  // namespace troupe::protocol
