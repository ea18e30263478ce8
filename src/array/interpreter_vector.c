#include "array/interpreter.h"

#include "base/integer.h"

PLAIT_INLINE void move_values(plait_patch to, plait_patch from, int64_t height, int64_t width,
                              size_t size) {
    for (int64_t row = 0; row < height;
         row++, to.data += to.row_stride, from.data += from.row_stride) {
        if (to.column_stride == (int64_t)size && from.column_stride == (int64_t)size) {
            memcpy(to.data, from.data, (size_t)width * size);
        } else if (to.column_stride == (int64_t)size && from.column_stride == 0) {
            uint64_t value = 0;
            memcpy(&value, from.data, size);
            for (size_t column = 0; column < (size_t)width; column++)
                memcpy(to.data + column * size, &value, size);
        } else {
            for (int64_t column = 0; column < width; column++)
                memcpy(to.data + column * to.column_stride, from.data + column * from.column_stride,
                       size);
        }
    }
}

static plait_patch transposed(plait_patch patch) {
    return (plait_patch){patch.data, patch.column_stride, patch.row_stride};
}

/* Copies a patch, transposed if that gives the inner loop a longer or a contiguous run. */
static void move(plait_patch to, plait_patch from, int64_t height, int64_t width, int size) {
    const int64_t few = 8;
    if (height >= few && (width < few || (from.row_stride == size && from.column_stride > size))) {
        int64_t rows = width;
        to = transposed(to), from = transposed(from), width = height, height = rows;
    }
    if (size == 1)
        move_values(to, from, height, width, 1);
    else if (size == 2)
        move_values(to, from, height, width, 2);
    else if (size == 4)
        move_values(to, from, height, width, 4);
    else
        move_values(to, from, height, width, 8);
}

/* Uniform slots come first, with one strip each. Every other slot has room for a block. */
static char *slot_scratch(plait_interpreter *interpreter, int slot) {
    const plait_tape *tape = interpreter->tape;
    int64_t uniform = plait_min(slot, tape->uniform_count);
    return interpreter->room +
           (uniform * PLAIT_TAPE_STRIP + (slot - uniform) * tape->items) * tape->value_bytes;
}

static void run_steps(const plait_interpreter *interpreter, int first, int end, int strips) {
    const plait_tape_step *steps = interpreter->tape->steps;
    for (int i = first; i < end; i++)
        steps[i].routine(&steps[i], interpreter->slots, strips);
}

void plait_interpreter_start(plait_interpreter *interpreter, const plait_tape *tape,
                             const unsigned char *numbers) {
    interpreter->tape = tape;
    for (int slot = 0; slot < tape->slot_count; slot++)
        interpreter->slots[slot] = slot_scratch(interpreter, slot);
    for (const plait_tape_seed *seed = tape->seeds; seed < tape->seeds + tape->seed_count; seed++) {
        const void *value = seed->constant ? (const void *)&seed->bits : numbers + seed->bits;
        move((plait_patch){interpreter->slots[seed->slot], 0, seed->size},
             (plait_patch){(char *)value, 0, 0}, 1, PLAIT_TAPE_STRIP, seed->size);
    }
    run_steps(interpreter, 0, tape->setup_count, 1);
}

/* Runs the tape on one block: gathers the inputs, runs the steps, and scatters the outputs.
 *
 * Each input or output (a port, in tape.h) uses the caller's memory directly if that is contiguous
 * and a whole number of strips, which are PLAIT_TAPE_STRIP values each. Otherwise its values are
 * copied through scratch memory, and an input is padded with zeros to a whole strip. */
static void run_block(plait_interpreter *interpreter, const plait_patch *patches, int64_t row,
                      int64_t column, int64_t height, int64_t width) {
    const plait_tape *tape = interpreter->tape;
    int64_t count = height * width, strips = plait_divide_up(count, PLAIT_TAPE_STRIP);
    plait_patch strided[PLAIT_COUNT(tape->ports)], packed[PLAIT_COUNT(tape->ports)];
    for (int i = 0; i < tape->port_count; i++) {
        const plait_tape_port *port = &tape->ports[i];
        int64_t size = port->size;
        strided[i] = patches[port->pointer];
        strided[i].data +=
            row * strided[i].row_stride + column * strided[i].column_stride + port->index * size;
        bool direct = count % PLAIT_TAPE_STRIP == 0 && strided[i].column_stride == size &&
                      (height == 1 || strided[i].row_stride == width * size);
        packed[i] = (plait_patch){direct ? strided[i].data : slot_scratch(interpreter, port->slot),
                                  width * size, size};
        interpreter->slots[port->slot] = packed[i].data;
        if (direct || port->written)
            continue;
        move(packed[i], strided[i], height, width, port->size);
        memset(packed[i].data + count * size, 0,
               (size_t)((strips * PLAIT_TAPE_STRIP - count) * size));
    }
    run_steps(interpreter, tape->setup_count, tape->step_count, (int)strips);
    for (int i = 0; i < tape->port_count; i++)
        if (tape->ports[i].written && packed[i].data != strided[i].data)
            move(strided[i], packed[i], height, width, tape->ports[i].size);
}

void plait_interpreter_run(plait_interpreter *interpreter, const plait_patch *patches,
                           int64_t height, int64_t width) {
    int64_t columns = plait_min(width, interpreter->tape->items),
            rows = interpreter->tape->items / columns;
    for (int64_t row = 0; row < height; row += rows)
        for (int64_t column = 0; column < width; column += columns)
            run_block(interpreter, patches, row, column, plait_min(rows, height - row),
                      plait_min(columns, width - column));
}
