#include "transports/io/tls_client.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include "protocol/http/address.hpp"
#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

/// `setting` is the name under which the user gave the file.
result<void> trust_file(X509_STORE* store, const std::string& setting, const std::string& file) {
  if (file.empty()) return {};
  struct stat facts {};
  std::string why = "holds no certificate in PEM form, or cannot be read";
  if (stat(file.c_str(), &facts) != 0)
    why = "cannot be read: " + std::generic_category().message(errno);
  else if (S_ISREG(facts.st_mode) && X509_STORE_load_file(store, file.c_str()) == 1)
    return {};
  return error{errc::config, setting + ' ' + protocol::escape_line(file) + ' ' + why};
}

result<void> configure_client(SSL_CTX* context, const protocol::network_policy& policy) {
  if (context == nullptr) return error{errc::config, "TLS could not be set up"};
  auto* const store = SSL_CTX_get_cert_store(context);
  const auto& file = policy.system_ca_file;
  const auto& dir = policy.system_ca_dir;
  if (!dir.empty()) X509_STORE_load_path(store, dir.c_str());
  // The file is preferred, because a folder is searched during a handshake, on the reactor's
  // thread.
  if (file.empty() && dir.empty() && X509_STORE_load_file(store, X509_get_default_cert_file()) != 1)
    X509_STORE_load_path(store, X509_get_default_cert_dir());
  // With this flag, it is enough to trust a private intermediate or the server's own certificate.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  if (auto added = trust_file(store, "SSL_CERT_FILE", file); !added) return added;
  return trust_file(store, "caFile", policy.ca_file);
}

/// A cache key, which changes when one of the policy's files is replaced.
std::string identity_of(const protocol::network_policy& policy) {
  std::string identity;
  for (const auto* path : {&policy.ca_file, &policy.system_ca_file, &policy.system_ca_dir}) {
    struct stat facts {};
    stat(path->c_str(), &facts);
    identity.append(*path).append(1, '\0').append(std::to_string(facts.st_ctim.tv_sec));
    identity.append(1, '.').append(std::to_string(facts.st_ctim.tv_nsec)).append(1, '\0');
  }
  return identity;
}

/// The verify callback of a connection whose host could not be set. OpenSSL would accept any host
/// then.
int refuse_certificate(int /*is_valid*/, X509_STORE_CTX* check) {
  X509_STORE_CTX_set_error(check, X509_V_ERR_HOSTNAME_MISMATCH);
  return 0;
}

}  // namespace

result<std::shared_ptr<tls_client_context>> tls_client_context::load(
    const protocol::network_policy& policy) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<tls_client_context>> in_use;
  const auto identity = identity_of(policy);
  const std::lock_guard lock{mutex};
  std::erase_if(in_use, [](const auto& item) { return item.second.expired(); });
  if (auto known = in_use[identity].lock()) return known;
  auto made = std::make_shared<tls_client_context>();
  made->context_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const auto read = configure_client(made->context(), policy);
  ERR_clear_error();
  if (!read) return read.error();
  in_use[identity] = made;
  return made;
}

void expect_host(SSL* connection, const std::string& host) {
  auto* const rules = SSL_get0_param(connection);
  X509_VERIFY_PARAM_set_hostflags(rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  // Neither a certificate's name nor the SNI may end with a dot.
  const auto name = host.substr(0, host.size() - (host.ends_with('.') ? 1 : 0));
  const bool is_set = protocol::parse_address(host)
                          ? X509_VERIFY_PARAM_set1_ip_asc(rules, host.c_str()) == 1
                          : X509_VERIFY_PARAM_set1_host(rules, name.data(), name.size()) == 1 &&
                                SSL_set_tlsext_host_name(connection, name.c_str()) == 1;
  if (!is_set) SSL_set_verify(connection, SSL_VERIFY_PEER, refuse_certificate);
}

std::string describe_certificate_fault(long code, const std::string& host) {
  const std::string words = X509_verify_cert_error_string(code);
  switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "its certificate has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "its certificate is not valid yet; is this machine's clock right?";
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return "its certificate is for another name, not for " + host + " (hostname mismatch)";
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return "its certificate is not from a trusted authority (" + words +
             "); name a private one in caFile";
    default:
      return "its certificate was refused: " + words;
  }
}

}  // namespace troupe::transports
