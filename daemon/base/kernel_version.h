#pragma once

namespace llc {

bool kernel_is_at_least(int major, int minor);

}  // namespace llc
