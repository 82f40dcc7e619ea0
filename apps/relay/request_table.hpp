#pragma once

#include <algorithm>
#include <list>
#include <string>
#include <string_view>

namespace troupe::relay {

/// Open requests by key, oldest first. Answers mostly come in order, so a search ends early.
class request_table {
 public:
  struct row {
    std::string key, value;
  };

  const std::list<row>& rows() const { return rows_; }
  bool empty() const { return rows_.empty(); }

  /// The oldest row with that key, or null.
  const row* find(std::string_view key) const {
    const auto found = std::ranges::find(rows_, key, &row::key);
    return found != rows_.end() ? &*found : nullptr;
  }

  void add(std::string_view key, std::string_view value = {}) {
    rows_.push_back({std::string{key}, std::string{value}});
  }

  /// Removes the oldest row with that key, and returns whether there was one.
  bool remove(std::string_view key) {
    const auto found = std::ranges::find(rows_, key, &row::key);
    if (found == rows_.end()) return false;
    rows_.erase(found);
    return true;
  }

  void clear() { rows_.clear(); }

 private:
  std::list<row> rows_;
};

}  // namespace troupe::relay
