#include "services/web/files/text_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "protocol/text/ascii.hpp"
#include "services/web/page_request.hpp"

namespace troupe::web {
namespace {

constexpr std::uint32_t match_options = PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK;

PCRE2_SPTR pcre2_text(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

[[noreturn]] void refuse_pattern(int failure) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(failure, message.data(), message.size());
  refuse(errc::usage,
         std::string{"the search cannot be run: "} + reinterpret_cast<const char*>(message.data()));
}

}  // namespace

struct text_pattern::compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, pcre2_code_free};
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match{nullptr,
                                                                            pcre2_match_data_free};
};

text_pattern::text_pattern(const std::string& query, options how)
    : compiled_(std::make_shared<compiled>()), is_regex_(how.is_regex) {
  std::string source;
  for (const char each : query) {
    if (!is_regex_ && protocol::is_one_of(each, R"(\^$.|?*+()[]{})")) source += '\\';
    source += each;
  }
  if (how.is_whole_word) source = R"((?<!\w)(?:)" + source + R"()(?!\w))";
  source.insert(0, "(*ANYCRLF)");
  int failure = 0;
  PCRE2_SIZE offset = 0;
  compiled_->code.reset(pcre2_compile(pcre2_text(source), source.size(),
                                      PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE |
                                          PCRE2_NEVER_BACKSLASH_C |
                                          (how.matches_case ? 0 : PCRE2_CASELESS),
                                      &failure, &offset, nullptr));
  if (!compiled_->code) refuse_pattern(failure);
  pcre2_jit_compile(compiled_->code.get(), PCRE2_JIT_COMPLETE);
  compiled_->match.reset(pcre2_match_data_create_from_pattern(compiled_->code.get(), nullptr));
}

auto text_pattern::find(std::string_view text, std::size_t from) const -> std::optional<span> {
  const int found = pcre2_match(compiled_->code.get(), pcre2_text(text), text.size(), from,
                                match_options, compiled_->match.get(), nullptr);
  if (found == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (found < 0) refuse_pattern(found);
  const auto* offsets = pcre2_get_ovector_pointer(compiled_->match.get());
  return span{offsets[0], offsets[1]};
}

std::string text_pattern::replace_all(std::string_view text, std::string_view replacement) const {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  const auto all = match_options | PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
                   PCRE2_SUBSTITUTE_UNSET_EMPTY | (is_regex_ ? 0 : PCRE2_SUBSTITUTE_LITERAL);
  for (std::string changed(text.size() + 1, '\0');;) {
    PCRE2_SIZE size = changed.size();
    const int count =
        pcre2_substitute(compiled_->code.get(), pcre2_text(text), text.size(), 0, all, nullptr,
                         nullptr, pcre2_text(replacement), replacement.size(),
                         reinterpret_cast<PCRE2_UCHAR*>(changed.data()), &size);
    if (count < 0 && (count != PCRE2_ERROR_NOMEMORY || size <= changed.size() || size > most_bytes))
      refuse_pattern(count);
    changed.resize(size);
    if (count >= 0) return changed;
  }
}

}  // namespace troupe::web
