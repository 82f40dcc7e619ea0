// Looking at a project's files, and changing them.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "config/file/read.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/web/path_text.hpp"
#include "services/web/files/file_moves.hpp"
#include "services/web/files/text_file.hpp"
#include "services/web/files/trash.hpp"
#include "services/web/files/viewer_filter.hpp"
#include "services/web/operations/operations.hpp"
#include "transports/os/files.hpp"

namespace troupe::web {
namespace {

void list_one_folder(web_context& web, const request_ptr& asked) {
  constexpr std::size_t most_entries = 5000;
  const auto folder = path_asked(web, asked, last_link::follow);
  web.watch_folder(folder.absolute());
  const auto opened = transports::open_folder_at(AT_FDCWD, folder.absolute());
  auto entries = opened ? transports::list_folder(opened.get()) : std::nullopt;
  if (!entries) refuse_for_errno(folder.absolute(), "listed");
  const folder_ignore_rules rules{folder};
  const viewer_filter filter{web, asked};
  const auto prefix = folder.relative.empty() ? "" : folder.relative + '/';
  std::erase_if(*entries, [&](const transports::folder_entry& each) {
    return each.name == ".git" || each.name.starts_with(".troupe-edit-") ||
           (asked->who.rank == role::viewer && (filter.hides({folder.root, prefix + each.name}) ||
                                                rules.ignores(each.name, S_ISDIR(each.type))));
  });
  const auto count = entries->size();
  std::stable_partition(entries->begin(), entries->end(),
                        [](const auto& each) { return S_ISDIR(each.type); });
  entries->resize(std::min(count, most_entries));
  const auto write_entry = [&](const transports::folder_entry& each) {
    struct stat target {};
    const bool is_folder =
        S_ISDIR(each.type) ||
        (S_ISLNK(each.type) && fstatat(opened.get(), each.name.c_str(), &target, 0) == 0 &&
         S_ISDIR(target.st_mode));
    return protocol::object_writer{}
        .string("name", path_as_text(each.name))
        .boolean("isFolder", is_folder)
        .boolean("isLink", S_ISLNK(each.type))
        .boolean("isIgnored", rules.ignores(each.name, S_ISDIR(each.type)))
        .str();
  };
  asked->reply(protocol::object_writer{}
                   .raw("entries", protocol::array_of(*entries, write_entry))
                   .count("count", count)
                   .str());
}

/// Gives the text, unless the page says that it has this `version`.
void read_for_editor(web_context& web, const request_ptr& asked) {
  const std::filesystem::path path = path_asked(web, asked, last_link::follow).absolute();
  web.watch_folder(path.parent_path());
  protocol::object_writer about;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
    return asked->reply(about.string("kind", "missing").string("version", "").str());
  about.integer("size", status.st_size);
  if (S_ISREG(status.st_mode) && std::cmp_greater(status.st_size, most_text_bytes))
    return asked->reply(
        about.string("kind", "large").string("version", std::to_string(status.st_mtime)).str());
  auto bytes = configuration::read_file(path).value().bytes;
  const auto version = protocol::sha256_hex(bytes);
  about.string("version", version);
  if (version == asked->text("version"))
    return asked->reply(about.string("kind", "unchanged").str());
  const bool is_binary = bytes.find('\0') != std::string::npos;
  auto file = text_file::read(std::move(bytes), asked->text("encoding"));
  if (!file) return asked->reply(about.string("kind", is_binary ? "binary" : "undecodable").str());
  asked->reply(about.string("kind", "text")
                   .string("encoding", file->encoding_name())
                   .boolean("hasCrlf", file->has_crlf)
                   .str(),
               std::move(file->text));
}

void download_file(web_context& web, const request_ptr& asked) {
  auto file =
      configuration::read_file(path_asked(web, asked, last_link::follow).absolute()).value();
  if (file.kind == configuration::file_kind::missing)
    refuse(errc::usage, "that file no longer exists");
  asked->reply("{}", std::move(file.bytes));
}

/// An empty `version` says that the file is missing.
void save_from_editor(web_context& web, const request_ptr& asked) {
  const auto path = path_asked(web, asked, last_link::follow);
  auto version = asked->text("version");
  const auto save = [&] {
    version = edit_text_file(
        path.absolute(), version, asked->text("encoding"),
        [&](const std::string&) { return asked->payload; }, asked->flag("hadCrlf"));
  };
  if (version.empty() && !path_exists(path.absolute())) {
    create_file(path.absolute(), "");
    version = protocol::sha256_hex("");
  }
  if (asked->flag("keepsOld"))
    project_trash{web, *asked}.keep("Overwritten", {path}, project_trash::keeping::copy, save);
  else
    save();
  asked->reply(protocol::object_writer{}.string("version", version).str());
}

void create_path(web_context& web, const request_ptr& asked) {
  const auto path = path_asked(web, asked, last_link::keep).absolute();
  if (!asked->flag("isFolder"))
    create_file(path, asked->payload);
  else if (path_exists(path) || !std::filesystem::create_directories(path))
    refuse(errc::usage, "that exists already");
  asked->reply();
}

template <auto Transfer>
void transfer_path(web_context& web, const request_ptr& asked) {
  Transfer(path_asked(web, asked, last_link::keep).absolute(),
           path_asked(web, asked, last_link::keep, "to").absolute());
  asked->reply();
}

void delete_path(web_context& web, const request_ptr& asked) {
  const auto path = path_asked(web, asked, last_link::keep);
  if (!path_exists(path.absolute())) refuse_for_errno(path.relative, "deleted");
  reply_with_undo(*asked,
                  project_trash{web, *asked}.keep("Deleted", {path}, project_trash::keeping::move));
}

void list_trash(web_context& web, const request_ptr& asked) {
  asked->reply(project_trash{web, *asked}.list());
}

void undo_from_trash(web_context& web, const request_ptr& asked) {
  project_trash{web, *asked}.undo(asked->text("undo"), asked->flag("isForced"));
  asked->reply();
}

void empty_trash(web_context& web, const request_ptr& asked) {
  project_trash{web, *asked}.empty();
  asked->reply();
}

}  // namespace

void reply_with_undo(page_request& asked, const std::string& trash_id) {
  asked.reply(protocol::object_writer{}.string("undo", trash_id).str());
}

void add_file_operations(operation_table& table) {
  table["files.list"] = reading<list_one_folder>(role::viewer);
  table["files.read"] = reading<read_for_editor>(role::viewer);
  table["files.download"] = reading<download_file>(role::viewer);
  table["files.save"] = changing<save_from_editor>();
  table["files.create"] = changing<create_path>();
  table["files.move"] = changing<transfer_path<move_path>>();
  table["files.copy"] = changing<transfer_path<copy_path>>();
  table["files.delete"] = changing<delete_path>();
  table["trash.list"] = reading<list_trash>(role::member);
  table["trash.undo"] = changing<undo_from_trash>();
  table["trash.empty"] = changing<empty_trash>();
}

}  // namespace troupe::web
