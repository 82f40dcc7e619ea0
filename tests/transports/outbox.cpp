#include "transports/stdio/write_queue.hpp"

#include <fcntl.h>

#include <array>
#include <string>

#include "tests/support/test.hpp"
#include "transports/os/unique_fd.hpp"

using namespace troupe;
using outcome = transports::write_queue::outcome;
using ids = std::vector<protocol::request_id>;

namespace {

struct outbox_fixture {
  outbox_fixture() {
    std::array<int, 2> ends{};
    CAF_REQUIRE_EQUAL(pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC), 0);
    reader = transports::unique_fd{ends[0]};
    writer = transports::unique_fd{ends[1]};
    capacity = fcntl(writer.get(), F_GETPIPE_SZ);
  }

  std::string take(std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(read(reader.get(), bytes.data(), size), 0));
    return bytes;
  }

  outcome write() { return box.write_to(writer.get()); }
  ids unsent() const { return box.unsent(writer.get()); }

  transports::unique_fd reader;
  transports::unique_fd writer;
  std::size_t capacity = 0;
  transports::write_queue box;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(outbox_tests, outbox_fixture)

CAF_TEST(lines come out whole and in order however the pipe cuts them) {
  std::string wanted;
  for (int n = 1; n <= 2000; ++n) {
    const auto text = std::to_string(n) + std::string(n % 500 == 0 ? 200'000 : n % 97, 'x');
    wanted += text + '\n';
    box.push(text, n);
  }
  CAF_CHECK_EQUAL(box.bytes(), wanted.size());
  std::string got;
  while (write() == outcome::pipe_full) got += take(5003);
  CAF_CHECK(got + take(capacity) == wanted);
  CAF_CHECK_EQUAL(box.bytes(), 0U);
}

CAF_TEST(only an untouched request can be withdrawn) {
  box.push(std::string(capacity + 2, 'a'), 1);
  box.push("notice", 0);
  box.push("second", 2);
  box.push("third", 3);
  write();
  for (const int id : {0, 1, 2}) box.withdraw(id);
  take(capacity);
  write();
  CAF_CHECK_EQUAL(take(capacity), "aa\nnotice\nthird\n");
  CAF_CHECK_EQUAL(box.bytes(), 0U);
}

CAF_TEST(requests can be withdrawn in any order and between writes) {
  for (int id = 1; id <= 5; ++id) box.push(std::to_string(id), id);
  for (const int id : {2, 4, 1, 2, 9}) box.withdraw(id);
  CAF_CHECK_EQUAL(box.unsent(writer.get()), (ids{3, 5}));
  write();
  for (int id = 6; id <= 8; ++id) box.push(std::to_string(id), id);
  for (const int id : {3, 8}) box.withdraw(id);
  write();
  CAF_CHECK_EQUAL(take(capacity), "3\n5\n6\n7\n");
  CAF_CHECK_EQUAL(box.bytes(), 0U);
}

CAF_TEST(queued and incomplete requests are unsent) {
  box.push("{}", 1);
  box.push(std::string(capacity, 'a'), 2);
  box.push("notice", 0);
  box.push("{}", 3);
  write();
  CAF_CHECK_EQUAL(unsent(), (ids{2, 3}));
}

CAF_TEST(a request that lacks only white space and its line break may have run) {
  box.push(std::string(capacity, 'a') + "  ", 1);
  CAF_CHECK(write() == outcome::pipe_full);
  CAF_CHECK_EQUAL(unsent(), ids{});
}

CAF_TEST(what is unread counts as unsent only once no reader remains) {
  for (const int id : {1, 2, 3}) box.push("{}", id);
  write();
  take(2);
  CAF_CHECK_EQUAL(unsent(), ids{});
  reader = {};
  CAF_CHECK_EQUAL(unsent(), (ids{2, 3}));
}

CAF_TEST(a pipe full of unread requests is accounted for after a long history) {
  const std::string text(63, 'a');
  const auto fit = static_cast<int>(capacity / 64);
  ids last;
  for (int id = 1; id <= 5 * fit; ++id) {
    if (id % fit == 1) take(capacity);
    if (id > 4 * fit) last.push_back(id);
    box.push(text, id);
    write();
  }
  reader = {};
  CAF_CHECK(unsent() == last);
}

CAF_TEST_FIXTURE_SCOPE_END()
