#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace troupe::protocol {

/// Sixteen bytes of a JSON string, as masks with a bit for each. The first must not be escaped.
class string_block {
 public:
  static constexpr std::ptrdiff_t size = 16;

  explicit string_block(const char* bytes) : bytes_(bytes) {
    // Adding a run's first bit to it carries past its end. That marks the runs of backslashes that
    // begin at an odd place, in which the even places are the escaped ones.
    constexpr std::uint32_t even = 0x5555;
    const auto backslashes = equal_to('\\');
    const auto followers = backslashes << 1U;
    const auto sum = (backslashes & ~even & ~followers) + backslashes;
    escaped_ = (even ^ sum << 1U) & followers & 0xffffU;
    ends_in_escape_ = static_cast<int>(sum >> 16U);
  }

  std::uint32_t escaped() const { return escaped_; }
  std::uint32_t closing_quotes() const { return equal_to('"') & ~escaped_; }
  /// How far to go for the next block, so that no escape is cut in two.
  std::ptrdiff_t step() const { return size - ends_in_escape_; }

#ifdef __SSE2__
  std::uint32_t equal_to(char wanted) const {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(load(), _mm_set1_epi8(wanted)));
  }
  std::uint32_t controls() const {
    return _mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_subs_epu8(load(), _mm_set1_epi8(0x1f)), _mm_setzero_si128()));
  }

 private:
  __m128i load() const {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes_));
  }
#else
  std::uint32_t equal_to(char wanted) const {
    return where([=](char c) { return c == wanted; });
  }
  std::uint32_t controls() const {
    return where([](unsigned char c) { return c < 0x20; });
  }

 private:
  std::uint32_t where(auto holds) const {
    std::uint32_t mask = 0;
    for (int index = 0; index < size; ++index) mask |= (holds(bytes_[index]) ? 1U : 0U) << index;
    return mask;
  }
#endif

  const char* bytes_;
  std::uint32_t escaped_ = 0;
  int ends_in_escape_ = 0;
};

}  // namespace troupe::protocol
