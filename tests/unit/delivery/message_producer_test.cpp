#include "rowcast/delivery/message_producer.h"

#include <gmock/gmock.h>

namespace rowcast {
namespace {

class TenByteFormat final : public Format {
 public:
  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> /*projection*/) override {
    return nullptr;
  }
  void encode_ddl(const DdlChange& /*change*/, std::string_view /*sql*/, const Envelope& /*envelope*/,
                  MessageBatch& /*out*/) override {}
  void encode_truncate(const Table& /*table*/, const Envelope& /*envelope*/, MessageBatch& out) override {
    out.bytes.append("truncated\n");
  }
  void encode_dead_letter(const Route& /*route*/, std::string_view /*key*/, std::string_view /*reason*/,
                          MessageBatch& /*out*/) const override {}
};

class GrowingProducer final : public MessageProducer {
 public:
  GrowingProducer() : MessageProducer(std::make_unique<TenByteFormat>(), 1000) {}

  // The sizes of the next deliveries, if each is `percent` of its batch.
  std::vector<std::size_t> deliveries(std::size_t count, std::size_t percent) {
    percent_ = percent;
    while (sizes_.size() < count) send_truncate({}, {});
    return std::exchange(sizes_, {});
  }

  void flush_one_message(std::size_t percent) {
    percent_ = percent;
    send_truncate({}, {});
    flush();
    sizes_.clear();
  }

  Receipt seal(std::string_view /*checkpoint*/) override { return {}; }

 private:
  void deliver(MessageBatch& batch) override {
    sizes_.push_back(batch.bytes.size() * percent_ / 100);
    allow_for_growth(sizes_.back());
  }

  std::size_t percent_ = 100;
  std::vector<std::size_t> sizes_;
};

TEST(MessageProducerTest, BatchesShrinkAsFarAsTheirDeliveryGrowsThem) {
  GrowingProducer producer;
  EXPECT_THAT(producer.deliveries(3, 400), testing::ElementsAre(4000, 1000, 1000));
  EXPECT_THAT(producer.deliveries(3, 100), testing::ElementsAre(250, 1000, 1000));
}

TEST(MessageProducerTest, AShortBatchLeavesTheSizeAlone) {
  GrowingProducer producer;
  producer.deliveries(1, 400);
  producer.flush_one_message(100);
  EXPECT_THAT(producer.deliveries(1, 400), testing::ElementsAre(1000));
}

TEST(MessageProducerTest, BatchesNeverExceedTheirLimitBecauseDeliveryShrinksThem) {
  EXPECT_THAT(GrowingProducer().deliveries(2, 50), testing::ElementsAre(500, 500));
}

}  // namespace
}  // namespace rowcast
