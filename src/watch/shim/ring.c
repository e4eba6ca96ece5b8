// The ring of records, in a file that the program and cuspec both map. It outlasts a crash, and
// needs no file descriptor, which a program might close or reuse.

#include "shim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RING_WORDS = 1 << 19, MOST_RECORD_WORDS = RING_WORDS / 4 };

// Each side writes cache lines of its own.
typedef struct {
  word written, is_ready, has_lost_calls, padding[5];
  word read, answered, heartbeat, reader, more_padding[4];
  Answer answer;
  word rest_of_header[1024 - 16 - sizeof(Answer) / sizeof(word)];
  word words[RING_WORDS];
} Ring;

#define LOAD(field) __atomic_load_n(&ring->field, __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&ring->field, value, __ATOMIC_RELEASE)

// cuspec writes the folder for the rings over this.
static volatile char folder[] = FOLDER_PLACEHOLDER;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum { NOT_STARTED, RECORDING, ENDED } state;
static Ring* ring;
static word draft[MOST_RECORD_WORDS], length;

void lock_ring(void) { pthread_mutex_lock(&lock); }
void unlock_ring(void) { pthread_mutex_unlock(&lock); }

word nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// A child gets a ring of its own if it calls CUDA. The locks' holders did not come with it.
static void start_child(void) {
  drop_guards();
  if (ring) munmap(ring, sizeof *ring);
  ring = NULL, state = NOT_STARTED;
  pthread_mutex_init(&lock, NULL);
  forget_stacks();
  forget_kernels();
}

__attribute__((constructor)) static void load(void) { pthread_atfork(NULL, NULL, start_child); }

static void make_ring(void) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/XXXXXX", (const char*)folder);
  int file = mkostemp(path, O_CLOEXEC);
  // Room is taken now, since a full disk would otherwise kill the program at some later write.
  bool has_room = file >= 0 && !posix_fallocate(file, 0, sizeof *ring);
  void* mapped = has_room ? mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  // The mapping keeps the lock, so cuspec can take it only once this process has gone.
  if (file >= 0) flock(file, LOCK_EX), close(file);
  if (mapped != MAP_FAILED) ring = mapped, STORE(is_ready, 1);
  __atomic_store_n(&state, ring ? RECORDING : ENDED, __ATOMIC_RELEASE);
}

bool is_recording(void) {
  if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) == NOT_STARTED) {
    start_stacks();
    lock_ring();
    if (state == NOT_STARTED) make_ring();
    unlock_ring();
  }
  return state == RECORDING;
}

// Waits until cuspec has raised a counter this far. If it has gone, or shows no life in some ten
// seconds of this thread's own sleep, the program goes on unwatched.
static bool await(const word* counter, word least) {
  enum { SPINS = 2000, MOST_SLEEPS = 50000 };
  word heartbeat = LOAD(heartbeat);
  for (int tries = 0; state == RECORDING && __atomic_load_n(counter, __ATOMIC_ACQUIRE) < least; tries++) {
    if (tries < SPINS) {
      sched_yield();
      continue;
    }
    usleep(100);
    if (LOAD(heartbeat) != heartbeat) heartbeat = LOAD(heartbeat), tries = SPINS;
    bool is_gone = tries > SPINS + 1000 && LOAD(reader) && kill(LOAD(reader), 0) && errno == ESRCH;
    if (is_gone || tries > MOST_SLEEPS) STORE(has_lost_calls, 1), state = ENDED, drop_guards();
  }
  return state == RECORDING;
}

void begin_record(int kind) { draft[0] = (word)kind << 32, length = 1; }

void put(word value) {
  if (length < MOST_RECORD_WORDS) draft[length] = value;
  length++;
}

void put_bytes(const void* bytes, size_t size) {
  word words = (size + 7) / 8;
  put(size);
  if (size && length + words <= MOST_RECORD_WORDS) memcpy(draft + length, bytes, size);
  length += words;
}

static bool publish(void) {
  if (state != RECORDING) return false;
  if (length > MOST_RECORD_WORDS) return STORE(has_lost_calls, 1), false;
  word start = ring->written, end = start + length;
  if (end > RING_WORDS && !await(&ring->read, end - RING_WORDS)) return false;
  draft[0] |= length;
  for (word at = 0; at < length; at++) ring->words[(start + at) % RING_WORDS] = draft[at];
  STORE(written, end);
  return true;
}

void send_record(void) { publish(); }

const Answer* ask(void) {
  static const Answer NONE;
  draft[0] |= 1ull << 40;
  if (!publish() || !await(&ring->answered, ring->written)) return &NONE;
  for (const Action* action = ring->answer.actions; action < ring->answer.actions + ring->answer.count; action++) {
    if (action->kind == PROTECT_ACTION) protect(action->address, action->size, action->detail);
    if (action->kind != DIGEST_ACTION || state != RECORDING) continue;
    begin_record(DIGEST_RECORD);
    put(action->detail), put(digest(action->address, action->size));
    publish();
  }
  return &ring->answer;
}
