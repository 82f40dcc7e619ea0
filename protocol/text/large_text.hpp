#pragma once

#include <cstddef>
#include <string>

namespace troupe::protocol {

/// As `reserve`, but asks for huge pages for megabytes: the faults of small ones cost more than
/// the copy that fills them.
void reserve_large(std::string& text, std::size_t size);

/// Makes room for `more` bytes in a text that may grow to `most`. Past a megabyte the steps are
/// long, since each one copies it, while room that stays unused costs nothing.
void make_room(std::string& text, std::size_t more, std::size_t most);

}  // namespace troupe::protocol
