#include "base/file.h"
#include "base/hash.h"
#include "pipeline/fixture.h"
#include "support/sandbox.h"

enum {
    MOST_PARTS = 16
};

typedef struct works {
    plait_plan *plan;
    plait_assembly *assembly;
    int64_t count;
    char *assignments[MOST_PARTS], *receipts[MOST_PARTS];
} works;

static plait_plan *plan_on_cpu(made_up *input, const char *stages, plait_dtype dtype) {
    plait_device *device = NULL;
    assert_ok(plait_device_open("cpu", NULL, &device));
    plait_plan *plan =
        make_plan(input, stages, PLAIT_PLAN_OPTIONS(.device = device, .dtype = dtype));
    plait_device_release(device);
    return plan;
}

static works start(plait_plan *plan, plait_range range, const char *name) {
    works self = {.plan = plan};
    assert_ok(plait_assembly_create(plan, range, sandbox_file(name).text,
                                    PLAIT_ASSEMBLY_OPTIONS(.part_bytes = 1, .force = true),
                                    &self.assembly));
    self.count = plait_assembly_part_count(self.assembly);
    assert_in_range(self.count, 2, MOST_PARTS);
    for (int i = 0; i < self.count; i++)
        assert_ok(plait_assembly_get_assignment(self.assembly, i, &self.assignments[i]));
    return self;
}

static plait_status finish(works *self) {
    return plait_assembly_finish(self->assembly, (const char *const *)self->receipts, self->count);
}

static void release(works *self) {
    for (int i = 0; i < self->count; i++) {
        plait_json_release(self->assignments[i]);
        plait_json_release(self->receipts[i]);
    }
    plait_assembly_release(self->assembly);
    plait_plan_release(self->plan);
}

static plait_digest hash_file(const char *names) {
    sandbox_path path;
    plait_text text = {0};
    assert_int_equal(sandbox_find(names, &path), 1);
    assert_ok(plait_file_load(path.text, INT32_MAX, &text));
    plait_digest digest = plait_hash(text.data, text.length);
    plait_text_release(&text);
    return digest;
}

/* The record has both checksums and the count of clipped samples, so it must be the same too. */
static void check(made_up *input, const char *stages, plait_dtype dtype, plait_range range,
                  const char *name) {
    plait_plan *worker = plan_on_cpu(input, stages, dtype);
    assert_ok(plait_plan_write(worker, range, sandbox_file(name).text, NULL));
    plait_digest expected[] = {hash_file(name), hash_file("*.plait.json")};
    works self = start(plan_on_cpu(input, stages, dtype), range, name);
    for (int64_t i = self.count; i >= 0; i--) { /* backwards, and the first twice */
        plait_json_release(self.receipts[i % self.count]);
        assert_ok(plait_plan_write_part(worker, self.assignments[i % self.count],
                                        &self.receipts[i % self.count]));
    }
    assert_ok(finish(&self));
    plait_digest got[] = {hash_file(name), hash_file("*.plait.json")};
    assert_memory_equal(got, expected, sizeof got);
    assert_ok(plait_record_verify(sandbox_file(name).text, NULL));
    release(&self);
    plait_plan_release(worker);
}

static void counts_a_frame_across_parts_once(void **state) {
    (void)state;
    made_up input = {.channels = 385, .frames = 6000, .pattern = LOUD, .gap = 2000};
    check(&input, "highpass:3000,order=1 car", PLAIT_INT16, (plait_range){7, 5999}, "out.dat");
}

static void hashes_an_input_of_fewer_blocks(void **state) {
    (void)state;
    made_up input = {.channels = 7, .frames = 80000, .probe = true};
    check(&input, "highpass:300 whiten", PLAIT_FLOAT64, (plait_range){0, 80000}, "out.npy");
}

static void hashes_an_input_of_more_blocks(void **state) {
    (void)state;
    made_up input = {.channels = 33, .frames = 90000};
    check(&input, "resample:up=1,down=3", PLAIT_INT16, (plait_range){100, 30000}, "out.bin");
}

static void refuses_what_does_not_belong_and_leaves_nothing(void **state) {
    (void)state;
    made_up input = {.channels = 8, .frames = 70000};
    plait_range all = {0, input.frames};
    works self = start(plan_on_cpu(&input, "car", PLAIT_INT16), all, "out.dat");
    plait_plan *other = plan_on_cpu(&input, "cmr", PLAIT_INT16);
    plait_assembly *none = NULL;
    char *text = NULL;
    assert_fails(plait_assembly_create(other, all, sandbox_file("out.zarr").text, NULL, &none),
                 PLAIT_ERROR_UNSUPPORTED, "in parts");
    assert_fails(plait_assembly_get_assignment(self.assembly, self.count, &text),
                 PLAIT_ERROR_ARGUMENT, "no part");
    assert_fails(plait_plan_write_part(other, self.assignments[0], &text), PLAIT_ERROR_ARGUMENT,
                 "not the coordinator's");
    assert_fails(plait_plan_write_part(other, "{", &text), PLAIT_ERROR_ARGUMENT,
                 "not an assignment");
    assert_fails(finish(&self), PLAIT_ERROR_ARGUMENT, "not a receipt");
    for (int i = 0; i < self.count; i++)
        assert_ok(plait_plan_write_part(self.plan, self.assignments[0], &self.receipts[i]));
    assert_fails(finish(&self), PLAIT_ERROR_ARGUMENT, "receipt 1 is not for that part");

    plait_assembly_release(self.assembly);
    self.assembly = NULL;
    assert_fails(plait_plan_write_part(self.plan, self.assignments[0], &text),
                 PLAIT_ERROR_NOT_FOUND, "was removed");
    assert_int_equal(sandbox_find("*.[dp]a*", NULL), 0);
    release(&self);
    plait_plan_release(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandboxed_test(counts_a_frame_across_parts_once),
        sandboxed_test(hashes_an_input_of_fewer_blocks),
        sandboxed_test(hashes_an_input_of_more_blocks),
        sandboxed_test(refuses_what_does_not_belong_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
