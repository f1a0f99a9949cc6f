#pragma once

#include "measure/workload.h"

namespace llc {

// Tells whether two workloads differ only in an id, as two runs of one job do. A workload that is
// known only by an id is related to none, because the next id may be anything else.
bool are_related(const Workload& one, const Workload& another);

// Tells whether they are one workload, or related.
bool is_same_job(const Workload& one, const Workload& another);

// Tells whether both are the same container of pods that have one owner.
bool have_one_owner(const Workload& one, const Workload& another);

}  // namespace llc
