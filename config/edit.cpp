#include "config/edit.hpp"

#include "config/editing/entry_writer.hpp"
#include "config/editing/splice.hpp"
#include "config/failure.hpp"
#include "config/fault.hpp"
#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/troupe/format.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

using protocol::json_children;
using protocol::json_view;

/// An object is written with one member on each line.
new_member member_like(std::string key, json_view value) {
  new_member made{std::move(key)};
  for (const auto& [name, inner] : value.members())
    made.members.push_back(member_like(name.string().value_or(""), inner));
  if (made.members.empty()) made.json = value.text();
  return made;
}

/// Whether two values are equal but for white space and the spelling of strings.
bool is_same_value(json_view one, json_view other) {
  if (one.is_string()) return one.string() == other.string();
  if (!(one.is_array() && other.is_array()) && !(one.is_object() && other.is_object()))
    return one.text() == other.text();
  json_children left{one.text()}, right{other.text()};
  for (; left != left.end() && right != right.end(); ++left, ++right)
    if (!is_same_value((*left).key, (*right).key) || !is_same_value((*left).value, (*right).value))
      return false;
  return left == left.end() && right == right.end();
}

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

  result<json_text> written(const std::string& name) const {
    if (find(name) == nullptr) return unknown(name);
    return json_text::parse(std::string{last_member(container(), name).value.text()});
  }

  result<void> put(const std::string& name, json_view object, json_view expected) {
    const auto entry = [&] { return last_member(container(), name).value; };
    if (!is_same_value(entry(), expected))
      return refusal(errc::usage, name,
                     expected.empty() ? "is already there" : "has been changed meanwhile");
    result<void> done;
    if (container().is_null()) done = step(with_value(file_, container(), "{}"));
    if (done)
      done = expected.empty() ? step(text_with(member_like(name, object))) : assign(entry, object);
    if (!done) return done;
    if (find(name) == nullptr) return refusal(errc::usage, name, "cannot be a server's name");
    if (!find(name)->problem.empty()) return error{errc::usage, find(name)->problem};
    return {};
  }

  result<void> set_setting(const std::string& key, const std::string& json) {
    const auto [name, value] = last_member(file_.root(), key);
    if (json.empty())
      return name.empty() ? result<void>{} : step(without_member(file_, file_.root(), name));
    return step(name.empty() ? with_member(file_, file_.root(), {key, json})
                             : with_value(file_, value, json));
  }

 private:
  /// Makes the value that `locate` finds equal to `wanted`. Each step moves the file's views.
  result<void> assign(const std::function<json_view()>& locate, json_view wanted) {
    if (is_same_value(locate(), wanted)) return {};
    if (!locate().is_object() || !wanted.is_object())
      return step(with_value(file_, locate(), wanted.text()));
    std::vector<std::string> gone;
    for (const auto& member : locate().members())
      if (auto key = member.key.string().value_or(""); wanted[key].empty())
        gone.push_back(std::move(key));
    for (const auto& key : gone)
      if (auto done = step(without_member(file_, locate(), last_member(locate(), key).key)); !done)
        return done;
    for (const auto& member : wanted.members()) {
      const auto key = member.key.string().value_or("");
      const auto inner = [&] { return last_member(locate(), key).value; };
      auto done = inner().empty()
                      ? step(with_member(file_, locate(), member_like(key, member.value)))
                      : assign(inner, member.value);
      if (!done) return done;
    }
    return {};
  }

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

result<json_text> read_entry(const std::string& path, const std::string& name) {
  auto content = read_file(path);
  if (!content) return content.error();
  config_file_editor file{path};
  const auto loaded = file.load(std::move(content->bytes));
  return loaded ? file.written(name) : loaded.error();
}

result<void> put_entry(const std::string& path, const std::string& name, const json_text& object,
                       const json_text& expected) {
  if (!json_view{object}.is_object()) return error{errc::usage, "an entry is a JSON object"};
  return edit(path, [&](config_file_editor& file) { return file.put(name, object, expected); });
}

result<void> set_setting(const std::string& path, const std::string& key, const std::string& json) {
  return edit(path, [&](config_file_editor& file) { return file.set_setting(key, json); });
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
