// cpp-httplib writes and parses OAuth's requests, over a `blocking_connection`.
//
// Its own client cannot be used. Version 0.11 sets no limit on a response's headers, overflows the
// stack on a long status line, takes a 103 for the final response and percent-decodes header
// values, and only a stream between it and the socket can prevent that.

#include "transports/oauth/blocking_request.hpp"

#include <httplib.h>

#include <algorithm>

#include "protocol/text/text.hpp"
#include "transports/http/client/request_head.hpp"
#include "transports/oauth/blocking_connection.hpp"

namespace troupe::oauth {
namespace {

/// Hides each `%` of a head from the library, whose versions differ in which headers they decode.
std::string hide_percent_signs(std::string_view head) {
  std::string hidden;
  for (const char c : head) hidden += c == '%' ? "~p" : c == '~' ? "~t" : std::string(1, c);
  return hidden;
}

std::string restore_percent_signs(std::string_view hidden) {
  std::string text;
  for (std::size_t at = 0; at < hidden.size(); ++at) {
    const bool is_escape = hidden[at] == '~';
    if (is_escape) ++at;
    text += !is_escape ? hidden[at] : hidden.substr(at, 1) == "p" ? '%' : '~';
  }
  return text;
}

/// Gives the library a response whose head and body are bounded.
class bounded_stream final : public httplib::Stream {
 public:
  bounded_stream(blocking_connection& connection, std::size_t header_bytes)
      : connection_(connection), header_bytes_(header_bytes) {}

  std::optional<error> failure;

  // Nothing is marked `override`, because the library's versions each have only some of these.
  // NOLINTBEGIN(modernize-use-override,readability-convert-member-functions-to-static)
  ssize_t write(const char* bytes, std::size_t size) {
    unsent_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }

  ssize_t read(char* into, std::size_t size) {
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

  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }
  time_t duration() const { return 0; }
  // NOLINTEND(modernize-use-override,readability-convert-member-functions-to-static)

 private:
  error over_limit(const std::string& part, std::size_t bytes) const {
    return connection_.unreachable(part + " is over the limit of " +
                                   protocol::describe_bytes(bytes));
  }

  result<void> send_and_read_head() {
    if (auto sent = connection_.write(std::exchange(unsent_, {})); !sent) return sent;
    constexpr std::size_t longest_status_line = 512;
    std::string bytes;
    for (std::size_t start = 0;;) {
      const auto end = bytes.find("\r\n\r\n", start);
      if (std::min(end, bytes.size()) > header_bytes_)
        return over_limit("the head of its answer", header_bytes_);
      if (end == std::string::npos) {
        const auto more = connection_.read(bytes);
        if (!more) return more.error();
        if (!*more) return connection_.unreachable("it hung up without an HTTP answer");
        continue;
      }
      const auto head = std::string_view{bytes}.substr(start, end + 4 - start);
      if (!head.starts_with("HTTP/1.") || head.find('\n') > longest_status_line)
        return connection_.unreachable("its answer is not HTTP");
      start = end + 4;
      if (head.substr(head.find(' ') + 1).starts_with('1')) continue;
      arrived_ = hide_percent_signs(head).append(bytes, start);
      body_bytes_ = bytes.size() - start;
      return {};
    }
  }

  result<void> read_body() {
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    if (const auto more = connection_.read(arrived_); !more) return more.error();
    body_bytes_ += arrived_.size();
    if (body_bytes_ > most_bytes) return over_limit("its answer", most_bytes);
    return {};
  }

  blocking_connection& connection_;
  const std::size_t header_bytes_;
  std::string unsent_;
  std::string arrived_;
  std::size_t taken_ = 0;
  std::size_t body_bytes_ = 0;
};

/// Runs one request on a stream that is already connected.
struct stream_client final : httplib::ClientImpl {
  stream_client() : ClientImpl("") {
    set_decompress(false);
    [](auto& client) {
      if constexpr (requires { client.set_path_encode(false); })
        client.set_path_encode(false);
      else
        client.set_url_encode(false);
    }(*this);
  }

  using ClientImpl::process_request;
};

result<httplib::Request> request_for(const protocol::url& target,
                                     const std::optional<protocol::url>& proxy,
                                     const http_request& request) {
  auto headers = request.headers;
  protocol::set_header(headers, "Host", target.authority());
  protocol::set_header(headers, "User-Agent", "troupe");
  protocol::set_header(headers, "Accept-Encoding", "identity");
  // Over TLS the dialer has opened a tunnel, and the proxy sees nothing of the request.
  const bool goes_to_proxy = proxy && !target.secure;
  if (goes_to_proxy && !proxy->user_info.empty())
    protocol::set_header(headers, "Proxy-Authorization", transports::basic_authorization(*proxy));

  httplib::Request out;
  out.method = request.method;
  out.path = goes_to_proxy ? target.text() : target.target;
  out.body = request.body;
  for (const auto& [name, value] : headers) {
    if (auto checked = protocol::check_header(name, protocol::trim(value)); !checked)
      return checked.error();
    out.headers.emplace(name, protocol::trim(value));
  }
  if (request.head_only) out.response_handler = [](const httplib::Response&) { return false; };
  return out;
}

}  // namespace

result<http_response> send_blocking(const protocol::url& target, const http_request& request,
                                    const request_options& options, ssrf_policy& ssrf) {
  const auto proxy = protocol::proxy_for(target, options.network);
  if (!proxy) return proxy.error();
  auto out = request_for(target, *proxy, request);
  if (!out) return out.error();
  blocking_connection connection{target, *proxy, options, ssrf};
  if (const auto opened = connection.open(); !opened) return opened.error();

  bounded_stream stream{connection, options.header_bytes};
  httplib::Response in;
  auto fault = httplib::Error::Success;
  const bool is_whole = stream_client{}.process_request(stream, *out, in, true, fault);
  if (stream.failure) return *stream.failure;
  if (!is_whole && fault != httplib::Error::Canceled)
    return connection.unreachable("its answer is cut short, or is not valid HTTP");
  http_response response{in.status, {}, std::move(in.body)};
  for (const auto& [name, value] : in.headers)
    response.headers.emplace_back(name, restore_percent_signs(value));
  return response;
}

}  // namespace troupe::oauth
