#include "protocol/models/outcome.hpp"

#include <map>
#include <utility>

#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

/// By the first bytes, since Anthropic refuses an image whose declared type is wrong.
std::string_view image_type_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n\x1a\n")) return "image/png";
  if (bytes.starts_with("\xff\xd8\xff")) return "image/jpeg";
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return "image/gif";
  if (bytes.starts_with("RIFF") && bytes.size() > 12 && bytes.substr(8, 4) == "WEBP")
    return "image/webp";
  return {};
}

std::string within_limit(std::string text, std::size_t limit) {
  repair_utf8(text);
  if (text.size() <= limit) return text;
  const auto kept = utf8_prefix(text, limit);
  return std::string{kept} + "\n[cut: only the first " + std::to_string(kept.size()) + " of " +
         std::to_string(text.size()) + " bytes are shown]";
}

void add_line(std::string& text, std::string_view line) {
  text.append(text.empty() ? "" : "\n").append(line);
}

/// Gives the reason if the block cannot be shown.
std::string add_image(outcome_for_model& told, const result_block& block, model_api api,
                      const result_limits& limits) {
  const auto type = image_type_of(block.bytes);
  if (type.empty() || (api == model_api::gemini && type == "image/gif"))
    return "the model does not take its format";
  if (api == model_api::anthropic && told.is_error) return "an error can have only text";
  if (told.images.size() >= limits.images)
    return "the limit for one call is " + std::to_string(limits.images);
  auto data = base64(block.bytes);
  if (data.size() > limits.image_bytes)
    return "it is larger than " + describe_bytes(limits.image_bytes);
  told.images.push_back({type, std::move(data)});
  return {};
}

outcome_for_model describe_result(model_api api, const tool_result& answer,
                                  const result_limits& limits) {
  outcome_for_model told{answer.is_error(), within_limit(answer.text(), limits.text_bytes), {}};
  if (trim(told.text).empty()) told.text.clear();
  // One line for each reason, so that many blocks cannot make the text long.
  std::map<std::string, std::size_t> left_out;
  for (const auto& block : answer.blocks()) {
    if (block.kind == content_kind::audio) ++left_out["audio left out"];
    if (block.kind == content_kind::image ||
        (block.kind == content_kind::resource && block.mime_type.starts_with("image/") &&
         block.text.empty()))
      if (const auto reason = add_image(told, block, api, limits); !reason.empty())
        ++left_out["image left out: " + reason];
  }
  for (const auto& [what, count] : left_out)
    add_line(told.text, '[' + what + (count > 1 ? " (" + std::to_string(count) + " times)]" : "]"));
  if (told.text.empty())
    told.text = told.images.empty() ? "[no output]" : "[the result is an image]";
  return told;
}

outcome_for_model describe_failure(const error& failure, const result_limits& limits) {
  // Further lines of Troupe's own errors are for the operator: a server's stderr, or local paths.
  const bool is_whole = !failure.rpc.empty() || failure.code == errc::denied;
  auto text = within_limit(
      failure.message.substr(0, is_whole ? std::string::npos : failure.message.find('\n')),
      limits.text_bytes);
  add_line(text, '[' + std::string{to_string(failure.code)} +
                     (failure.delivery == delivery::may_have_run
                          ? ": the call may have run. Check its effect before you repeat it.]"
                          : ": the call did not run.]"));
  return {true, std::move(text), {}};
}

}  // namespace

outcome_for_model describe_outcome(model_api api, const model_call& call,
                                   const result_limits& limits) {
  if (!call.problem.empty()) return describe_failure({errc::usage, call.problem}, limits);
  return call.outcome ? describe_result(api, *call.outcome, limits)
                      : describe_failure(call.outcome.error(), limits);
}

}  // namespace troupe::protocol
