#include "protocol/tools/relevance_index.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <set>
#include <sstream>

#include "protocol/json/view.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/tools/search_words.hpp"

namespace troupe::protocol {
namespace {

/// Words that tools use for one another, whatever their subject.
constexpr std::array synonym_groups{"create make new add",
                                    "create open",
                                    "add sum",
                                    "delete remove erase drop",
                                    "get read fetch retrieve show view",
                                    "list show",
                                    "search find look lookup",
                                    "update edit change modify",
                                    "run execute",
                                    "send post",
                                    "write save store",
                                    "folder directory",
                                    "repo repository",
                                    "link relation relationship connect",
                                    "bug issue ticket",
                                    "image picture photo",
                                    "website site",
                                    "db database"};
constexpr double synonym_share = 0.8;

/// A prepared statement whose parameters are all text.
class sql_statement {
 public:
  sql_statement(sqlite3* database, const char* sql) {
    sqlite3_prepare_v2(database, sql, -1, &statement_, nullptr);
  }
  ~sql_statement() { sqlite3_finalize(statement_); }
  sql_statement(const sql_statement&) = delete;
  sql_statement& operator=(const sql_statement&) = delete;

  template <class OnRow>
  void run(std::initializer_list<std::string_view> values, const OnRow& on_row) {
    if (statement_ == nullptr) return;
    for (int index = 1; const auto value : values)
      sqlite3_bind_text64(statement_, index++, value.data(), value.size(), nullptr, SQLITE_UTF8);
    while (sqlite3_step(statement_) == SQLITE_ROW) on_row(statement_);
    sqlite3_reset(statement_);
  }
  void run(std::initializer_list<std::string_view> values) {
    run(values, [](sqlite3_stmt*) {});
  }

 private:
  sqlite3_stmt* statement_ = nullptr;
};

/// In quotes, FTS5 takes `AND`, `NEAR` and the like as words. A keyword has no quote of its own.
std::string fts_phrase(const std::string& keyword) {
  return '"' + keyword + '"';
}

/// Has both forms, so that `GitHub` is still found as one word.
std::string name_words(const std::string& name) {
  const auto split = split_camel_case(name);
  return split == name ? name : name + ' ' + split;
}

std::string parameter_words(json_view definition) {
  std::string text;
  for (const auto& [name, schema] : definition["inputSchema"]["properties"].members())
    text += name_words(name.string().value_or("")) + ' ' +
            schema["description"].string().value_or("") + ' ';
  return text;
}

std::string column_text(std::string_view text) {
  constexpr std::size_t most_indexed = std::size_t{16} * 1024;
  return split_cjk(text.substr(0, most_indexed));
}

double odds_against(std::size_t hits, std::size_t rows) {
  return (static_cast<double>(rows - hits) + 0.5) / (static_cast<double>(hits) + 0.5);
}

/// The inverse document frequency in FTS5's scores. It all but ignores a word that half the rows
/// have, as the main word of a small catalog does, so `rarity` takes its place.
double fts_rarity(std::size_t hits, std::size_t rows) {
  return std::max(std::log(odds_against(hits, rows)), 1e-6);
}

double rarity(std::size_t hits, std::size_t rows) {
  return std::log1p(odds_against(hits, rows));
}

}  // namespace

relevance_index::relevance_index(const catalog& tools)
    : size_(tools.entries.size()), database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  sqlite3_exec(opened,
               "PRAGMA temp_store = MEMORY; BEGIN;"
               "CREATE VIRTUAL TABLE synonyms USING fts5(words, tokenize = porter);"
               "CREATE VIRTUAL TABLE tools USING fts5(name, server, description, parameters,"
               " content = '', tokenize = 'porter unicode61 remove_diacritics 2')",
               nullptr, nullptr, nullptr);
  sql_statement add_group{opened, "INSERT INTO synonyms VALUES (?)"};
  for (const auto* group : synonym_groups) add_group.run({group});
  sql_statement add_tool{opened,
                         "INSERT INTO tools (rowid, name, server, description, parameters)"
                         " VALUES (CAST(? AS INTEGER), ?, ?, ?, ?)"};
  for (std::size_t index = 0; const auto& item : tools.entries) {
    const auto& offered = tools.tool_of(item);
    const json_view definition{offered.definition};
    auto title = definition["title"].string();
    if (!title) title = definition["annotations"]["title"].string();
    add_tool.run({std::to_string(index++),
                  column_text(name_words(offered.own_name) + ' ' + title.value_or("")),
                  column_text(name_words(tools.source_of(item).server)),
                  column_text(definition["description"].string().value_or("")),
                  column_text(parameter_words(definition))});
  }
  sql_statement{opened, "COMMIT"}.run({});
}

std::map<std::string, double> relevance_index::forms_of(const std::string& word) const {
  std::map<std::string, double> forms{{lower_case(word), 1},
                                      {lower_case(split_camel_case(word)), 1}};
  sql_statement{database_.get(), "SELECT words FROM synonyms(?)"}.run(
      {fts_phrase(word)}, [&](sqlite3_stmt* row) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, 0));
        std::istringstream group{text != nullptr ? text : ""};
        for (std::string other; group >> other;) forms.emplace(other, synonym_share);
      });
  return forms;
}

std::vector<double> relevance_index::scores(std::string_view query) const {
  const std::lock_guard lock{mutex_};
  // The numbers weigh the columns, in their order.
  sql_statement find{database_.get(), "SELECT rowid, -bm25(tools, 5, 2, 1, 0.5) FROM tools(?)"};
  const auto rows_with = [&](const std::string& form) {
    std::vector<std::pair<std::size_t, double>> rows;
    find.run({fts_phrase(form)}, [&](sqlite3_stmt* row) {
      rows.emplace_back(static_cast<std::size_t>(sqlite3_column_int64(row, 0)),
                        sqlite3_column_double(row, 1));
    });
    return rows;
  };
  std::vector<double> total(size_);
  std::vector<int> words_found(size_);
  std::set<std::string> counted;
  for (const auto& word : keywords_of(query)) {
    if (counted.contains(lower_case(word))) continue;
    // Only a word's best form counts, or a tool with many synonyms would outdo one with the word.
    std::vector<double> best(size_);
    const auto own_count = rows_with(word).size();
    for (const auto& [form, share] : forms_of(word)) {
      counted.insert(form);
      const auto rows = rows_with(form);
      // Nor does a synonym gain from being rarer than the word.
      const auto weight =
          share * rarity(std::max(rows.size(), own_count), size_) / fts_rarity(rows.size(), size_);
      for (const auto& [index, score] : rows)
        best.at(index) = std::max(best.at(index), weight * score);
    }
    for (std::size_t index = 0; index < size_; ++index) {
      total[index] += best[index];
      words_found[index] += best[index] > 0 ? 1 : 0;
    }
  }
  // By BM25 alone, one rare word would outweigh all the others together.
  for (std::size_t index = 0; index < size_; ++index) total[index] *= words_found[index];
  return total;
}

}  // namespace troupe::protocol
