// The shim: a libcuda.so.1 that stands in front of the driver in a watched program.
//
// It exports only the functions that cuspec must see. The driver is its dependency, so the loader
// finds all others there. It forwards each call and records it in a ring that cuspec reads. It
// decides nothing: where the program must be acted on, it asks, and takes the actions that cuspec answers with.
// `ring.rs` and `record.rs` are the other side of the formats here.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t word;

#define COUNT(array) (sizeof(array) / sizeof *(array))
// The handler of faults reads these, and this model never allocates.
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

enum { MOST_ARGUMENTS = 12, MOST_FRAMES = 48, MOST_ACTIONS = 64 };
enum { STACK_RECORD = 1, KERNEL_RECORD, CALL_RECORD, HOST_FUNCTION_RECORD, FAULT_RECORD, DIGEST_RECORD };
enum { PROTECT_ACTION = 1, DIGEST_ACTION, SAMPLE_ACTION, SKIP_ACTION, RELEASE_ACTION, SOURCE_ACTION, TARGET_ACTION, HOLD_ACTION };

// `Ring::answer` in `ring.rs` says what each kind of action puts in these words.
typedef struct { word kind, address, size, detail; } Action;
typedef struct { word count; Action actions[MOST_ACTIONS]; } Answer;

// The layout of `CUDA_MEMCPY2D`.
enum { HOST_MEMORY = 1, DEVICE_MEMORY = 2 };
typedef struct { word x, y; unsigned type; word host, device, array, pitch; } Side;
typedef struct { Side from, to; word width, rows; } Box;

// entry.c

// Set while the thread is in the shim or the driver, whose own calls and accesses are not recorded.
extern PER_THREAD bool inside;
void* driver_function(const char* symbol);
// Calls a function of the driver's. One that is absent returns `not_supported`.
#define DRIVER(symbol, ...) \
  ({ \
    static int (*function)(word, word, word); \
    if (!function) function = driver_function(#symbol); \
    word given[3] = {__VA_ARGS__}; \
    function ? function(given[0], given[1], given[2]) : 801; \
  })

// ring.c

// Whether calls are being recorded. The first call of a process makes its ring.
bool is_recording(void);
// The lock is held from before a record begins until its answer has been carried out.
void lock_ring(void);
void unlock_ring(void);
void begin_record(int kind);
void put(word value);
void put_bytes(const void* bytes, size_t size);
void send_record(void);
// Sends the record, waits for cuspec's answer, and takes the actions about guards. The answer
// lasts until the lock is given up.
const Answer* ask(void);
word nanoseconds(void);

// stack.c

typedef struct { bool is_python; int count; struct { const char *code, *at; } frames[MOST_FRAMES]; } Stack;
// With `must_be_native`, this takes the innermost few native frames even in a Python program.
void take_stack(Stack* stack, bool must_be_native);
// Gives the stack's slot, and sends what cuspec lacks for it. The ring must be locked.
word name_stack(const Stack* stack);
void start_stacks(void);
void forget_stacks(void);

// kernel.c

typedef struct { word handle; void** parameters; void** extra; } Launch;
// Makes sure that cuspec knows the kernel. Returns whether it wants to be asked before this launch.
bool note_launch(word handle, bool is_graph);
// Adds the launch's arguments to a record. The ring must be locked.
void put_arguments(const Launch* launch);
void skip_launches(word handle, word count);
void forget_kernels(void);

// probe.c

enum { MOST_WINDOWS = 32, WINDOW_ROWS = 64, ROW_BYTES = 64 };
// Takes the windows to sample from an answer. Returns how many there are.
size_t plan_probe(const Answer* answer, word handle);
// Waits a bounded time for the context to be idle. Returns whether it is.
bool wait_until_idle(void);
// Waits for the context to be idle, and copies the windows. Returns whether it could.
bool sample(bool is_after);
// Adds to a record which bytes differ between the two samples.
void put_changes(void);

// delay.c

// Whether this run provokes a race. Then cuspec is asked before all work, and there are no probes or guards.
bool is_delaying(void);
// Carries out an answer. Returns whether it has made the call's upload, in the call's place.
bool delay(const Answer* answer);

// guard.c

bool has_guards(void);
void protect(word address, word size, word protection);
void drop_guards(void);
word digest(word address, word size);
