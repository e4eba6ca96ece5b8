// A probe: one launch runs alone, and the memory at its pointers is sampled before and after.
//
// The host waits for the device meanwhile, but never for long. Work that waits for something which
// the program has yet to do would otherwise hang it.

#include "shim.h"

#include <sched.h>
#include <string.h>

// Only the thread that has the device's lock alone uses these.
static Action windows[MOST_WINDOWS];
static size_t window_count;
static unsigned char samples[2][MOST_WINDOWS][WINDOW_ROWS][ROW_BYTES];

size_t plan_probe(const Answer* answer, word handle) {
  window_count = 0;
  for (const Action* action = answer->actions; action < answer->actions + answer->count; action++) {
    if (action->kind == SKIP_ACTION) skip_launches(handle, action->size);
    if (action->kind == SAMPLE_ACTION && window_count < MOST_WINDOWS) windows[window_count++] = *action;
  }
  return window_count;
}

bool wait_until_idle(void) {
  enum { NO_TIMING = 2, NOT_READY = 600, LEAST_LIMIT = 1000000 };
  static word limit = 250000000;
  word context = 0, event, start = nanoseconds();
  if (DRIVER(cuCtxGetCurrent, (word)&context) || DRIVER(cuEventCreate, (word)&event, NO_TIMING)) return false;
  int status = DRIVER(cuCtxRecordEvent, context, event);
  while (!status && (status = DRIVER(cuEventQuery, event)) == NOT_READY && nanoseconds() - start < limit) status = sched_yield();
  // Each wait in vain halves the limit, which bounds their sum.
  if (status == NOT_READY && limit > LEAST_LIMIT) limit /= 2;
  DRIVER(cuEventDestroy_v2, event);
  return !status;
}

// A window's `size` is the bytes from each row to the next. Its `detail` has its rows, and above
// them the bytes in each.
bool sample(bool is_after) {
  bool is_whole = wait_until_idle();
  for (size_t at = 0; is_whole && at < window_count; at++) {
    void* rows = memset(samples[is_after][at], 0, sizeof samples[0][0]);
    Box box = {
        .from = {.type = DEVICE_MEMORY, .device = windows[at].address, .pitch = windows[at].size},
        .to = {.type = HOST_MEMORY, .host = (word)rows, .pitch = ROW_BYTES},
        .width = windows[at].detail >> 8,
        .rows = windows[at].detail & 0xFF,
    };
    is_whole = !DRIVER(cuMemcpy2DUnaligned_v2, (word)&box);
  }
  return is_whole;
}

// For each row of each window: 0 if it is the same, and else one more than its first changed byte.
void put_changes(void) {
  static unsigned char changes[MOST_WINDOWS][WINDOW_ROWS];
  for (size_t at = 0; at < window_count; at++)
    for (int row = 0; row < WINDOW_ROWS; row++) {
      int byte = 0;
      while (byte < ROW_BYTES && samples[0][at][row][byte] == samples[1][at][row][byte]) byte++;
      changes[at][row] = (byte + 1) % (ROW_BYTES + 1);
    }
  put_bytes(changes, window_count * WINDOW_ROWS);
}
