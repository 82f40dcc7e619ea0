#include "services/daemon/socket/control_protocol.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace troupe::daemon::control {
namespace {

/// The `msghdr` for sending or receiving some bytes and one descriptor.
struct fd_message {
  fd_message(const char* bytes, std::size_t size) : piece{const_cast<char*>(bytes), size} {
    header.msg_iov = &piece;
    header.msg_iovlen = 1;
    header.msg_control = room;
    header.msg_controllen = sizeof room;
  }

  iovec piece;
  alignas(cmsghdr) char room[CMSG_SPACE(sizeof(int))]{};
  msghdr header{};
};

bool is_private(int folder) {
  struct stat found {};
  return fstat(folder, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
         (found.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

int connect_in(int folder, int socket) {
  const timeval timeout{reply_timeout_seconds, 0};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
  const auto address = address_in(folder);
  if (connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return errno;
  // The client is about to send its environment, which no other user may see.
  return peer_of(socket) < 0 ? EPERM : 0;
}

}  // namespace

std::size_t record_length(std::string_view bytes) {
  const void* end = bytes.empty() ? nullptr : memmem(bytes.data(), bytes.size(), "\0", 2);
  return end != nullptr ? static_cast<const char*>(end) - bytes.data() + 2 : 0;
}

bool next_field(std::string_view& record, std::string_view key, std::string_view& value) {
  while (!record.empty()) {
    const char* text = record.data();
    const auto length = strnlen(text, record.size());
    record.remove_prefix(length < record.size() ? length + 1 : length);
    if (length > key.size() && text[key.size()] == '=' &&
        std::string_view{text, key.size()} == key) {
      value = {text + key.size() + 1, length - key.size() - 1};
      return true;
    }
  }
  return false;
}

std::string_view field(std::string_view record, std::string_view key) {
  std::string_view value;
  next_field(record, key, value);
  return value;
}

sockaddr_un address_in(int folder, const char* name) {
  sockaddr_un address{AF_UNIX, {}};
  std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
  return address;
}

int dial(const char* folder, bool is_in_shared_dir) {
  const int place =
      open(folder, O_PATH | O_CLOEXEC | (is_in_shared_dir ? O_NOFOLLOW : O_DIRECTORY));
  if (place < 0) return -errno;
  // Another owner of the folder could make the name a link to any other socket of this user's.
  if (is_in_shared_dir && !is_private(place)) {
    close(place);
    return -EACCES;
  }
  const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int failure = made < 0 ? errno : connect_in(place, made);
  close(place);
  if (failure == 0) return made;
  if (made >= 0) close(made);
  return -failure;
}

const char* dial_failure(int dialled) {
  if (dialled == -EPERM) return "another user listens there";
  if (dialled == -EACCES)
    return "the folder must be yours and closed to others (mode 0700); remove it, or set "
           "TROUPE_HOME";
  return std::strerror(-dialled);
}

bool is_absent(int dialled) {
  return dialled == -ENOENT || dialled == -ECONNREFUSED || dialled == -ENOTDIR;
}

pid_t peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == geteuid() ? peer.pid : -1;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

ssize_t receive_with(int socket, char* bytes, std::size_t size, int& passed) {
  fd_message in{bytes, size};
  const auto received = recvmsg(socket, &in.header, MSG_CMSG_CLOEXEC);
  const auto* extra = received > 0 ? CMSG_FIRSTHDR(&in.header) : nullptr;
  if (extra != nullptr && extra->cmsg_type == SCM_RIGHTS)
    std::memcpy(&passed, CMSG_DATA(extra), sizeof passed);
  return received;
}

}  // namespace troupe::daemon::control
