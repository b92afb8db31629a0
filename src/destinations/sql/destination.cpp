#include "rowcast/delivery/destination.h"

#include <utility>

#include "check/check.h"
#include "check/check_cutover.h"
#include "check/check_fit.h"
#include "rowcast/destinations/kind.h"
#include "rowcast/destinations/sql/copy_options.h"
#include "rowcast/mysql/endpoint_options.h"
#include "rowcast/transform/transform_options.h"

namespace rowcast {
namespace {

class SqlDestination final : public Destination {
 public:
  explicit SqlDestination(Options options)
      : options_(std::move(options)), url_(sql::target_url(options_)), script_(configured_script(options_)) {
    (void)sql::TypeRules(options_.text("sql_types"));
  }

  [[nodiscard]] std::string describe() const override { return url_.shown(); }

  [[nodiscard]] Requirements requirements() const override {
    constexpr std::chrono::milliseconds kVisibilityInterval(20);
    return {.payload = Payload::kRows,
            .stores_checkpoint = true,
            .commits_in_order = true,
            .whole_transactions = true,
            .checkpoint_before_ddl = url_.dialect->ddl_commits || !options_.text("merge").empty(),
            .checkpoint_interval = sql::copy_cadence(options_).timeout,
            .visibility_interval =
                url_.dialect->transactions.begin.empty() ? std::nullopt : std::optional(kVisibilityInterval)};
  }

  void narrow(Filter& filter) override {
    has_located_copy_ = sql::narrow_to_copy(options_, filter);
    filter_ = &filter;
  }

  void check(Findings& findings) const override {
    sql::check_target(url_, findings);
    sql::check_cutover(options_, findings);
    if (findings.count(Grade::kError) > 0) return;
    findings.attempt("types", [&] {
      sql::check_fit(sql::copy_config(options_, *filter_), source_endpoints(options_), findings);
    });
  }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    sql::CopyConfig config = sql::copy_config(options_, setup.filter);
    config.fills_tables = options_.text("snapshot") == "initial";
    config.script = script_;
    config.sources = source_endpoints(options_);
    auto copy = sql::make_producer(config, sql::copy_cadence(options_));
    // While the target was away, nothing could tell whether it is the source.
    if (!std::exchange(has_located_copy_, false)) sql::narrow_to_copy(options_, setup.filter);
    return copy;
  }

 private:
  Options options_;
  sql::Url url_;
  std::shared_ptr<Script> script_;
  const Filter* filter_ = nullptr;
  bool has_located_copy_ = false;
};

}  // namespace

DestinationFactory sql_factory() { return {.configure = construct<SqlDestination>}; }

}  // namespace rowcast
