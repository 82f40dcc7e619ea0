#pragma once

#include <string>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Writes a folder for each member below `dir`, and the authority's own files if it has none yet.
/// Changes nothing that exists.
result<void> issue_certificates(const std::string& dir, const std::vector<std::string>& names);

/// The name of the file with the revocation records, in the authority's folder and in a member's.
constexpr auto revocations_file = "revoked";

/// Signs the revocation of a member with the key in `dir`, and adds it to the list there. Gives the
/// whole list.
result<std::string> issue_revocation(const std::string& dir, const std::string& name);

/// Gives each record by its member's name. Fails with `denied` unless `authority`, which is in PEM,
/// has signed them all.
result<string_map> check_revocations(const std::string& records, const std::string& authority);

/// The same for a file, which may be missing. Fails with `config`.
result<string_map> read_revocations(const std::string& file, const std::string& authority);

/// Appends the records that `file` lacks, and waits until they are on the disk.
result<void> store_revocations(const std::string& file, const std::string& records,
                               const std::string& authority);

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
  const std::string& authority_text() const { return authority_text_; }
  /// The name in the certificate.
  const std::string& name() const { return name_; }

 private:
  static std::string path_of(const unique_fd& copy) {
    return "/proc/self/fd/" + std::to_string(copy.get());
  }

  unique_fd authority_;
  unique_fd certificate_;
  unique_fd key_;
  std::string certificate_text_;
  std::string authority_text_;
  std::string name_;
};

}  // namespace troupe::transports
