#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "protocol/http/fields.hpp"
#include "protocol/http/url.hpp"

namespace troupe::protocol {

/// The cookies of one connection to a server, by which a load balancer may route its session. A
/// cookie goes back only to the origin that set it, whatever its `Domain` and `Path` say.
class cookie_jar {
 public:
  using clock = std::chrono::system_clock;

  bool empty() const { return cookies_.empty(); }
  void clear() { cookies_.clear(); }

  /// Takes in the value of one `Set-Cookie` header.
  void store(const url& from, std::string_view set_cookie, clock::time_point now);

  /// Adds the cookies for `target` behind any that `headers` has.
  void add_to(header_list& headers, const url& target, clock::time_point now) const;

 private:
  struct cookie {
    std::string origin, name, value;
    clock::time_point expires = clock::time_point::max();
  };

  /// Oldest first.
  std::vector<cookie> cookies_;
};

}  // namespace troupe::protocol
