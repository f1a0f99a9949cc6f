#include "web/tls.h"

#include <arpa/inet.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <set>
#include <utility>

#include "base/text.h"

namespace llc {
namespace {

constexpr std::array kProtocolVersions{TLS1_VERSION, TLS1_1_VERSION, TLS1_2_VERSION,
                                       TLS1_3_VERSION};
constexpr int kNameNotAllowed = X509_V_ERR_APPLICATION_VERIFICATION;
constexpr const char* kDefaultCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1";

std::string describe(const Pem& pem) {
  if (!pem.path.empty()) return fmt::format("{} {}", pem.file_key(), printable(pem.path));
  return fmt::format("the value of {}", pem.key);
}

OpenSslPtr<BIO> reader_of(const Pem& pem) {
  return OpenSslPtr<BIO>(BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size())));
}

// Without this, OpenSSL would ask at the terminal for the password of an encrypted key.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

// As in the exporter-toolkit, a damaged certificate may be left out of a list of trusted ones.
Result<OpenSslPtr<STACK_OF(X509)>> parse_certificates(const Pem& pem, bool may_skip_damaged) {
  const auto reader = reader_of(pem);
  OpenSslPtr<STACK_OF(X509)> list(sk_X509_new_null());
  std::optional<std::string> damage;
  ERR_clear_error();
  for (int left = BIO_pending(reader.get()), before = INT_MAX; left > 0 && left < before;
       before = std::exchange(left, BIO_pending(reader.get()))) {
    if (X509* certificate = PEM_read_bio_X509(reader.get(), nullptr, no_password, nullptr)) {
      sk_X509_push(list.get(), certificate);
    } else if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
      damage = take_openssl_error();
    }
  }
  ERR_clear_error();
  const bool is_empty = sk_X509_num(list.get()) == 0;
  if (damage && (is_empty || !may_skip_damaged)) {
    return fail(describe(pem) + " has a damaged certificate: " + *damage);
  }
  if (is_empty) return fail(describe(pem) + " has no certificate in PEM format");
  return list;
}

std::time_t time_of(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return timegm(&parts);
}

// Completes the sentence "The certificate ...", unless it is valid at that time.
std::optional<std::string> lapse_of(const X509* certificate, UnixSeconds now) {
  const std::time_t start = time_of(X509_get0_notBefore(certificate));
  const std::time_t end = time_of(X509_get0_notAfter(certificate));
  if (now > static_cast<double>(end))
    return fmt::format("expired on {:%F %T} UTC", fmt::gmtime(end));
  if (now >= static_cast<double>(start)) return std::nullopt;
  return fmt::format("is not valid before {:%F %T} UTC", fmt::gmtime(start));
}

// Writes a subject alternative name as client_allowed_sans does.
std::string name_text(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type == GEN_DNS || type == GEN_EMAIL || type == GEN_URI) {
    return {reinterpret_cast<const char*>(value->data), static_cast<std::size_t>(value->length)};
  }
  if (type != GEN_IPADD || (value->length != 4 && value->length != 16)) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(value->length == 4 ? AF_INET : AF_INET6, value->data, text.data(), text.size());
  return text.data();
}

// Each connection owns a copy, because the settings may be replaced during its handshake.
struct ClientPolicy {
  bool verified;
  std::vector<std::string> allowed_sans;

  bool allows(const X509* certificate) const {
    if (allowed_sans.empty()) return true;
    const OpenSslPtr<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(
        X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
    for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
      const std::string name = name_text(sk_GENERAL_NAME_value(names.get(), i));
      if (!name.empty() && std::ranges::count(allowed_sans, name) > 0) return true;
    }
    return false;
  }
};

int policy_slot() {
  static const int kSlot = SSL_get_ex_new_index(
      0, nullptr, nullptr, nullptr, [](void*, void* policy, CRYPTO_EX_DATA*, int, long, void*) {
        delete static_cast<ClientPolicy*>(policy);
      });
  return kSlot;
}

// Go asks only for the extended key usage, in which "any" will do. OpenSSL asks for more.
bool is_only_stricter_than_go(X509_STORE_CTX* check) {
  const std::uint32_t usage = X509_get_extended_key_usage(X509_STORE_CTX_get_current_cert(check));
  return X509_STORE_CTX_get_error(check) == X509_V_ERR_INVALID_PURPOSE &&
         (usage & (XKU_SSL_CLIENT | XKU_ANYEKU)) != 0;
}

int verify_client(int chain_is_valid, X509_STORE_CTX* check) {
  const auto* connection =
      static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
  const auto& policy = *static_cast<ClientPolicy*>(SSL_get_ex_data(connection, policy_slot()));
  if (policy.verified && chain_is_valid == 0 && !is_only_stricter_than_go(check)) return 0;
  X509_STORE_CTX_set_error(check, X509_V_OK);
  if (policy.allows(X509_STORE_CTX_get0_cert(check))) return 1;
  X509_STORE_CTX_set_error(check, kNameNotAllowed);
  return 0;
}

}  // namespace

Result<> Tls::load_certificates() {
  const auto& [certificate, key, client_ca] = settings_.pems;
  chain_ = TRY(parse_certificates(certificate, /*may_skip_damaged=*/false));
  certificate_.reset(sk_X509_shift(chain_.get()));

  key_.reset(PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, no_password, nullptr));
  if (!key_) return fail(describe(key) + " has no private key in PEM format, or it is encrypted");
  if (X509_check_private_key(certificate_.get(), key_.get()) != 1) {
    return fail(describe(key) + " does not match the certificate in " + describe(certificate),
                "Use the key with which the certificate was requested");
  }

  client_store_.reset(X509_STORE_new());
  // As in the exporter-toolkit, an intermediate CA can be trusted without its root, and the
  // system's CAs are trusted if none is named.
  X509_STORE_set_flags(client_store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  if (!client_ca.is_set()) {
    if (settings_.client_auth.verified) X509_STORE_set_default_paths(client_store_.get());
    return {};
  }
  client_cas_ = TRY(parse_certificates(client_ca, /*may_skip_damaged=*/true));
  for (int i = 0; i < sk_X509_num(client_cas_.get()); ++i) {
    X509_STORE_add_cert(client_store_.get(), sk_X509_value(client_cas_.get(), i));
  }
  return {};
}

// As in the exporter-toolkit, the list may name the suites of TLS 1.3, but does not restrict them.
Result<> Tls::choose_ciphers() {
  std::vector<std::string_view> ciphers;
  for (const std::string& suite : settings_.cipher_suites) {
    const std::string_view name = OPENSSL_cipher_name(suite.c_str());
    if (name == "(NONE)") {
      return fail(fmt::format("cipher_suites: this OpenSSL has no \"{}\"", printable(suite)),
                  "Use IANA's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");
    }
    if (!name.starts_with("TLS_")) ciphers.push_back(name);
  }
  if (ciphers.empty() && !settings_.cipher_suites.empty())
    settings_.min_version = TlsVersion::tls13;
  if (settings_.min_version > settings_.max_version) {
    return fail("cipher_suites names only suites of TLS 1.3, which max_version forbids");
  }
  ciphers_ = ciphers.empty() ? kDefaultCiphers : fmt::format("{}", fmt::join(ciphers, ":"));
  return {};
}

Result<Tls> Tls::load(const TlsSettings& settings) {
  Tls tls;
  tls.settings_ = settings;
  // OpenSSL refuses a curve that is listed twice.
  std::set<std::string> seen;
  std::erase_if(tls.settings_.curves,
                [&](const auto& curve) { return !seen.insert(curve).second; });
  const auto loaded = tls.load_certificates().and_then([&] { return tls.choose_ciphers(); });
  ERR_clear_error();
  if (!loaded) return fail(loaded.error());
  const OpenSslPtr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()));
  const OpenSslPtr<SSL> trial(SSL_new(context.get()));
  if (!trial || !tls.apply_to(trial.get())) {
    return fail("OpenSSL refuses the TLS settings: " + take_openssl_error());
  }
  return tls;
}

bool Tls::apply_to(SSL* connection) const {
  // A client sends a second hello if the server has asked it for another curve.
  if (SSL_get_ex_data(connection, policy_slot()) != nullptr) return true;
  const ClientAuth& auth = settings_.client_auth;
  auto policy =
      std::make_unique<ClientPolicy>(ClientPolicy{auth.verified, settings_.client_allowed_sans});
  if (SSL_set_ex_data(connection, policy_slot(), policy.get()) != 1) return false;
  std::ignore = policy.release();
  SSL_set_verify(connection,
                 (auth.requested ? SSL_VERIFY_PEER : 0) |
                     (auth.required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                 verify_client);
  for (int i = 0; i < sk_X509_num(client_cas_.get()); ++i) {
    SSL_add_client_CA(connection, sk_X509_value(client_cas_.get(), i));
  }
  if (settings_.prefer_server_cipher_suites) {
    SSL_set_options(connection, SSL_OP_CIPHER_SERVER_PREFERENCE);
  }
  // Most distributions would refuse the server's own RSA key of 1,024 bits, which Go takes.
  if (EVP_PKEY_get_security_bits(key_.get()) < 112) SSL_set_security_level(connection, 1);
  // OpenSSL 3 speaks the versions before TLS 1.2 only at this level.
  if (settings_.min_version < TlsVersion::tls12) SSL_set_security_level(connection, 0);
  const auto version = [](TlsVersion name) { return kProtocolVersions.at(static_cast<int>(name)); };
  std::string curves = fmt::format("{}", fmt::join(settings_.curves, ":"));
  return SSL_use_cert_and_key(connection, certificate_.get(), key_.get(), chain_.get(), 1) == 1 &&
         SSL_set1_verify_cert_store(connection, client_store_.get()) == 1 &&
         SSL_set_min_proto_version(connection, version(settings_.min_version)) == 1 &&
         SSL_set_max_proto_version(connection, version(settings_.max_version)) == 1 &&
         SSL_set_cipher_list(connection, ciphers_.c_str()) == 1 &&
         (curves.empty() || SSL_set1_groups_list(connection, curves.data()) == 1);
}

UnixSeconds Tls::expiry() const {
  return static_cast<double>(time_of(X509_get0_notAfter(certificate_.get())));
}

std::optional<Error> Tls::why_out_of_date(UnixSeconds now) const {
  const auto error = [&](PemRole role, const std::string& lapse) {
    return Error{fmt::format("the certificate in {} {}", describe(settings_.pems[role]), lapse),
                 "Renew it, or check this host's clock"};
  };
  if (const auto lapse = lapse_of(certificate_.get(), now)) return error(kCertificate, *lapse);
  if (!settings_.client_auth.verified || !settings_.client_auth.required) return std::nullopt;
  // One valid CA is enough, since a bundle often keeps those of earlier years.
  std::optional<std::string> lapse;
  for (int i = 0; i < sk_X509_num(client_cas_.get()); ++i) {
    lapse = lapse_of(sk_X509_value(client_cas_.get(), i), now);
    if (!lapse) break;
  }
  return lapse ? std::optional(error(kClientCa, *lapse)) : std::nullopt;
}

std::optional<std::string> why_handshake_failed(const SSL* connection) {
  const long verdict = SSL_get_verify_result(connection);
  if (verdict == kNameNotAllowed) return "its certificate has none of client_allowed_sans";
  if (verdict != X509_V_OK) {
    return fmt::format("its certificate was refused: {}", X509_verify_cert_error_string(verdict));
  }
  const unsigned long code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  // A probe that only opens the port has not been refused.
  if (reason == nullptr || ERR_GET_REASON(code) == SSL_R_UNEXPECTED_EOF_WHILE_READING) {
    return std::nullopt;
  }
  return reason;
}

}  // namespace llc
