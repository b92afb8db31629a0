#include "rowcast/schema/column_type.h"

#include <gtest/gtest.h>

namespace rowcast {
namespace {

TEST(TypeTraits, HaveOneRowForEachType) {
  for (const TypeTraits& traits : kTypeTraits) {
    SCOPED_TRACE(traits.name);
    EXPECT_EQ(&traits_of(traits.type), &traits);
    EXPECT_EQ(type_named(traits.name), traits.type);
    EXPECT_EQ(is_text(text_twin(traits.type)), is_text_or_bytes(traits.type));
    EXPECT_EQ(is_binary_string(traits.type) ? binary_twin(text_twin(traits.type))
                                            : text_twin(binary_twin(traits.type)),
              traits.type);
  }
  EXPECT_EQ(type_named("integer"), std::nullopt);
}

TEST(TypeTraits, KnowTheSizes) {
  using enum ColumnType;
  EXPECT_EQ(large_object_capacity(kTinyBlob), 255U);
  EXPECT_EQ(large_object_capacity(kLongText), 4'294'967'295U);
  EXPECT_EQ(binary_twin(kMediumText), kMediumBlob);
  EXPECT_EQ(signed_holder_of(kMediumInt), kInt);
  EXPECT_EQ(signed_holder_of(kBigInt), kDecimal);
  EXPECT_EQ(machine_bits_of(kMediumInt), 32U);
}

}  // namespace
}  // namespace rowcast
