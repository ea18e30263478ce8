target_sources(plait-test-support PRIVATE
    check.c
    devices.c leases.c
    sandbox.c)
