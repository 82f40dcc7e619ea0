// The grammar is Beast's, but the bounds and the bytes between two reads are Troupe's.

#include <optional>
#include <tuple>

#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"
#include "transports/http/client/response_parser.hpp"
#include "transports/http/server/request_reader.hpp"

namespace troupe::fuzz {
namespace {

/// Its first line, its headers, its body, and whether the connection can be used again.
using whole_message = std::tuple<std::string, protocol::header_list, std::string, bool>;

std::size_t bytes_in(const protocol::header_list& headers) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : headers) {
    MUST(protocol::is_http_token(name) && value.find('\n') == std::string::npos);
    bytes += name.size() + value.size();
  }
  return bytes;
}

std::optional<whole_message> response_in(const texts& pieces, std::size_t head_bytes) {
  transports::response_parser parser{head_bytes};
  std::string body;
  for (const auto piece : pieces) {
    const auto parts = parser.feed(piece);
    if (!parts) return {};
    for (const auto part : *parts) body += part;
  }
  parser.finish();
  if (!parser.is_complete()) return {};
  const auto& head = *parser.head();
  MUST(head.status >= 200 && bytes_in(head.headers) <= head_bytes);
  return whole_message{std::to_string(head.status), head.headers, body,
                       parser.leaves_connection_usable()};
}

std::optional<whole_message> request_in(const texts& pieces, std::size_t most_bytes) {
  transports::request_reader reader{most_bytes, most_bytes};
  std::string unread;
  for (const auto piece : pieces) {
    std::string_view rest = unread += piece;
    if (reader.feed(rest)) return {};
    if (reader.complete()) {
      const auto& request = reader.request();
      MUST(bytes_in(request.headers) <= most_bytes && request.body.size() <= most_bytes);
      return whole_message{request.method + ' ' + request.target, request.headers, request.body,
                           reader.keeps_alive()};
    }
    MUST(rest.size() <= most_bytes);
    unread.erase(0, unread.size() - rest.size());
  }
  return {};
}

}  // namespace

void check_http_messages(std::string_view input) {
  const auto pieces = pieces_of(input);
  MUST(response_in({input}, input.size()) == response_in(pieces, input.size()));
  MUST(request_in({input}, input.size()) == request_in(pieces, input.size()));
  // A bound on what is held back depends on the pieces, so there is nothing to compare.
  constexpr std::size_t little = 100;
  response_in(pieces, little);
  request_in(pieces, little);
}

}  // namespace troupe::fuzz
