#pragma once

#include <string>
#include <string_view>

namespace troupe::web {

/// A file's name is any bytes, and a page's text is Unicode. So each byte that is no UTF-8 travels
/// as the private-use character U+F0000 plus its value, and so do the bytes of those characters.
std::string path_as_text(std::string_view bytes);
std::string path_from_text(std::string_view text);

}  // namespace troupe::web
