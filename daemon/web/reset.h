#pragma once

#include <civetweb.h>

namespace llc {

// Ends the connection at once, which wakes the thread that is waiting on it. `socket` is -1 if it
// is not known. The connection must stay open during the call.
void reset_connection(const mg_connection* connection, int socket);

}  // namespace llc
