/* Moves an array to the GPU and back. Without a GPU it says so; PLAIT_DEVICE can name a device. */
#include <plait/plait.h>

#include <stdio.h>

int main(void) {
    plait_array *array = NULL;
    float back[3] = {0};
    plait_status status = PLAIT_ARRAY_LITERAL(NULL, &array, float, 1, 2, 3);
    status = status ? status : plait_array_to_gpu(&array);
    status = status ? status : plait_array_to_cpu(&array);
    status = status ? status : plait_array_read(array, back, sizeof back);
    plait_array_release(array);
    bool same = back[0] == 1 && back[1] == 2 && back[2] == 3;
    puts(status ? plait_last_error() : same ? "there and back" : "WRONG");
    return !same && status != PLAIT_ERROR_UNAVAILABLE;
}
