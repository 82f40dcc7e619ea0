// Releases of Beast differ in how they report trailers and what they hold back.

#include <string>

#include "tests/support/test.hpp"
#include "transports/http/client/response_parser.hpp"
#include "transports/http/server/request_reader.hpp"

using namespace troupe;

namespace {

constexpr std::string_view chunked_fields = "Transfer-Encoding: chunked\r\n\r\n";

/// Feeds `text` byte by byte. Gives the status of the refusal, or 0 if there is none.
int feed_bytes(transports::request_reader& reader, std::string_view text) {
  std::string unread;
  for (const char byte : text) {
    std::string_view rest = unread += byte;
    if (const auto refusal = reader.feed(rest)) return refusal->status;
    unread.erase(0, unread.size() - rest.size());
  }
  return 0;
}

}  // namespace

CAF_TEST(a trailer is not taken for a header) {
  const auto rest = std::string{chunked_fields} + "2\r\n{}\r\n0\r\nAuthorization: late\r\n\r\n";
  transports::request_reader reader{100, 100};
  CAF_REQUIRE_EQUAL(feed_bytes(reader, "POST / HTTP/1.1\r\n" + rest), 0);
  CAF_CHECK(reader.complete());
  CAF_CHECK_EQUAL(reader.request().body, "{}");
  CAF_CHECK_EQUAL(reader.request().headers.size(), 1U);

  transports::response_parser parser{100};
  CAF_REQUIRE(parser.feed("HTTP/1.1 200 OK\r\n" + rest) && parser.is_complete());
  CAF_CHECK_EQUAL(parser.head()->headers.size(), 1U);
}

CAF_TEST(endless trailers are refused) {
  auto text = "POST / HTTP/1.1\r\n" + std::string{chunked_fields} + "0\r\n";
  for (int count = 0; count < 100; ++count) text += "A: b\r\n";
  transports::request_reader reader{100, 100};
  CAF_CHECK_EQUAL(feed_bytes(reader, text), 431);
}
