#pragma once

#include <string>

#include <openssl/x509.h>

namespace troupe::transports {

/// The member's name, which is the certificate's common name; empty if there is none. It is inline
/// because the network module does not link this layer.
inline std::string name_in(const X509* certificate) {
  if (certificate == nullptr) return {};
  const auto* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0) return {};
  const auto* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
          static_cast<std::size_t>(ASN1_STRING_length(name))};
}

}  // namespace troupe::transports
