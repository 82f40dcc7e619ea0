#include "transports/io/tls_server.hpp"

#include <algorithm>
#include <ctime>
#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

error unusable(const std::string& what, const std::string& file) {
  const auto code = ERR_get_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  const auto cause = ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
                                            : std::string{reason != nullptr ? reason : "not PEM"};
  return {errc::config,
          "cannot use the " + what + " in " + protocol::escape_line(file) + ": " + cause};
}

}  // namespace

result<server_certificate> load_certificate(const std::string& chain_file,
                                            const std::string& key_file) {
  ERR_clear_error();
  server_certificate made{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  auto* context = made.get();
  if (context == nullptr) return unusable("certificate", chain_file);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  // By default OpenSSL would ask the terminal for the password of an encrypted key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()) != 1)
    return unusable("certificate", chain_file);
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    return unusable("key", key_file);
  return made;
}

std::int64_t expiry_of(const server_certificate& certificate) {
  const auto not_after = [](const X509* one) -> std::int64_t {
    tm parts{};
    return ASN1_TIME_to_tm(X509_get0_notAfter(one), &parts) == 1 ? timegm(&parts) : 0;
  };
  auto earliest = not_after(SSL_CTX_get0_certificate(certificate.get()));
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(certificate.get(), &chain);
  for (int index = 0; index < sk_X509_num(chain); ++index)
    earliest = std::min(earliest, not_after(sk_X509_value(chain, index)));
  return earliest;
}

}  // namespace troupe::transports
