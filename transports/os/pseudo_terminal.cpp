#include "transports/os/pseudo_terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

#include "transports/os/files.hpp"

namespace troupe::transports {

pseudo_terminal::pseudo_terminal(terminal_size size)
    : master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK)) {
  if (master && unlockpt(master.get()) == 0)
    slave = unique_fd{ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)};
  termios modes{};
  if (!slave || tcgetattr(slave.get(), &modes) != 0) throw_errno("a terminal could not be made");
  modes.c_iflag |= IUTF8;
  tcsetattr(slave.get(), TCSANOW, &modes);
  resize_terminal(master.get(), size);
}

void resize_terminal(int master, terminal_size size) {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(master, TIOCSWINSZ, &window);
}

}  // namespace troupe::transports
