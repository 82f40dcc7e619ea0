#include "protocol/text/large_text.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

namespace troupe::protocol {

void reserve_large(std::string& text, std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (size < 2 * huge_page || size <= text.capacity()) return text.reserve(size);
  std::string larger;
  larger.reserve(size);
  void* start = larger.data();
  if (std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size - size % huge_page, MADV_HUGEPAGE);
  text = std::move(larger.append(text));
}

void make_room(std::string& text, std::size_t more, std::size_t most) {
  constexpr std::size_t large = std::size_t{1} << 20;
  constexpr std::size_t step = 8;
  const auto needed = text.size() + more;
  if (needed > large && needed > text.capacity())
    reserve_large(text, std::max(needed, std::min(step * needed, most)));
}

}  // namespace troupe::protocol
