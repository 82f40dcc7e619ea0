#include "protocol/web/terminal_history.hpp"

#include <rapidcheck.h>

#include "tests/support/test.hpp"

using troupe::web::terminal_history;

CAF_TEST(a_reader_gets_what_follows_its_position_or_starts_over) {
  CAF_CHECK(rc::check([](const std::vector<std::string>& pieces, std::uint8_t position) {
    terminal_history history{64};
    std::string all;
    for (const auto& piece : pieces) {
      history.append(piece);
      all += piece;
    }
    const auto read = history.read(position);
    RC_ASSERT(read.end == all.size());
    if (position <= all.size() && all.size() - position <= 32) RC_ASSERT(!read.starts_over);
    RC_ASSERT((read.starts_over ? all.ends_with(read.bytes) : read.bytes == all.substr(position)));
  }));
}

CAF_TEST(the_modes_of_dropped_output_are_set_again) {
  terminal_history history{64};
  history.append("\x1b[?1049h\x1b[?1000;2004h\x1b[?1000l\x1b[?9999h\x1b[6n\n");
  CAF_CHECK(!history.has_lost_screen());
  for (int line = 0; line < 20; ++line) history.append("line\n");
  CAF_CHECK(history.has_lost_screen());
  CAF_CHECK(history.read({}).bytes.starts_with("\x1b[?1000l\x1b[?1049h\x1b[?2004hline\n"));
  history.append("\x1b[?1049l\n");
  for (int line = 0; line < 20; ++line) history.append("line\n");
  CAF_CHECK(!history.has_lost_screen());
}
