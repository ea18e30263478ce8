/* The targets for what a run writes to be read again: its journal, assignments and receipts.
 *
 * Those are sealed, and must agree with the run, which no fuzzer could arrange. So a real one is
 * made, and the input lists changes to it. */
#include "fuzz.h"

#include "base/integer.h"
#include "base/number.h"
#include "pipeline/resume/journal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FEWEST_FRAMES = 64,
    MOST_FRAMES = 300000, /* which are more than two blocks of a checksum */
    STEPS = 16,
    MOST_PARTS = 3
};

typedef struct job {
    const char *output, *stage;
    plait_plan *plan;
    plait_range range;
    bool cancelling;
} job;

static bool stop_late(void *context, const plait_progress *progress) {
    const job *self = context;
    return !self->cancelling || strcmp(progress->activity, "running") != 0 ||
           progress->done < progress->total * 7 / 8;
}

static bool make_plan(job *self) {
    plait_recording *input = NULL;
    plait_pipeline *pipeline = NULL;
    plait_device *device = open_cpu();
    REQUIRE(plait_pipeline_create(&pipeline) == PLAIT_OK);
    bool made =
        accepted(plait_recording_open(
            "in.dat", PLAIT_OPEN_OPTIONS(.raw = "channels=4,rate=30000,dtype=int16"), &input)) &&
        (!self->stage || accepted(plait_pipeline_add(pipeline, self->stage))) &&
        accepted(plait_plan_create(pipeline, input,
                                   PLAIT_PLAN_OPTIONS(.device = device,
                                                      .chunk = self->range.stop / STEPS,
                                                      .observer = {stop_late, NULL, self}),
                                   &self->plan));
    plait_device_release(device);
    plait_pipeline_release(pipeline);
    plait_recording_release(input);
    return made;
}

/* Takes the first three lines. Only a short run may have a stage, since those are slow here. */
static bool start(job *self, char **text) {
    if (!stays_inside(*text))
        return false;
    self->output = next_line(text);
    const char *length = next_line(text);
    self->stage = next_line(text);
    if (!self->output || !stays_inside(self->output) || !length ||
        !plait_parse_integer(length, &self->range.stop))
        return false;
    self->range.stop = plait_clamp(self->range.stop, FEWEST_FRAMES, MOST_FRAMES);
    if (self->stage && (strcmp(self->stage, "whiten") != 0 || self->range.stop > FEWEST_FRAMES))
        return false;
    return truncate("in.dat", self->range.stop * 4 * (off_t)sizeof(int16_t)) == 0 &&
           make_plan(self);
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static json_t *overlay(json_t *json, json_t *changes) {
    const char *key = NULL;
    json_t *change = NULL;
    size_t index = 0;
    if (json_is_object(json) && json_is_object(changes)) {
        json_object_foreach(changes, key, change) {
            json_object_set(json, key, overlay(json_object_get(json, key), change));
        }
        return json;
    }
    if (json_is_array(json) && json_array_size(changes) == json_array_size(json)) {
        json_array_foreach(changes, index, change) {
            json_array_set(json, index, overlay(json_array_get(json, index), change));
        }
        return json;
    }
    return changes;
}

/* A line that is not a JSON object changes nothing. */
static void change(json_t *json, const char *line) {
    json_t *changes = line ? json_loads(line, 0, NULL) : NULL;
    if (json_is_object(changes))
        overlay(json, changes);
    json_decref(changes);
}

static void change_journal(const char *output, const char *to_head, const char *to_checkpoints,
                           const char *tail) {
    plait_journal old = {0}, changed = {0};
    REQUIRE(plait_journal_locate(&old, output) == PLAIT_OK &&
            plait_journal_locate(&changed, output) == PLAIT_OK);
    for (json_t *entry = NULL; plait_journal_read(&old, &entry) == PLAIT_OK && entry;) {
        change(entry, changed.bytes == 0 ? to_head : to_checkpoints);
        REQUIRE(plait_journal_append(&changed, entry) == PLAIT_OK);
    }
    if (tail && changed.draft)
        REQUIRE(plait_draft_write(changed.draft, changed.bytes, tail, strlen(tail)) == PLAIT_OK);
    plait_journal_release(&changed);
    plait_journal_release(&old);
}

/* The second run has a plan of its own, which is not yet fitted. */
static plait_status write_resuming(job *self, bool cancelling) {
    self->cancelling = cancelling;
    plait_status status = plait_plan_write(self->plan, self->range, self->output,
                                           PLAIT_WRITE_OPTIONS(.resume = true, .threads = 1));
    plait_plan_release(self->plan);
    self->plan = NULL;
    return status;
}

bool fuzz_journal(char *text) {
    job self = {0};
    if (!start(&self, &text) || write_resuming(&self, true) != PLAIT_ERROR_CANCELLED)
        return false;
    const char *to_head = next_line(&text), *to_checkpoints = next_line(&text);
    change_journal(self.output, to_head, to_checkpoints, text);
    bool resumed = make_plan(&self) && accepted(write_resuming(&self, false));
    if (resumed && !to_head && !to_checkpoints) /* all that a crash can do is to add rubbish */
        REQUIRE(plait_record_verify(self.output, PLAIT_VERIFY_OPTIONS(.threads = 1)) == PLAIT_OK);
    return resumed;
}

/* Takes over `text`. The result is for `free`. */
static char *change_text(char *text, const char *line) {
    json_t *json = json_loads(text, 0, NULL);
    change(json, line);
    char *changed = json_dumps(json, 0);
    REQUIRE(changed != NULL);
    json_decref(json);
    plait_json_release(text);
    return changed;
}

static char *write_part(const job *self, const plait_assembly *assembly, int64_t part,
                        const char *to_assignment, const char *to_receipt) {
    char *assignment = NULL, *receipt = NULL;
    if (!accepted(plait_assembly_get_assignment(assembly, part, &assignment)))
        return NULL;
    assignment = change_text(assignment, to_assignment);
    bool written = accepted(plait_plan_write_part(self->plan, assignment, &receipt));
    free(assignment);
    return written ? change_text(receipt, to_receipt) : NULL;
}

bool fuzz_assembly(char *text) {
    job self = {0};
    plait_assembly *assembly = NULL;
    bool sound =
        start(&self, &text) &&
        accepted(plait_assembly_create(self.plan, self.range, self.output,
                                       PLAIT_ASSEMBLY_OPTIONS(.part_bytes = 1), &assembly));
    const char *to_assignments = next_line(&text), *to_receipts = next_line(&text);
    char *receipts[MOST_PARTS] = {0};
    int64_t count = sound ? plait_assembly_part_count(assembly) : 0;
    for (int64_t part = 0; sound && part < count; part++) {
        receipts[part] = write_part(&self, assembly, part, to_assignments, to_receipts);
        sound = receipts[part] != NULL;
    }
    sound = sound && accepted(plait_assembly_finish(assembly, (const char **)receipts, count));
    for (int64_t part = 0; part < count; part++)
        free(receipts[part]);
    plait_assembly_release(assembly);
    plait_plan_release(self.plan);
    return sound;
}
