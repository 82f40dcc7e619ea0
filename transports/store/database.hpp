#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;

namespace troupe::transports {

struct database_error : std::runtime_error {
  database_error(const std::string& message, bool was_busy)
      : std::runtime_error(message), busy(was_busy) {}

  /// Whether another process was in the way.
  bool busy;
};

/// One SQLite connection. Every member throws `database_error`.
class database {
 public:
  using parameter = std::variant<std::string_view, std::int64_t>;
  using row = std::vector<std::string>;

  /// The file must exist.
  explicit database(const std::string& path);

  /// Runs one statement.
  std::vector<row> run(std::string_view sql, std::initializer_list<parameter> parameters = {});
  void run_script(const char* sql);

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
  void check(int status) const;
  void roll_back() noexcept;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace troupe::transports
