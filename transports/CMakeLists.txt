troupe_add_layer(troupe_transports
  SOURCES
    io/descriptor_limit.cpp
    io/file_watcher.cpp
    io/reactor.cpp
    io/timer.cpp
    io/watched_fd.cpp
    peer_user.cpp
    process/attributes.cpp
    process/command.cpp
    process/find_keeper.cpp
    process/kept_process.cpp
    process/lease.cpp
    process/own_table.cpp
    process/spawn.cpp
    secret.cpp
    stdio/connector.cpp
    stdio/inbox.cpp
    stdio/link.cpp
    stdio/outbox.cpp
    stdio/succession.cpp
    store/backup.cpp
    store/database.cpp
    store/open_store.cpp
    store/pin.cpp
    store/schema.cpp
    store/space.cpp
    store/store.cpp
    store/write_mark.cpp
    threads/runtime_thread.cpp
    threads/thread_pool.cpp
  PUBLIC troupe_protocol
  PRIVATE Boost::headers SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE process/find_keeper.cpp PROPERTY COMPILE_DEFINITIONS
  TROUPE_BUILT_KEEPER="$<TARGET_FILE:troupe-keeper>"
  TROUPE_KEEPER_FROM_BINDIR="${TROUPE_KEEPER_FROM_BINDIR}"
  TROUPE_KEEPER_FROM_LIBDIR="${TROUPE_KEEPER_FROM_LIBDIR}")
# No server starts without it.
add_dependencies(troupe_transports troupe-keeper)

# Lets the keeper and the relay include their contracts without linking this layer.
add_library(troupe_keeper_contract INTERFACE)
troupe_expose_folder(troupe_keeper_contract INTERFACE)

add_subdirectory(http/client)
add_subdirectory(daemon)
add_subdirectory(remote)
add_subdirectory(http/server)
add_subdirectory(oauth)
add_subdirectory(chat)
add_subdirectory(cluster)
