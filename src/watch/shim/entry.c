// The shim's exported functions, and what happens around a call of one.

#include "shim.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  LOOKS_UP = 1,
  // It ends something whose handle another thread may get at once, or it queues a host function,
  // which may begin at once. So it is recorded before it is made.
  EARLY = 2,
  // It may start a guard, so cuspec is always asked.
  COPIES = 4,
  // It may end a guard, so cuspec is asked if there is any.
  WAITS = 8,
  STACK = 16,
  // Its native callers matter too, even in a Python program.
  CALLERS = 32,
  UNLOADS = 64,
  HOST_FUNCTION = 128,
  STREAM_CALLBACK = 256,
  LAUNCHES_GRAPH = 512,
  LAUNCHES_KERNEL = 1024,
  // It may wait long, and queues nothing.
  BLOCKS = 2048,
  // A capture that has gone wrong ends with an error.
  EVEN_IF_IT_FAILS = 4096,
};

// An argument or, with an offset, a word of the struct that it points to. -1 is neither.
typedef struct { int argument, offset; } Location;

typedef struct {
  const char *symbol, *name;
  unsigned version, flags;
  int arguments;
  // Memory that arguments point to: which, the size of an element, and which argument counts them.
  struct { int argument, size, count; } regions[8];
  // The kernel, in place of a null one another, its parameters, and `extra`. If there is a `type`,
  // these count only where that is 0.
  Location function, kernel, parameters, extra, type;
} Function;

#define FUNCTION(symbol, ...) index_of_##symbol,
enum {
#include "functions.inc"
  FUNCTION_COUNT
};
#undef FUNCTION

static int dispatch(int index, word* arguments);

// Every recorded function takes integers and pointers only, and the caller cleans up the stack. So
// passing more words on than were given does no harm.
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
#define FUNCTION(symbol, ...) \
  __attribute__((visibility("default"))) int symbol(PARAMETERS) { \
    return dispatch(index_of_##symbol, (word[]){a, b, c, d, e, f, g, h, i, j, k, l}); \
  }
#include "functions.inc"
#undef FUNCTION

#define FUNCTION(symbol, ...) symbol,
static int (*const WRAPPERS[])(PARAMETERS) = {
#include "functions.inc"
};
#undef FUNCTION

#define FUNCTION(symbol, ...) {#symbol, __VA_ARGS__},
static const Function FUNCTIONS[] = {
#include "functions.inc"
};

// cuspec writes the driver's path over this, and over the same text in the list of dependencies.
static volatile char driver_path[] = DRIVER_PLACEHOLDER;
static void* driver;
static int (*real[FUNCTION_COUNT])(PARAMETERS);
// A probe has this alone, so that no other thread queues or frees anything meanwhile.
static pthread_rwlock_t device_lock = PTHREAD_RWLOCK_INITIALIZER;

PER_THREAD bool inside;

void* driver_function(const char* symbol) {
  void* found = dlsym(driver, symbol);
  // The program's next `dlerror` must not tell of this.
  if (!found) dlerror();
  return found;
}

static void start_child(void) { pthread_rwlock_init(&device_lock, NULL); }

__attribute__((constructor)) static void load(void) {
  pthread_atfork(NULL, NULL, start_child);
  driver = dlopen((const char*)driver_path, RTLD_LAZY | RTLD_LOCAL);
  for (int index = 0; driver && index < FUNCTION_COUNT; index++) real[index] = driver_function(FUNCTIONS[index].symbol);
}

static int forward(int index, const word* a) {
  return real[index](a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

// Puts a wrapper in place of what `cuGetProcAddress` has found.
static void wrap(const char* name, void** found, unsigned version, bool per_thread) {
  int best = -1, best_rank = 0;
  for (int index = 0; index < FUNCTION_COUNT; index++) {
    const Function* function = &FUNCTIONS[index];
    if (strcmp(function->name, name)) continue;
    if (*found == (void*)WRAPPERS[index]) return;
    // An exported address says most. Otherwise it is the newest revision that is old enough.
    bool is_exported = *found == (void*)real[index];
    bool is_variant = strstr(function->symbol, "_pt");
    if (!is_exported && (function->version > version || (is_variant && !per_thread))) continue;
    int rank = is_exported << 30 | (function->version <= version) * (function->version + 1) << 1 | (is_variant == per_thread);
    if (rank > best_rank) best = index, best_rank = rank;
  }
  if (best < 0) return;
  if (!real[best]) real[best] = *found;
  *found = WRAPPERS[best];
}

typedef struct { word function, data, id; } HostFunction;

// All that was queued before a host function has ended when it begins.
static HostFunction begin_host_function(HostFunction* queued) {
  HostFunction own = *queued;
  free(queued);
  lock_ring();
  begin_record(HOST_FUNCTION_RECORD);
  put(own.id);
  has_guards() ? (void)ask() : send_record();
  unlock_ring();
  return own;
}

static void run_host_function(HostFunction* queued) {
  HostFunction own = begin_host_function(queued);
  ((void (*)(word))own.function)(own.data);
}

static void run_stream_callback(word stream, int status, HostFunction* queued) {
  HostFunction own = begin_host_function(queued);
  ((void (*)(word, int, word))own.function)(stream, status, own.data);
}

// One call, as far as it is known outside the ring's lock.
typedef struct {
  int index;
  word* arguments;
  word context, host_function;
  Launch launch;
  Stack stack, callers;
} Call;

static word at(const Call* call, Location location) {
  word value = location.argument < 0 ? 0 : call->arguments[location.argument];
  return value && location.offset >= 0 ? *(word*)(value + location.offset) : value;
}

static void find_launch(Call* call) {
  const Function* function = &FUNCTIONS[call->index];
  if (function->flags & LAUNCHES_GRAPH) call->launch.handle = call->arguments[0];
  if (!(function->flags & LAUNCHES_KERNEL) || (uint32_t)at(call, function->type)) return;
  word handle = at(call, function->function) ?: at(call, function->kernel);
  call->launch = (Launch){handle, (void**)at(call, function->parameters), (void**)at(call, function->extra)};
}

static void put_region(word address, word size) {
  put(address);
  put_bytes((void*)address, size);
}

// Begins the record of a call, which the caller ends. `is_question` marks one that is yet to be made.
static void begin_call(const Call* call, bool is_question) {
  static word threads;
  static PER_THREAD word thread;
  const Function* function = &FUNCTIONS[call->index];
  thread = thread ?: ++threads;
  word callers = name_stack(&call->callers), stack = name_stack(&call->stack);
  begin_record(CALL_RECORD);
  put(call->index), put(is_question), put(thread), put(call->context), put(stack), put(callers), put(call->host_function);
  put_bytes(call->arguments, function->arguments * sizeof(word));
  for (__auto_type region = function->regions; region->size; region++) {
    word address = call->arguments[region->argument];
    // No list has 2^32 entries, and a 32-bit count comes with any upper half.
    word count = region->count < 0 ? 1 : (uint32_t)call->arguments[region->count];
    if (address) put_region(address, count * region->size);
  }
  if (call->launch.extra) {
    size_t count = 0;
    while (call->launch.extra[count]) count += 2;
    put_region((word)call->launch.extra, (count + 1) * sizeof(word));
  }
  put(0);
  put(call->launch.handle);
  put_arguments(&call->launch);
}

static void record(const Call* call, bool has_changes) {
  unsigned flags = FUNCTIONS[call->index].flags;
  lock_ring();
  begin_call(call, false);
  has_changes ? put_changes() : put_bytes(NULL, 0);
  (flags & COPIES && !is_delaying()) || (flags & WAITS && has_guards()) ? (void)ask() : send_record();
  unlock_ring();
}

static Answer ask_before(const Call* call) {
  lock_ring();
  begin_call(call, true);
  put_bytes(NULL, 0);
  Answer answer = *ask();
  unlock_ring();
  return answer;
}

// Makes a launch alone on the device, between two samples of the memory that cuspec names.
static bool launch_as_probe(Call* call, int* result) {
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_nsec += 20 * 1000 * 1000;
  limit.tv_sec += limit.tv_nsec / 1000000000, limit.tv_nsec %= 1000000000;
  if (pthread_rwlock_timedwrlock(&device_lock, &limit)) return skip_launches(call->launch.handle, 8), false;
  Answer answer = ask_before(call);
  bool is_probe = plan_probe(&answer, call->launch.handle) && sample(false);
  if (is_probe && !(*result = forward(call->index, call->arguments))) record(call, sample(true));
  pthread_rwlock_unlock(&device_lock);
  return is_probe;
}

static int forward_and_record(int index, word* arguments) {
  static word host_functions;
  unsigned flags = FUNCTIONS[index].flags;
  Call call;
  call.index = index, call.arguments = arguments, call.context = call.host_function = 0;
  call.launch = (Launch){0}, call.stack.count = call.callers.count = 0;
  DRIVER(cuCtxGetCurrent, (word)&call.context);
  // A change that shows at a wait is reported at that wait's line.
  if (flags & STACK || (flags & WAITS && has_guards())) take_stack(&call.stack, false);
  if (flags & CALLERS) take_stack(&call.callers, true);
  if (!is_delaying()) find_launch(&call);
  if (is_delaying() && flags & STACK) {
    take_stack(&call.callers, true);
    Answer answer = ask_before(&call);
    if (delay(&answer)) return 0;
  }
  int result;
  if (call.launch.handle && note_launch(call.launch.handle, flags & LAUNCHES_GRAPH) && launch_as_probe(&call, &result))
    return result;
  HostFunction* queued = flags & (HOST_FUNCTION | STREAM_CALLBACK) && arguments[1] ? malloc(sizeof *queued) : NULL;
  if (queued) {
    call.host_function = __atomic_add_fetch(&host_functions, 1, __ATOMIC_RELAXED);
    *queued = (HostFunction){arguments[1], arguments[2], call.host_function};
  }
  if (!(flags & BLOCKS)) pthread_rwlock_rdlock(&device_lock);
  if (flags & EARLY) record(&call, false);
  // A captured host function runs at each launch of its graph, so it keeps its own address.
  int is_captured = 0;
  if (queued && arguments[0] != 1) {
    bool is_default = !arguments[0] && !strstr(FUNCTIONS[index].symbol, "_pt");
    if (!is_default) DRIVER(cuStreamIsCapturing, arguments[0] ?: 2, (word)&is_captured);
  }
  if (queued && !is_captured) {
    arguments[1] = flags & HOST_FUNCTION ? (word)run_host_function : (word)run_stream_callback;
    arguments[2] = (word)queued;
  }
  result = forward(index, arguments);
  if (result || is_captured) free(queued);
  if ((!result || flags & EVEN_IF_IT_FAILS) && !(flags & EARLY)) record(&call, false);
  if (!(flags & BLOCKS)) pthread_rwlock_unlock(&device_lock);
  if (flags & UNLOADS) forget_kernels();
  return result;
}

static int dispatch(int index, word* arguments) {
  if (FUNCTIONS[index].flags & LOOKS_UP) {
    enum { PER_THREAD_STREAM = 2 };
    int result = forward(index, arguments);
    void** found = (void**)arguments[1];
    if (!result && *found) wrap((char*)arguments[0], found, arguments[2], arguments[3] & PER_THREAD_STREAM);
    return result;
  }
  if (inside) return forward(index, arguments);
  inside = true;
  int result = is_recording() ? forward_and_record(index, arguments) : forward(index, arguments);
  inside = false;
  return result;
}
