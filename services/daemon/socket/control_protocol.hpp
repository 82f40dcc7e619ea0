#pragma once

// The protocol on the daemon's control socket. The relay compiles this too, so it needs no other
// library.
//
// Each side sends records. A record is a sequence of `key=value` fields, each ended by a NUL, and
// then one more NUL. Values are bytes, keys may repeat, and unknown keys are ignored. A client
// begins with `troupe`, the number of this protocol, `version` and `ask`. The answer has the first
// two and `pid`, and on failure `error` and the exit `status`.
//
//   ask        also sends                                        gets
//   attach     project, directory, env*, server, word*, roots,   a socket for MCP
//              import, share, session
//   link       build, store, busy                                `client`, a socket for actors
//   chats      build, store                                      a socket for actors
//   status     client, project                                   `json`
//   log        copy                                              `text`
//   reconnect  copy
//   stop_copy  copy
//   tools      copy                                              `json`
//   calls      server, count, after; or id                       `json`, `last`
//   call       copy, tool, arguments; or id                      `json`, or a `failure`
//                                                                with `code` and `ran`
//   web        build, store, project, env*, demo_home, listen,   `url`
//              certificate, key, public_url, plain_http
//              or: build, store, stop                            `served`
//   reload     project
//   stop       restart
//
// `session` stays the same from one daemon to the next, which can then tell the client that its
// state is lost.
//
// After `attach`:
// - The relay may send `roots`, and the daemon confirms them with `ready`.
// - The daemon may send `drain`, with `stop` or `restart`. The relay then disconnects as soon as
//   its calls have been answered.
// - The daemon sends `dropped`, with the reason, before it hangs up on a relay over a limit.
//
// After `link`, a shell sends `busy`, with 1 before each command and 0 after it.
//
// The answers to `attach` and `link` have `heartbeat_field`. A client that waits may send `ping`,
// and gives up on a daemon that sends no `pong` within that time.
//
// `status` and `stop` work whatever the protocol's number, so that any version can replace another.

#include <sys/types.h>
#include <sys/un.h>

#include <cstddef>
#include <string_view>

namespace troupe::daemon::control {

constexpr std::string_view protocol_number = "1";
constexpr const char* socket_name = "daemon.sock";
/// Beside it, for HTTP.
constexpr const char* chat_socket_name = "chats.sock";

/// The field that holds the heartbeat's timeout, in ms. It cannot get a better name, because relays
/// that were started before an upgrade attach to the new daemon.
constexpr std::string_view heartbeat_field = "patience";

/// How long a client waits for an answer that needs no server.
constexpr int reply_timeout_seconds = 30;

/// For the arguments and the result of `call`, which have to fit into a record.
constexpr std::size_t largest_call_bytes = std::size_t{15} << 20;

/// The length of the first record, including its final NUL. 0 if it is not complete yet.
std::size_t record_length(std::string_view bytes);

/// Takes fields off `record` up to the next one called `key`. False if there is none.
bool next_field(std::string_view& record, std::string_view key, std::string_view& value);

/// The first value of `key`; empty if there is none.
std::string_view field(std::string_view record, std::string_view key);

/// The socket's address in an open folder, however long that folder's path is.
sockaddr_un address_in(int folder, const char* name = socket_name);

/// Connects to the daemon whose socket is in `folder`. Gives a blocking socket, or minus the
/// `errno`, which is `EPERM` if another user listens there. It is `EACCES` if the folder is
/// `is_in_shared_dir`, where another user could have made it, and is not this user's alone.
int dial(const char* folder, bool is_in_shared_dir);

/// Describes a failure of `dial`, as the end of a sentence that names the folder.
const char* dial_failure(int dialled);

/// Whether that outcome of `dial` just means that no daemon runs.
bool is_absent(int dialled);

/// The process at the other end, or -1 if it is another user's.
pid_t peer_of(int socket);

bool send_all(int socket, std::string_view bytes);

/// Like `recv`, with a descriptor. `passed` is left alone unless one arrives.
ssize_t receive_with(int socket, char* bytes, std::size_t size, int& passed);

}  // namespace troupe::daemon::control
