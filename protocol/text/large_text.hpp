#pragma once

#include <cstddef>
#include <string>

namespace troupe::protocol {

/// As `reserve`, but asks for huge pages for a size of megabytes. With small pages, the page faults
/// cost more than the copy that fills them.
void reserve_large(std::string& text, std::size_t size);

/// Makes room for `more` bytes in a text that may grow to `most`. Past a megabyte it reserves
/// generously, because each growth copies the text while unused capacity costs nothing.
void make_room(std::string& text, std::size_t more, std::size_t most);

}  // namespace troupe::protocol
