/* A kernel of one's own on every usable device, with its group size chosen by the tuner. */
#include <plait/plait.h>

#include <stdio.h>
#include <stdlib.h>

static const char source[] = "constant int GROUP = 64;\n"
                             "kernel(GROUP) void squares(float *out, int n) {\n"
                             "    int i = global_id(0);\n"
                             "    if (i < n) out[i] = (float)i * (float)i;\n"
                             "}\n";

enum {
    COUNT = 4000,
    VARIANTS = 2
};

static const plait_candidate candidates[VARIANTS] = {{"64", false}, {"256", false}};

typedef struct variants {
    plait_kernel *kernels[VARIANTS];
    plait_buffer *out;
} variants;

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

static plait_status launch(void *context, plait_stream *stream, size_t variant) {
    const variants *self = context;
    plait_kernel *kernel = self->kernels[variant];
    plait_argument arguments[] = {plait_argument_span(plait_buffer_span(self->out)),
                                  plait_argument_integer(COUNT)};
    return plait_kernel_launch(kernel, stream, plait_kernel_cover(kernel, COUNT, 1, 1), arguments,
                               2);
}

/* Checks the result and then overwrites it with -1, so that the next variant cannot pass with this
 * one's answer. */
static plait_status verify(void *context, plait_stream *stream, size_t variant, bool *right) {
    (void)variant;
    plait_span out = plait_buffer_span(((variants *)context)->out);
    float values[COUNT];
    check(plait_stream_read(stream, values, out));
    *right = true;
    for (int i = 0; i < COUNT; i++) {
        *right &= values[i] == (float)(i * i);
        values[i] = -1;
    }
    return plait_stream_write(stream, out, values);
}

static bool run_on(const char *id) {
    plait_device *device = NULL;
    plait_stream *stream = NULL;
    variants self = {0};
    check(plait_device_open(id, NULL, &device));
    check(plait_stream_create(device, &stream));
    check(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, COUNT, &self.out));
    for (int i = 0; i < VARIANTS; i++) {
        plait_constant group = {"GROUP", strtod(candidates[i].name, NULL)};
        check(plait_kernel_create(device, source, "squares",
                                  PLAIT_KERNEL_OPTIONS(.constants = &group, .constant_count = 1),
                                  &self.kernels[i]));
    }

    size_t best = 0;
    bool right = false;
    check(plait_tune(device,
                     PLAIT_TUNING(.operation = "squares", .source = source, .sizes = {COUNT},
                                  .candidates = candidates, .candidate_count = VARIANTS,
                                  .run = launch, .check = verify, .context = &self),
                     &best));
    check(launch(&self, stream, best));
    check(verify(&self, stream, best, &right));
    printf("%s: %s, in groups of %s\n", id, right ? "right" : "WRONG", candidates[best].name);

    for (int i = 0; i < VARIANTS; i++)
        plait_kernel_release(self.kernels[i]);
    plait_buffer_release(self.out);
    plait_stream_release(stream);
    plait_device_release(device);
    return right;
}

int main(void) {
    plait_device_list *list = NULL;
    check(plait_device_list_create(&list));
    bool right = true;
    for (size_t i = 0; i < plait_device_list_count(list); i++)
        if (plait_device_list_get(list, i)->usable)
            right &= run_on(plait_device_list_get(list, i)->id);
    plait_device_list_release(list);
    return !right;
}
