#include "transports/oauth/web/exchange.hpp"

#include <httplib.h>

#include <optional>

#include "protocol/text/text.hpp"

namespace troupe::oauth {
namespace {

/// Bounds what the library reads, which it does not do itself.
class bounded_stream final : public httplib::Stream {
 public:
  bounded_stream(wire& line, std::size_t header_bytes, deadline& limit)
      : line_(line), header_bytes_(header_bytes), limit_(limit) {}

  std::optional<error> failure;

  ssize_t write(const char* bytes, std::size_t size) override {
    unsent_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }

  ssize_t read(char* into, std::size_t size) override {
    if (taken_ == arrived_.size()) {
      arrived_.clear();
      taken_ = 0;
      if (const auto more = unsent_.empty() ? read_body() : send_and_read_head(); !more) {
        failure = more.error();
        return -1;
      }
    }
    const auto count = arrived_.copy(into, size, taken_);
    taken_ += count;
    return static_cast<ssize_t>(count);
  }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  static error over_limit(const char* part, std::size_t bytes) {
    return {errc::limit, part + (" is over the limit of " + protocol::describe_bytes(bytes))};
  }

  result<void> send_and_read_head() {
    if (auto sent = line_.write(std::exchange(unsent_, {}), limit_); !sent) return sent;
    // The library matches the status line with a pattern that recurses for each character.
    constexpr std::size_t longest_status_line = 512;
    std::string bytes;
    for (std::size_t start = 0;;) {
      const auto end = bytes.find("\r\n\r\n", start);
      if (std::min(end, bytes.size()) > header_bytes_)
        return over_limit("the head of its answer", header_bytes_);
      if (end == std::string::npos) {
        const auto more = line_.read(bytes, limit_);
        if (!more) return more.error();
        if (!*more) return error{errc::unreachable, "it hung up without an HTTP answer"};
        continue;
      }
      const auto head = std::string_view{bytes}.substr(start, end + 4 - start);
      if (!head.starts_with("HTTP/1.") || head.find('\n') > longest_status_line)
        return error{errc::unreachable, "its answer is not HTTP"};
      start = end + 4;
      if (head.substr(head.find(' ') + 1).starts_with('1')) continue;
      // It also decodes every header as if it were a URL.
      for (const char c : head) arrived_.append(1, c).append(c == '%' ? "25" : "");
      arrived_.append(bytes, start);
      body_bytes_ = bytes.size() - start;
      return {};
    }
  }

  result<void> read_body() {
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    if (const auto more = line_.read(arrived_, limit_); !more) return more.error();
    body_bytes_ += arrived_.size();
    if (body_bytes_ > most_bytes) return over_limit("its answer", most_bytes);
    return {};
  }

  wire& line_;
  const std::size_t header_bytes_;
  deadline& limit_;
  std::string unsent_;
  std::string arrived_;
  std::size_t taken_ = 0;
  std::size_t body_bytes_ = 0;
};

struct stream_client final : httplib::ClientImpl {
  stream_client() : ClientImpl("") {
    set_url_encode(false);
    set_decompress(false);
  }

  using ClientImpl::process_request;
};

}  // namespace

result<http_response> exchange(wire& line, const std::string& target, const http_request& request,
                               std::size_t header_bytes, deadline& limit) {
  httplib::Request out;
  out.method = request.method;
  out.path = target;
  out.headers = {request.headers.begin(), request.headers.end()};
  out.body = request.body;
  if (request.head_only) out.response_handler = [](const httplib::Response&) { return false; };
  bounded_stream stream{line, header_bytes, limit};
  httplib::Response in;
  auto fault = httplib::Error::Success;
  const bool whole =
      stream_client{}.process_request(stream, out, in, out.method != "CONNECT", fault);
  if (stream.failure) return *stream.failure;
  if (!whole && fault != httplib::Error::Canceled)
    return error{errc::unreachable, "its answer is cut short, or is not valid HTTP"};
  return http_response{in.status, {in.headers.begin(), in.headers.end()}, std::move(in.body)};
}

}  // namespace troupe::oauth
