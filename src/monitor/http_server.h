#pragma once
#include <httplib.h>

#include "collector.h"

namespace rowcast::monitor {

class HttpServer {
 public:
  // Throws Error if it cannot listen.
  HttpServer(const MonitorConfig& config, const Collector& collector);
  ~HttpServer();

 private:
  void add_page();
  void add_metrics();
  void add_diagnostic();
  void add_config();

  const MonitorConfig& config_;
  const HttpConfig& http_;
  const Collector& collector_;
  std::atomic<bool> stopping_ = false;
  httplib::Server server_;
  std::future<void> listening_;
};

}  // namespace rowcast::monitor
