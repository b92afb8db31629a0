#include "rowcast/delivery/destination.h"

#include <filesystem>

#include "rowcast/destinations/file/file_producer.h"
#include "rowcast/destinations/kind.h"

namespace rowcast {
namespace {

class FileDestination final : public Destination {
 public:
  explicit FileDestination(const Options& options) : path_(options.text("output_file")) {}

  [[nodiscard]] std::string describe() const override { return "the file " + path_; }
  [[nodiscard]] Requirements requirements() const override { return {}; }

  void check(Findings& findings) const override {
    std::error_code ignored;
    if (std::filesystem::is_directory(path_, ignored))
      return findings.add(Grade::kError, "destination", path_ + " is a folder.",
                          "Name a file in --output_file.");
    if (check_writable(path_, "destination", findings))
      findings.pass("destination", path_ + " can be written.");
  }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    return make_file_producer(path_, std::move(setup.format), setup.memory_limit);
  }

 private:
  std::string path_;
};

}  // namespace

DestinationFactory file_factory() { return {.configure = construct<FileDestination>}; }

}  // namespace rowcast
