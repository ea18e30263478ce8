#include "support/sandbox.h"

#include "base/cgroup.h"
#include "base/machine.h"

#include <sched.h>

static int quota(void) {
    sandbox_path membership = sandbox_file("membership"), root = sandbox_file("root");
    return plait_cgroup_quota(membership.text, root.text);
}

static void reads_quotas_of_version_2(void **state) {
    (void)state;
    assert_int_equal(quota(), 0);
    sandbox_write("membership", "0::/jobs/one\n");
    sandbox_write("root/jobs/one/cpu.max", "max 100000\n");
    assert_int_equal(quota(), 0);
    sandbox_write("root/jobs/one/cpu.max", "450000 100000\n");
    assert_int_equal(quota(), 5);
    sandbox_write("root/jobs/cpu.max", "150000 50000\n");
    assert_int_equal(quota(), 3);
    sandbox_write("root/cpu.max", "1000 100000\n");
    assert_int_equal(quota(), 1);
}

static void reads_quotas_of_version_1(void **state) {
    (void)state;
    sandbox_write("membership", "nonsense\n5:memory:/a\n4:cpu,cpuacct:/outside/container\n0::/\n");
    sandbox_write("root/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    sandbox_write("root/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota(), 0);
    sandbox_write("root/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(quota(), 2);
}

static void respects_affinity(void **state) {
    (void)state;
    cpu_set_t before, one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_in_range(plait_machine_threads(), 1, (unsigned)CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(plait_machine_threads(), 1);
    sched_setaffinity(0, sizeof before, &before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandboxed_test(reads_quotas_of_version_2),
        sandboxed_test(reads_quotas_of_version_1),
        cmocka_unit_test(respects_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
