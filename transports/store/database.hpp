#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace troupe::transports {

struct database_error : std::runtime_error {
  database_error(const std::string& message, bool was_busy)
      : std::runtime_error(message), busy(was_busy) {}

  /// Whether another process was in the way.
  bool busy;
};

/// The disk has no room for the index that the processes share.
struct no_room_to_share : database_error {
  no_room_to_share() : database_error("the disk is full", false) {}
};

/// One SQLite connection. Every member throws `database_error`.
class database {
 public:
  using parameter = std::variant<std::string_view, std::int64_t>;
  using row = std::vector<std::string>;

  /// The file must exist.
  explicit database(const std::string& path);

  /// Runs one statement, and keeps it prepared: values belong in `parameters`.
  std::vector<row> run(std::string_view sql, std::initializer_list<parameter> parameters = {});
  void run_script(const char* sql);

  /// Whether the path no longer leads to the file that was opened.
  bool has_moved() const;

  /// Runs `work` as one write transaction.
  template <class Work>
  void transact(Work work) {
    run("BEGIN IMMEDIATE");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  using statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  statement prepare(std::string_view sql) const;
  sqlite3_stmt* prepared(std::string_view sql);
  void check(int status) const;
  void roll_back() noexcept;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, statement, std::less<>> statements_;
};

}  // namespace troupe::transports
