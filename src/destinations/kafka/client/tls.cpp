#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/ssl.h>

#include <memory>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/io/file.h"
#include "security.h"

namespace rowcast::kafka {
namespace {

// A key store or trust store. Like Java, we tell its type from its bytes.
struct Store {
  std::string option;  // "ssl.keystore" or "ssl.truststore".
  std::string path;
  std::string password;
  std::string bytes;

  [[nodiscard]] bool is_pem() const { return bytes.find("-----BEGIN ") != std::string::npos; }
};

std::optional<Store> take_store(Given& given, const std::string& option) {
  take(given, option + ".type");
  Store store{.option = option,
              .path = take(given, option + ".location").value_or(""),
              .password = take(given, option + ".password").value_or("")};
  if (store.path.empty()) return std::nullopt;
  try {
    constexpr std::size_t kLargestStoreBytes = std::size_t{64} << 20;
    store.bytes = read_whole_file(store.path, kLargestStoreBytes);
  } catch (const Error& failure) {
    throw Error("kafka.{}.location: {}", option, failure.what());
  }
  if (store.bytes.starts_with("\xFE\xED\xFE\xED") || store.bytes.starts_with("\xCE\xCE\xCE\xCE")) {
    throw Error(
        "kafka.{0}.location: {1} is a JKS store, which only Java reads. Convert it with `keytool "
        "-importkeystore -srckeystore {1} -destkeystore store.p12 -deststoretype PKCS12`, and name that "
        "file.",
        option, store.path);
  }
  return store;
}

// The certificates of a PKCS#12 store as PEM. Throws if the store does not open.
std::string pkcs12_certificates(const Store& store) {
  const auto* cursor = reinterpret_cast<const unsigned char*>(store.bytes.data());
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> archive(
      d2i_PKCS12(nullptr, &cursor, static_cast<long>(store.bytes.size())), PKCS12_free);
  STACK_OF(X509)* certificates = nullptr;
  const bool opened =
      archive && PKCS12_parse(archive.get(), store.password.c_str(), nullptr, nullptr, &certificates) == 1;
  const bool wrong_password = ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE;
  ERR_clear_error();
  if (!archive) {
    throw Error("kafka.{}.location: {} is neither PEM nor PKCS#12. Name a store of one of those types.",
                store.option, store.path);
  }
  if (!opened && wrong_password) {
    throw Error("kafka.{}.password does not open {}. Give the store's password.", store.option, store.path);
  }
  if (!opened) {
    throw Error(
        "kafka.{0}.location: OpenSSL cannot decrypt {1}; old versions of Java used ciphers that it has "
        "dropped. Convert it with `openssl pkcs12 -legacy -in {1} -out store.pem`, and name that file.",
        store.option, store.path);
  }
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  for (int i = 0; i < sk_X509_num(certificates); ++i)
    PEM_write_bio_X509(pem.get(), sk_X509_value(certificates, i));
  sk_X509_pop_free(certificates, X509_free);
  char* text = nullptr;
  const long size = BIO_get_mem_data(pem.get(), &text);
  if (size == 0) {
    throw Error("kafka.{}.location: {} holds no certificate. Import one into it.", store.option, store.path);
  }
  return {text, static_cast<std::size_t>(size)};
}

// A properties file joins continued lines, which Java's PEM reader accepts and OpenSSL's does not.
std::string with_line_breaks(std::string_view pem) {
  constexpr std::string_view kDashes = "-----";
  std::string lines;
  while (!(pem = trim(pem)).empty()) {
    std::size_t end = std::min(pem.find_first_of(" \t\r\n-", 1), std::size_t{64});
    if (pem.starts_with(kDashes)) {
      end = std::min(pem.find(kDashes, kDashes.size()), pem.size()) + kDashes.size();
    }
    end = std::min(end, pem.size());
    lines.append(pem.substr(0, end)).push_back('\n');
    pem.remove_prefix(end);
  }
  return lines;
}

void translate_stores(Given& given) {
  if (const auto trust = take_store(given, "ssl.truststore")) {
    if (trust->is_pem()) {
      given["ssl.ca.location"] = trust->path;
    } else {
      given["ssl.ca.pem"] = pkcs12_certificates(*trust);
    }
  }
  if (const auto keys = take_store(given, "ssl.keystore")) {
    if (keys->is_pem()) {
      given["ssl.key.location"] = given["ssl.certificate.location"] = keys->path;
    } else {
      pkcs12_certificates(*keys);
      given["ssl.keystore.location"] = keys->path;
      given["ssl.keystore.password"] = keys->password;
    }
  }
  constexpr std::pair<const char*, const char*> kInline[] = {
      {"ssl.truststore.certificates", "ssl.ca.pem"},
      {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
      {"ssl.keystore.key", "ssl.key.pem"}};
  for (const auto& [java, native] : kInline) {
    if (const auto pem = take(given, java); pem && !pem->empty()) given[native] = with_line_breaks(*pem);
  }
}

void translate_ciphers(Given& given) {
  const auto suites = take(given, "ssl.cipher.suites");
  if (!suites || suites->empty()) return;
  std::string& list = given["ssl.cipher.suites"];
  for (const std::string_view entry : split_list(*suites, ',')) {
    const std::string name(entry);
    list += list.empty() ? "" : ":";
    list += name.starts_with("TLS_") ? OPENSSL_cipher_name(name.c_str()) : name;
  }
}

// Both clients would pass over a CA or a certificate, and send in plain text, unless the protocol has TLS.
void require_tls_for_certificates(Given& given) {
  constexpr const char* kCertificates[] = {"ssl.ca.location", "ssl.ca.pem", "ssl.certificate.location",
                                           "ssl.certificate.pem", "ssl.keystore.location"};
  const auto is_given = [&](const char* name) { return given.contains(name) && !given[name].empty(); };
  if (std::ranges::none_of(kCertificates, is_given)) return;
  const bool logs_in = is_given("sasl.mechanism") || is_given("sasl.username");
  const std::string& protocol =
      given.try_emplace("security.protocol", logs_in ? "SASL_SSL" : "SSL").first->second;
  if (to_ascii_lower(protocol).ends_with("plaintext")) {
    throw Error(
        "A CA or a certificate in kafka.ssl.* asks for TLS, but kafka.security.protocol is {}. Set it to SSL "
        "or "
        "SASL_SSL, or leave out the certificates.",
        protocol);
  }
}

}  // namespace

void translate_tls(Given& given) {
  translate_stores(given);
  require_tls_for_certificates(given);
  translate_ciphers(given);
  if (const auto check = given.find("ssl.endpoint.identification.algorithm"); check != given.end()) {
    if (check->second.empty()) check->second = "none";
  }
  const std::string versions = take(given, "ssl.enabled.protocols").value_or("");
  if (!versions.empty() && versions.find("TLSv1.2") == std::string::npos) {
    throw Error(
        "kafka.ssl.enabled.protocols={} cannot be honoured: librdkafka offers TLS 1.2 and 1.3. Remove it, "
        "and restrict the versions on the broker.",
        versions);
  }
}

}  // namespace rowcast::kafka
