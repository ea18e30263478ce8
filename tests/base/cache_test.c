#include "support/sandbox.h"

#include "base/cache.h"
#include "base/process.h"
#include "base/temporary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char content[] = "some\0bytes";

static void store(const char *name) {
    plait_cache_store("test", plait_hash(name, strlen(name)), content, sizeof content);
}

static bool hits(const char *name) {
    plait_text bytes = {0};
    bool hit = plait_cache_load("test", plait_hash(name, strlen(name)), &bytes);
    assert_int_equal(bytes.length, hit ? sizeof content : 0);
    assert_memory_equal(plait_text_string(&bytes), content, bytes.length);
    plait_text_release(&bytes);
    return hit;
}

static sandbox_path store_first(const char *name) {
    store(name);
    assert_true(hits(name));
    sandbox_path entry;
    assert_int_equal(sandbox_find("*", &entry), 1);
    return entry;
}

static void misses_a_damaged_entry(void **state) {
    (void)state;
    sandbox_path entry = store_first("a");
    for (off_t at = 0; at < (off_t)(sizeof content + sizeof(plait_digest)); at++) {
        int file = open(entry.text, O_RDWR);
        unsigned char byte = 0;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        byte ^= 1;
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
        close(file);
        assert_false(hits("a"));
        store_first("a");
        assert_int_equal(truncate(entry.text, at), 0);
        assert_false(hits("a"));
        store_first("a");
    }
}

static void misses_an_entry_under_another_name(void **state) {
    (void)state;
    sandbox_path a = store_first("a");
    assert_false(hits("b"));
    unlink(a.text);
    assert_int_equal(rename(store_first("b").text, a.text), 0);
    assert_false(hits("a"));
}

static void ignores_what_others_can_write(void **state) {
    (void)state;
    sandbox_path entry = store_first("a");
    chmod(entry.text, 0666);
    assert_false(hits("a"));
    store_first("a");
    for (mode_t others = S_IWOTH; others <= S_IWGRP; others <<= 3) {
        chmod(sandbox_file("").text, S_IRWXU | others);
        assert_false(hits("a"));
        store("b");
        assert_int_equal(sandbox_find("*", NULL), 1);
    }
}

static void keeps_entries_private_under_any_umask(void **state) {
    (void)state;
    mode_t before = umask(0);
    struct stat facts;
    assert_int_equal(stat(store_first("a").text, &facts), 0);
    umask(before);
    assert_int_equal(facts.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

static void misses_what_is_no_file(void **state) {
    (void)state;
    sandbox_path entry = store_first("a");
    unlink(entry.text);
    assert_int_equal(mkfifo(entry.text, S_IRWXU), 0);
    assert_false(hits("a"));
    store_first("a");
}

static bool loads_code_from(const char *folder) {
    plait_text made = {0};
    setenv("TMPDIR", folder, 1);
    assert_ok(plait_temporary_folder_create(&made));
    unsetenv("TMPDIR");
    bool within = strstr(made.data, folder) == made.data;
    plait_temporary_folder_release(&made);
    return within;
}

static void loads_no_code_from_where_others_could_swap_it(void **state) {
    (void)state;
    sandbox_path outer = sandbox_file("outer"), inner = sandbox_file("outer/inner");
    assert_int_equal(mkdir(outer.text, S_IRWXU) | mkdir(inner.text, S_IRWXU), 0);
    assert_true(loads_code_from(inner.text));
    chmod(outer.text, S_IRWXU | S_IRWXG);
    assert_false(loads_code_from(outer.text));
    assert_false(loads_code_from(inner.text));
    chmod(outer.text, ACCESSPERMS | S_ISVTX);
    assert_true(loads_code_from(inner.text));
}

static void finds_its_folder(void **state) {
    (void)state;
    sandbox_write("file", "in the way");
    setenv("PLAIT_CACHE_DIR", sandbox_file("file/cache").text, 1);
    store("a");
    assert_false(hits("a"));
    unsetenv("PLAIT_CACHE_DIR");
    setenv("HOME", sandbox_file("home").text, 1);
    setenv("XDG_CACHE_HOME", sandbox_file("caches").text, 1);
    store("a");
    assert_int_equal(sandbox_find("caches/plait/*.test", NULL), 1);
    unsetenv("XDG_CACHE_HOME");
    store("a");
    assert_int_equal(sandbox_find("home/.cache/plait/*.test", NULL), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandboxed_test(misses_a_damaged_entry),
        sandboxed_test(misses_an_entry_under_another_name),
        sandboxed_test(ignores_what_others_can_write),
        sandboxed_test(keeps_entries_private_under_any_umask),
        sandboxed_test(misses_what_is_no_file),
        sandboxed_test(loads_no_code_from_where_others_could_swap_it),
        sandboxed_test(finds_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
