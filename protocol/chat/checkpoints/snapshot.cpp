#include "protocol/chat/checkpoints/snapshot.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "protocol/text/utf8.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t most_cached_entries = 250'000;

/// Git sorts a folder as if its name ended in a slash.
bool precedes_in_git(const tree_entry& a, const tree_entry& b) {
  const auto shared = std::min(a.name.size(), b.name.size());
  if (const int order = a.name.compare(0, shared, b.name, 0, shared); order != 0) return order < 0;
  const auto next = [shared](const tree_entry& entry) -> unsigned char {
    if (shared < entry.name.size()) return entry.name[shared];
    return entry.state.is(file_state::folder) ? '/' : 0;
  };
  return next(a) < next(b);
}

std::vector<tree_entry> read_tree(std::string_view rest) {
  std::vector<tree_entry> entries;
  while (!rest.empty()) {
    auto& [name, state] = entries.emplace_back();
    const auto space = rest.find(' ');
    const auto end = rest.find('\0');
    if (end == std::string_view::npos || space >= end || rest.size() - end <= state.id.size())
      throw std::runtime_error{"a checkpoint's tree is damaged"};
    std::from_chars(rest.data(), rest.data() + space, state.mode, 8);
    name = rest.substr(space + 1, end - space - 1);
    std::copy_n(rest.data() + end + 1, state.id.size(), state.id.begin());
    rest.remove_prefix(end + 1 + state.id.size());
  }
  if (!std::ranges::is_sorted(entries, {}, &tree_entry::name))
    std::ranges::sort(entries, {}, &tree_entry::name);
  return entries;
}

bool is_plain_folder(std::string_view path, const file_state& state) {
  return state.is(file_state::folder) && !is_repository(path, state);
}

file_state comparable(std::string_view path, const file_state& state) {
  return is_plain_folder(path, state) ? file_state{state.mode} : state;
}

}  // namespace

std::string to_hex(const object_id& id) {
  std::string hex;
  for (const auto byte : id) append_hex(hex, byte, 2);
  return hex;
}

object_id object_id_from(std::string_view hex) {
  object_id id{};
  if (hex.size() != 2 * id.size()) return {};
  for (const auto* digits = hex.data(); auto& byte : id) {
    if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return {};
    digits += 2;
  }
  return id;
}

std::string_view file_state::reason() const {
  switch (static_cast<skip_reason>(permissions())) {
    case skip_reason::ignored:
      return "it is ignored";
    case skip_reason::too_large:
      return "it is too large";
    case skip_reason::special:
      return "it is a socket, pipe or device";
    case skip_reason::mounted:
      return "it is another file system";
    case skip_reason::repository:
      return "it is the project's own repository";
    default:
      return "it cannot be read";
  }
}

std::string write_tree(std::vector<tree_entry> entries) {
  if (!std::ranges::is_sorted(entries, precedes_in_git))
    std::ranges::sort(entries, precedes_in_git);
  std::string out;
  for (const auto& [name, state] : entries) {
    std::array<char, 12> mode{};
    out.append(mode.data(), std::to_chars(mode.begin(), mode.end(), state.mode, 8).ptr) += ' ';
    out.append(name) += '\0';
    out.append(reinterpret_cast<const char*>(state.id.data()), state.id.size());
  }
  return out;
}

bool is_repository(std::string_view path, const file_state& state) {
  return state.is(file_state::folder) && path.ends_with("/.git");
}

std::string_view parent_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string joined_path(std::string_view folder, std::string_view name) {
  return std::string{folder}.append(folder.empty() ? "" : "/").append(name);
}

std::shared_ptr<const std::vector<tree_entry>> snapshot_reader::entries_of(const object_id& tree) {
  if (const auto found = cached_.find(tree); found != cached_.end()) return found->second;
  if (cached_entries_ > most_cached_entries) {
    cached_.clear();
    cached_entries_ = 0;
  }
  auto entries = std::make_shared<const std::vector<tree_entry>>(read_tree(load_(tree)));
  cached_entries_ += entries->size();
  return cached_[tree] = std::move(entries);
}

file_state snapshot_reader::find(const object_id& root, std::string_view path) {
  file_state found{file_state::folder, root};
  while (!path.empty() && !found.is(file_state::skipped)) {
    if (!found.is(file_state::folder)) return {};
    const auto name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    const auto entries = entries_of(found.id);
    const auto at = std::ranges::lower_bound(
        *entries, name, {}, [](const tree_entry& entry) -> std::string_view { return entry.name; });
    if (at == entries->end() || at->name != name) return {};
    found = at->state;
  }
  return found;
}

file_state snapshot_reader::state_at(const object_id& root, std::string_view path) {
  return comparable(path, find(root, path));
}

std::vector<std::string> snapshot_reader::names_in(const object_id& root, std::string_view folder) {
  std::vector<std::string> names;
  const auto found = find(root, folder);
  if (!found.is(file_state::folder)) return names;
  const auto entries = entries_of(found.id);
  for (const auto& entry : *entries) names.push_back(entry.name);
  return names;
}

std::vector<path_change> snapshot_reader::changes(const object_id& before, const object_id& after) {
  std::vector<path_change> found;
  compare({}, {file_state::folder, before}, {file_state::folder, after}, found);
  return found;
}

void snapshot_reader::compare(const std::string& path, const file_state& before,
                              const file_state& after, std::vector<path_change>& out) {
  if (before == after) return;
  if (comparable(path, before) != comparable(path, after))
    out.push_back({path, comparable(path, before), comparable(path, after)});
  const auto children = [&](const file_state& state) {
    return is_plain_folder(path, state) ? entries_of(state.id)
                                        : std::make_shared<const std::vector<tree_entry>>();
  };
  const auto unlisted = [](const file_state& parent) {
    return parent.is(file_state::skipped) ? parent : file_state{};
  };
  const auto left = children(before);
  const auto right = children(after);
  for (auto old = left->begin(), next = right->begin();
       old != left->end() || next != right->end();) {
    const int order = old == left->end()     ? 1
                      : next == right->end() ? -1
                                             : old->name.compare(next->name);
    const auto& name = order <= 0 ? old->name : next->name;
    const auto was = order <= 0 ? old++->state : unlisted(before);
    const auto became = order >= 0 ? next++->state : unlisted(after);
    if (was != became) compare(joined_path(path, name), was, became, out);
  }
}

void snapshot_reader::walk(const object_id& tree, const visitor& visit, const std::string& prefix) {
  const auto entries = entries_of(tree);
  for (const auto& [name, state] : *entries) {
    const auto path = joined_path(prefix, name);
    visit(path, state);
    if (state.is(file_state::folder)) walk(state.id, visit, path);
  }
}

}  // namespace troupe::protocol
