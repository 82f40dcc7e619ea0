#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/tools/catalog.hpp"

struct sqlite3;

namespace troupe::protocol {

/// Scores a catalog's tools against plain words, by BM25 over their stems. It is a table of
/// SQLite's FTS5 in memory; if SQLite lacks that or fails, tools score zero. Thread-safe.
class relevance_index {
 public:
  explicit relevance_index(const catalog& tools);

  /// One for each of the catalog's entries. Higher is better, and zero means no word in common.
  std::vector<double> scores(std::string_view query) const;

 private:
  /// What else a word may be called in a tool, each with the share of the score that it earns.
  std::map<std::string, double> forms_of(const std::string& word) const;

  const std::size_t size_;
  mutable std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace troupe::protocol
