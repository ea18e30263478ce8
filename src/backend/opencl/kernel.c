/* Compiling and launching OpenCL's kernels. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"

typedef struct loaded {
    void *program, *kernel;
    plait_monitor monitor; /* held for a launch, since arguments are state of the kernel */
} loaded;

static int build(const plait_opencl *self, void *program) {
    return self->call->clBuildProgram(program, 1, &self->device, self->build_options, NULL, NULL);
}

/* Turns a failed build's `result` into an error, with the compiler's log if it rejected the
 * source. */
static plait_status fail_with_log(const plait_opencl *self, void *program, int result) {
    if (result != PLAIT_CL_BUILD_PROGRAM_FAILURE)
        return plait_opencl_check(result, "compile the kernel");
    size_t size = 0;
    self->call->clGetProgramBuildInfo(program, self->device, PLAIT_CL_PROGRAM_BUILD_LOG, 0, NULL,
                                      &size);
    char *log = plait_allocate(size + 1, 1);
    if (!log)
        return PLAIT_ERROR_MEMORY;
    self->call->clGetProgramBuildInfo(program, self->device, PLAIT_CL_PROGRAM_BUILD_LOG, size, log,
                                      NULL);
    plait_status status = plait_fail_to_compile("OpenCL's compiler", result, log);
    plait_free(log);
    return status;
}

static plait_status fetch_binary(const plait_opencl *self, void *program, plait_text *binary) {
    size_t size = 0;
    int result = self->call->clGetProgramInfo(program, PLAIT_CL_PROGRAM_BINARY_SIZES, sizeof size,
                                              &size, NULL);
    char *bytes = plait_allocate(size, 1);
    if (!bytes)
        return PLAIT_ERROR_MEMORY;
    if (result == 0)
        result = self->call->clGetProgramInfo(program, PLAIT_CL_PROGRAM_BINARIES, sizeof bytes,
                                              &bytes, NULL);
    plait_text_append_bytes(binary, bytes, size);
    plait_free(bytes);
    PLAIT_TRY(plait_opencl_check(result, "give the compiled kernel"));
    return plait_text_status(binary);
}

plait_status plait_opencl_compile(void *context, const plait_text *text, plait_text *binary) {
    const plait_opencl *self = context;
    const char *source = plait_text_string(text);
    int result = 0;
    void *program = self->call->clCreateProgramWithSource(self->context, 1, &source, NULL, &result);
    PLAIT_TRY(plait_opencl_check(result, "take the kernel's source"));
    result = build(self, program);
    plait_status status =
        result == 0 ? fetch_binary(self, program, binary) : fail_with_log(self, program, result);
    self->call->clReleaseProgram(program);
    return status;
}

void plait_opencl_unload(void *context, void *kernel) {
    const plait_opencl *self = context;
    loaded *code = kernel;
    if (code->kernel)
        self->call->clReleaseKernel(code->kernel);
    if (code->program)
        self->call->clReleaseProgram(code->program);
    plait_monitor_destroy(&code->monitor);
    plait_free(code);
}

/* Makes a kernel from a binary that plait_opencl_compile gave. OpenCL requires a program to be
 * built even when it is created from a binary. */
plait_status plait_opencl_load(void *context, const plait_program *program,
                               const plait_text *binary, void **kernel) {
    (void)program;
    const plait_opencl *self = context;
    loaded *code = plait_allocate(1, sizeof *code);
    if (!code)
        return PLAIT_ERROR_MEMORY;
    plait_monitor_init(&code->monitor);
    const unsigned char *bytes = (const unsigned char *)binary->data;
    int result = 0;
    code->program = self->call->clCreateProgramWithBinary(self->context, 1, &self->device,
                                                          &binary->length, &bytes, NULL, &result);
    if (result == 0)
        result = build(self, code->program);
    if (result == 0)
        code->kernel = self->call->clCreateKernel(code->program, PLAIT_ENTRY_NAME, &result);
    if (result == 0)
        *kernel = code;
    else
        plait_opencl_unload(context, code);
    return plait_opencl_check(result, "load the compiled kernel");
}

static int set_arguments(const plait_opencl *self, void *kernel, const plait_launch *launch) {
    unsigned count = (unsigned)launch->pointer_count;
    int result =
        self->call->clSetKernelArg(kernel, count, launch->signature->launch_bytes, &launch->block);
    for (unsigned i = 0; i < count && result == 0; i++)
        result = self->call->clSetKernelArg(kernel, i, sizeof(void *),
                                            &launch->pointers[i].memory.handle);
    return result;
}

/* Queues a kernel. OpenCL takes the grid in work items, not groups. The lock keeps another thread
 * from changing the kernel's arguments before they are enqueued. */
plait_status plait_opencl_launch(void *context, void *queue, void *kernel,
                                 const plait_launch *launch) {
    plait_opencl *self = context;
    loaded *code = kernel;
    void *event = NULL;
    size_t group[3], items[3];
    for (int axis = 0; axis < 3; axis++) {
        group[axis] = (size_t)launch->signature->group_size[axis];
        items[axis] = group[axis] * launch->groups[axis];
    }
    plait_monitor_enter(&code->monitor);
    int result = set_arguments(self, code->kernel, launch);
    if (result == 0)
        result = self->call->clEnqueueNDRangeKernel(queue, code->kernel, 3, NULL, items, group, 0,
                                                    NULL, &event);
    plait_monitor_leave(&code->monitor);
    return plait_opencl_submit(self, queue, result, event, "launch a kernel");
}
