#pragma once

#include <string>

#include "config/web_config.h"
#include "web/openssl.h"

namespace llc {

// The server's certificate, key and TLS settings, parsed and checked. civetweb keeps one SSL_CTX
// for life, so these are applied to each connection instead, and can be replaced at any time.
class Tls {
 public:
  // The texts of the certificates and the key must have been read into `settings`.
  static Result<Tls> load(const TlsSettings& settings);

  // Call it when the client's hello has arrived. The connection may outlive this object.
  bool apply_to(SSL* connection) const;

 private:
  Result<> load_certificates();
  Result<> choose_ciphers();

  TlsSettings settings_;
  OpenSslPtr<X509> certificate_;
  OpenSslPtr<STACK_OF(X509)> chain_;
  OpenSslPtr<EVP_PKEY> key_;
  OpenSslPtr<STACK_OF(X509)> client_cas_;
  OpenSslPtr<X509_STORE> client_store_;
  std::string ciphers_;
};

}  // namespace llc
