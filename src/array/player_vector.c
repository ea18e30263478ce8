#include "array/player.h"

#include "base/integer.h"

PLAIT_INLINE void move_values(plait_patch to, plait_patch from, int64_t height, int64_t width,
                              size_t size) {
    for (int64_t row = 0; row < height; row++, to.data += to.row_step, from.data += from.row_step) {
        if (to.column_step == (int64_t)size && from.column_step == (int64_t)size) {
            memcpy(to.data, from.data, (size_t)width * size);
        } else if (to.column_step == (int64_t)size && from.column_step == 0) {
            uint64_t value = 0;
            memcpy(&value, from.data, size);
            for (size_t column = 0; column < (size_t)width; column++)
                memcpy(to.data + column * size, &value, size);
        } else {
            for (int64_t column = 0; column < width; column++)
                memcpy(to.data + column * to.column_step, from.data + column * from.column_step,
                       size);
        }
    }
}

static plait_patch turned(plait_patch patch) {
    return (plait_patch){patch.data, patch.column_step, patch.row_step};
}

/* The inner loop goes the way that is long, and that stays within a line of the cache. */
static void move(plait_patch to, plait_patch from, int64_t height, int64_t width, int size) {
    const int64_t few = 8;
    if (height >= few && (width < few || (from.row_step == size && from.column_step > size))) {
        int64_t rows = width;
        to = turned(to), from = turned(from), width = height, height = rows;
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

static char *own_room(plait_player *player, int slot) {
    const plait_tape *tape = player->tape;
    int64_t uniform = plait_min(slot, tape->uniform_count);
    return player->room +
           (uniform * PLAIT_TAPE_STRIP + (slot - uniform) * tape->items) * tape->value_bytes;
}

static void play(const plait_player *player, int first, int end, int strips) {
    const plait_tape_step *steps = player->tape->steps;
    for (int i = first; i < end; i++)
        steps[i].routine(&steps[i], player->slots, strips);
}

void plait_player_start(plait_player *player, const plait_tape *tape,
                        const unsigned char *numbers) {
    player->tape = tape;
    for (int slot = 0; slot < tape->slot_count; slot++)
        player->slots[slot] = own_room(player, slot);
    for (const plait_tape_seed *seed = tape->seeds; seed < tape->seeds + tape->seed_count; seed++) {
        const void *value = seed->constant ? (const void *)&seed->bits : numbers + seed->bits;
        move((plait_patch){player->slots[seed->slot], 0, seed->size},
             (plait_patch){(char *)value, 0, 0}, 1, PLAIT_TAPE_STRIP, seed->size);
    }
    play(player, 0, tape->setup_count, 1);
}

/* A port works on the caller's memory itself, if that has no gaps and is whole strips. */
static void run_block(plait_player *player, const plait_patch *patches, int64_t row, int64_t column,
                      int64_t height, int64_t width) {
    const plait_tape *tape = player->tape;
    int64_t count = height * width, strips = plait_divide_up(count, PLAIT_TAPE_STRIP);
    plait_patch outer[PLAIT_COUNT(tape->ports)], inner[PLAIT_COUNT(tape->ports)];
    for (int i = 0; i < tape->port_count; i++) {
        const plait_tape_port *port = &tape->ports[i];
        int64_t size = port->size;
        outer[i] = patches[port->pointer];
        outer[i].data +=
            row * outer[i].row_step + column * outer[i].column_step + port->index * size;
        bool direct = count % PLAIT_TAPE_STRIP == 0 && outer[i].column_step == size &&
                      (height == 1 || outer[i].row_step == width * size);
        inner[i] = (plait_patch){direct ? outer[i].data : own_room(player, port->slot),
                                 width * size, size};
        player->slots[port->slot] = inner[i].data;
        if (direct || port->written)
            continue;
        move(inner[i], outer[i], height, width, port->size);
        memset(inner[i].data + count * size, 0,
               (size_t)((strips * PLAIT_TAPE_STRIP - count) * size));
    }
    play(player, tape->setup_count, tape->step_count, (int)strips);
    for (int i = 0; i < tape->port_count; i++)
        if (tape->ports[i].written && inner[i].data != outer[i].data)
            move(outer[i], inner[i], height, width, tape->ports[i].size);
}

void plait_player_run(plait_player *player, const plait_patch *patches, int64_t height,
                      int64_t width) {
    int64_t columns = plait_min(width, player->tape->items), rows = player->tape->items / columns;
    for (int64_t row = 0; row < height; row += rows)
        for (int64_t column = 0; column < width; column += columns)
            run_block(player, patches, row, column, plait_min(rows, height - row),
                      plait_min(columns, width - column));
}
