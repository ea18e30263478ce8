/* A mock of the CUDA and HIP drivers. It has one device, under either vendor's name. */
#include "mock.h"
#include "schedule.h"

#include "backend/cuda/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INVALID_VALUE = 1,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_FAILED = 719,
    UNKNOWN = 999,
    HAS_TENSOR_MAPS = 127,
    HAS_MULTICAST = 132,
    MOST_PARAMETERS = 9,
    MOST_PARAMETER_BYTES = 1024,
    MOST_RUBBISH = 64 << 20,
    GARBAGE = 0xFF /* as a float, not a number */
};

typedef enum kind {
    DEVICE_MEMORY,
    HOST_MEMORY,
    STREAM,
    EVENT,
    MODULE
} kind;

typedef struct object {
    struct object *next;
    kind kind;
    uint64_t number;
    char *start; /* what the caller holds: memory, a library, or else this object */
    size_t bytes;
    position recorded; /* of an event */
    bool registered;   /* memory that is the caller's own */
} object;

EXPORTED mock_controls_type mock_controls;

/* Recursive, so that tests go on after cmocka has jumped out of a kernel that crashed. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static object *objects;
static uint64_t last_number, stalled_stream;
static size_t device_bytes;
static int primary_references;
static _Thread_local void *current;
static _Thread_local int last_error;

/* Every call on the device starts with `begin`, and if that gives 0, does its work. */
static int begin(bool may_fail) {
    pthread_mutex_lock(&lock);
    if (current != &primary_references || primary_references == 0)
        return INVALID_CONTEXT;
    if (may_fail && mock_controls.calls_until_failure > 0 &&
        --mock_controls.calls_until_failure == 0)
        return UNKNOWN;
    if (may_fail && mock_controls.calls_until_loss > 0 && --mock_controls.calls_until_loss == 0)
        mock_controls.device_error = ILLEGAL_ADDRESS;
    return may_fail ? mock_controls.device_error : 0;
}

static int end(int result) {
    last_error = result ? result : last_error;
    pthread_mutex_unlock(&lock);
    return result;
}

static object *add(kind type, void *start, size_t bytes) {
    object *made = malloc(sizeof *made);
    if (!made)
        abort();
    *made = (object){.next = objects,
                     .kind = type,
                     .number = ++last_number,
                     .start = start ? start : (void *)made,
                     .bytes = bytes,
                     .recorded = {0, 0},
                     .registered = false};
    mock_controls.live_objects++;
    return objects = made;
}

/* The live object that holds these bytes, or with none, that has this handle. */
static object *find(kind type, const void *start, size_t bytes) {
    for (object *each = objects; each; each = each->next) {
        size_t offset = (uintptr_t)start - (uintptr_t)each->start;
        if (each->kind == type && offset <= each->bytes && bytes <= each->bytes - offset &&
            (bytes || !offset))
            return each;
    }
    return NULL;
}

static int destroy(kind type, void *handle) {
    int result = begin(false);
    object *found = find(type, handle, 0), **link = &objects;
    if (result != 0 || !found) {
        fprintf(stderr, "driver mock: a release without a context, or of a stray handle\n");
        abort(); /* callers ignore what a release returns */
    }
    while (*link != found)
        link = &(*link)->next;
    *link = found->next;
    device_bytes -= type == DEVICE_MEMORY && !found->registered ? found->bytes : 0;
    if (type == MODULE)
        dlclose(handle);
    else if (found->bytes && !found->registered)
        free(handle);
    free(found);
    mock_controls.live_objects--;
    return end(mock_controls.device_error);
}

/* Queued work identifies its objects by serial number, since an address can be reused. */
static uint64_t number_of(const object *found) {
    return found ? found->number : 0;
}

static bool all_live(const uint64_t *numbers, int count) {
    for (int i = 0; i < count; i++) {
        const object *each = objects;
        while (each && each->number != numbers[i])
            each = each->next;
        if (numbers[i] && !each)
            mock_controls.device_error = ILLEGAL_ADDRESS;
    }
    return mock_controls.device_error == 0;
}

/* The driver and its device */

static int init(unsigned flags) {
    const char *calls = getenv("PLAIT_MOCK_LOSS");
    mock_controls.calls_until_loss = calls ? strtol(calls, NULL, 10) : 0;
    return flags ? INVALID_VALUE : getenv("PLAIT_MOCK_STUB") ? PLAIT_CUDA_STUB_LIBRARY : 0;
}

static int version(int *number) {
    /* As HIP counts, 6.3; as CUDA does, later than any. */
    *number = mock_controls.version ? mock_controls.version : 60342134;
    return 0;
}

static int error_text(int error, const char **text) {
    *text = error == ILLEGAL_ADDRESS ? "illegal address" : "the mock refuses";
    return 0;
}

static int take_error(void) {
    int taken = last_error;
    last_error = 0;
    return taken;
}

static int error_name(int error, const char **name) {
    *name = error == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
    return *name ? 0 : INVALID_VALUE;
}

static int device_count(int *count) {
    *count = 1;
    return 0;
}

static int device_get(int *device, int index) {
    *device = index;
    return index ? INVALID_VALUE : 0;
}

static int device_name(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Mock GPU");
    return device ? INVALID_VALUE : 0;
}

static int device_memory(size_t *bytes, int device) {
    *bytes = MOCK_MEMORY_BYTES;
    return device ? INVALID_VALUE : 0;
}

/* The vendors' numbers for these attributes do not collide. */
static int device_attribute(int *value, int attribute, int device) {
#define NUMBERS(name, cuda_value, hip_value, cuda, hip) {cuda_value, hip_value},
    static const int numbers[][2] = {PLAIT_CUDA_ATTRIBUTES(NUMBERS)};
    const int values[] = {
        1024, INT32_MAX, 65535, 65535, 48 << 10, 32, 9, 0, mock_controls.integrated};
    for (int i = 0; i < PLAIT_CUDA_ATTRIBUTE_COUNT && !device; i++)
        if (attribute == numbers[i][0] || attribute == numbers[i][1]) {
            *value = attribute == numbers[PLAIT_CUDA_SUBGROUP_SIZE][1] ? 64 : values[i];
            return 0;
        }
    *value = attribute == HAS_TENSOR_MAPS;
    return *value || attribute == HAS_MULTICAST ? 0 : INVALID_VALUE;
}

static int properties(plait_hip_properties *all, int device) {
    *all = (plait_hip_properties){.architecture = "gfx90a:sramecc+:xnack-"};
    return device ? INVALID_VALUE : 0;
}

static int count_reference(int device, int change) {
    pthread_mutex_lock(&lock);
    primary_references += change;
    mock_controls.live_objects += change;
    if (primary_references == 0)
        mock_controls.device_error = 0;
    return end(device ? INVALID_VALUE : 0);
}

static int context_retain(void **context, int device) {
    *context = &primary_references;
    return count_reference(device, 1);
}

static int context_release(int device) {
    return count_reference(device, -1);
}

static int context_get(void **context) {
    *context = current;
    return 0;
}

static int context_set(void *context) {
    current = context;
    return 0;
}

/* Memory */

static int allocate(kind type, void **address, size_t bytes) {
    int result = begin(true);
    if (result != 0 || bytes == 0)
        return end(result ? result : INVALID_VALUE);
    size_t taken = type == DEVICE_MEMORY ? device_bytes : 0;
    if (bytes > MOCK_MEMORY_BYTES - taken || posix_memalign(address, 256, bytes) != 0)
        return end(PLAIT_CUDA_OUT_OF_MEMORY);
    device_bytes += type == DEVICE_MEMORY ? bytes : 0;
    add(type, memset(*address, GARBAGE, bytes < MOST_RUBBISH ? bytes : MOST_RUBBISH), bytes);
    return end(0);
}

static int device_allocate(void **address, size_t bytes) {
    return allocate(DEVICE_MEMORY, address, bytes);
}

static int host_allocate(void **address, size_t bytes, unsigned flags) {
    return flags ? INVALID_VALUE : allocate(HOST_MEMORY, address, bytes);
}

static int device_free(void *address) {
    return destroy(DEVICE_MEMORY, address);
}

static int host_free(void *address) {
    return destroy(HOST_MEMORY, address);
}

static int host_register(void *address, size_t bytes, unsigned flags) {
    int result = begin(true);
    if (result == 0 && flags == PLAIT_CUDA_REGISTER_MAPPED)
        add(DEVICE_MEMORY, address, bytes)->registered = true;
    return end(result);
}

static int host_address(void **on_device, void *address, unsigned flags) {
    int result = begin(true);
    *on_device = address;
    return end(flags || !find(DEVICE_MEMORY, address, 0) ? INVALID_VALUE : result);
}

static int host_unregister(void *address) {
    return destroy(DEVICE_MEMORY, address);
}

/* Streams and events */

static int create(kind type, void **handle) {
    int result = begin(true);
    if (result == 0)
        *handle = add(type, NULL, 0);
    return end(result);
}

/* `begin`, for a call on a stream. */
static int begin_on(const void *stream, uint64_t *number) {
    int result = begin(true);
    *number = number_of(find(STREAM, stream, 0));
    return result ? result : *number ? 0 : INVALID_HANDLE;
}

static int stream_create(void **stream, unsigned flags) {
    return flags == PLAIT_CUDA_STREAM_NON_BLOCKING ? create(STREAM, stream) : INVALID_VALUE;
}

static int stream_destroy(void *stream) {
    return destroy(STREAM, stream);
}

static void reach(position target) {
    mock_controls.host_waits++;
    while (stalled_stream && target.stream == stalled_stream && !mock_controls.device_error) {
        pthread_mutex_unlock(&lock);
        usleep(200);
        pthread_mutex_lock(&lock);
    }
    schedule_reach(target);
}

/* Even a wait that fails has waited. */
static int stream_wait(void *stream) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    reach(schedule_end(number));
    return end(result ? result : mock_controls.device_error);
}

static int event_create(void **event, unsigned flags) {
    (void)flags;
    return create(EVENT, event);
}

static int event_destroy(void *event) {
    return destroy(EVENT, event);
}

static int event_record(void *event, void *stream) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    object *found = find(EVENT, event, 0);
    mock_controls.events_recorded++;
    if (result == 0 && found)
        found->recorded = schedule_end(number);
    return end(found ? result : INVALID_HANDLE);
}

static int event_wait(void *event) {
    int result = begin(true);
    const object *found = find(EVENT, event, 0);
    if (!found)
        return end(INVALID_HANDLE);
    reach(found->recorded);
    return end(result ? result : mock_controls.device_error);
}

static int stream_follow(void *stream, void *event, unsigned flags) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    const object *found = flags ? NULL : find(EVENT, event, 0);
    mock_controls.streams_held_back++;
    if (result == 0 && found)
        schedule_add(number, found->recorded, NULL, NULL, 0);
    return end(found ? result : INVALID_HANDLE);
}

/* Copies */

typedef struct transfer {
    void *to;
    const void *from;
    size_t bytes;
    uint64_t uses[2];
} transfer;

static void run_transfer(void *argument) {
    const transfer *job = argument;
    if (all_live(job->uses, 2))
        memcpy(job->to, job->from, job->bytes);
}

static int queue_transfer(kind to_kind, kind from_kind, transfer job, void *stream) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    job.uses[0] = number_of(find(to_kind, job.to, job.bytes));
    job.uses[1] = number_of(find(from_kind, job.from, job.bytes));
    if ((to_kind == DEVICE_MEMORY && !job.uses[0]) || (from_kind == DEVICE_MEMORY && !job.uses[1]))
        return end(INVALID_VALUE);
    if (result == 0)
        schedule_add(number, (position){0}, run_transfer, &job, sizeof job);
    return end(result);
}

static int upload(void *to, const void *from, size_t bytes, void *stream) {
    return queue_transfer(DEVICE_MEMORY, HOST_MEMORY,
                          (transfer){.to = to, .from = from, .bytes = bytes, .uses = {0}}, stream);
}

static int download(void *to, void *from, size_t bytes, void *stream) {
    return queue_transfer(HOST_MEMORY, DEVICE_MEMORY,
                          (transfer){.to = to, .from = from, .bytes = bytes, .uses = {0}}, stream);
}

static int copy(void *to, void *from, size_t bytes, void *stream) {
    return queue_transfer(DEVICE_MEMORY, DEVICE_MEMORY,
                          (transfer){.to = to, .from = from, .bytes = bytes, .uses = {0}}, stream);
}

/* Kernels. kernel.hpp defines what a module exports. */

static int module_load(void **module, const void *image) {
    int result = begin(true);
    mock_module_header header;
    if (result != 0 || strcmp(image, MOCK_MAGIC) != 0)
        return end(result ? result : INVALID_IMAGE);
    memcpy(&header, image, sizeof header);
    char path[64];
    snprintf(path, sizeof path, "/tmp/plait-mock-%lu-XXXXXX", (unsigned long)last_number);
    int file = mkstemp(path);
    bool written = write(file, (const char *)image + sizeof header, header.library_bytes) ==
                   (ssize_t)header.library_bytes;
    close(file);
    *module = written ? dlopen(path, RTLD_NOW) : NULL;
    unlink(path);
    if (*module)
        add(MODULE, *module, 0);
    return end(*module ? 0 : INVALID_IMAGE);
}

static int module_unload(void *module) {
    return destroy(MODULE, module);
}

static int module_function(void **function, void *module, const char *name) {
    int result = begin(true);
    *function = module;
    return end(result ? result : dlsym(module, name) ? 0 : NOT_FOUND);
}

typedef struct call {
    bool (*run)(const unsigned *groups, const unsigned *size, void **pointers, const void *block);
    unsigned groups[3], size[3];
    uint64_t uses[MOST_PARAMETERS]; /* the module, then each pointer's memory */
    void *pointers[MOST_PARAMETERS];
    char block[MOST_PARAMETER_BYTES];
} call;

static void run_call(void *argument) {
    call *job = argument;
    if (all_live(job->uses, MOST_PARAMETERS) &&
        !job->run(job->groups, job->size, job->pointers, job->block))
        mock_controls.device_error = LAUNCH_FAILED;
}

static int launch(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                  unsigned size_x, unsigned size_y, unsigned size_z, unsigned shared_bytes,
                  void *stream, void **parameters, void **extra) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    call job = {.groups = {groups_x, groups_y, groups_z},
                .size = {size_x, size_y, size_z},
                .uses = {number_of(find(MODULE, function, 0))}};
    if (result != 0 || !job.uses[0] || shared_bytes || extra || !groups_x || !groups_y ||
        !groups_z || groups_y > 65535 || groups_z > 65535 || size_z > 64 ||
        size_x * size_y * size_z > 1024)
        return end(result ? result : INVALID_VALUE);
    void *run = dlsym(function, "mock_run");
    memcpy(&job.run, &run, sizeof run);
    const size_t *signature = dlsym(function, "mock_signature");
    for (size_t i = 0; i < signature[0]; i++) {
        memcpy(&job.pointers[i], parameters[i], sizeof(void *));
        if (!(job.uses[1 + i] = number_of(find(DEVICE_MEMORY, job.pointers[i], 1))))
            return end(INVALID_VALUE);
    }
    memcpy(job.block, parameters[signature[0]], signature[1]);
    schedule_add(number, (position){0}, run_call, &job, sizeof job);
    return end(0);
}

/* Hooks */

static int enqueue(void *stream, void (*run)(void *argument), const void *argument, size_t size) {
    uint64_t number = 0;
    int result = begin_on(stream, &number);
    if (result == 0)
        schedule_add(number, (position){0}, run, argument, size);
    return end(result);
}

static void stall(void *stream) {
    pthread_mutex_lock(&lock);
    stalled_stream = number_of(find(STREAM, stream, 0));
    pthread_mutex_unlock(&lock);
}

static void lose(int device_error) {
    pthread_mutex_lock(&lock);
    mock_controls.device_error = device_error;
    pthread_mutex_unlock(&lock);
}

EXPORTED const mock_hooks_type mock_hooks = {enqueue, stall, lose};

EXPORT_FOR_CUDA(error_name, cuGetErrorName, none, (int, const char **))
PLAIT_CUDA_DRIVER(EXPORT_FOR_BOTH)
PLAIT_HIP_EXTRAS(EXPORT_FOR_HIP)
