#include "transports/os/background_program.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

namespace troupe::transports {

result<pid_t> start_program(background_program program) {
  const auto& name = program.words.front();
  const auto failure = [&](int code) {
    return error{errc::unreachable,
                 "cannot start " + name + ": " + std::generic_category().message(code)};
  };
  const unique_fd null{open("/dev/null", O_RDWR | O_CLOEXEC)};
  const char* error_file = program.error_file.empty() ? "/dev/null" : program.error_file.c_str();
  const unique_fd errors{open(error_file, O_WRONLY | O_APPEND | O_CLOEXEC)};
  if (!null || !errors) return failure(errno);
  auto& descriptors = program.descriptors;
  descriptors.insert(descriptors.begin(), {null.get(), null.get(), errors.get()});
  // Each is first copied above the new numbers, so that none takes another's place.
  std::vector<unique_fd> copies;
  for (int& fd : descriptors) {
    fd =
        copies.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, static_cast<int>(descriptors.size()))).get();
    if (fd < 0) return failure(errno);
  }
  const pid_t child =
      spawn_process({name, argv_of(program.words).data(),
                     program.environment ? argv_of(*program.environment).data() : environ,
                     descriptors, program.own_session, false, program.working_dir});
  return child > 0 ? result{child} : failure(-child);
}

}  // namespace troupe::transports
