troupe_add_layer(troupe_transports
  SOURCES
    io/buffered_stream.cpp
    io/byte_stream.cpp
    io/event_loop.cpp
    io/listening_socket.cpp
    io/reactor.cpp
    io/timer.cpp
    io/tls_client.cpp
    io/tls_server.cpp
    io/unsent_budget.cpp
    io/watched_fd.cpp
    os/background_program.cpp
    os/clocks.cpp
    os/descriptor_limit.cpp
    os/file_watcher.cpp
    os/files.cpp
    os/peer_user.cpp
    os/poller.cpp
    os/private_fd_table.cpp
    os/process_attributes.cpp
    os/process_memory.cpp
    os/processes.cpp
    os/listening_ports.cpp
    os/pseudo_terminal.cpp
    os/random_secret.cpp
    os/sockets.cpp
    process/command.cpp
    process/confinement.cpp
    process/find_keeper.cpp
    process/find_program.cpp
    process/keeper_process.cpp
    process/lease.cpp
    process/piped_child.cpp
    process/spawn.cpp
    stdio/connector.cpp
    stdio/frame_reader.cpp
    stdio/transport.cpp
    stdio/write_queue.cpp
    stdio/exiting_process_tracker.cpp
    store/backup.cpp
    store/database.cpp
    store/host_storage.cpp
    store/store_connection.cpp
    store/usage_locks.cpp
    store/schema.cpp
    store/disk_space.cpp
    store/store.cpp
    store/write_mark.cpp
    threads/runtime_thread.cpp
    threads/thread_pool.cpp
  PUBLIC troupe_protocol
  PRIVATE OpenSSL::SSL SQLite3::SQLite3 Threads::Threads ${CMAKE_DL_LIBS})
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
add_subdirectory(remote)
add_subdirectory(http/server)
if(TROUPE_BUILD_CLI OR TROUPE_BUILD_TESTS)
  add_subdirectory(http/websocket)
endif()
add_subdirectory(oauth)
add_subdirectory(chat)
add_subdirectory(cluster)
