#include "protocol/http/dates.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <iomanip>
#include <sstream>

namespace troupe::protocol {

std::optional<std::chrono::seconds> read_delay(std::string_view text,
                                               std::chrono::system_clock::time_point now) {
  using std::chrono::seconds;
  seconds::rep count = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc{}) {
    // Cookies have dashes between the day, the month and the year.
    std::string date{text};
    std::ranges::replace(date, '-', ' ');
    std::istringstream reader{date};
    reader.imbue(std::locale::classic());
    std::tm parts{};
    if (!(reader >> std::get_time(&parts, "%a, %d %b %Y %H:%M:%S"))) return std::nullopt;
    count = timegm(&parts) - std::chrono::system_clock::to_time_t(now);
  }
  return std::clamp<seconds>(seconds{count}, seconds{0}, std::chrono::years{1});
}

}  // namespace troupe::protocol
