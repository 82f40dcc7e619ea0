#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace troupe::test {

/// An authorization server on loopback, with an MCP server at `/mcp` that takes its tokens. Codes
/// and refresh tokens work once. Thread-safe.
///
/// Requests are counted by kind: `register`, `authorize`, `revoke`, each `grant_type`, and `mcp`.
class mock_issuer {
 public:
  struct conduct {
    /// In seconds.
    int lifetime = 3600;
    bool gives_refresh_tokens = true;
    /// If not 0, every token request gets this status, with `token_error` if that is not empty.
    int token_status = 0;
    std::string token_error;
    /// The secret of the client `app`, which needs no registration.
    std::string app_secret = "s3cret-of-app";
    /// JSON merge patches for its own metadata and for the MCP server's.
    std::string issuer_patch = "{}";
    std::string resource_patch = "{}";
    /// What `tools/call` needs besides `read`, and whether it says so in a result instead of a 403.
    std::string call_scope;
    bool challenges_in_result = false;
    /// A plain 403 for `tools/call`.
    bool forbids_calls = false;
  };

  /// With the path of a certificate and key, less `.pem` and `.key`, it speaks TLS as `host`.
  explicit mock_issuer(const std::string& certificate = {}, const std::string& host = "127.0.0.1");
  ~mock_issuer();
  mock_issuer(const mock_issuer&) = delete;
  mock_issuer& operator=(const mock_issuer&) = delete;

  std::string url() const;
  std::string mcp_url() const { return url() + "/mcp"; }

  void change(const std::function<void(conduct&)>& edit);
  void drop_access_tokens();
  void drop_refresh_tokens();

  int count(const std::string& kind) const;
  /// Waits until so many have arrived. False if they do not.
  [[nodiscard]] bool sees(const std::string& kind, int total) const;
  /// The parameters of the latest, and its `Authorization`.
  std::map<std::string, std::string> last(const std::string& kind) const;

  /// Requests of that kind wait, before they have any effect, until `release`. With `drop` they
  /// then never have any.
  void hold(const std::string& kind);
  void release(bool drop = false);

  /// Where a person who agrees at `link` is sent; empty if nowhere.
  std::string approve(const std::string& link) const;
  /// The status of a GET, or 0.
  static int visit(const std::string& address);

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::test
