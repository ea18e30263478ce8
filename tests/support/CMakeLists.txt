target_sources(plait-test-support PRIVATE
    check.c
    devices.c
    sandbox.c)
