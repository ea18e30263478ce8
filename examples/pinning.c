/* Under a pin, a matrix product has the same bytes on every device. */
#include <plait/plait.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 100,
    COUNT = SIZE * SIZE
};

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

static void square(const char *id, const float *values, void *result) {
    plait_device *device = NULL;
    plait_stream *stream = NULL;
    plait_matmul *matmul = NULL;
    plait_buffer *in = NULL, *out = NULL;
    check(plait_device_open(id, NULL, &device));
    check(plait_stream_create(device, &stream));
    check(plait_matmul_create(device, &matmul));
    check(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, COUNT, &in));
    check(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, COUNT, &out));
    plait_matrix factor = {
        .span = plait_buffer_span(in), .rows = SIZE, .columns = SIZE, .pitch = SIZE};
    plait_matrix product = {
        .span = plait_buffer_span(out), .rows = SIZE, .columns = SIZE, .pitch = SIZE};
    check(plait_stream_write(stream, factor.span, values));

    plait_pin_take();
    check(plait_matmul_launch(matmul, stream, product, factor, factor, NULL));
    check(plait_pin_drop());

    check(plait_stream_read(stream, result, product.span));
    plait_buffer_release(in);
    plait_buffer_release(out);
    plait_matmul_release(matmul);
    plait_stream_release(stream);
    plait_device_release(device);
}

int main(void) {
    static float values[COUNT];
    static unsigned char expected[sizeof values], got[sizeof values];
    for (int i = 0; i < COUNT; i++)
        values[i] = 1 / (float)(i % 97 + 1);
    square("cpu", values, expected);

    plait_device_list *list = NULL;
    check(plait_device_list_create(&list));
    int differing = 0;
    for (size_t i = 0; i < plait_device_list_count(list); i++) {
        const plait_device_info *device = plait_device_list_get(list, i);
        if (!device->same_bytes)
            continue;
        square(device->id, values, got);
        bool same = memcmp(got, expected, sizeof got) == 0;
        printf("%s: %s bytes\n", device->id, same ? "the same" : "OTHER");
        differing += !same;
    }
    plait_device_list_release(list);
    return differing > 0;
}
