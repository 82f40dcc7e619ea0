#include "tests/support/network.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

namespace troupe::test {
namespace {

void run_openssl(const temp_dir& dir, std::vector<std::string> words) {
  words.insert(words.begin(), "openssl");
  if (const auto ran = run({.argv = std::move(words), .cwd = dir.path()}); ran.status != 0)
    throw std::runtime_error("openssl failed: " + ran.err);
}

command proxy_command(const temp_dir& dir, const std::string& port) {
  const auto log = dir.write("log", "");
  return {{"tinyproxy", "-d", "-c",
           dir.write("conf", "Port " + port + "\nListen 127.0.0.1\nTimeout 600\nMaxClients 100\n" +
                                 "BasicAuth ada sesame\nLogLevel Info\nLogFile \"" +
                                 std::string{log} + "\"\n")}};
}

}  // namespace

reserved_port::reserved_port() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof place;
  if (setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket_, reinterpret_cast<sockaddr*>(&place), size) != 0 ||
      getsockname(socket_, reinterpret_cast<sockaddr*>(&place), &size) != 0)
    throw std::runtime_error("no free port");
  number_ = std::to_string(ntohs(place.sin_port));
}

reserved_port::~reserved_port() {
  close(socket_);
}

void sign_expired(const std::filesystem::path& folder, const std::string& key,
                  const std::string& request, const std::string& certificate) {
  const temp_dir records;
  records.write("index", "");
  records.write("ca.conf",
                "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\n"
                "default_md=default\ncopy_extensions=copy\npolicy=names\n[names]\nCN=supplied\n");
  run_openssl(records, {"ca", "-batch", "-notext", "-config", "ca.conf", "-cert", folder / "ca.pem",
                        "-keyfile", folder / key, "-startdate", "20200101000000Z", "-enddate",
                        "20200102000000Z", "-in", folder / request, "-out", folder / certificate});
}

private_ca::private_ca() {
  run_openssl(dir_, {"req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=Test CA",
                     "-keyout", "ca.key", "-out", "ca.pem"});
}

std::string private_ca::issue(const std::string& names, int days) {
  const auto stem = "server" + std::to_string(++issued_);
  run_openssl(dir_, {"req", "-new", "-newkey", "ed25519", "-nodes", "-subj", "/CN=Test", "-addext",
                     "subjectAltName=" + names, "-keyout", stem + ".key", "-out", "request"});
  if (days < 0)
    sign_expired(dir_.path(), "ca.key", "request", stem + ".pem");
  else
    run_openssl(dir_,
                {"x509", "-req", "-in", "request", "-copy_extensions", "copy", "-CA", "ca.pem",
                 "-CAkey", "ca.key", "-days", std::to_string(days), "-out", stem + ".pem"});
  return dir_.path() / stem;
}

real_proxy::real_proxy() : program_(proxy_command(dir_, port_.number())) {
  if (!has_logged("Accepting connections")) throw std::runtime_error("tinyproxy did not start");
}

std::string real_proxy::url(const std::string& user_info) const {
  return "http://" + user_info + "@127.0.0.1:" + port_.number();
}

bool real_proxy::has_logged(const std::string& text) const {
  return wait_for_text(dir_.path() / "log", text);
}

}  // namespace troupe::test
