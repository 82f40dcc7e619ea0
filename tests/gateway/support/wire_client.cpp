#include "tests/gateway/support/wire_client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <sstream>
#include <stdexcept>

#include <openssl/ssl.h>

#include "protocol/http/mirror.hpp"
#include "tests/support/process_watch.hpp"

namespace troupe::test {

std::string at(const std::string& json, const std::string& path) {
  protocol::json_view value{json};
  std::istringstream keys{path};
  for (std::string key; std::getline(keys, key, '/');) {
    auto found = value[key];
    int index = 0;
    for (const auto& element : value.elements())
      if (std::to_string(index++) == key) found = element.value;
    value = found;
  }
  return value.string().value_or(std::string{value.text()});
}

std::string http_reply::header(const std::string& name) const {
  const auto start = head.find("\r\n" + name + ": ");
  if (start == std::string::npos) return {};
  const auto value = head.substr(start + name.size() + 4);
  return value.substr(0, value.find('\r'));
}

wire_client::wire_client(int socket, std::nullptr_t) : socket_(socket) {
  const timeval limit{patience.count(), 0};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

wire_client::wire_client(int port, const std::string& ca_file)
    : wire_client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), nullptr) {
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::runtime_error("cannot connect");
  if (ca_file.empty()) return;
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free};
  SSL_CTX_load_verify_locations(context.get(), ca_file.c_str(), nullptr);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  tls_.reset(SSL_new(context.get()), SSL_free);
  SSL_set1_host(tls_.get(), "localhost");
  SSL_set_fd(tls_.get(), socket_);
  if (SSL_connect(tls_.get()) != 1) throw std::runtime_error("the TLS handshake failed");
}

wire_client::~wire_client() {
  close(socket_);
}

bool wire_client::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                           : ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void wire_client::request(const std::string& method, const std::string& path,
                          const std::string& headers, const std::string& body) {
  const auto* host = headers.find("Host:") == std::string::npos ? "Host: localhost\r\n" : "";
  send(method + ' ' + path + " HTTP/1.1\r\n" + host + headers +
       "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
}

bool wire_client::fill() {
  std::array<char, std::size_t{64} << 10> bytes;
  errno = 0;
  const auto count = tls_ ? SSL_read(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                          : recv(socket_, bytes.data(), bytes.size(), 0);
  if (count <= 0 && errno == EAGAIN)
    throw std::runtime_error("no answer after: " + buffer_.substr(0, 500));
  if (count > 0) buffer_.append(bytes.data(), count);
  return count > 0;
}

bool wire_client::skip_to(std::string_view text) {
  while (buffer_.find(text) == std::string::npos)
    if (!fill()) return false;
  buffer_.erase(0, buffer_.find(text) + text.size());
  return true;
}

bool wire_client::has_input(int wait_ms) const {
  pollfd input{socket_, POLLIN, 0};
  return !buffer_.empty() || poll(&input, 1, wait_ms) == 1;
}

std::string wire_client::take(std::size_t size) {
  while (buffer_.size() < size && fill()) {
  }
  auto taken = buffer_.substr(0, size);
  buffer_.erase(0, size);
  return taken;
}

std::optional<std::string> wire_client::read_line() {
  for (std::size_t searched = 0;;) {
    if (const auto end = buffer_.find('\n', searched); end != std::string::npos)
      return take(end + 1);
    searched = buffer_.size();
    if (!fill()) return {};
  }
}

http_reply wire_client::read_head() {
  http_reply reply;
  while (!reply.head.ends_with("\r\n\r\n")) {
    const auto line = read_line();
    if (!line) return reply;
    reply.head += *line;
  }
  reply.status = std::stoi(reply.head.substr(reply.head.find(' ')));
  return reply;
}

std::optional<std::string> wire_client::next_event() {
  constexpr std::string_view field = "data: ";
  for (;;) {
    const auto size = std::stoul(read_line().value_or("0"), nullptr, 16);
    auto chunk = take(size + 2);
    if (size == 0) return {};
    if (const auto start = chunk.find(field); start != std::string::npos)
      return chunk.substr(start + field.size(), size - start - field.size() - 2);
  }
}

http_reply wire_client::read_reply() {
  auto reply = read_head();
  if (const auto length = reply.header("Content-Length"); !length.empty())
    reply.body = take(std::stoul(length));
  if (reply.header("Transfer-Encoding") == "chunked")
    while (const auto event = next_event())
      reply.body.append(reply.body.empty() ? "" : "\n").append(*event);
  return reply;
}

mcp_client::mcp_client(int port, bool is_modern, std::string path, std::string more_headers,
                       std::string capabilities)
    : wire(port),
      headers(std::move(more_headers) +
              "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"),
      port_(port),
      modern_(is_modern),
      path_(std::move(path)),
      capabilities_(std::move(capabilities)) {
  if (modern_) return;
  wire.request("POST", path_, headers, initialize("2025-11-25", capabilities_));
  greeting = wire.read_reply();
  headers += "Mcp-Session-Id: " + greeting.header("Mcp-Session-Id") + "\r\n";
}

void mcp_client::start(const std::string& method, const std::string& members, const std::string& id,
                       const std::string& meta) {
  if (!modern_) {
    const auto all = meta.empty() ? members : members + ",'_meta':{" + meta + '}';
    return wire.request("POST", path_, headers, legacy_request(id, method, all));
  }
  const auto body =
      modern_request(id, method, members, capabilities_, meta.empty() ? "" : ',' + meta);
  const auto name = protocol::mirrored_name(method, protocol::json_view{body}["params"]);
  wire.request("POST", path_,
               headers + "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: " + method + "\r\n" +
                   (name ? "Mcp-Name: " + *name + "\r\n" : ""),
               body);
}

http_reply mcp_client::post(const std::string& message) const {
  wire_client other{port_};
  other.request("POST", path_, headers, message);
  return other.read_reply();
}

std::unique_ptr<wire_client> mcp_client::listen() const {
  auto stream = std::make_unique<wire_client>(port_);
  stream->request("GET", path_, headers);
  if (stream->read_head().status != 200) throw std::runtime_error("the stream was refused");
  return stream;
}

}  // namespace troupe::test
