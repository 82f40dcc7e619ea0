#include "transports/io/tls_client.hpp"

#include <openssl/ssl.h>

#include <memory>
#include <string>

#include "tests/support/test.hpp"

namespace {

/// A client's connection before its handshake.
struct tls_client {
  explicit tls_client(const std::string& name) {
    troupe::transports::expect_host(connection.get(), name);
  }

  std::string name_sent() const {
    const char* name = SSL_get_servername(connection.get(), TLSEXT_NAMETYPE_host_name);
    return name != nullptr ? name : "";
  }

  bool refuses_a_trusted_certificate() const {
    const std::shared_ptr<X509_STORE_CTX> check{X509_STORE_CTX_new(), X509_STORE_CTX_free};
    const auto judge = SSL_get_verify_callback(connection.get());
    return judge != nullptr && judge(1, check.get()) == 0;
  }

  std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::shared_ptr<SSL> connection{SSL_new(context.get()), SSL_free};
};

}  // namespace

CAF_TEST(a server is told its name without the last dot and never an address) {
  CAF_CHECK_EQUAL(tls_client{"mcp.example"}.name_sent(), "mcp.example");
  CAF_CHECK_EQUAL(tls_client{"mcp.example."}.name_sent(), "mcp.example");
  CAF_CHECK_EQUAL(tls_client{"127.0.0.1"}.name_sent(), "");
}

CAF_TEST(a host that cannot be checked matches no certificate) {
  CAF_CHECK(!tls_client{"mcp.example"}.refuses_a_trusted_certificate());
  CAF_CHECK(!tls_client{"::1"}.refuses_a_trusted_certificate());
  for (const auto& name : {std::string{}, std::string{"."}, std::string{"a\0b", 3}})
    CAF_CHECK(tls_client{name}.refuses_a_trusted_certificate());
}
