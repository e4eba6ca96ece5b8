// Delays that provoke a race. A stream is held by a host function that sleeps, so no kernel is
// loaded, and the GPU stays free for others.

#include "shim.h"

#include <string.h>
#include <unistd.h>

// cuspec writes over this in a run that delays.
static volatile char purpose[] = "cuspec-purpose";
// The end of the newest hold. Each hold that would end by `released` is over.
static word newest, released;

bool is_delaying(void) { return purpose[0] != 'c'; }

static void sleep_until(word end) {
  while (nanoseconds() < end && end > __atomic_load_n(&released, __ATOMIC_RELAXED)) usleep(200);
}

static void hold(word stream, word time) {
  word end = nanoseconds() + time;
  __atomic_store_n(&newest, end, __ATOMIC_RELAXED);
  DRIVER(cuLaunchHostFunc, stream, (word)sleep_until, end);
}

// Copies an upload's source to pinned memory, as a driver may before it returns. That memory is
// never freed, since a free would wait for the hold; cuspec bounds the sum.
static bool stage(Box* upload) {
  char* staged;
  if (DRIVER(cuMemHostAlloc, (word)&staged, upload->width * upload->rows, 0)) return false;
  for (word row = 0; row < upload->rows; row++)
    memcpy(staged + row * upload->width, (char*)upload->from.host + row * upload->from.pitch, upload->width);
  upload->from.host = (word)staged, upload->from.pitch = upload->width;
  return true;
}

bool delay(const Answer* answer) {
  Box upload = {.from.type = HOST_MEMORY, .to.type = DEVICE_MEMORY};
  for (const Action* action = answer->actions; action < answer->actions + answer->count; action++) {
    switch (action->kind) {
      case RELEASE_ACTION:
        __atomic_store_n(&released, __atomic_load_n(&newest, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
        wait_until_idle();
        break;
      case SOURCE_ACTION: upload.from.host = action->address, upload.from.pitch = action->size, upload.width = action->detail; break;
      case TARGET_ACTION: upload.to.device = action->address, upload.to.pitch = action->size, upload.rows = action->detail; break;
      case HOLD_ACTION:
        // A synchronous upload first waits for its stream, which `detail` asks for.
        if (upload.rows && ((action->detail && DRIVER(cuStreamSynchronize, action->address)) || !stage(&upload))) return false;
        hold(action->address, action->size);
        return upload.rows && !DRIVER(cuMemcpy2DAsync_v2, (word)&upload, action->address);
    }
  }
  return false;
}
