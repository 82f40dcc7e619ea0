#pragma once

// The TLS settings of outgoing connections, for MCP and OAuth requests alike.

#include <memory>
#include <string>

#include <troupe/result.hpp>

#include "protocol/http/network.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace troupe::transports {

/// An OpenSSL context with the certificates that a network policy trusts. Concurrent users of the
/// same files share one context. Thread-safe.
class tls_client_context {
 public:
  /// Reads files, so it may block. Fails with `config`.
  static result<std::shared_ptr<tls_client_context>> load(const protocol::network_policy& policy);

  /// The context verifies every peer and refuses anything before TLS 1.2.
  ssl_ctx_st* context() const { return context_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

/// Makes a handshake fail unless the certificate is for `host`, a name or an address.
/// Also tells the server the name.
void expect_host(ssl_st* connection, const std::string& host);

/// An `X509_V_ERR_*` code in a user's words: `its certificate has expired`.
std::string describe_certificate_fault(long code, const std::string& host);

}  // namespace troupe::transports
