#include "adapters/loan.h"

#include <thread>

#include "core/workers.h"

namespace tufa {

void Loan::add(std::shared_ptr<Lease> place) {
  place->close_connection();
  places_.push_back(std::move(place));
}

// A task that is told to stop may be just about to send its statement, hence the repeats.
void Loan::recall(std::shared_ptr<Loan> loan, bool is_settled) {
  run_on_worker([loan = std::move(loan), is_settled] {
    constexpr int most_rounds = 40;
    constexpr int rounds_of_doubt = 16;  // Past the last time that the cluster is told to stop.
    constexpr std::chrono::milliseconds pause(250);
    try {
      for (int round = 0, quiet_rounds = 0; round < most_rounds && quiet_rounds < (is_settled ? 1 : rounds_of_doubt);
           ++round) {
        if (round > 0) std::this_thread::sleep_for(pause);
        loan->places_[0]->run([&](Connection& connection) {
          quiet_rounds = connection.stop_statements(loan->label_) > 0 ? 0 : quiet_rounds + 1;
        });
      }
    } catch (const std::exception&) {
      return;  // The source is out of reach, and the statements have a timeout of their own.
    }
  });
}

}  // namespace tufa
