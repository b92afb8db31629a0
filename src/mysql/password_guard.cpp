#include "password_guard.h"

#include <errmsg.h>
#include <mysql.h>
// It needs the declarations of mysql.h.
#include <fmt/format.h>
#include <mysql/client_plugin.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <system_error>

namespace rowcast {
namespace {

// The library has no code for this case, and that of a refused login method is the nearest.
static_assert(kServerOffersNoTls == CR_SECURE_AUTH);

// These never send the password itself over a link without TLS. mysql_clear_password and dialog would.
constexpr const char* kPluginsForPlainLinks =
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec,auth_gssapi_client,"
    "mysql_old_password";

thread_local std::string missing_plugin;

bool will_use_tls(MYSQL* client) {
  my_bool wants_tls = 0;
  unsigned long offered = 0;
  mysql_get_optionv(client, MYSQL_OPT_SSL_ENFORCE, &wants_tls);
  mariadb_get_infov(client, MARIADB_CONNECTION_SERVER_CAPABILITIES, &offered);
  return wants_tls != 0 && (offered & CLIENT_SSL) != 0;
}

int start_login(MYSQL_PLUGIN_VIO* channel, MYSQL* client) {
  constexpr unsigned char kSwitchRequest = 0xfe;
  if (will_use_tls(client)) mysql_optionsv(client, MARIADB_OPT_RESTRICTED_AUTH, nullptr);
  // The first read begins TLS, and sends the user's name with an empty proof.
  unsigned char* answer = nullptr;
  if (channel->read_packet(channel, &answer) >= 0) return CR_OK_HANDSHAKE_COMPLETE;
  if (mysql_errno(client) == 0 && client->net.read_pos[0] == kSwitchRequest) {
    const char* const wanted = reinterpret_cast<const char*>(client->net.read_pos + 1);
    if (mysql_client_find_plugin(client, wanted, MYSQL_CLIENT_AUTHENTICATION_PLUGIN) == nullptr)
      missing_plugin = wanted;
  }
  return CR_ERROR;  // After a switch request, the library goes on with the plug-in that it names.
}

int start_login_over_tls(MYSQL_PLUGIN_VIO* channel, MYSQL* client) {
  return will_use_tls(client) ? start_login(channel, client) : static_cast<int>(kServerOffersNoTls);
}

constexpr st_mysql_client_plugin_AUTHENTICATION guard_named(const char* name,
                                                            int (*start)(MYSQL_PLUGIN_VIO*, MYSQL*)) {
  return {.type = MYSQL_CLIENT_AUTHENTICATION_PLUGIN,
          .interface_version = MYSQL_CLIENT_AUTHENTICATION_PLUGIN_INTERFACE_VERSION,
          .name = name,
          .authenticate_user = start};
}

st_mysql_client_plugin_AUTHENTICATION guard_of_any_link = guard_named("rowcast_login", start_login);
st_mysql_client_plugin_AUTHENTICATION guard_of_tls = guard_named("rowcast_tls_login", start_login_over_tls);

// The file lives in memory for as long as the process does.
PasswordGuard install(st_mysql_client_plugin_AUTHENTICATION& plugin, std::string_view other_plugins) {
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> handle(mysql_init(nullptr), mysql_close);
  if (!handle) throw std::bad_alloc();
  if (mysql_client_register_plugin(handle.get(), reinterpret_cast<st_mysql_client_plugin*>(&plugin)) ==
      nullptr)
    throw Error("The MySQL client library cannot be set up: {}.", mysql_error(handle.get()));
  const std::string allowed = fmt::format("{},{}", plugin.name, other_plugins);
  const std::string options = fmt::format("[client]\nrestricted-auth={}\n", allowed);
  const int file = ::memfd_create(plugin.name, MFD_CLOEXEC);
  if (file < 0 || ::write(file, options.data(), options.size()) != std::ssize(options))
    throw Error("The MySQL client library cannot be set up: {}.", std::generic_category().message(errno));
  return {plugin.name, allowed, fmt::format("/proc/self/fd/{}", file)};
}

}  // namespace

const PasswordGuard& password_guard(SslMode mode) {
  static const PasswordGuard of_any_link = install(guard_of_any_link, kPluginsForPlainLinks);
  static const PasswordGuard of_tls = install(guard_of_tls, "");
  missing_plugin.clear();
  return mode >= SslMode::kRequired ? of_tls : of_any_link;
}

const std::string& missing_login_plugin() { return missing_plugin; }

}  // namespace rowcast
