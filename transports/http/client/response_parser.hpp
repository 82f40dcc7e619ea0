#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

#include "protocol/http/fields.hpp"

namespace troupe::transports {

/// A response's status and headers.
struct response_head {
  int status = 0;
  protocol::header_list headers;
};

/// Parses one response with Beast, whose costly headers it hides. It skips interim responses.
class response_parser {
 public:
  explicit response_parser(std::size_t max_head_bytes);
  ~response_parser();
  response_parser(const response_parser&) = delete;
  response_parser& operator=(const response_parser&) = delete;

  /// Gives the parts of the body among `bytes`, which last until the next call. An error's message
  /// completes "the server ...".
  result<std::vector<std::string_view>> feed(std::string_view bytes);

  /// Call this when the peer has closed the connection, which may be how the body ends.
  void finish();

  /// Null until the head is complete.
  const response_head* head() const;
  bool has_begun() const;
  bool is_complete() const;
  /// Whether the connection can carry another request now.
  bool leaves_connection_usable() const;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::transports
