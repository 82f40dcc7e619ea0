#include "actors/runtime/workspace/stored_writers.hpp"

#include <sstream>

#include "protocol/text/digest.hpp"

namespace troupe::actors {
namespace {

std::string writers_key(const config& loaded, const std::string& server) {
  return protocol::sha256_hex("writers of " + loaded.project_dir + '\0' + server);
}

}  // namespace

writers_by_server load_writers(transports::store& store, const config& loaded) {
  constexpr std::chrono::days lifetime{90};
  writers_by_server found;
  for (const auto& entry : loaded.servers) {
    std::istringstream ids{store.load_server(writers_key(loaded, entry.name), lifetime).writers};
    for (protocol::client_id id = 0; ids >> id;) found[entry.name].insert(id);
  }
  return found;
}

void save_writers(const io_services& io, const config& loaded, const std::string& server,
                  const std::set<protocol::client_id>& writers) {
  std::string ids;
  for (const auto id : writers) ids.append(std::to_string(id)).append(" ");
  io.with_store([store = io.store, key = writers_key(loaded, server), ids = std::move(ids)] {
    store->save_writers(key, ids);
  });
}

}  // namespace troupe::actors
