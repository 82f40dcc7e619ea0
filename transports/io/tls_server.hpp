#pragma once

#include <cstdint>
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

/// When the first certificate of the chain to expire does so, in seconds since 1970.
std::int64_t expiry_of(const server_certificate& certificate);

}  // namespace troupe::transports
