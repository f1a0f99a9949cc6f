#pragma once

#include "config/config.h"
#include "model/calibration.h"

namespace llc {

// Runs the chases in this process, and measures them with the configured engine.
Result<Chases> run_chases(const Config& config);

}  // namespace llc
