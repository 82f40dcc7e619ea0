#pragma once

#include <string_view>

namespace troupe::protocol {

/// Whether these bytes of a chunked body should wait for more. Beast 1.74 fails an assertion of its
/// own if the last chunk is also the first, and arrives in pieces.
inline bool is_start_of_last_chunk(std::string_view bytes) {
  return bytes.size() < std::string_view{"0\r\n\r\n"}.size() && bytes.starts_with("0\r\n");
}

}  // namespace troupe::protocol
