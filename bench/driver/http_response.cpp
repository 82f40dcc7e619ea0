#include "bench/driver/http_response.hpp"

#include <cctype>
#include <cstdlib>
#include <utility>

#include "bench/common/scan.hpp"

namespace troupe::bench {

void http_response::feed(std::string_view data, const message_handler& on_message) {
  while (!data.empty() && !done()) {
    if (part_ == part::body || part_ == part::chunk) {
      const auto content = data.substr(0, left_);
      data.remove_prefix(content.size());
      on_content(content, on_message);
      left_ -= content.size();
      if (left_ == 0) part_ = part_ == part::chunk ? part::chunk_end : part::done;
    } else {
      const size_t end = data.find('\n');
      line_.append(data.substr(0, end));
      if (end == data.npos) return;
      data.remove_prefix(end + 1);
      if (line_.ends_with('\r')) line_.pop_back();
      on_framing_line();
      line_.clear();
    }
  }
}

void http_response::finish(const message_handler& on_message) const {
  if (!sse_ && status_ == 200) on_message(message_);
}

void http_response::reset() {
  message_ = std::exchange(*this, {}).message_;
  message_.clear();
}

void http_response::on_content(std::string_view content, const message_handler& on_message) {
  if (!sse_) {
    message_.append(content);
    return;
  }
  event_lines_.feed(content, [&](std::string_view line) {
    if (line.starts_with("data:")) message_.append(line.substr(scan::skip_space(line, 5)));
    if (!line.empty() || message_.empty()) return;
    on_message(message_);
    message_.clear();
  });
}

void http_response::on_framing_line() {
  if (part_ == part::status) {
    constexpr size_t code_offset = std::string_view{"HTTP/1.1 "}.size();
    status_ = line_.size() > code_offset ? std::atoi(line_.c_str() + code_offset) : 0;
    if (status_ == 204) left_ = 0;
    part_ = part::headers;
  } else if (part_ == part::headers && line_.empty()) {
    part_ = chunked_ ? part::chunk_size : left_ == 0 ? part::done : part::body;
  } else if (part_ == part::headers) {
    on_header();
  } else if (part_ == part::chunk_size) {
    left_ = std::strtoul(line_.c_str(), nullptr, 16);
    part_ = left_ == 0 ? part::trailers : part::chunk;
  } else if (part_ == part::chunk_end) {
    part_ = part::chunk_size;
  } else if (line_.empty()) {
    part_ = part::done;
  }
}

void http_response::on_header() {
  const size_t colon = line_.find(':');
  const std::string value = line_.substr(scan::skip_space(line_, colon + 1));
  for (char& c : line_) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto name = std::string_view{line_}.substr(0, colon);
  if (name == "content-length") left_ = std::strtoul(value.c_str(), nullptr, 10);
  if (name == "transfer-encoding") chunked_ = line_.ends_with("chunked");
  if (name == "content-type") sse_ = line_.find("text/event-stream") != line_.npos;
  if (name == "connection") close_ = line_.ends_with("close");
  if (name == "mcp-session-id") session_ = value;
}

}  // namespace troupe::bench
