#include "config/edit.hpp"

#include "config/editing/entry_writer.hpp"
#include "config/editing/splice.hpp"
#include "config/failure.hpp"
#include "config/fault.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/troupe/format.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

using protocol::json_view;

/// A file during an edit. Each step is read again, so text that would not load is never saved.
class config_file_editor {
 public:
  explicit config_file_editor(std::string path) : path_(std::move(path)) {}

  result<void> load(std::string bytes) {
    auto parsed = document::parse(std::move(bytes), path_);
    if (!parsed) return parsed.error();
    file_ = std::move(*parsed);
    std::string problem;
    std::vector<std::string> warnings;
    settings unused;
    servers_ = reader_for(path_)(field{file_, problem, warnings, file_.root()}, unused);
    if (!problem.empty()) return config_error(problem);
    return {};
  }

  std::string bytes() const { return encode(file_.text(), file_.saved_as()); }

  result<void> add(const server_config& entry) {
    if (!last_member(container(), entry.name).key.empty())
      return refusal(errc::usage, entry.name, "is already there");
    if (container().is_null()) {
      if (auto done = step(with_value(file_, container(), "{}")); !done) return done;
    }
    if (auto done = step(text_with(write_entry(entry))); !done) return done;
    if (const auto* written = find(entry.name)) {
      auto wanted = entry;
      wanted.syntax = written->syntax;
      wanted.source = written->source;
      wanted.from_project = false;
      if (wanted == *written) return {};
    }
    return refusal(errc::usage, entry.name,
                   "has a field or a value that this file cannot hold as it is");
  }

  result<void> remove(const std::string& name) {
    if (find(name) == nullptr) return unknown(name);
    // An earlier entry of the same name would otherwise take over.
    while (find(name) != nullptr) {
      auto done = step(without_member(file_, container(), last_member(container(), name).key));
      if (!done) return done;
    }
    return {};
  }

  result<void> set_enabled(const std::string& name, bool enabled) {
    if (find(name) == nullptr) return unknown(name);
    const auto entry = [&] { return last_member(container(), name).value; };
    if (!entry().is_object()) return config_error(find(name)->problem);
    const bool was_valid = find(name)->problem.empty();
    for (const auto& [key, flag] :
         {std::pair{"enabled", enabled}, std::pair{"disabled", !enabled}}) {
      const auto old_value = last_member(entry(), key).value;
      if (old_value.empty()) continue;
      if (auto done = step(with_value(file_, old_value, flag ? "true" : "false")); !done)
        return done;
    }
    if (find(name)->enabled && !enabled)
      return step(with_member(file_, entry(), {"enabled", "false"}));
    if (find(name)->enabled != enabled)
      return refusal(errc::config, name, "has an empty \"url\" to fill in first");
    if (was_valid && !find(name)->problem.empty()) return config_error(find(name)->problem);
    return {};
  }

  result<void> set_overlay_enabled(const std::string& name, bool enabled) {
    if (find(name) == nullptr)
      return enabled ? result<void>{} : add({.name = name, .enabled = false});
    bool has_more = false;
    for (const auto& member : last_member(container(), name).value.members())
      has_more = has_more || !(member.key.is("enabled") || member.key.is("disabled"));
    return enabled && !has_more ? remove(name) : set_enabled(name, enabled);
  }

 private:
  result<void> step(const std::string& text) { return load(encode(text, file_.saved_as())); }

  /// What holds the servers: the wrapper, or the root of a file that lists them without one.
  json_view container() const {
    const auto wrapper = file_.root()[servers_key];
    return wrapper.empty() && !servers_.empty() ? file_.root() : wrapper;
  }

  std::string text_with(const new_member& entry) const {
    if (container().is_object()) return with_member(file_, container(), entry);
    const new_member wrapper{std::string{servers_key}, "", {entry}};
    return with_member(file_, file_.root(), wrapper);
  }

  const server_config* find(const std::string& name) const {
    const auto found = std::ranges::find(servers_, name, &server_config::name);
    return found == servers_.end() ? nullptr : &*found;
  }

  error refusal(errc code, const std::string& name, const std::string& what) const {
    return {code, protocol::escape_line(path_ + ": \"" + name + "\" " + what)};
  }

  error unknown(const std::string& name) const {
    std::vector<std::string> names;
    names.reserve(servers_.size());
    for (const auto& entry : servers_) names.push_back(entry.name);
    return refusal(errc::unknown_server, name,
                   "is not a server in this file" + protocol::suggestion(name, names));
  }

  std::string path_;
  document file_;
  std::vector<server_config> servers_;
};

result<void> edit(const std::string& path,
                  const std::function<result<void>(config_file_editor&)>& change) {
  return rewrite_file(path, [&](const std::string& bytes) -> result<std::string> {
    config_file_editor file{path};
    auto done = file.load(bytes);
    if (done) done = change(file);
    if (!done) return done.error();
    return file.bytes();
  });
}

}  // namespace

result<void> add_entry(const std::string& path, const server_config& entry) {
  if (const auto found = find_fault(entry)) return error{errc::usage, describe(*found)};
  return edit(path, [&](config_file_editor& file) { return file.add(entry); });
}

result<void> remove_entry(const std::string& path, const std::string& name) {
  return edit(path, [&](config_file_editor& file) { return file.remove(name); });
}

result<void> set_enabled(const std::string& path, const std::string& name, bool enabled) {
  return edit(path, [&](config_file_editor& file) { return file.set_enabled(name, enabled); });
}

result<void> set_overlay_enabled(const std::string& path, const std::string& name, bool enabled) {
  return edit(path,
              [&](config_file_editor& file) { return file.set_overlay_enabled(name, enabled); });
}

}  // namespace troupe::configuration
