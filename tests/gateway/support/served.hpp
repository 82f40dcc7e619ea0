#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/gateway/support/wire_client.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

/// A temporary home, and `troupe serve` in it.
class served : public temp_dir {
 public:
  /// An entry for a faulty-server, which keeps a journal in the file of its name. `flags` are
  /// strings and `fields` are members, each after a comma. All JSON may use single quotes.
  std::string faulty(const std::string& name, const std::string& flags = {},
                     const std::string& fields = {}) const;
  /// An entry for the conformance fixtures.
  static std::string fixtures(const std::string& name, const std::string& fields = {});

  /// `gateway` and `top_level` are members, each after a comma.
  void configure(const std::string& servers, const std::string& gateway = {},
                 const std::string& top_level = {}) const;

  command serve_command(const std::vector<std::string>& options) const;
  /// Gives the port. The audit goes to the file `audit`.
  int serve_http(const std::vector<std::string>& options = {});
  void serve_stdio(const std::vector<std::string>& options = {});

  void tell(const std::string& line) { program->write(line + '\n'); }
  /// Reads stdout up to the first line that has `part`, in single quotes.
  std::string hear(const std::string& part);
  /// A legacy request on stdio, and its response.
  std::string ask(const std::string& method, const std::string& members = {});

  [[nodiscard]] bool wait_for(const std::string& file, const std::string& text,
                              std::size_t count = 1) const {
    return wait_for_text(path() / file, q(text), count);
  }

  /// The value of a line of `/metrics`.
  std::string metric(const std::string& name) const;

  std::optional<process> program;
  int port = 0;

 private:
  int last_id_ = 1000;
};

/// Whether `condition` comes to hold within `patience`, for what another process gives no sign of.
bool eventually(const std::function<bool()>& condition);

inline bool lacks(const std::string& text, const std::string& part) {
  return text.find(q(part)) == std::string::npos;
}

}  // namespace troupe::test
