#include "transports/chat/checkpoints/store_session.hpp"

#include <fcntl.h>

#include <filesystem>
#include <thread>

#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "transports/chat/checkpoints/file_index.hpp"
#include "transports/chat/checkpoints/scanner.hpp"

namespace troupe::transports {
namespace {

namespace fs = std::filesystem;
using protocol::file_state;
using protocol::object_id;

constexpr off_t store_byte = 0;
constexpr off_t first_project_byte = 1;
constexpr off_t first_step_byte = off_t{1} << 30;
constexpr std::chrono::seconds longest_lock_wait{120};
constexpr std::string_view index_prefix = "index-";

std::vector<fs::path> index_files(const std::string& git_dir) {
  std::vector<fs::path> found;
  std::error_code missing;
  for (const auto& file : fs::directory_iterator{git_dir, missing})
    if (file.path().filename().string().starts_with(index_prefix)) found.push_back(file);
  return found;
}

/// Finds the objects that some steps need, and the space that those take.
struct object_marker {
  void mark(const file_state& state) {
    if (state.id == object_id{} || state.is(file_state::skipped) || !kept.insert(state.id).second)
      return;
    newly_kept.push_back(state.id);
    bytes += session.objects.size_of(state.id);
    if (!state.is(file_state::folder)) return;
    try {
      const auto entries = session.snapshots.entries_of(state.id);
      for (const auto& entry : *entries) mark(entry.state);
    } catch (const damaged_object&) {
      is_damaged = true;
    }
  }

  checkpoint_session& session;
  std::set<object_id> kept;
  std::vector<object_id> newly_kept;
  std::uint64_t bytes = 0;
  bool is_damaged = false;
};

}  // namespace

std::int64_t step_time_now() {
  return std::chrono::nanoseconds{std::chrono::system_clock::now().time_since_epoch()}.count();
}

checkpoint_session::checkpoint_session(const checkpoint_location& where, checkpointed_chat chat,
                                       std::stop_token stop)
    : objects(where.git_dir),
      snapshots([this](const object_id& tree) { return objects.read(tree); }),
      where_(where),
      chat_{std::move(chat.id), fs::weakly_canonical(chat.project)},
      stop_(std::move(stop)),
      locks_(open_locks()),
      journal(where.git_dir + "/journal.db") {
  wait_for_lock(lock_kind::shared, store_byte);
}

/// A snapshot that failed has left objects too.
checkpoint_session::~checkpoint_session() {
  try {
    count_added_bytes();
  } catch (const database_error&) {
    // The next sweep counts everything again.
  }
}

unique_fd checkpoint_session::open_locks() const {
  auto file = open_private_file(where_.git_dir + "/locks", O_RDWR);
  if (!file) throw_errno("cannot lock " + where_.git_dir);
  return file;
}

/// The kernel's own wait could be neither cancelled nor limited.
void checkpoint_session::wait_for_lock(lock_kind kind, off_t byte) const {
  const auto deadline = std::chrono::steady_clock::now() + longest_lock_wait;
  while (!try_lock_byte(locks_.get(), kind, byte)) {
    if (errno != EAGAIN && errno != EACCES) throw_errno("cannot lock " + where_.git_dir);
    if (stop_.stop_requested()) throw bad_result{{errc::cancelled, "cancelled"}};
    if (std::chrono::steady_clock::now() > deadline)
      throw bad_result{{errc::timeout, "another process has kept the checkpoints locked for " +
                                           protocol::describe(longest_lock_wait)}};
    std::this_thread::sleep_for(milliseconds{2});
  }
}

void checkpoint_session::count_added_bytes() {
  journal.add_used_bytes(static_cast<std::int64_t>(objects.take_added_bytes()));
}

object_id checkpoint_session::snapshot() {
  const auto name = protocol::sha256_hex(project()).substr(0, 32);
  wait_for_lock(lock_kind::exclusive,
                first_project_byte + std::stoll(name.substr(0, 7), nullptr, 16));
  auto dead = journal.unfinished_in(project());
  std::erase_if(dead, [&](const step& each) {
    return !try_lock_byte(locks_.get(), lock_kind::exclusive, first_step_byte + each.id);
  });
  std::error_code no_home;
  latest_ = take_snapshot(
      objects, {project(), where_.git_dir + '/' + std::string{index_prefix} + name, where_.limits,
                where_.own_prefixes, fs::equivalent(project(), where_.home, no_home),
                std::ranges::any_of(dead, &step::is_restore), stop_, overrides_rules_});
  for (auto& each : dead) {
    each.is_interrupted = true;
    each.position.reset();
    end_step(each);
  }
  return *latest_;
}

unique_fd checkpoint_session::begin_step(step& begun) {
  auto running = open_locks();
  begun.began = step_time_now();
  if (!begun.has_files()) begun.ended = begun.began;
  journal.transact([&] {
    journal.add(project(), chat_.id, begun);
    count_added_bytes();
    if (!try_lock_byte(running.get(), lock_kind::exclusive, first_step_byte + begun.id))
      throw_errno("cannot lock " + where_.git_dir);
  });
  return running;
}

void checkpoint_session::end_step(step& ended) {
  ended.after = now();
  ended.ended = step_time_now();
  if (!ended.is_restore())
    ended.files = std::ranges::count_if(
        snapshots.changes(ended.before, ended.after), [](const protocol::path_change& change) {
          return protocol::why_uncaptured(change).empty() &&
                 !protocol::describe_change(change).path.ends_with('/');
        });
  journal.transact([&] {
    journal.update(ended);
    count_added_bytes();
  });
}

object_id checkpoint_session::store_paths(const std::set<std::string>& paths) {
  std::string list;
  for (const auto& path : paths) list.append(path) += '\0';
  return list.empty() ? object_id{} : objects.add_blob(list);
}

protocol::checkpoint_source checkpoint_session::source() {
  const auto paths_of = [this](const step& each) {
    std::set<std::string> paths;
    const auto list = each.paths == object_id{} ? "" : objects.read(each.paths);
    for (std::size_t at = 0; at < list.size(); at = list.find('\0', at) + 1)
      paths.emplace(list.c_str() + at);
    return paths;
  };
  return {snapshots, paths_of,
          [this](const step& own) { return journal.overlapping(project(), chat_.id, own); },
          [this] { return now(); }};
}

void checkpoint_session::prune_if_full() {
  const auto limit = where_.limits.max_bytes;
  // Pruning reads every tree, so it frees enough for many turns.
  if (journal.used_bytes() > limit && try_lock_byte(locks_.get(), lock_kind::exclusive, store_byte))
    sweep(limit / 4 * 3);
}

void checkpoint_session::collect_garbage() {
  // Two sessions that both kept their shared lock would wait for each other.
  locks_ = open_locks();
  wait_for_lock(lock_kind::exclusive, store_byte);
  sweep(UINT64_MAX);
}

/// Keeps the running steps, the last one to end, and as many more of the newest as fit.
void checkpoint_session::sweep(std::uint64_t most_bytes) {
  auto steps = journal.unpruned();
  const auto locks = open_locks();
  const auto is_running = [&](const step& each) {
    return each.ended == 0 &&
           !try_lock_byte(locks.get(), lock_kind::shared, first_step_byte + each.id);
  };
  const auto older = std::partition(steps.begin(), steps.end(), is_running);
  std::sort(older, steps.end(), [](const step& a, const step& b) {
    return std::max(a.began, a.ended) > std::max(b.began, b.ended);
  });
  object_marker marker{*this};
  auto first_pruned = steps.begin();
  for (; first_pruned != steps.end(); ++first_pruned) {
    const auto bytes_before = marker.bytes;
    marker.newly_kept.clear();
    marker.mark({file_state::folder, first_pruned->before});
    marker.mark({file_state::folder, first_pruned->after});
    marker.mark({file_state::file, first_pruned->paths});
    if (marker.bytes <= most_bytes || first_pruned <= older) continue;
    for (const auto& id : marker.newly_kept) marker.kept.erase(id);
    marker.bytes = bytes_before;
    break;
  }
  journal.transact([&] {
    for (auto at = first_pruned; at != steps.end(); ++at) {
      if (!at->has_files()) continue;
      at->is_pruned = true;
      if (at->ended == 0) at->ended = at->began;
      journal.update(*at);
    }
    journal.add_used_bytes(static_cast<std::int64_t>(marker.bytes - journal.used_bytes()));
  });
  // An index must never name an object that is gone.
  for (const auto& file : index_files(where_.git_dir))
    if (marker.is_damaged || !marker.kept.contains(load_index(file).state.id)) fs::remove(file);
  objects.keep_only(marker.kept);
}

void checkpoint_session::drop_indexes(const checkpoint_location& where) {
  for (const auto& file : index_files(where.git_dir)) unlink(file.c_str());
}

}  // namespace troupe::transports
