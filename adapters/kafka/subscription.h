#pragma once

#include "adapters/kafka/settings.h"
#include "conventions/streams/subscription.h"

namespace tufa::kafka {

/// It has a consumer of its own, and keeps `ticket` until that has gone.
std::shared_ptr<Subscription> subscribe(std::shared_ptr<const Settings> settings, const StreamRequest& request,
                                        std::shared_ptr<void> ticket);

}  // namespace tufa::kafka
