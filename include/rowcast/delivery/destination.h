#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "rowcast/delivery/findings.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/requirements.h"
#include "rowcast/formats/format.h"
#include "rowcast/row/filter.h"

namespace rowcast {

// What a producer gets from the pipeline.
struct ProducerSetup {
  // For framing and dead letters. It is null for a destination that takes rows.
  std::unique_ptr<Format> format;
  Filter& filter;  // It outlives the producer.
  std::size_t memory_limit = 0;
  std::string spill_directory;
  // Counts a message that is dropped or dead-lettered. Any thread may call it.
  std::function<void()> on_given_up = [] {};
};

// A place that changes go to, as the options describe it. Making one checks the options and does no I/O.
class Destination {
 public:
  virtual ~Destination() = default;

  // A phrase for the log and the status page, such as "Kafka at broker:9092". It holds no secret.
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual Requirements requirements() const = 0;

  // Leaves out the tables that it must never get, such as its own. It is called once, before check() or
  // open(). It may ask a server, but changes nothing there.
  virtual void narrow(Filter& /*filter*/) {}

  // Tests the login and the right to write, without publishing a row. What it throws becomes an error.
  virtual void check(Findings& findings) const = 0;

  // It is called once, and again after each DestinationLost.
  [[nodiscard]] virtual std::unique_ptr<Producer> open(ProducerSetup setup) = 0;
};

}  // namespace rowcast
