#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/wire/read_frames.hpp"

namespace troupe::protocol {

/// Cuts a stdio stream into frames, in linear time. Puts up with banners, with or without a line
/// break, blank lines, CRLF, batches and invalid UTF-8. After a `Content-Length` header, as in LSP,
/// a message needs no line break.
class line_framer {
 public:
  line_framer(std::size_t max_bytes, std::size_t max_depth, line_reader read = read_frames)
      : max_bytes_(max_bytes), max_depth_(max_depth), read_(read) {}

  /// Appends the frames that `bytes` complete.
  void feed(std::string_view bytes, std::vector<frame>& out);

  /// At end of input: reads a last line that lacks its line break.
  void finish(std::vector<frame>& out);

  /// The size of the unfinished line.
  std::size_t buffered() const { return line_.size(); }

  /// Drops the unfinished line, as if it had passed a limit that `limit` describes.
  void drop_line(std::string limit, std::vector<frame>& out);

 private:
  /// What is kept of a line that is being dropped: its ends, where the id is.
  struct dropped_line {
    std::string limit, head, tail;
    std::size_t skipped = 0;
    bool active = false;
    bool reported = false;
  };

  void take(std::string_view part, std::vector<frame>& out);
  void append(std::string_view part, std::vector<frame>& out);
  void skip(std::string_view part, std::vector<frame>& out);
  void report_dropped(std::string_view tail, std::vector<frame>& out);

  std::size_t max_bytes_;
  std::size_t max_depth_;
  line_reader read_;
  std::string line_;
  dropped_line dropped_;
  /// From the last `Content-Length` header; 0 once its message has been read.
  std::size_t announced_length_ = 0;
};

}  // namespace troupe::protocol
