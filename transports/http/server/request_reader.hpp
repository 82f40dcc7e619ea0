#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "transports/http/server/http_messages.hpp"

namespace troupe::transports {

/// Parses one HTTP/1 request, within limits on its head and its body.
class request_reader {
 public:
  request_reader(std::size_t header_bytes, std::size_t body_bytes);
  ~request_reader();

  /// Takes what it can from the front of `bytes`; the rest must be offered again with what follows
  /// it. Gives a response if the request cannot be read.
  std::optional<outbound_response> feed(std::string_view& bytes);

  bool has_head() const;
  bool complete() const;

  /// These require the head.
  inbound_request& request();
  bool keeps_alive() const;
  bool takes_chunks() const;

 private:
  class parser;
  std::unique_ptr<parser> parser_;
  std::size_t header_bytes_, body_bytes_;
  std::size_t head_read_ = 0;
};

/// `Not Found` for 404.
std::string_view reason_phrase(int status);

}  // namespace troupe::transports
