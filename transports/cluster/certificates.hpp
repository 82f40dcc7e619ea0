#pragma once

#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Writes a folder for each member below `dir`, and the authority's own files if it has none yet.
/// Changes nothing that exists.
result<void> issue_certificates(const std::string& dir, const std::vector<std::string>& names);

/// A member's authority, certificate and key, checked and then kept in memory. CAF reads them for
/// each connection, and ends the process if it cannot.
class member_tls_identity {
 public:
  /// Fails with `config`.
  static result<member_tls_identity> load(const std::string& dir);

  /// Each names a file for as long as this object lives.
  std::string authority() const { return path_of(authority_); }
  std::string certificate() const { return path_of(certificate_); }
  std::string key() const { return path_of(key_); }

  const std::string& certificate_text() const { return certificate_text_; }

 private:
  static std::string path_of(const unique_fd& copy) {
    return "/proc/self/fd/" + std::to_string(copy.get());
  }

  unique_fd authority_;
  unique_fd certificate_;
  unique_fd key_;
  std::string certificate_text_;
};

}  // namespace troupe::transports
