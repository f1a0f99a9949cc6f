// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The BPF programs. They form one object, because both methods of measuring fill the same table.
// The daemon loads only the programs that its mode needs.

#include "count.h"
#include "sample.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";
