#include "transports/cluster/certificates.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>
#include <system_error>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "protocol/cluster/address.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/text.hpp"
#include "transports/cluster/certificate_name.hpp"

namespace troupe::transports {
namespace {

namespace fs = std::filesystem;

constexpr auto authority_file = "ca.pem";
constexpr auto authority_key_file = "ca-key.pem";
constexpr auto certificate_file = "cert.pem";
constexpr auto key_file = "key.pem";
constexpr int authority_days = 20 * 365;
constexpr int member_days = 5 * 365;

using certificate_ptr = std::shared_ptr<X509>;
using key_ptr = std::shared_ptr<EVP_PKEY>;

template <class T>
std::unique_ptr<T, void (*)(T*)> owning(T* object, void (*release)(T*)) {
  return {object, release};
}

struct certified_key {
  certificate_ptr certificate;
  key_ptr key;
};

[[noreturn]] void refuse_file(const fs::path& file, const std::string& problem) {
  ERR_clear_error();
  throw bad_result{{errc::config, protocol::escape_line(file.string()) + ": " + problem}};
}

[[noreturn]] void refuse_with_errno(const fs::path& file) {
  refuse_file(file, std::generic_category().message(errno));
}

void require_openssl(bool worked) {
  if (!worked) refuse_file("OpenSSL", "a certificate could not be made");
}

std::string read_pem(const fs::path& file) {
  const unique_fd in{open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  std::string text(std::size_t{64} << 10, '\0');
  const auto size = in ? read(in.get(), text.data(), text.size()) : -1;
  if (size < 0) refuse_with_errno(file);
  text.resize(size);
  return text;
}

void write_new(const fs::path& file, const std::string& text, mode_t mode) {
  const unique_fd out{open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
  if (!out || write(out.get(), text.data(), text.size()) != std::ssize(text))
    refuse_with_errno(file);
}

auto reader_of(const std::string& text) {
  return owning(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree);
}

/// OpenSSL would otherwise ask at the terminal.
int no_passphrase(char* /*out*/, int /*size*/, int /*writing*/, void* /*data*/) {
  return -1;
}

/// Refuses a file that has no certificate.
std::vector<certificate_ptr> parse_certificates(const std::string& text, const fs::path& file) {
  std::vector<certificate_ptr> all;
  const auto in = reader_of(text);
  while (auto* next = PEM_read_bio_X509(in.get(), nullptr, no_passphrase, nullptr))
    all.emplace_back(next, X509_free);
  if (all.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    refuse_file(file, "is not a certificate in PEM");
  ERR_clear_error();
  return all;
}

key_ptr parse_key(const std::string& text, const fs::path& file, const X509& certificate) {
  key_ptr key{PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, no_passphrase, nullptr),
              EVP_PKEY_free};
  if (!key) refuse_file(file, "is not a key in PEM without a passphrase");
  if (X509_check_private_key(&certificate, key.get()) != 1)
    refuse_file(file, "is not the key of the certificate");
  return key;
}

/// Without an issuer, makes an authority.
certified_key make_certificate(const std::string& name, const certified_key* issuer) {
  certified_key made{{X509_new(), X509_free},
                     {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free}};
  const auto& signer = issuer != nullptr ? *issuer : made;
  auto* certificate = made.certificate.get();
  const auto subject = owning(X509_NAME_new(), X509_NAME_free);
  std::uint64_t serial = 0;
  require_openssl(
      certificate != nullptr && made.key && subject &&
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
      X509_set_version(certificate, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1 &&
      // From yesterday, for a machine whose clock is behind.
      X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
      X509_time_adj_ex(X509_getm_notAfter(certificate),
                       issuer != nullptr ? member_days : authority_days, 0, nullptr) != nullptr &&
      X509_NAME_add_entry_by_txt(subject.get(), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                 0) == 1 &&
      X509_set_subject_name(certificate, subject.get()) == 1 &&
      X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get())) == 1 &&
      X509_set_pubkey(certificate, made.key.get()) == 1);

  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  const auto add = [&](int kind, const char* value) {
    const auto extension =
        owning(X509V3_EXT_conf_nid(nullptr, &context, kind, value), X509_EXTENSION_free);
    require_openssl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  };
  add(NID_subject_key_identifier, "hash");
  if (issuer == nullptr) {
    add(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    add(NID_key_usage, "critical,keyCertSign");
  } else {
    add(NID_authority_key_identifier, "keyid");
    add(NID_basic_constraints, "critical,CA:FALSE");
    add(NID_key_usage, "critical,digitalSignature");
    add(NID_ext_key_usage, "serverAuth,clientAuth");
  }
  require_openssl(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0);
  return made;
}

template <class Write>
std::string pem_from(Write write_to) {
  const auto out = owning(BIO_new(BIO_s_mem()), BIO_vfree);
  require_openssl(out && write_to(out.get()) == 1);
  std::string text(BIO_ctrl_pending(out.get()), '\0');
  BIO_read(out.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

void write_certificate(const fs::path& file, const certified_key& pair) {
  write_new(file,
            pem_from([&](BIO* out) { return PEM_write_bio_X509(out, pair.certificate.get()); }),
            0644);
}

void write_key(const fs::path& file, const certified_key& pair) {
  write_new(file, pem_from([&](BIO* out) {
              return PEM_write_bio_PrivateKey(out, pair.key.get(), nullptr, nullptr, 0, nullptr,
                                              nullptr);
            }),
            0600);
}

certified_key authority_in(const fs::path& dir) {
  const auto file = dir / authority_file;
  if (std::error_code ignored; fs::exists(file, ignored)) {
    const auto certificate = parse_certificates(read_pem(file), file).front();
    return {certificate,
            parse_key(read_pem(dir / authority_key_file), dir / authority_key_file, *certificate)};
  }
  auto made = make_certificate("Troupe cluster authority", nullptr);
  write_key(dir / authority_key_file, made);
  write_certificate(file, made);
  return made;
}

std::string describe_certificate_fault(int code) {
  switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "has expired";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "is not valid yet; check the clocks";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
      return "was not issued by this cluster's authority";
    default:
      return std::string{"is not valid: "} + X509_verify_cert_error_string(code);
  }
}

/// Every member is a server to some and a client to others.
void verify_member(const std::vector<certificate_ptr>& chain,
                   const std::vector<certificate_ptr>& authorities, const fs::path& file) {
  const auto trusted = owning(X509_STORE_new(), X509_STORE_free);
  const auto between = owning(
      sk_X509_new_null(), +[](STACK_OF(X509) * stack) { sk_X509_free(stack); });
  for (const auto& authority : authorities) X509_STORE_add_cert(trusted.get(), authority.get());
  for (const auto& link : chain) sk_X509_push(between.get(), link.get());
  for (const int purpose : {X509_PURPOSE_SSL_SERVER, X509_PURPOSE_SSL_CLIENT}) {
    const auto check = owning(X509_STORE_CTX_new(), X509_STORE_CTX_free);
    X509_STORE_CTX_init(check.get(), trusted.get(), chain.front().get(), between.get());
    X509_STORE_CTX_set_purpose(check.get(), purpose);
    // As in a handshake, where a key that is too weak would make CAF end the process.
    X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(check.get()), 2);
    if (X509_verify_cert(check.get()) != 1)
      refuse_file(file, describe_certificate_fault(X509_STORE_CTX_get_error(check.get())));
  }
}

unique_fd keep_in_memory(const std::string& text, const fs::path& file) {
  unique_fd copy{memfd_create("troupe-identity", MFD_CLOEXEC)};
  if (!copy || write(copy.get(), text.data(), text.size()) != std::ssize(text))
    refuse_with_errno(file);
  return copy;
}

/// What the authority signs. No certificate starts like that.
std::vector<unsigned char> revocation_statement(const std::string& name) {
  const auto text = "Troupe revokes the cluster's member " + name;
  return {text.begin(), text.end()};
}

std::string sign_revocation(const std::string& name, EVP_PKEY& key) {
  const auto statement = revocation_statement(name);
  const auto signing = owning(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(&key), '\0');
  auto size = signature.size();
  if (EVP_DigestSignInit(signing.get(), nullptr, nullptr, nullptr, &key) != 1 ||
      EVP_DigestSign(signing.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     statement.data(), statement.size()) != 1)
    refuse_file("OpenSSL", "the revocation could not be signed");
  return name + ' ' + protocol::base64(signature.substr(0, size)) + '\n';
}

bool is_signed(const std::string& name, const std::string& signature, const X509& authority) {
  const auto statement = revocation_statement(name);
  const auto checking = owning(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool is_valid =
      EVP_DigestVerifyInit(checking.get(), nullptr, nullptr, nullptr,
                           X509_get0_pubkey(&authority)) == 1 &&
      EVP_DigestVerify(checking.get(), reinterpret_cast<const unsigned char*>(signature.data()),
                       signature.size(), statement.data(), statement.size()) == 1;
  ERR_clear_error();
  return is_valid;
}

/// The revocations in the authority's own folder.
string_map revoked_in(const fs::path& dir) {
  if (std::error_code ignored; !fs::exists(dir / revocations_file, ignored)) return {};
  return read_revocations(dir / revocations_file, read_pem(dir / authority_file)).value();
}

std::string all_records(const string_map& revoked) {
  std::string records;
  for (const auto& [name, record] : revoked) records += record;
  return records;
}

}  // namespace

result<string_map> check_revocations(const std::string& records, const std::string& authority) try {
  const auto signers = parse_certificates(authority, authority_file);
  string_map checked;
  std::istringstream words{records};
  for (std::string name, encoded; words >> name; encoded.clear()) {
    words >> encoded;
    const auto signature = protocol::from_base64(encoded).value_or("");
    if (std::ranges::none_of(signers,
                             [&](const auto& each) { return is_signed(name, signature, *each); }))
      return error{errc::denied, "a revocation was not signed by this cluster's authority"};
    checked[name] = std::string{name}.append(1, ' ').append(encoded).append(1, '\n');
  }
  return checked;
} catch (const bad_result& refusal) {
  return refusal.error();
}

result<string_map> read_revocations(const std::string& file, const std::string& authority) try {
  std::ifstream in{file};
  if (!in && errno != ENOENT && errno != ENOTDIR) refuse_with_errno(file);
  std::ostringstream records;
  records << in.rdbuf();
  auto checked = check_revocations(records.str(), authority);
  if (!checked) refuse_file(file, checked.error().message);
  return checked;
} catch (const bad_result& refusal) {
  return refusal.error();
}

result<void> store_revocations(const std::string& file, const std::string& records,
                               const std::string& authority) try {
  auto missing = check_revocations(records, authority).value();
  const auto stored = read_revocations(file, authority).value();
  std::erase_if(missing, [&](const auto& record) { return stored.contains(record.first); });
  if (missing.empty()) return {};
  std::error_code ignored;
  if (const auto folder = fs::path{file}.parent_path(); fs::create_directories(folder, ignored))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  // Appending loses nothing of what another process with this folder writes meanwhile.
  const auto text = all_records(missing);
  const unique_fd out{open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)};
  if (!out || write(out.get(), text.data(), text.size()) != std::ssize(text) ||
      fsync(out.get()) != 0)
    refuse_with_errno(file);
  return {};
} catch (const bad_result& refusal) {
  return refusal.error();
}

result<std::string> issue_revocation(const std::string& dir, const std::string& name) try {
  const fs::path folder{dir};
  const auto authority = read_pem(folder / authority_file);
  const auto key = authority_in(folder).key;
  std::error_code ignored;
  if (!revoked_in(folder).contains(name) &&
      (!protocol::is_member_name(name) || !fs::is_directory(folder / name, ignored)))
    return error{errc::usage, "there is no member \"" + protocol::escape_line(name) + "\" in " +
                                  protocol::escape_line(dir) +
                                  "; if its folder was removed, make an empty one of that name"};
  store_revocations(folder / revocations_file, sign_revocation(name, *key), authority).value();
  return all_records(revoked_in(folder));
} catch (const bad_result& refusal) {
  return refusal.error();
}

result<void> issue_certificates(const std::string& dir, const std::vector<std::string>& names) try {
  std::error_code failure;
  std::set<std::string> seen{authority_file, authority_key_file, revocations_file};
  const auto revoked = revoked_in(dir);
  for (const auto& name : names) {
    const auto subject = "the member \"" + protocol::escape_line(name) + "\" ";
    if (!protocol::is_member_name(name))
      return error{errc::usage, subject + protocol::member_name_rule};
    if (!seen.insert(name).second) return error{errc::usage, subject + "needs a name of its own"};
    if (revoked.contains(name))
      return error{errc::usage, subject + "was revoked; give its successor another name"};
    if (fs::exists(fs::path{dir} / name, failure))
      return error{errc::usage,
                   subject + "has a folder already; remove that to get a new certificate"};
  }
  if (fs::create_directories(dir, failure)) fs::permissions(dir, fs::perms::owner_all, failure);
  if (failure) refuse_file(dir, failure.message());
  const auto authority = authority_in(dir);
  for (const auto& name : names) {
    const auto folder = fs::path{dir} / name;
    const auto member = make_certificate(name, &authority);
    if (mkdir(folder.c_str(), 0700) != 0) refuse_with_errno(folder);
    write_certificate(folder / authority_file, authority);
    write_certificate(folder / certificate_file, member);
    write_key(folder / key_file, member);
    if (!revoked.empty()) write_new(folder / revocations_file, all_records(revoked), 0644);
  }
  return {};
} catch (const bad_result& refusal) {
  return refusal.error();
}

result<member_tls_identity> member_tls_identity::load(const std::string& dir) try {
  const std::array files{fs::path{dir} / authority_file, fs::path{dir} / certificate_file,
                         fs::path{dir} / key_file};
  const std::array texts{read_pem(files[0]), read_pem(files[1]), read_pem(files[2])};
  const auto chain = parse_certificates(texts[1], files[1]);
  verify_member(chain, parse_certificates(texts[0], files[0]), files[1]);
  parse_key(texts[2], files[2], *chain.front());
  member_tls_identity loaded;
  loaded.authority_ = keep_in_memory(texts[0], files[0]);
  loaded.certificate_ = keep_in_memory(texts[1], files[1]);
  loaded.key_ = keep_in_memory(texts[2], files[2]);
  loaded.certificate_text_ = texts[1];
  loaded.authority_text_ = texts[0];
  loaded.name_ = name_in(chain.front().get());
  return loaded;
} catch (const bad_result& refusal) {
  return error{errc::config,
               refusal.error().message +
                   "\n`troupe cluster init DIR NAME` writes a member's certificates to DIR/NAME"};
}

}  // namespace troupe::transports
