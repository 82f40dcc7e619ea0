#include "services/web/saved_state.hpp"

#include <filesystem>

#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"

namespace troupe::web {
namespace {

constexpr std::int64_t saved_format = 1;

std::string write_saved_state(const saved_state& state) {
  using protocol::object_writer;
  const auto project = [](const saved_project& each) {
    return object_writer{}
        .string("path", each.path)
        .string("demoHome", each.demo_home)
        .string("environmentDigest", each.environment_digest)
        .str();
  };
  return object_writer{}
             .integer("format", saved_format)
             .boolean("serving", state.is_serving)
             .string("address", state.listen.address)
             .string("certificateFile", state.listen.certificate_file)
             .string("keyFile", state.listen.key_file)
             .string("publicUrl", state.listen.public_url)
             .boolean("plainHttp", state.listen.is_plain_http)
             .raw("projects", protocol::array_of(state.projects, project))
             .raw("access", state.access.json())
             .str() +
         '\n';
}

saved_state read_saved_state(protocol::json_view saved) {
  const auto text = [](protocol::json_view value) { return value.string().value_or(""); };
  saved_state state{
      .access = access_list{saved["access"]},
      .listen = {text(saved["address"]), text(saved["certificateFile"]), text(saved["keyFile"]),
                 text(saved["publicUrl"]), saved["plainHttp"].is_true()},
      .is_serving = saved["serving"].is_true()};
  for (const auto& [index, each] : saved["projects"].elements())
    state.projects.push_back(
        {text(each["path"]), text(each["demoHome"]), text(each["environmentDigest"])});
  return state;
}

}  // namespace

std::string saved_state_file::path_beside(const std::string& store) {
  return std::filesystem::path{store}.replace_filename("web.json");
}

result<void> saved_state_file::load() {
  if (is_loaded_) return {};
  auto file = configuration::read_file(path_);
  if (!file) return file.error();
  if (file->kind != configuration::file_kind::missing) {
    const auto parsed = json_text::parse(std::move(file->bytes)).value_or({});
    const auto format = protocol::json_view{parsed}["format"].integer().value_or(0);
    if (format != saved_format)
      return error{errc::config,
                   protocol::escape_line(path_) +
                       (format > saved_format ? " was written by a newer Troupe" : " is damaged") +
                       "; removing it logs everybody out of the workspace, and loses no chat"};
    current_ = read_saved_state(parsed);
  }
  is_loaded_ = true;
  return {};
}

result<void> saved_state_file::save(saved_state next) {
  auto written = configuration::rewrite_file(
      path_, [&](const std::string&) -> result<std::string> { return write_saved_state(next); });
  if (written) current_ = std::move(next);
  return written;
}

result<void> saved_state_file::enforce(const saved_state& next) {
  const auto written = save(current_ = next);
  if (written) return {};
  return error{errc::config,
               "this holds only until the daemon restarts: " + written.error().message};
}

}  // namespace troupe::web
