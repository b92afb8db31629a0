#pragma once
#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/requirements.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// The end of the pipeline. What it refers to must outlive the pipeline.
struct Outlet {
  Producer& producer;
  const FormatFactory& formats;  // It is empty for a RowProducer.
  Requirements requirements;
};

}  // namespace rowcast
