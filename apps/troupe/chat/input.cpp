#include "apps/troupe/chat/input.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "apps/troupe/session/command_context.hpp"
#include "config/file/read.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::cli {
namespace {

/// Unlike a read of /dev/stdin, this ends with Ctrl-C.
result<std::string> read_standard_input(event_loop& loop) {
  std::string text;
  std::array<char, 65536> chunk{};
  while (text.size() <= configuration::max_file_bytes) {
    if (loop.interrupted()) return error{errc::cancelled, "cancelled"};
    if (!loop.wait(std::nullopt, STDIN_FILENO)) continue;
    const auto count = ::read(STDIN_FILENO, chunk.data(), chunk.size());
    if (count == 0) return text;
    if (count > 0)
      text.append(chunk.data(), count);
    else if (errno != EINTR && errno != EAGAIN)
      return usage_error(std::string{"cannot read the input: "} + std::strerror(errno));
  }
  return error{errc::limit, "the input is larger than " +
                                protocol::describe_bytes(configuration::max_file_bytes)};
}

/// Returns an empty type if no engine takes such content.
std::string media_type_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n")) return "image/png";
  if (bytes.starts_with("\xff\xd8\xff")) return "image/jpeg";
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return "image/gif";
  if (bytes.starts_with("RIFF") && bytes.find("WEBP") == 8) return "image/webp";
  if (bytes.starts_with("%PDF-")) return "application/pdf";
  const bool is_text = bytes.find('\0') == std::string_view::npos && protocol::is_valid_utf8(bytes);
  return is_text ? "text/plain" : "";
}

}  // namespace

result<std::string> read_input(command_context& current, const std::string& path) {
  if (path == "-") return read_standard_input(current.loop);
  auto file = configuration::read_file(path, configuration::pipe_policy::accept);
  if (!file) return usage_error(file.error().message);
  if (file->kind == configuration::file_kind::missing)
    return usage_error("there is no file " + in_quotes(path));
  return std::move(file->bytes);
}

bool has_unread_input() {
  int bytes = 0;
  return isatty(STDIN_FILENO) == 0 && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

result<std::vector<attachment>> read_attachments(command_context& current,
                                                 const std::vector<std::string>& paths) {
  std::vector<attachment> files;
  for (const auto& path : paths) {
    auto bytes = read_input(current, path);
    if (!bytes) return bytes.error();
    if (bytes->empty()) return usage_error(in_quotes(path) + " is empty");
    auto type = media_type_of(*bytes);
    if (type.empty())
      return usage_error(in_quotes(path) + " is not PNG, JPEG, GIF, WebP, PDF or UTF-8 text");
    files.push_back({std::move(type), std::move(*bytes),
                     path == "-" ? "stdin" : path.substr(path.rfind('/') + 1)});
  }
  return files;
}

}  // namespace troupe::cli
