#include <dlfcn.h>

#include <filesystem>

#include "pulsar_client.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast {
namespace {

void log_for_library(std::string_view line) {
  if (!is_pulsar_send_error(line)) return log::debug("libpulsar: {}", line);
  const bool is_too_large = line.find("message size") != std::string_view::npos;
  log::trouble("Pulsar refused a message ({}). Trying again.{}", line.substr(line.find("Received")),
               is_too_large ? " Raise the topic's maxMessageSize." : "");
}

}  // namespace

std::unique_ptr<PulsarClient> connect_to_pulsar(PulsarSettings settings) {
  if (!settings.tls_ca.empty() && !settings.url.starts_with("pulsar+ssl://") &&
      !settings.url.starts_with("https://")) {
    throw Error(
        "pulsar_tls_ca asks for TLS, but the broker's URL does not. Write pulsar+ssl://HOST:PORT with its "
        "port "
        "for TLS, or leave out pulsar_tls_ca.");
  }
  const std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::string failure;
  // In the build's folder, and once installed.
  for (const auto& folder : {beside, beside / "../lib/rowcast"}) {
    const std::filesystem::path path = folder / "librowcast-pulsar.so";
    void* const plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (plugin == nullptr) {
      if (failure.empty() || std::filesystem::exists(path)) failure = dlerror();
      continue;
    }
    settings.log = [also = std::move(settings.log)](std::string_view line) {
      log_for_library(line);
      if (also) also(line);
    };
    using Connect = PulsarClient* (*)(const PulsarSettings&);
    return std::unique_ptr<PulsarClient>(
        reinterpret_cast<Connect>(dlsym(plugin, "rowcast_connect_to_pulsar"))(settings));
  }
  throw Error(
      "Pulsar needs the plug-in librowcast-pulsar.so: {}. In rowcast's source, run scripts/pulsar library "
      "and build again.",
      failure);
}

}  // namespace rowcast
