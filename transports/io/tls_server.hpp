#pragma once

#include <memory>
#include <string>

#include <troupe/result.hpp>

struct ssl_ctx_st;

namespace troupe::transports {

/// An OpenSSL context with a server's certificate and key, for TLS 1.2 and later.
using server_certificate = std::shared_ptr<ssl_ctx_st>;

/// Reads a chain and its key, in PEM. Fails with `config`.
result<server_certificate> load_certificate(const std::string& chain_file,
                                            const std::string& key_file);

}  // namespace troupe::transports
