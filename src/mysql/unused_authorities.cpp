#include "unused_authorities.h"

#include <openssl/ssl.h>

namespace rowcast {
namespace {

thread_local bool leaves_authorities_out = false;

}  // namespace

WithoutUnusedAuthorities::WithoutUnusedAuthorities(const Endpoint& endpoint) {
  leaves_authorities_out = endpoint.tls_mode() < SslMode::kVerifyCa;
}

WithoutUnusedAuthorities::~WithoutUnusedAuthorities() { leaves_authorities_out = false; }

}  // namespace rowcast

// The library has no option for it, so this takes the place of OpenSSL's function. A context without
// authorities trusts no one, so leaving them out can never let a wrong certificate pass.
extern "C" int SSL_CTX_set_default_verify_paths(SSL_CTX* ctx) {
  return rowcast::leaves_authorities_out ? 1 : X509_STORE_set_default_paths(SSL_CTX_get_cert_store(ctx));
}
