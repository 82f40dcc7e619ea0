#pragma once

#include <string>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

/// A name for 127.0.0.1 that needs no name server, and that Troupe does not know to be this
/// machine, so that it goes through a proxy.
constexpr auto proxied_host = "127.1";

/// A loopback port that nothing listens on for as long as this object lives. A program that sets
/// `SO_REUSEADDR` can still listen on it.
class reserved_port {
 public:
  reserved_port();
  ~reserved_port();
  reserved_port(const reserved_port&) = delete;
  reserved_port& operator=(const reserved_port&) = delete;

  const std::string& number() const { return number_; }

 private:
  int socket_;
  std::string number_;
};

/// Signs a request with the authority's files `ca.pem` and `key` in `folder`, for a day in 2020.
/// Newer releases of `openssl x509` refuse a negative number of days.
void sign_expired(const std::filesystem::path& folder, const std::string& key,
                  const std::string& request, const std::string& certificate);

/// A private certificate authority, run with the `openssl` command.
class private_ca {
 public:
  private_ca();

  std::string file() const { return dir_.path() / "ca.pem"; }

  /// Gives the path of a certificate and its key, without their suffixes `.pem` and `.key`. `names`
  /// is as in `DNS:localhost,IP:127.0.0.1`. With negative `days` it has expired.
  std::string issue(const std::string& names, int days = 2);

 private:
  temp_dir dir_;
  int issued_ = 0;
};

/// Debian's tinyproxy on loopback, with a name and a password.
class real_proxy {
 public:
  real_proxy();

  std::string url(const std::string& user_info = "ada:sesame") const;
  /// Waits until its log has `text`.
  bool has_logged(const std::string& text) const;

 private:
  temp_dir dir_;
  reserved_port port_;
  process program_;
};

}  // namespace troupe::test
