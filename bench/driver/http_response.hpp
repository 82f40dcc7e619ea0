#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "bench/common/line_splitter.hpp"

namespace troupe::bench {

/// Reads one HTTP/1.1 response as it arrives: sized, chunked or until close, plain or SSE.
class http_response {
 public:
  using message_handler = std::function<void(std::string_view)>;

  /// Passes on the data of each SSE event that `data` completes.
  void feed(std::string_view data, const message_handler& on_message);

  /// Passes on the plain body of a 200, once the response or its connection has ended.
  void finish(const message_handler& on_message) const;

  /// Makes ready for the next response, and keeps the memory of the body.
  void reset();

  bool done() const { return part_ == part::done; }
  int status() const { return status_; }
  bool closes_connection() const { return close_; }
  const std::string& session() const { return session_; }

 private:
  enum class part : std::uint8_t {
    status,
    headers,
    body,
    chunk_size,
    chunk,
    chunk_end,
    trailers,
    done
  };

  void on_content(std::string_view content, const message_handler& on_message);
  void on_framing_line();
  void on_header();

  part part_ = part::status;
  int status_ = 0;
  bool sse_ = false;
  bool chunked_ = false;
  bool close_ = false;
  /// Bytes to come in the body or chunk.
  size_t left_ = std::string::npos;
  std::string session_;
  std::string line_;
  /// The whole plain body, or the current event's data.
  std::string message_;
  line_splitter event_lines_;
};

}  // namespace troupe::bench
